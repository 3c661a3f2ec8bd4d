package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

// A Query selects lines. The zero value selects all, oldest first.
type Query struct {
	From     int64 // the first event to read; zero for the very first, or the very last
	To       int64 // the last one, when reading forward; zero for no end
	Backward bool
	Limit    int // zero for no limit

	Types          []string
	TaskID, GateID string
}

func (q Query) filters() bool { return len(q.Types) > 0 || q.TaskID != "" || q.GateID != "" }

func (q Query) beyond(line []byte) bool {
	if q.To == 0 {
		return false
	}
	seq, _, _ := cutSeq(line)
	return seq > q.To
}

// matcher looks for an id or type before it parses, since most lines have neither.
func (q Query) matcher() func(line []byte) bool {
	typeKey, task, gate := []byte(memberKeys[memberType]+`"`), []byte(q.TaskID+`"`), []byte(q.GateID+`"`)
	return func(line []byte) bool {
		_, rest, _ := bytes.Cut(line[min(len(line), 100):], typeKey) // "prev" and "time" come first.
		name, ids, _ := bytes.Cut(rest, []byte(`"`))
		ids = ids[:min(len(ids), 96)]
		if len(q.Types) > 0 && !slices.ContainsFunc(q.Types, func(t string) bool { return t == string(name) }) ||
			!bytes.Contains(ids, task) || !bytes.Contains(ids, gate) {
			return false
		}
		p, err := split(line)
		return err == nil && (q.TaskID == "" || q.TaskID == string(p.members[memberTask])) &&
			(q.GateID == "" || q.GateID == string(p.members[memberGate]))
	}
}

// Lines passes on stored lines, without their newlines, until yield returns false.
// A line is valid only during the call. Nothing is verified, and without a
// filter damaged lines come too, so that a reader can check the chain itself.
func (l *Ledger) Lines(ctx context.Context, q Query, yield func(line []byte) bool) error {
	filters, matches, count := q.filters(), q.matcher(), 0
	return l.store.lines(ctx, q, func(line []byte) bool {
		if q.beyond(line) {
			return false
		}
		if filters && !matches(line) {
			return true
		}
		count++
		return yield(line) && count != q.Limit
	})
}

// Each passes on the events that q selects, until visit fails. It skips lines that are no events.
func (l *Ledger) Each(ctx context.Context, q Query, visit func(Event) error) error {
	var failed error
	err := l.Lines(ctx, q, func(line []byte) bool {
		if e, err := Parse(bytes.Clone(line)); err == nil {
			failed = visit(e)
		}
		return failed == nil
	})
	if failed != nil {
		return failed
	}
	return err
}

// Changes selects the changes of approvers, from an event on.
func Changes(from int64) Query {
	return Query{From: from, Types: []string{ApproverAdded, ApproverRemoved}}
}

// EachChange is [Ledger.Each] for [Changes], up to h at least. A file has no
// index of its own, so there it goes only to the places that h remembers.
func (l *Ledger) EachChange(ctx context.Context, h *Head, from int64, visit func(Event) error) error {
	q := Changes(from)
	if l.Shared() {
		return l.Each(ctx, q, visit)
	}
	for _, seq := range h.changes {
		if seq == 0 {
			return nil
		} else if seq < q.From {
			continue
		}
		e, err := l.At(ctx, seq)
		if err == nil && slices.Contains(q.Types, e.Type) {
			err = visit(e)
		}
		if err != nil {
			return err
		}
		q.From = seq + 1
	}
	return l.Each(ctx, q, visit) // There are more than a head has room for.
}

// Events returns what [Ledger.Each] would pass on.
func (l *Ledger) Events(ctx context.Context, q Query) (events []Event, err error) {
	err = l.Each(ctx, q, func(e Event) error {
		events = append(events, e)
		return nil
	})
	return events, err
}

// At returns event seq, which the caller knows to exist.
func (l *Ledger) At(ctx context.Context, seq int64) (Event, error) {
	events, err := l.Events(ctx, Query{From: seq, Limit: 1})
	if err != nil {
		return Event{}, err
	}
	if len(events) == 0 || events[0].Seq != seq {
		return Event{}, &BreakError{seq, fmt.Sprintf("event %d is not here", seq)}
	}
	return events[0], nil
}
