package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/guard"
	"warden/internal/hook"
	"warden/internal/hook/event"
	"warden/internal/hook/rules"
	"warden/internal/plain"
	"warden/internal/sandbox"
)

// allRules explains every rule id that Warden can print.
func allRules(set *rules.Set) []finding.Rule {
	return slices.Concat(set.Rules(), guard.Rules(), sandbox.Rules())
}

func explainCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain 'COMMAND' | RULE-ID",
		Short: "Show what a command would do and Warden's verdict, without running it; or explain a rule",
		Long: `Show what a command would do and Warden's verdict on it, in this folder, without running it.
The exit code is 1 if the command would be stopped.

Given the id of any rule that Warden has printed, say what it catches and what to do about it.`,
		Example: "  warden explain 'git clean -xdf && rm -rf build'\n  warden explain git.discard",
		Args:    cobra.MinimumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
			for _, rule := range allRules(rules.Load(".")) {
				ids = append(ids, rule.ID)
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			set, subject := rules.Load("."), strings.Join(args, " ")
			if err := rulesProblems(set); err != nil {
				term.Stderr().Warnf("%s", plain.Text(err.Error()))
			}
			known := allRules(set)
			if at := slices.IndexFunc(known, func(r finding.Rule) bool { return strings.EqualFold(r.ID, subject) }); at >= 0 {
				return explainRule(known[at], asJSON)
			}
			if rules.LooksLikeID(subject) {
				return config.Invalid("no rule has the id %q; 'warden rules' lists those on commands", subject)
			}
			return explainEffects(set, subject, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().SetInterspersed(false) // The command's flags are not ours.
	return cmd
}

func explainRule(rule finding.Rule, asJSON bool) error {
	if asJSON {
		return printJSON(struct {
			ID       string           `json:"id"`
			Severity finding.Severity `json:"severity"`
			Summary  string           `json:"summary"`
			Remedy   string           `json:"remedy"`
		}(rule))
	}
	out, builtin := term.Stdout(), rules.Find(rule.ID)
	kind := string(rule.Severity)
	if builtin != nil {
		kind = builtin.Verdict.String()
	}
	out.Printf("%s (%s)\n\n%s\n%s\n", out.Cyan(rule.ID), kind, plain.Text(rule.Summary), plain.Text(rule.Remedy))
	if builtin != nil && len(builtin.Stops) > 0 {
		out.Printf("\nIt objects to commands such as:\n  %s\n", strings.Join(builtin.Stops, "\n  "))
	}
	return nil
}

func explainEffects(set *rules.Set, command string, asJSON bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	x := hook.Explain(set, command, dir)
	if asJSON {
		err = printJSON(x)
	} else {
		out := term.Stdout()
		for _, effect := range x.Effects {
			out.Printf("  %s\n", effect)
		}
		for _, o := range x.Objections {
			shadow := ""
			if o.Shadow {
				shadow = " [shadow: only logged]"
			}
			out.Printf("\n%s %s%s\n", verdictWord(out, o.Verdict), out.Cyan(o.Rule), shadow)
			for _, line := range []string{o.Part, o.Reason, o.Target, o.Remedy} {
				if line != "" {
					out.Printf("       %s\n", line)
				}
			}
		}
		out.Printf("\nVerdict: %s\n", strings.TrimSpace(verdictWord(out, x.Verdict)))
	}
	if err == nil && x.Verdict >= event.Ask {
		return exit(exitFailure)
	}
	return err
}
