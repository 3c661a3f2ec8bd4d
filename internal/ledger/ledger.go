// Package ledger keeps the permanent record of what agents did and people allowed.
//
// Each event is one line that holds the SHA-256 of the line before it, and is
// durable before it is acknowledged. The chain alone exposes edits. A cut or a
// rebuilt chain is exposed by a [Checkpoint], and only for as long as whoever
// rewrote the ledger could not also rewrite every checkpoint.
package ledger

import (
	"context"
	"os"
	"time"
)

// A store holds lines in order, and this machine's checkpoint of them.
type store interface {
	// head returns the end of the chain, checked from the checkpoint onward.
	head(ctx context.Context) (Head, error)
	// update runs change while no other writer can, and makes what it appended durable.
	update(ctx context.Context, change func(*Tx) error) error
	// lines passes on unchecked lines, at least those that q selects, until yield returns false.
	lines(ctx context.Context, q Query, yield func([]byte) bool) error
	// wait returns once there are no longer size events, or fails.
	wait(ctx context.Context, size int64) error
	// restart archives every line and puts what begin appended in their place.
	restart(ctx context.Context, begin func(*Tx, Archive) error) error
	close() error
}

// A Ledger is one agent's view of a store. It is safe for concurrent use.
type Ledger struct {
	// Project and Agent go into each event that names none of its own.
	Project, Agent string

	store store
	name  string // where it is, without credentials
	local string // the stem of this machine's files about it
}

// Open returns the user's ledger, for the project that dir belongs to. It neither
// creates nor connects to anything: the first call that needs to does that.
func Open(dir string) (*Ledger, error) {
	location, err := Location()
	if err != nil {
		return nil, err
	}
	l, err := OpenAt(location)
	if err != nil {
		return nil, err
	}
	l.Project, l.Agent = ProjectID(dir), os.Getenv("WARDEN_AGENT")
	return l, nil
}

// String names the ledger, without credentials.
func (l *Ledger) String() string { return l.name }

// Shared reports whether other machines may write to the ledger too.
func (l *Ledger) Shared() bool { return isURL(l.name) }

// CachePath returns where this machine may keep a disposable file about the ledger.
func (l *Ledger) CachePath(name string) string { return l.local + "." + name }

// Close releases any connections. A file needs no closing.
func (l *Ledger) Close() error { return l.store.close() }

// Head returns the end of the chain, or a [BreakError] if that is not where the checkpoint leads.
func (l *Ledger) Head(ctx context.Context) (Head, error) { return l.store.head(ctx) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// retryEvery paces the attempts of a waiting process on a store that is down.
const retryEvery = 250 * time.Millisecond

// Next waits until the ledger no longer has size events, and returns its head. It
// outlasts a store that is down, since a person may take hours to answer a gate.
func (l *Ledger) Next(ctx context.Context, size int64) (Head, error) {
	for {
		err := l.store.wait(ctx, size)
		var h Head
		if err == nil {
			h, err = l.store.head(ctx)
		}
		if err == nil || Broken(err) {
			return h, err
		}
		if err := sleep(ctx, retryEvery); err != nil {
			return h, err
		}
	}
}
