package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/sandbox"
	"warden/internal/sandbox/trace"
)

func traceCommand() *cobra.Command {
	var (
		launch                 launchFlags
		server, log, recording string
	)
	cmd := &cobra.Command{
		Use:   "trace [--server NAME | [--] COMMAND...]",
		Short: "Run a command unconfined and record what it uses, for 'warden init' to make a policy of",
		Example: `  warden trace -- node server.js && warden init --output policy.yaml
  warden trace --server github`,
		RunE: func(cmd *cobra.Command, argv []string) error {
			if (server == "") == (len(argv) == 0) {
				return config.Invalid("give either a command after --, or --server NAME")
			}
			o, err := launch.prepare(argv)
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			log = config.Absolute(cmp.Or(log, trace.NewPath()))
			if server != "" {
				return traceServer(ctx, server, log)
			}
			if recording != "" {
				var stop context.CancelFunc
				ctx, stop = sandbox.WhileRecording(ctx, recording)
				defer stop()
			}
			code, err := sandbox.Trace(ctx, o, log)
			if err == nil {
				term.Stderr().Warnf("trace written to %s", log)
			}
			return cmp.Or(err, exit(code))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&server, "server", "", "record the registered server of this `name` during real use, until Ctrl-C")
	flags.StringVar(&log, "log", "", "append to this `file` instead of starting a new trace")
	flags.StringVar(&recording, "while-recording", "", "stop when the server of this policy is no longer being recorded")
	_ = flags.MarkHidden("while-recording")
	launch.register(flags)
	return cmd
}

func traceServer(ctx context.Context, name, log string) error {
	registry, err := config.Load()
	if err != nil {
		return err
	}
	entry, found := registry.Find(config.Project("."), name)
	if !found || entry.Command == "" {
		return config.Invalid("no local server is registered as %q; 'warden list' shows those that are", name)
	}
	policy := config.PolicyPath(entry.Scope, entry.Name)
	confined, err := sandbox.Confined(policy)
	if err != nil {
		return err
	}
	if confined { // This widens what the server can do, so it is not for an agent to decide.
		tty, err := term.OpenTTY()
		if err != nil {
			return fmt.Errorf("tracing would take %s out of its sandbox: %w", name, err)
		}
		yes, err := tty.Confirm(name + " has a sandbox. Run it unconfined while it is traced?")
		if _ = tty.Close(); !yes {
			return cmp.Or(err, errors.New("nothing was traced"))
		}
	}
	ctx, release := untilSignalled(ctx)
	defer release()
	stop, err := sandbox.Record(policy, log)
	if err != nil {
		return err
	}
	defer stop()
	stderr := term.Stderr()
	stderr.Printf("Recording %s from its next start. Restart your assistant and use the server as you normally would.\nPress Ctrl-C when you are done.\n", name)
	<-ctx.Done()
	stderr.Printf("\nTrace written to %s\nTo make it the server's policy: warden init --log %s\n", log, log)
	return nil
}

// policyFromTrace is the part of `init` that proposes a sandbox policy. An empty
// log is the newest trace; an empty output is the traced server's own policy, or else policy.yaml.
func policyFromTrace(log, output string, argv []string) error {
	if log = cmp.Or(log, trace.Newest()); log == "" {
		return errors.New("there is no trace yet; record one with 'warden trace -- COMMAND'")
	}
	proposal, err := trace.Propose(log)
	if err != nil {
		return err
	}
	output = cmp.Or(output, proposal.Policy, "policy.yaml")
	if err := proposal.Write(output, argv); err != nil {
		return err
	}
	out := term.Stdout()
	out.Printf("%s Wrote %s\n", out.Mark(true), plain.Line(output))
	for _, g := range proposal.Grants {
		if g.Value != "" && g.Comment != "" {
			out.Printf("  %-17s %s %s\n", g.List, plain.Line(g.Value), out.Dim("("+g.Comment+")"))
		} else if g.Value != "" {
			out.Printf("  %-17s %s\n", g.List, plain.Line(g.Value))
		}
	}
	for _, withheld := range proposal.Withheld {
		out.Printf("%s Used, but not granted: %s\n", out.Yellow("!"), withheld)
	}
	if output == proposal.Policy {
		out.Println("Review it. The server is confined from its next start.")
	} else {
		out.Printf("Review it, then: warden run --policy %s -- COMMAND\n", plain.Line(output))
	}
	return nil
}
