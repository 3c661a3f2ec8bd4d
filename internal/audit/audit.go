// Package audit records routine activity: calls, and what a sandbox allowed or blocked.
//
// The log rotates and is not tamper-evident; what must last belongs in the
// ledger. Callers keep argument values and secrets out of it.
package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/plain"
)

const (
	version = 1
	// rotateAt is the size at which the log moves aside; kept is how many older files stay.
	rotateAt = 16 << 20
	kept     = 3
	// maxField keeps one event, whose text others choose, from flushing the log.
	maxField = 4096
)

// An Event is one line of the audit log or of a trace.
type Event struct {
	Version   int       `json:"v,omitzero"`
	Timestamp time.Time `json:"timestamp"`
	Type      string    `json:"type"`     // call, file, network, approval, limit, ...
	Action    string    `json:"action"`   // an MCP method, a syscall, a decision
	Resource  string    `json:"resource"` // a tool, a path, host:port
	Allowed   bool      `json:"allowed"`
	Reason    string    `json:"reason,omitempty"`
	Rule      string    `json:"rule,omitempty"`
	Remedy    string    `json:"remedy,omitempty"` // such as the policy line that would allow it
	Server    string    `json:"server,omitempty"`
	Project   string    `json:"project,omitempty"`
	Agent     string    `json:"agent,omitempty"`
	Millis    float64   `json:"duration_ms,omitzero"`
}

// Path returns the user's audit log.
func Path() string { return filepath.Join(config.StateDir(), "audit.jsonl") }

// A Log appends events to a file that other processes may be appending to as well.
type Log struct {
	path  string
	limit int64 // 0 for a file that never rotates

	mu      sync.Mutex
	file    *os.File
	checked time.Time
}

// Open opens the user's audit log.
func Open() (*Log, error) {
	l := &Log{path: Path(), limit: rotateAt}
	return l, l.open()
}

// OpenFile opens a log that never rotates, such as a trace.
func OpenFile(path string) (*Log, error) {
	l := &Log{path: path}
	return l, l.open()
}

func (l *Log) open() error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return fmt.Errorf("opening the audit log: %w", err)
	}
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("opening the audit log: %w", err)
	}
	if l.file != nil {
		_ = l.file.Close()
	}
	l.file = f
	return nil
}

// Record appends e, stamped now unless it has a time. It takes one write, so
// that lines from several processes stay whole.
func (l *Log) Record(e Event) error {
	now := time.Now()
	if e.Timestamp.IsZero() {
		e.Timestamp = now.UTC()
	}
	e.Version = version
	for _, text := range [...]*string{&e.Type, &e.Action, &e.Resource, &e.Reason, &e.Rule, &e.Remedy, &e.Server, &e.Project, &e.Agent} {
		*text = plain.Clip(*text, maxField)
	}
	line, err := json.Marshal(&e, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit > 0 && now.Sub(l.checked) > time.Second {
		l.checked = now
		// A failed rotation, as on Windows while another process has the file open, is tried again later.
		_ = l.rotate()
	}
	_, err = l.file.Write(append(line, '\n'))
	return err
}

// rotate moves a full log aside, and follows if another process has done so.
func (l *Log) rotate() error {
	mine, err := l.file.Stat()
	if err != nil {
		return err
	}
	if current, err := os.Stat(l.path); err != nil || !os.SameFile(mine, current) {
		return l.open()
	}
	if mine.Size() < l.limit {
		return nil
	}
	unlock, err := durable.Lock(l.path)
	if err != nil {
		return err
	}
	defer unlock()
	_ = l.file.Close() // Windows cannot rename an open file.
	if current, statErr := os.Stat(l.path); statErr == nil && current.Size() >= l.limit {
		err = shift(l.path)
	}
	return errors.Join(err, l.open())
}

// shift renames the log to its first generation, and each generation to the next.
func shift(path string) error {
	// The log moves first: if it cannot, no history is dropped for nothing.
	aside := path + ".next"
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	for n := kept - 1; n > 0; n-- {
		if err := os.Rename(generation(path, n), generation(path, n+1)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Rename(aside, generation(path, 1))
}

func generation(path string, n int) string {
	if n == 0 {
		return path
	}
	return fmt.Sprintf("%s.%d", path, n)
}

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
