package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
)

type decideOptions struct {
	verdict         gate.Status
	keyFile, reason string
	all             bool
}

func approveCommand() *cobra.Command {
	return decideCommand(&decideOptions{verdict: gate.Approved}, "approve", "Review requests, and sign your approval")
}

func rejectCommand() *cobra.Command {
	o := &decideOptions{verdict: gate.Rejected}
	cmd := decideCommand(o, "reject", "Review requests, and sign your refusal")
	cmd.Flags().BoolVar(&o.all, "all", false, "reject every pending gate")
	return cmd
}

func decideCommand(o *decideOptions, name, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " GATE...",
		Short: short,
		Long:  short + ".\nThe passphrase is read from the terminal, once for all the gates named.",
		RunE:  withLedger(o.run),
	}
	cmd.Flags().StringVar(&o.reason, "reason", "", "say why; the agent can read it")
	approverKeyFlag(cmd, &o.keyFile)
	return cmd
}

func approverKeyFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "key", "", "sign with this SSH key `file`, such as a hardware key's, instead of Warden's own")
}

func (o *decideOptions) run(ctx context.Context, l *ledger.Ledger, ids []string) error {
	gates, err := o.named(ctx, l, ids)
	if err != nil {
		return err
	}
	pending := slices.DeleteFunc(slices.Clone(gates), func(g gate.Gate) bool { return g.Status != gate.Pending })
	var key *approver.Key
	var at ledger.Checkpoint
	if len(pending) > 0 {
		if key, at, err = o.review(ctx, l, pending); err != nil {
			return err
		}
	}
	out := term.Stdout()
	var failures []error
	for _, g := range gates {
		if g.Status != gate.Pending {
			out.Printf("%s %s was %s before\n", out.Mark(true), g.ID, g.Status)
		} else if g, err = gate.Decide(ctx, l, key, g, o.verdict, o.reason, at); err != nil {
			failures = append(failures, err)
			continue
		} else {
			out.Printf("%s %s %s\n", out.Mark(true), g.ID, g.Status)
		}
		if err := applyGate(ctx, l, &g); errors.Is(err, gate.ErrElsewhere) {
			out.Printf("  It takes effect on the machine that asked.\n")
		} else if err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// named returns the gates to work on: pending ones, and those that have this verdict already.
func (o *decideOptions) named(ctx context.Context, l *ledger.Ledger, ids []string) (gates []gate.Gate, err error) {
	if o.all == (len(ids) > 0) {
		return nil, config.Invalid("name the gates; 'warden gates' lists those that wait")
	} else if o.all {
		return gate.List(ctx, l)
	}
	for _, id := range ids {
		g, err := gate.Get(ctx, l, strings.ToUpper(id))
		if err == nil && g.Status != o.verdict {
			err = g.RequirePending()
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(gates, func(other gate.Gate) bool { return other.ID == g.ID }) {
			gates = append(gates, g)
		}
	}
	return gates, nil
}

// review verifies the history that the signature will seal, shows the gates, and asks its one question.
func (o *decideOptions) review(ctx context.Context, l *ledger.Ledger, gates []gate.Gate) (key *approver.Key, at ledger.Checkpoint, err error) {
	tty, err := term.OpenTTY()
	if err != nil {
		return nil, at, fmt.Errorf("%w: an agent cannot decide a gate, and a passphrase is never read from a pipe", err)
	}
	defer tty.Close()
	v, err := history.Verify(ctx, l, ledger.Check{})
	if err != nil {
		return nil, at, err
	} else if v.Break != nil {
		return nil, at, v.Break
	}
	if err := requireApprover(v.Roster, o.keyFile); err != nil {
		return nil, at, err
	}
	var ids []string
	for _, g := range gates {
		// What cannot be shown cannot be approved, but must not stay in the inbox for ever.
		if err := showGate(ctx, tty.Printer, l, &g); err != nil && o.verdict == gate.Approved {
			return nil, at, err
		}
		ids = append(ids, g.ID)
	}
	tty.Println()
	printHistoryWarnings(tty.Printer, &v)
	tty.Printf("Signing marks %s as %s. Ctrl-C decides nothing.\n", strings.Join(ids, ", "), o.verdict)
	key, err = approver.Unlock(o.keyFile, tty.Secret)
	return key, v.Checkpoint, err
}

// requireApprover spares a person typing a passphrase for a key that would not count.
func requireApprover(roster *approver.Roster, keyFile string) error {
	public, err := approver.Public(keyFile)
	if err != nil {
		return err
	}
	return roster.Require(public)
}
