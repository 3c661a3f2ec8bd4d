package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"time"
)

// Genesis is the data of a ledger's first event. All but the origin is about a restart.
type Genesis struct {
	Origin string `json:"origin"`
	// Base is added to every id, so that none from before the restart is given again.
	Base       int64       `json:"base,omitzero"`
	Reason     string      `json:"reason,omitempty"`
	Archive    *Archive    `json:"archive,omitempty"`
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"` // the last one of the archived ledger
	// Resets are the times, in all earlier ledgers too, at which approvers were replaced without their signature.
	Resets []time.Time `json:"resets,omitempty"`
}

// An Archive is the file or table to which a restart moved the events before it.
type Archive struct {
	Name   string `json:"name"`
	Lines  int64  `json:"lines"`
	SHA256 string `json:"sha256"`
}

type archiveSum struct {
	hash  hash.Hash
	lines int64
}

func newArchiveSum() *archiveSum { return &archiveSum{hash: sha256.New()} }

func (a *archiveSum) Write(data []byte) (int, error) {
	a.lines += int64(bytes.Count(data, []byte("\n")))
	return a.hash.Write(data)
}

func (a *archiveSum) archive(prefix string) Archive {
	sum := hex.EncodeToString(a.hash.Sum(nil))
	return Archive{prefix + time.Now().UTC().Format("20060102_150405_") + sum[:8], a.lines, sum}
}

// Genesis returns the data of the first event, or nothing if that cannot be read.
func (l *Ledger) Genesis(ctx context.Context) (g Genesis, err error) {
	events, err := l.Events(ctx, Query{Limit: 1})
	if len(events) > 0 && events[0].Seq == 1 {
		_ = events[0].Decode(&g)
	}
	if errors.Is(err, errLongLine) {
		err = nil
	}
	return g, err
}

// Restart archives every line, damaged or not, and begins a new chain whose
// first event names the archive. Sign appends the events that vouch for it.
// Reset says that no approver of the old chain does.
func (l *Ledger) Restart(ctx context.Context, reason string, reset bool, sign func(*Tx) error) (g Genesis, err error) {
	old, err := l.Genesis(ctx)
	if err != nil {
		return g, err
	}
	err = l.store.restart(ctx, func(tx *Tx, archive Archive) error {
		known, err := l.Remembered(ctx)
		if err != nil {
			return err
		}
		g = Genesis{Origin: newOrigin(), Reason: reason, Archive: &archive, Resets: old.Resets}
		g.Base = max(old.Base, known.base) + max(known.Size, archive.Lines)
		if known.Size > 0 {
			g.Checkpoint = new(known.Checkpoint())
		}
		if reset {
			g.Resets = append(g.Resets, time.Now().UTC().Truncate(time.Second))
		}
		if _, err := tx.put(Entry{Type: Restarted, Data: g}); err != nil {
			return err
		}
		return sign(tx)
	})
	return g, err
}
