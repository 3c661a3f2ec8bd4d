package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/ledger"
)

// ErrSpent reports an approval that was used before, or has lapsed.
var ErrSpent = errors.New("the approval was used, or has lapsed")

func (g *Gate) requireUsable() error {
	switch {
	case g.Status != Approved:
		return fmt.Errorf("%s is not approved: it is %s", g.ID, g.Status)
	case g.Used || past(g.lapses()):
		return fmt.Errorf("%s: %w", g.ID, ErrSpent)
	}
	return nil
}

// Consume uses up the approval of a request that was opened with Once, and reports
// whether there was one. Of any number of callers, one gets it. The request must
// read as it did then: an approval of other words for the same digest does not count.
func Consume(ctx context.Context, l *ledger.Ledger, req Request) (Gate, bool, error) {
	r, ix, err := readIndex(ctx, l)
	if err != nil {
		return Gate{}, false, err
	}
	if !slices.ContainsFunc(ix.slots, slot.usable) {
		return Gate{}, false, nil
	}
	req.Once = true
	asked, err := req.asked()
	if err != nil {
		return Gate{}, false, nil // No gate was ever opened for it.
	}
	want := newSlot(&Gate{Asked: asked, Project: l.Project})
	for _, s := range ix.slots {
		if !s.usable() || s.key != want.key {
			continue
		}
		g, err := r.get(ctx, r.head.ID(idPrefix, s.seq))
		if err != nil {
			return Gate{}, false, err
		}
		if asked.Expires = g.Expires; g.Asked != asked || g.Project != l.Project || g.Status != Approved {
			continue
		}
		if err := r.settle(ctx, &g, ledger.Entry{Type: ledger.GateUsed}, g.requireUsable); !errors.Is(err, ErrSpent) {
			return g, err == nil, err
		}
	}
	return Gate{}, false, nil
}

// An Effect carries out what a gate asked for. A crash can make it run twice, so it must be idempotent.
type Effect func(ctx context.Context, g Gate, subject []byte) error

// Apply runs the effect of an approved gate, with the subject that was approved, and
// records that it did. It does nothing if that is on record, so that an old approval
// cannot bring back what a person has since undone.
func Apply(ctx context.Context, l *ledger.Ledger, id string, effect Effect) error {
	// The one who approves and the one who waits may both get here.
	unlock, err := durable.Lock(filepath.Join(config.StateDir(), "effects"))
	if err != nil {
		return err
	}
	defer unlock()
	r, g, err := readGate(ctx, l, id)
	if err != nil || g.Used {
		return err
	}
	if err := g.requireUsable(); err != nil {
		return err
	}
	subject, err := g.ReadSubject()
	if err != nil {
		return err
	}
	if err := effect(ctx, g, subject); err != nil {
		return err
	}
	if err := r.settle(ctx, &g, ledger.Entry{Type: ledger.GateUsed}, g.requireUsable); err != nil && !errors.Is(err, ErrSpent) {
		return err
	}
	return nil
}

// Unapplied returns, without their details, the gates that were opened on this machine and
// approved, but have not had their effect: they were approved elsewhere, or the effect failed.
func Unapplied(ctx context.Context, l *ledger.Ledger) ([]Gate, error) {
	gates, err := list(ctx, l, slot.usable, (*Gate).dropDetail)
	for i := range gates {
		gates[i].Status = Approved // As far as the index knows. Apply checks.
	}
	return slices.DeleteFunc(gates, func(g Gate) bool {
		_, err := os.Stat(g.subjectPath())
		return g.Once || err != nil
	}), err
}

// Watch hands over, once each, the gates that are opened on this machine and approved on another,
// until ctx ends. To spare the database, one process per machine listens, and only while such a gate is open.
func Watch(ctx context.Context, l *ledger.Ledger, approved func(Gate)) {
	listener, handed := flock.New(l.CachePath("listener")), map[string]bool{}
	defer listener.Close()
	for tick := time.Tick(time.Second); ctx.Err() == nil; {
		if hasSubjects(ctx, l) {
			if alone, _ := listener.TryLock(); alone {
				listen(ctx, l, handed, approved)
				_ = listener.Unlock()
			}
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

// listen goes on until this machine has no open gate, or something fails.
func listen(ctx context.Context, l *ledger.Ledger, handed map[string]bool, approved func(Gate)) {
	for seen := int64(0); hasSubjects(ctx, l); {
		head, err := l.Next(ctx, seen)
		if err != nil {
			return
		}
		gates, err := Unapplied(ctx, l)
		if err != nil {
			return
		}
		for _, g := range gates {
			if !handed[g.ID] {
				handed[g.ID] = true
				approved(g)
			}
		}
		seen = head.Size
	}
}
