package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/approver"
)

func approversCommand() *cobra.Command {
	return parent("approvers", "Manage the keys that may approve",
		approversCreateCommand(), approversListCommand(), approversAddCommand(), approversRemoveCommand())
}

func approversCreateCommand() *cobra.Command {
	var name, keyFile string
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make your key, and enrol it if the ledger has no approver yet",
		Args:  cobra.NoArgs,
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
			return enrolApprover(ctx, l, name, keyFile)
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "what the ledger calls you (default: your login)")
	approverKeyFlag(cmd, &keyFile)
	return cmd
}

// createApprover is `warden approvers create`, for other commands. It does nothing if that was done before.
func createApprover(ctx context.Context, name string) error {
	l, err := ledger.Open(".")
	if err != nil {
		return err
	}
	defer l.Close()
	return enrolApprover(ctx, l, name, "")
}

func approverName(name string) string {
	return cmp.Or(name, os.Getenv("USER"), os.Getenv("USERNAME"), "approver")
}

func enrolApprover(ctx context.Context, l *ledger.Ledger, name, keyFile string) error {
	if _, err := l.Head(ctx); err != nil {
		return err
	}
	roster, err := approver.Load(ctx, l)
	if err != nil {
		return err
	}
	out, first := term.Stdout(), len(roster.Current()) == 0
	public, err := approver.Public(keyFile)
	switch {
	case err != nil && !errors.Is(err, approver.ErrNoKey):
		return err
	case err == nil && roster.Has(public):
		out.Printf("%s You are an approver already, as %s.\n", out.Mark(true), gateText(roster.Name(public), 100))
		return nil
	case err == nil && !first:
		return roster.Require(public)
	}
	tty, err := term.OpenTTY()
	if err != nil {
		return err
	}
	defer tty.Close()
	key, err := unlockOrMakeKey(tty, keyFile)
	if err != nil {
		return err
	}
	if !first {
		return roster.Require(key.Public)
	}
	if err := approver.Add(ctx, l, key, approverName(name), key.Public); err != nil {
		return err
	}
	out.Printf("%s You are this ledger's approver. 'warden gates' shows what waits for you.\n", out.Mark(true))
	return nil
}

func unlockOrMakeKey(tty *term.TTY, keyFile string) (*approver.Key, error) {
	if key, err := approver.Unlock(keyFile, tty.Secret); !errors.Is(err, approver.ErrNoKey) {
		return key, err
	}
	return makeApproverKey(tty)
}

func makeApproverKey(tty *term.TTY) (*approver.Key, error) {
	tty.Println("Your approvals are signed with a key that only you can unlock. Never tell an agent how.")
	key, err := approver.Generate(tty.Secret)
	if err != nil {
		return nil, err
	}
	if err := key.Save(approver.KeyPath()); err != nil {
		return nil, err
	}
	tty.Printf("The key is in %s.\n", approver.KeyPath())
	return key, nil
}

func approversListCommand() *cobra.Command {
	var asJSON, signers bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the keys that may approve",
		Args:  cobra.NoArgs,
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
			roster, err := approver.Load(ctx, l)
			if err != nil {
				return err
			}
			type row struct {
				Name        string    `json:"name"`
				Fingerprint string    `json:"fingerprint"`
				Key         string    `json:"key"`
				Added       time.Time `json:"added"`
			}
			out, rows := term.Stdout(), []row{}
			for _, a := range roster.Current() {
				rows = append(rows, row{a.Name, a.Fingerprint(), approver.Format(a.Key), a.Added})
			}
			if asJSON {
				return printJSON(rows)
			} else if len(rows) == 0 {
				term.Stderr().Println("There is no approver yet. Run 'warden approvers create'.")
			}
			for _, r := range rows {
				if signers {
					out.Printf("warden %s %s\n", r.Key, gateText(r.Name, 100))
				} else {
					out.Printf("%s  since %s  %s\n", r.Fingerprint, r.Added.Local().Format(time.DateOnly), gateText(r.Name, 100))
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&signers, "allowed-signers", false, "print a file for 'replay --approver' or 'ssh-keygen -Y verify -I warden'")
	cmd.MarkFlagsMutuallyExclusive("json", "allowed-signers")
	return cmd
}

func approversAddCommand() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:   "add NAME PUBLIC-KEY",
		Short: "Sign for another approver, given their public key or its file",
		Args:  cobra.ExactArgs(2),
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
			keys, err := approver.ReadKeys(approver.Namespace, args[1])
			if err != nil {
				return err
			} else if len(keys) > 1 {
				return config.Invalid("%s holds %d keys; add one at a time", args[1], len(keys))
			}
			added := approver.Approver{Name: args[0], Key: keys[0]}
			return changeApprovers(ctx, l, keyFile, "add", added, func(signer *approver.Key) error {
				return approver.Add(ctx, l, signer, added.Name, added.Key)
			})
		}),
	}
	approverKeyFlag(cmd, &keyFile)
	return cmd
}

func approversRemoveCommand() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:   "remove NAME|FINGERPRINT",
		Short: "End an approver's authority; what they signed before still counts",
		Args:  cobra.ExactArgs(1),
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
			roster, err := approver.Load(ctx, l)
			if err != nil {
				return err
			}
			named := slices.DeleteFunc(roster.Current(), func(a approver.Approver) bool { return a.Name != args[0] && a.Fingerprint() != args[0] })
			if len(named) != 1 {
				return config.Invalid("%d approvers go by %q; 'warden approvers list' has the fingerprints", len(named), args[0])
			}
			return changeApprovers(ctx, l, keyFile, "remove", named[0], func(signer *approver.Key) error {
				return approver.Remove(ctx, l, signer, named[0])
			})
		}),
	}
	approverKeyFlag(cmd, &keyFile)
	return cmd
}

func changeApprovers(ctx context.Context, l *ledger.Ledger, keyFile, verb string, who approver.Approver, change func(*approver.Key) error) error {
	roster, err := approver.Load(ctx, l)
	if err != nil {
		return err
	}
	if err := requireApprover(roster, keyFile); err != nil {
		return err
	}
	tty, err := term.OpenTTY()
	if err != nil {
		return err
	}
	defer tty.Close()
	what := fmt.Sprintf("%s the approver %s, %s", verb, gateText(who.Name, 100), who.Fingerprint())
	tty.Printf("Signing will %s.\n", what)
	signer, err := approver.Unlock(keyFile, tty.Secret)
	if err != nil {
		return err
	}
	if err := change(signer); err != nil {
		return err
	}
	out := term.Stdout()
	out.Printf("%s Signed: %s.\n", out.Mark(true), what)
	return nil
}
