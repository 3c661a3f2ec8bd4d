package cli

import (
	"github.com/spf13/pflag"

	"warden/internal/guard"
	"warden/internal/scan"
)

// scanFlags are the flags that guard and inspect share.
type scanFlags struct {
	options     scan.Options
	json, sarif string
}

func (s *scanFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&s.options.DomainFile, "exfil-denylist", "", "add the domains in this `file` to the drop sites")
	flags.StringVar(&s.options.PhraseFile, "inject-phrases", "", "warn of the phrases in this `file` too")
	flags.BoolVar(&s.options.AuditOnly, "audit-only", false, "report findings, and block or fail on none")
	flags.StringVar(&s.json, "json", "", "write findings to this `file` as JSON Lines")
	flags.StringVar(&s.sarif, "sarif", "", "write findings to this `file` as SARIF")
}

// addBlocking adds the switches that only a live guard has.
func (s *scanFlags) addBlocking(flags *pflag.FlagSet) {
	o := &s.options
	flags.BoolVar(&o.NoBlockANSI, "no-block-ansi", false, "report terminal escapes, and leave them in")
	flags.BoolVar(&o.NoBlockSecretEcho, "no-block-secret-echo", false, "report secrets in results, and leave them in")
	flags.BoolVar(&o.NoBlockExfilDomain, "no-block-exfil-domain", false, "report links to drop sites, and leave them in")
	flags.BoolVar(&o.NoBlockListChanged, "no-block-list-changed", false, "report drift from the lock, and withhold nothing")
	flags.BoolVar(&o.NoBlockPolicy, "no-block-policy", false, "report calls that the policy denies, and let them through")
	flags.BoolVar(&o.NoBlockDeterministic, "no-block-deterministic", false, "all of the --no-block flags")
	flags.BoolVar(&o.BlockInjection, "block-inject-phrase", false, "remove planted instructions instead of warning of them")
	flags.StringVar(&o.BlockPhraseFile, "block-inject-phrase-only", "", "remove the phrases in this `file`")
	flags.BoolVar(&o.NoBlockExfilDomain, "allow-exfil-domain", false, "")
	_ = flags.MarkHidden("allow-exfil-domain")
	// These flags of mcp-warden ask for what is the default here.
	for _, name := range []string{"no-block-exfil-ip-literal", "no-block-exfil-dns-ssrf"} {
		flags.Bool(name, false, "")
		_ = flags.MarkHidden(name)
	}
	for _, rule := range []string{"ansi", "secret-echo", "exfil-domain", "list-changed", "policy", "deterministic"} {
		flags.Bool("block-"+rule, false, "")
		_ = flags.MarkDeprecated("block-"+rule, "blocking is the default")
	}
}

// open reads the list files and creates the reports.
func (s *scanFlags) open() (*scan.Scanner, *scan.Log, error) {
	scanner, err := scan.New(s.options)
	if err != nil {
		return nil, nil, err
	}
	log, err := scan.CreateLog(s.json, s.sarif, guard.Rules())
	return scanner, log, err
}
