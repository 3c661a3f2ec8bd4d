package approver

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/crypto/ssh"

	"warden/internal/ledger"
	"warden/internal/plain"
)

// Add enrols a key. The signer is an approver, or the key itself if there is none yet.
func Add(ctx context.Context, l *ledger.Ledger, signer *Key, name string, key ssh.PublicKey) error {
	return change(ctx, l, signer, ledger.ApproverAdded, name, key)
}

// Remove ends a key's authority. What it signed before still counts.
func Remove(ctx context.Context, l *ledger.Ledger, signer *Key, a Approver) error {
	return change(ctx, l, signer, ledger.ApproverRemoved, a.Name, a.Key)
}

func change(ctx context.Context, l *ledger.Ledger, signer *Key, eventType, name string, key ssh.PublicKey) error {
	if err := l.Update(ctx, func(tx *ledger.Tx) error { tx.Begin(); return nil }); err != nil {
		return err
	}
	r, err := Load(ctx, l)
	if err != nil {
		return err
	}
	head, err := l.Verify(ctx, ledger.Check{Seals: r.Seals})
	if err != nil {
		return err
	}
	// Signing may wait for a touch, so it comes before the lock.
	entry, err := r.sign(ctx, signer, eventType, name, key, head.Checkpoint())
	if err != nil {
		return err
	}
	previous := r.last
	return l.Update(ctx, func(tx *ledger.Tx) error {
		if err := r.CatchUp(ctx, l, &tx.Head); err != nil {
			return err
		}
		if r.last != previous || tx.Origin != head.Origin {
			return errors.New("the approvers changed meanwhile; look at 'warden approvers list' and try again")
		}
		_, err := tx.Append(entry)
		return err
	})
}

func (r *Roster) sign(ctx context.Context, signer *Key, eventType, name string, key ssh.PublicKey, at ledger.Checkpoint) (entry ledger.Entry, err error) {
	if len(r.all) > 0 || !sameKey(signer.Public, key) {
		if err := r.Require(signer.Public); err != nil {
			return entry, err
		}
	}
	if err := r.allows(eventType, key); err != nil {
		return entry, err
	}
	c := Change{Name: plain.Clip(plain.Line(name), 100), Key: Format(key)}
	c.Seal, err = signer.Seal(ctx, c.claim(eventType, r.last), at)
	return ledger.Entry{Type: eventType, Data: c}, err
}

// Restart archives the ledger and begins a new one, which signer seals. If signer
// is an approver, all approvers carry over. If not, signer becomes the only one,
// under name, and every later report on the ledger says that this happened.
func Restart(ctx context.Context, l *ledger.Ledger, old *Roster, signer *Key, name, reason string) (ledger.Genesis, error) {
	reset := !old.Has(signer.Public)
	carried := []Approver{{Name: name, Key: signer.Public}}
	if !reset {
		carried[0].Name = old.Name(signer.Public)
		carried = append(carried, slices.DeleteFunc(old.Current(), func(a Approver) bool { return sameKey(a.Key, signer.Public) })...)
	}
	return l.Restart(ctx, reason, reset, func(tx *ledger.Tx) error {
		r := &Roster{Origin: tx.Origin}
		for _, a := range carried {
			entry, err := r.sign(ctx, signer, ledger.ApproverAdded, a.Name, a.Key, tx.Checkpoint())
			if err != nil {
				return err
			}
			e, err := tx.Append(entry)
			if err != nil {
				return err
			}
			if err := r.apply(e); err != nil {
				return err
			}
		}
		return nil
	})
}
