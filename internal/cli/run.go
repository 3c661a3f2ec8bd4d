package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/sandbox"
	"warden/internal/scan"
)

// launchFlags are what the gateway tells `run` and `trace` about a registered server.
type launchFlags struct {
	options sandbox.Options
	ownEnv  []string
}

func (l *launchFlags) register(flags *pflag.FlagSet) {
	flags.SetInterspersed(false)
	flags.StringVar(&l.options.Server, "name", "", "the server's `name` in the log")
	flags.StringArrayVar(&l.options.Env, "env", nil, "also pass the variable of this `name` (repeatable)")
	flags.StringVar(&l.options.Project, "project", "", "the project's name in the log")
	flags.StringArrayVar(&l.ownEnv, "own-env", nil, "NAME=value for Warden itself and not for the command")
	_, _ = flags.MarkHidden("project"), flags.MarkHidden("own-env")
}

// prepare takes the command's environment, and only then changes Warden's own.
func (l *launchFlags) prepare(argv []string) (sandbox.Options, error) {
	o := l.options
	o.Argv, o.Environ, o.Stdio = argv, os.Environ(), [3]*os.File{os.Stdin, os.Stdout, os.Stderr}
	o.Warn = func(message string) { term.Stderr().Warnf("%s", plain.Line(message)) }
	var err error
	for _, pair := range l.ownEnv {
		name, value, _ := strings.Cut(pair, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return o, err
}

// runFlags say how a policy is run.
type runFlags struct {
	backend         string
	approve, dryRun bool
	timeout         time.Duration
}

func (r *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	backendFlag(cmd, &r.backend)
	flags.BoolVar(&r.approve, "approve", false, "ask about blocked hosts and files, on the terminal or else through a gate")
	flags.DurationVar(&r.timeout, "approve-timeout", 2*time.Minute, "how long silence lasts before it denies; 0 waits for ever")
	flags.BoolVar(&r.dryRun, "dry-run", false, "check the policy and the sandbox, and show them, without running the command")
}

func (r *runFlags) run(ctx context.Context, o sandbox.Options) error {
	if r.timeout < 0 || r.approve && r.dryRun {
		return config.Invalid("--approve cannot be combined with --dry-run or a negative --approve-timeout")
	}
	o.Backend = r.backend
	if r.dryRun {
		backend, err := sandbox.DryRun(ctx, o)
		if err == nil {
			printSandbox(term.Stdout(), o, backend, "Dry run: the sandbox works, and the command was not started")
		}
		return err
	}
	if stderr := term.Stderr(); stderr.Interactive && os.Getenv("WARDEN_QUIET") == "" {
		o.Ready = func(backend string) { printSandbox(stderr, o, backend, "Sandbox active") }
	}
	if r.approve {
		o.Approver = newApprover(r.timeout)
	}
	code, err := sandbox.Run(ctx, o)
	return cmp.Or(err, exit(code))
}

func runCommand() *cobra.Command {
	var (
		launch launchFlags
		policy string
		r      runFlags
	)
	cmd := &cobra.Command{
		Use:   "run [--policy FILE] [flags] [--] [COMMAND...]",
		Short: "Run a command with only the files, hosts and variables that a policy grants",
		Long: `Run a command with only the files, hosts and variables that a policy grants.
Without a working sandbox the command does not run. 'warden logs' shows what was blocked.`,
		Example: "  warden run --policy policy.yaml -- node server.js",
		RunE: func(cmd *cobra.Command, argv []string) error {
			o, err := launch.prepare(argv)
			if err != nil {
				return err
			}
			if o.Policy, err = config.LoadPolicy(cmp.Or(policy, "warden.yaml")); policy == "" && errors.Is(err, os.ErrNotExist) {
				return config.Invalid("no policy: name one with --policy, or make one with 'warden trace -- COMMAND' and 'warden init'")
			} else if err != nil {
				return err
			}
			return r.run(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&policy, "policy", "", "the policy `file` (default ./warden.yaml)")
	flags.StringVar(&launch.options.Digest, "policy-sha256", "", "refuse to run unless the policy has this `digest`")
	r.register(cmd)
	launch.register(flags)
	return cmd
}

// newApprover asks on the controlling terminal if there is one.
func newApprover(timeout time.Duration) *sandbox.Approver {
	approver := &sandbox.Approver{Timeout: timeout}
	if tty, err := term.OpenTTY(); err == nil {
		_ = tty.Close()
		approver.Ask = func(ctx context.Context, question string) (string, error) {
			tty, err := term.OpenTTY()
			if err != nil {
				return "", err
			}
			defer tty.Close()
			defer context.AfterFunc(ctx, func() { tty.Println(); _ = tty.Close() })()
			answer, err := tty.Ask(question)
			if err != nil {
				err = cmp.Or(ctx.Err(), err)
			}
			return answer, err
		}
	}
	return approver
}

func printSandbox(out *term.Printer, o sandbox.Options, backend, verdict string) {
	p, argv := o.Policy, o.Argv
	if len(argv) == 0 {
		argv = p.Command
	}
	out.Printf("%s\n%s\n", out.Cyan("WARDEN"), out.Rule())
	out.Printf("Policy     %s\nBackend    %s\nCommand    %s\n", plain.Line(p.Path), backend, scan.CommandLine(argv))
	granted := func(values []string, suffix string) {
		for _, value := range values {
			out.Printf("  %s %s%s\n", out.Mark(true), plain.Line(value), suffix)
		}
	}
	out.Println("\nFilesystem")
	granted(p.Read, " (read)")
	granted(p.Write, " (write)")
	out.Printf("  %s everything else\n\nNetwork\n", out.Mark(false))
	for _, host := range p.Hosts {
		granted([]string{host.String()}, "")
	}
	out.Printf("  %s everything else\n\nEnvironment\n", out.Mark(false))
	granted(append(o.Env, p.Env...), "")
	out.Printf("  %s all unspecified variables\n\n%s\n%s %s\n", out.Mark(false), out.Rule(), out.Mark(true), verdict)
}
