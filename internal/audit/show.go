package audit

import (
	"cmp"
	"context"
	"io/fs"
	"time"

	"warden/internal/durable"
)

// All is the [Query.Tail] that leaves no event out.
const All = -1

const pollEvery = 100 * time.Millisecond

// A Query selects what [Show] shows.
type Query struct {
	Tail    int    // how many of the newest events, or [All]
	Follow  bool   // then go on with new ones, across rotation and truncation
	Server  string // only this server's
	Blocked bool   // only what was not allowed
}

func (q Query) filter(visit func(Event)) func(Event) {
	return func(e Event) {
		if (q.Server == "" || e.Server == q.Server) && (!q.Blocked || !e.Allowed) {
			visit(e)
		}
	}
}

// Show is [Read] for the selected events of a log and of its rotated files.
// The error is [fs.ErrNotExist] if there is no log to show.
func Show(ctx context.Context, path string, q Query, visit func(Event)) error {
	show := q.showTail
	if q.Tail == All {
		show = q.showAll
	}
	live, err := show(path, visit)
	switch {
	case err != nil:
		return err
	case q.Follow:
		return live.follow(ctx, q.filter(visit))
	case live.info == nil:
		return fs.ErrNotExist
	}
	return live.damage
}

// showAll returns the reader of the newest file, which holds the first damage in any.
func (q Query) showAll(path string, visit func(Event)) (r reader, err error) {
	for n := kept; n >= 0 && err == nil; n-- {
		r = reader{path: generation(path, n), damage: r.damage}
		err = r.poll(q.filter(visit))
	}
	return r, err
}

// showTail is showAll for the newest events. It reads older files only if it needs them.
func (q Query) showTail(path string, visit func(Event)) (live reader, err error) {
	events, live, err := q.last(path, q.Tail)
	for n := 1; n <= kept && err == nil && len(events) < q.Tail; n++ {
		var older []Event
		var r reader
		older, r, err = q.last(generation(path, n), q.Tail-len(events))
		events, live.damage = append(older, events...), cmp.Or(r.damage, live.damage)
	}
	for _, e := range events {
		visit(e)
	}
	return live, err
}

// last returns the newest events of one file, at most count. It reads ever more of the file's end.
func (q Query) last(path string, count int) ([]Event, reader, error) {
	size := durable.StampOf(path).Size
	for window := int64(64 << 10); ; window *= 8 {
		var events []Event
		r := reader{path: path, offset: max(0, size-window), midLine: window < size}
		err := r.poll(q.filter(func(e Event) {
			events = append(events, e)
			events = events[max(0, len(events)-count):]
		}))
		// Only a whole file gives a damaged line its number.
		if err != nil || window >= size || len(events) == count && r.damage == nil {
			return events, r, err
		}
	}
}

func (r *reader) follow(ctx context.Context, visit func(Event)) error {
	for tick := time.Tick(pollEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		if err := r.poll(visit); err != nil {
			return err
		}
	}
}
