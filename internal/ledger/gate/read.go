package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
)

// A reader reads gates as of one head. It loads the roster only if it meets a decision.
type reader struct {
	l      *ledger.Ledger
	head   ledger.Head
	roster *approver.Roster
}

func newReader(ctx context.Context, l *ledger.Ledger) (*reader, error) {
	head, err := l.Head(ctx)
	return &reader{l: l, head: head}, err
}

// moveTo brings the reader to the head of a transaction.
func (r *reader) moveTo(ctx context.Context, head *ledger.Head) error {
	if r.head = *head; r.roster == nil {
		return nil
	}
	return r.roster.CatchUp(ctx, r.l, head)
}

func (r *reader) approvers(ctx context.Context) (*approver.Roster, error) {
	if r.roster == nil {
		roster := &approver.Roster{}
		if err := roster.CatchUp(ctx, r.l, &r.head); err != nil {
			return nil, err
		}
		r.roster = roster
	}
	return r.roster, nil
}

// opened returns a gate as it was opened.
func (r *reader) opened(ctx context.Context, id string) (Gate, error) {
	if seq, ok := r.head.Locate(idPrefix, id); ok && seq > 0 {
		e, err := r.l.At(ctx, seq)
		if err != nil {
			return Gate{}, err
		}
		if g, err := FromEvent(e); err == nil && g.ID == id {
			g.origin = r.head.Origin
			return g, nil
		}
	}
	return Gate{}, fmt.Errorf("%w: %.40q", ErrNotFound, id)
}

// follow brings g up to the reader's head.
func (r *reader) follow(ctx context.Context, g *Gate) error {
	if g.asOf < r.head.LastGate.Seq {
		q := ledger.Query{From: g.asOf + 1, To: r.head.Size, GateID: g.ID, Types: []string{ledger.GateDecided, ledger.GateUsed, ledger.GateWithdrawn}}
		err := r.l.Each(ctx, q, func(e ledger.Event) error {
			if e.Type == ledger.GateDecided {
				if _, err := r.approvers(ctx); err != nil {
					return err
				}
			}
			_ = g.apply(e, r.roster) // A forgery changes nothing here. Audit reports it.
			return nil
		})
		if err != nil {
			return err
		}
		g.asOf = r.head.Size
	}
	if g.Status == Pending && past(g.Expires) {
		g.Status = Expired
	}
	return nil
}

func (r *reader) get(ctx context.Context, id string) (Gate, error) {
	g, err := r.opened(ctx, id)
	if err != nil {
		return g, err
	}
	err = r.follow(ctx, &g)
	return g, err
}

// readGate returns a gate, and the reader with which to go on from there.
func readGate(ctx context.Context, l *ledger.Ledger, id string) (*reader, Gate, error) {
	r, err := newReader(ctx, l)
	if err != nil {
		return nil, Gate{}, err
	}
	g, err := r.get(ctx, id)
	return r, g, err
}

// readIndex returns the index as it is now, and saves it for the next reader.
func readIndex(ctx context.Context, l *ledger.Ledger) (*reader, *index, error) {
	r, err := newReader(ctx, l)
	if err != nil {
		return nil, nil, err
	}
	ix, err := r.index(ctx)
	if err == nil {
		r.save(ix)
	}
	return r, ix, err
}

// Get returns a gate. It is approved or rejected only if an approver's signature says so.
func Get(ctx context.Context, l *ledger.Ledger, id string) (Gate, error) {
	_, g, err := readGate(ctx, l, id)
	return g, err
}

// Wait returns a gate once it is no longer pending. If ctx ends first, it returns that error.
func Wait(ctx context.Context, l *ledger.Ledger, id string) (Gate, error) {
	r, g, err := readGate(ctx, l, id)
	if err != nil {
		return g, err
	}
	open := ctx
	if !g.Expires.IsZero() {
		var cancel context.CancelFunc
		open, cancel = context.WithDeadline(ctx, g.Expires.Add(time.Millisecond))
		defer cancel()
	}
	for origin := r.head.Origin; g.Status == Pending; {
		head, err := l.Next(open, r.head.Size)
		if err != nil && ctx.Err() == nil && open.Err() != nil {
			head, err = l.Head(ctx) // It has expired, unless a verdict came at the last moment.
		}
		if err != nil {
			return g, err
		}
		if head.Origin != origin {
			return g, fmt.Errorf("the ledger was restarted while %s waited", id)
		}
		if err := errors.Join(r.moveTo(ctx, &head), r.follow(ctx, &g)); err != nil {
			return g, err
		}
	}
	return g, nil
}

// List returns the pending gates of every project, oldest first.
func List(ctx context.Context, l *ledger.Ledger) ([]Gate, error) {
	return list(ctx, l, slot.pending, func(*Gate) {})
}

// Summaries is [List] without the details, which can come to a gigabyte. Its gates cannot be decided.
func Summaries(ctx context.Context, l *ledger.Ledger) ([]Gate, error) {
	return list(ctx, l, slot.pending, (*Gate).dropDetail)
}

func (g *Gate) dropDetail() { g.Detail, g.Request = "", ledger.Event{Seq: g.Request.Seq} }

func list(ctx context.Context, l *ledger.Ledger, wanted func(slot) bool, trim func(*Gate)) ([]Gate, error) {
	r, ix, err := readIndex(ctx, l)
	if err != nil {
		return nil, err
	}
	gates := []Gate{}
	for _, s := range ix.slots {
		if wanted(s) {
			g, err := r.opened(ctx, r.head.ID(idPrefix, s.seq))
			if err != nil {
				return nil, err
			}
			if s.pending() { // Were the index wrong, a second verdict would still count for nothing.
				g.asOf = r.head.Size
			}
			trim(&g)
			gates = append(gates, g)
		}
	}
	return gates, nil
}
