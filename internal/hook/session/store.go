package session

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/hook/event"
)

const (
	keptFor      = 30 * 24 * time.Hour
	keptSessions = 500
	keptBytes    = 64 << 20
	maxFile      = 1 << 20 // several times what full lists come to
)

func dir() string { return filepath.Join(config.StateDir(), "sessions") }

// file is named by a digest, because the id comes from the assistant.
func file(id string) string { return filepath.Join(dir(), digest(id)+".json") }

// read fills v from a file, and reports whether it could.
func read(path string, v any) bool {
	data, err := config.ReadFile(path, maxFile)
	return err == nil && json.Unmarshal(data, v) == nil
}

func write(path string, v any) error {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return durable.WriteCache(path, data)
}

func load(path string) *State {
	var s State
	if !read(path, &s) || s.Version != version || time.Since(s.Updated) > keptFor {
		return nil
	}
	return &s
}

// Load returns a session, or nil if it is unknown, damaged or expired.
func Load(id string) *State { return load(file(id)) }

// Update changes the session that an event belongs to, under a lock, so that
// parallel hooks and subagents each see the others' steps.
func Update(e *event.Event, change func(*State)) error {
	path := file(e.Session)
	unlock, err := durable.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	now := time.Now().UTC().Truncate(time.Millisecond)
	s := load(path)
	if s == nil {
		s = &State{Version: version, ID: stored(e.Session, 100), Host: string(e.Host), Phase: Warmup, Started: now,
			Project: config.Project(e.Dir), Top: top(e.Dir)}
	}
	s.Updated, s.Ended = now, e.Kind == event.SessionEnd
	change(s)
	return write(path, s)
}

// top is [config.Checkout] without resolving links, since the assistant's paths do not.
func top(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		if up, err := filepath.Rel(resolved, config.Checkout(dir)); err == nil {
			return filepath.Join(dir, up)
		}
	}
	return dir
}

// Expire removes the sessions and lessons that are too old or too many.
func Expire() {
	durable.Prune(dir(), keptFor, keptSessions, keptBytes)
	durable.Prune(memoryDir(), keptFor, keptSessions, keptBytes)
}

// each calls visit with the sessions of a project, or of all for "", the latest first, until it returns false.
func each(project string, visit func(*State) bool) {
	type dated struct {
		name string
		time time.Time
	}
	entries, _ := os.ReadDir(dir())
	var files []dated
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, dated{entry.Name(), info.ModTime()})
		}
	}
	slices.SortFunc(files, func(a, b dated) int { return b.time.Compare(a.time) })
	for _, f := range files {
		if s := load(filepath.Join(dir(), f.name)); s != nil && (project == "" || s.Project == project) && !visit(s) {
			return
		}
	}
}

// Current returns the project's session that was last active, or nil.
func Current(project string) (current *State) {
	each(project, func(s *State) bool {
		current = s
		return false
	})
	return current
}
