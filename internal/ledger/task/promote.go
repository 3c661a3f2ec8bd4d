package task

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"warden/internal/ledger"
	"warden/internal/ledger/gate"
)

// Promotion is the kind of the gates that [Promote] opens.
const Promotion = "promotion"

// maxCovered bounds the envelopes of one promotion, which a person reviews and an export holds.
const maxCovered = 8 << 20

// Promote asks a person to accept a task's envelopes as they are now. It withdraws
// an earlier request, unless that is about the same envelopes and still stands.
func Promote(ctx context.Context, l *ledger.Ledger, id, summary string) (gate.Gate, error) {
	grant, err := owned(ctx, l, id)
	if err != nil {
		return gate.Gate{}, err
	}
	digest, count, size, asked := digestOf(id), 0, 0, gate.Gate{}
	err = l.Each(ctx, ledger.Query{From: grant.Seq, TaskID: id}, func(e ledger.Event) error {
		if e.Type == ledger.Envelope {
			digest, count, size = digestOf(digest+e.Hash()), count+1, size+len(e.Line)
		} else if g, err := gate.FromEvent(e); err == nil && g.Kind == Promotion {
			asked = g
		}
		return nil
	})
	if err != nil {
		return gate.Gate{}, err
	}
	if asked.Digest == digest {
		// Anyone can write an event that borrows the id of another gate, which was approved.
		g, err := gate.Get(ctx, l, asked.ID)
		if err == nil && (g.Status == gate.Approved || g.Status == gate.Pending) && g.Request.Seq == asked.Request.Seq {
			return g, nil
		} else if err != nil && !errors.Is(err, gate.ErrNotFound) {
			return g, err
		}
	}
	if size > maxCovered {
		return gate.Gate{}, fmt.Errorf("the envelopes of %s are over the limit of %d MiB that a person can be asked to review; submit less under a new task", id, maxCovered>>20)
	}
	if summary == "" {
		var r Reservation
		_ = grant.Decode(&r) // A title is optional.
		summary = r.Title
	}
	return gate.Open(ctx, l, gate.Request{
		Kind: Promotion, Digest: digest, Topic: id, TaskID: id,
		Summary: strings.TrimSuffix("promote "+id+": "+summary, ": "),
		Detail:  fmt.Sprintf("Envelopes covered: %d", count),
	})
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Covered returns the envelopes that a promotion is bound to.
func Covered(ctx context.Context, l *ledger.Ledger, g *gate.Gate) ([]ledger.Event, error) {
	events, err := eventsOf(ctx, l, g.TaskID, g.Request.Seq)
	if err != nil {
		return nil, err
	}
	return covered(g, events)
}

// covered returns the leading envelopes of a task whose running digest is the gate's.
func covered(g *gate.Gate, events []ledger.Event) (envelopes []ledger.Event, err error) {
	digest := digestOf(g.TaskID)
	for _, e := range events {
		if digest != g.Digest && e.Type == ledger.Envelope && e.TaskID == g.TaskID {
			digest, envelopes = digestOf(digest+e.Hash()), append(envelopes, e)
		}
	}
	if digest != g.Digest {
		return nil, fmt.Errorf("the envelopes of %s are not the ones that %s is bound to", g.TaskID, g.ID)
	}
	return envelopes, nil
}

// eventsOf returns the events of a task, from its grant up to event last, or to the end for zero.
func eventsOf(ctx context.Context, l *ledger.Ledger, id string, last int64) (events []ledger.Event, err error) {
	head, err := l.Head(ctx)
	if err != nil {
		return nil, err
	}
	if seq, ok := head.Locate(idPrefix, id); ok && seq > 0 {
		events, err = l.Events(ctx, ledger.Query{From: seq, To: last, TaskID: id})
	}
	if err == nil && (len(events) == 0 || events[0].Type != ledger.TaskReserved) {
		return nil, fmt.Errorf("no such task: %.40q", id)
	}
	return events, err
}
