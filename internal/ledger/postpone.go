package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"warden/internal/durable"
)

const (
	maxPostponed = 10_000
	// sendAtOnce keeps the wait of the call that happens to send them short.
	sendAtOnce = 200
)

// A postponed refusal waits in a file of its own until the database is back.
type postponed struct {
	Version int     `json:"version"`
	After   int64   `json:"after"` // it is in none of the events up to this one
	Project string  `json:"project"`
	Agent   string  `json:"agent"`
	Refusal Refusal `json:"refusal"`

	path string
}

func (l *Ledger) postponedDir() string { return l.local + ".postponed" }

// Postpone keeps a refusal that a database failed to take, for this machine's next
// append to record. It returns the failure, which may be nil, and says in it what was done.
func (l *Ledger) Postpone(r Refusal, failure error) error {
	if failure == nil || Broken(failure) || !l.Shared() {
		return failure
	}
	if waiting, _ := os.ReadDir(l.postponedDir()); len(waiting) >= maxPostponed {
		return fmt.Errorf("%w; the refusal will not be recorded, since %d wait for the database already", failure, maxPostponed)
	}
	known, _ := l.checkpointFile().read()
	r.Made = time.Now().UTC()
	data, err := json.Marshal(postponed{Version: 1, After: known.Size, Project: l.Project, Agent: l.Agent, Refusal: r.masked()}, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = durable.WriteFile(filepath.Join(l.postponedDir(), fmt.Sprintf("%d-%d.json", r.Made.UnixNano(), os.Getpid())), data, 0o600)
	}
	if err != nil {
		return errors.Join(failure, err)
	}
	return fmt.Errorf("%w; the refusal will be recorded when the database is back", failure)
}

// sendPostponed records the oldest refusals that wait. What it cannot record waits on.
func (l *Ledger) sendPostponed(ctx context.Context) {
	files, _ := os.ReadDir(l.postponedDir())
	if len(files) == 0 {
		return
	}
	sender := flock.New(l.postponedDir() + ".busy")
	defer sender.Close()
	if alone, _ := sender.TryLock(); !alone {
		return
	}
	var batch []postponed
	for _, file := range files {
		p := postponed{path: filepath.Join(l.postponedDir(), file.Name())}
		if len(batch) < sendAtOnce && strings.HasSuffix(p.path, ".json") {
			if data, err := os.ReadFile(p.path); err == nil && json.Unmarshal(data, &p) == nil && p.Version == 1 {
				batch = append(batch, p)
			}
		}
	}
	if len(batch) == 0 || l.store.update(ctx, func(tx *Tx) error { return l.appendPostponed(ctx, tx, batch) }) != nil {
		return
	}
	for _, p := range batch {
		_ = os.Remove(p.path)
	}
}

// appendPostponed leaves out those that a sender recorded before it died. Their time, to the nanosecond, tells them.
func (l *Ledger) appendPostponed(ctx context.Context, tx *Tx, batch []postponed) error {
	unsent := slices.Clone(batch)
	err := l.Each(ctx, Query{From: batch[0].After + 1, Types: []string{Refused}}, func(e Event) error {
		if made := gjson.GetBytes(e.Data, "made").Time(); !made.IsZero() {
			unsent = slices.DeleteFunc(unsent, func(p postponed) bool { return p.Refusal.Made.Equal(made) })
		}
		return nil
	})
	for _, p := range unsent {
		if err == nil {
			_, err = tx.Append(Entry{Type: Refused, Project: p.Project, Agent: p.Agent, Data: p.Refusal})
		}
	}
	return err
}
