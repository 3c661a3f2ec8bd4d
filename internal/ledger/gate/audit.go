package gate

import (
	"context"
	"errors"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
)

// Signatures is what the signed events of a ledger amount to.
type Signatures struct {
	Roster    *approver.Roster
	Seals     []ledger.Seal // each checkpoint that an approver signed
	Decisions int
	Forgeries []approver.Forgery
}

// Audit checks every decision and every change of approvers. It works on as much as can be read of a damaged ledger.
func Audit(ctx context.Context, l *ledger.Ledger) (s Signatures, err error) {
	if s.Roster, err = approver.Load(ctx, l); err != nil {
		return s, err
	}
	r, err := newReader(ctx, l)
	if err != nil && !ledger.Broken(err) {
		return s, err
	}
	r.roster = s.Roster
	if err := r.roster.CatchUp(ctx, l, &r.head); err != nil {
		return s, err
	}
	s.Seals, s.Forgeries = s.Roster.Seals, s.Roster.Forgeries
	closed := map[string]Status{}
	err = l.Each(ctx, ledger.Query{Types: []string{ledger.GateDecided, ledger.GateWithdrawn}}, func(e ledger.Event) error {
		if e.Seq > r.head.Size {
			return nil
		}
		if e.Type == ledger.GateWithdrawn {
			if seq, _ := r.head.Locate(idPrefix, e.GateID); closed[e.GateID] == "" && seq < e.Seq {
				closed[e.GateID] = Withdrawn
			}
			return nil
		}
		g, err := r.opened(ctx, e.GateID)
		if err != nil && !ledger.Broken(err) && !errors.Is(err, ErrNotFound) {
			return err
		}
		if status := closed[g.ID]; status != "" {
			g.Status = status
		}
		if err == nil {
			err = g.apply(e, r.roster)
		}
		if err != nil {
			s.Forgeries = append(s.Forgeries, approver.Forgery{Line: e.Seq, Type: e.Type, Reason: err.Error()})
			return nil
		}
		var d Decision
		err = e.Decode(&d)
		closed[g.ID], s.Seals = g.Status, append(s.Seals, ledger.Seal{Line: e.Seq, Checkpoint: d.Checkpoint})
		s.Decisions++
		return err
	})
	return s, err
}
