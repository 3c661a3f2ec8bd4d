package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
)

type restartOptions struct {
	keyFile, name string
	lost          bool
}

func ledgerRestartCommand() *cobra.Command {
	var o restartOptions
	cmd := &cobra.Command{
		Use:   "restart",
		Short: "Archive a damaged ledger and go on in a new one, under your signature",
		Long: `Archive the ledger as it is, and begin a new one that names the archive and its hash.
Approvers carry over. Tasks and gates do not.`,
		Args: cobra.NoArgs,
		RunE: withLedger(o.run),
	}
	cmd.Flags().BoolVar(&o.lost, "lost-passphrase", false, "replace all approvers with a new key; every later report says so")
	cmd.Flags().StringVar(&o.name, "name", "", "what the ledger calls a new approver (default: your login)")
	approverKeyFlag(cmd, &o.keyFile)
	return cmd
}

func (o *restartOptions) run(ctx context.Context, l *ledger.Ledger, _ []string) error {
	tty, err := term.OpenTTY()
	if err != nil {
		return err
	}
	defer tty.Close()
	v, err := history.Verify(ctx, l, ledger.Check{})
	if err != nil {
		return err
	}
	roster, reason := cmp.Or(v.Roster, &approver.Roster{}), "the passphrase was lost"
	switch {
	case o.lost:
	case v.Valid:
		return errors.New("the ledger is sound, so there is nothing to restart; if no approver can sign any more, add --lost-passphrase")
	case v.Break != nil:
		reason = v.Break.Error()
	default:
		reason = fmt.Sprintf("line %d is forged", v.Forgeries[0].Line)
	}
	vouched := !o.lost && len(roster.Current()) > 0
	if vouched {
		if err := requireApprover(roster, o.keyFile); err != nil {
			return fmt.Errorf("%w\nIf no approver can sign any more, add --lost-passphrase", err)
		}
	}
	tty.Printf("Signing archives %s and begins a new ledger, because %s.\nOpen tasks and gates end.\n", l, gateText(reason, 300))
	if vouched {
		for _, a := range roster.Current() {
			tty.Printf("Still an approver: %s, %s\n", gateText(a.Name, 100), a.Fingerprint())
		}
	} else {
		tty.Println(tty.Yellow("No earlier approver vouches for this. You become the only one, and every later report will say so."))
	}
	var key *approver.Key
	if o.lost && o.keyFile == "" {
		key, err = makeApproverKey(tty)
	} else {
		key, err = unlockOrMakeKey(tty, o.keyFile)
	}
	if err != nil {
		return err
	}
	genesis, err := approver.Restart(ctx, l, roster, key, approverName(o.name), reason)
	if err != nil {
		return err
	}
	out := term.Stdout()
	out.Printf("%s Restarted. The old events are in %s.\n", out.Mark(true), genesis.Archive.Name)
	return gate.DropSubjects(v.Checkpoint)
}
