package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
)

// withLedger makes the body of a command that works on the user's ledger.
func withLedger(run func(ctx context.Context, l *ledger.Ledger, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := ledger.Open(".")
		if err != nil {
			return err
		}
		defer l.Close()
		err = run(cmd.Context(), l, args)
		if ledger.Broken(err) {
			return fmt.Errorf("%w\n%s", err, afterBreak)
		} else if errors.Is(err, gate.ErrNotFound) {
			return config.Invalid("%v; 'warden gates' lists those that wait", err)
		}
		return err
	}
}

const afterBreak = "Nothing is repaired. Restore the ledger, or run 'warden ledger restart' to archive it and go on."

func ledgerCommand() *cobra.Command {
	return parent("ledger", "Anchor, copy, share or restart the ledger",
		ledgerCheckpointCommand(), ledgerCopyCommand(), ledgerGrantCommand(), ledgerRestartCommand())
}

func ledgerCheckpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print a checkpoint to keep where no agent can write",
		Long:  "Verify the ledger and print its checkpoint. Keep that where no agent can write;\n'warden replay --checkpoint FILE' then shows any change to the history so far.",
		Args:  cobra.NoArgs,
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
			v, err := history.Verify(ctx, l, ledger.Check{})
			switch {
			case err != nil:
				return err
			case v.Break != nil:
				return v.Break
			case v.Events == 0:
				return errors.New("the ledger has no events yet")
			}
			term.Stdout().Printf("%s", v.Checkpoint)
			return nil
		}),
	}
}

func ledgerCopyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy a ledger between files and PostgreSQL, with its hashes unchanged",
		Long:  "Copy a ledger between files and PostgreSQL URLs, with its hashes unchanged.\nTO must be empty, or hold the start of FROM.",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			from, err := ledger.OpenAt(args[0])
			if err != nil {
				return err
			}
			defer from.Close()
			to, err := ledger.OpenAt(args[1])
			if err != nil {
				return err
			}
			defer to.Close()
			copied, err := ledger.Copy(cmd.Context(), from, to)
			if err != nil {
				return err
			}
			out := term.Stdout()
			out.Printf("%s Events copied to %s: %d. Set WARDEN_LEDGER, or \"ledger\" in the registry, to use it.\n", out.Mark(true), to, copied)
			return nil
		},
	}
}

func ledgerGrantCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "grant ROLE",
		Short: "Let a PostgreSQL role read and append, and never update or delete",
		Long:  "Create the ledger's schema if it is missing, and let an existing role read and append.\nRun it with WARDEN_LEDGER set to the URL of the database's owner.",
		Args:  cobra.ExactArgs(1),
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
			out := term.Stdout()
			if printOnly {
				out.Printf("%s", ledger.Grants(args[0]))
				return nil
			}
			if err := l.Grant(ctx, args[0]); err != nil {
				return err
			}
			out.Printf("%s %s may read and append to %s.\n", out.Mark(true), args[0], l)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the SQL instead of running it")
	return cmd
}
