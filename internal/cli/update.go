package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/plain"
	"warden/internal/setup"
)

func updateCommand() *cobra.Command {
	var dryRun bool
	decide := decideOptions{verdict: gate.Approved}
	cmd := &cobra.Command{
		Use:   "update [SERVER...]",
		Short: "See what new versions of your servers change, and sign for them once",
		Long: `Look for newer releases of the servers that come from npm or a Python index. Each is started where it
can neither write nor connect, and compared with its lock. One signature accepts them all.`,
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, names []string) error {
			out := term.Stdout()
			updates, failed, err := findUpdates(ctx, out, names)
			if err != nil || len(updates) == 0 {
				return cmp.Or(err, failed)
			}
			signing := !dryRun && term.IsTerminal(os.Stdin) // Then the gate itself is shown.
			for _, u := range updates {
				if !signing {
					out.Printf("\n%s", u.Text())
				}
			}
			if dryRun {
				return failed
			}
			g, err := setup.ProposeUpdates(ctx, l, updates)
			if err != nil {
				return err
			} else if signing {
				return cmp.Or(decide.run(ctx, l, []string{g.ID}), failed)
			}
			out.Printf("\nNothing has changed yet. To accept all of this: %s\n", out.Cyan("warden approve "+g.ID))
			return failed
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the changes, and ask for no signature")
	approverKeyFlag(cmd, &decide.keyFile)
	return cmd
}

// findUpdates prints a line for each server, and returns those that can be updated. Failed is set if any could not be checked.
func findUpdates(ctx context.Context, out *term.Printer, names []string) (updates []setup.Update, failed, err error) {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	err = out.Step(1, 1, "Looking for new versions", func() (err error) {
		updates, err = setup.FindUpdates(ctx, names)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, u := range updates {
		mark := out.Mark(!u.Failed)
		if u.To != nil {
			mark = out.Yellow("!")
		} else if u.Failed {
			failed = exit(exitFailure)
		}
		out.Printf("%s %s: %s\n", mark, plain.Line(u.Label()), plain.Line(u.State))
	}
	if updates = slices.DeleteFunc(updates, func(u setup.Update) bool { return u.To == nil }); len(updates) == 0 {
		out.Println("Nothing to update.")
	}
	return updates, failed, nil
}
