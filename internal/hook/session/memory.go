package session

import (
	"path/filepath"
	"slices"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
)

const keptFixes = 100

// A Fix is what was done between an error and the next time that its command passed.
type Fix struct {
	Error   string    `json:"error"`
	Edited  []string  `json:"edited,omitzero"`
	Ran     string    `json:"ran,omitzero"`
	Session string    `json:"session"`
	Time    time.Time `json:"time"`
}

// memory is what a project's sessions leave to the next.
type memory struct {
	Version int   `json:"version"`
	Fixes   []Fix `json:"fixes"`
}

func memoryDir() string { return filepath.Join(config.StateDir(), "fixes") }

func memoryFile(project string) string { return filepath.Join(memoryDir(), digest(project)+".json") }

func fixes(project string) []Fix {
	var m memory
	if !read(memoryFile(project), &m) || m.Version != version {
		return nil
	}
	return slices.DeleteFunc(m.Fixes, func(f Fix) bool { return time.Since(f.Time) > keptFor })
}

// recall returns what once fixed a step's error in this project, or nil.
func (s *State) recall(step Step) *Fix {
	if !step.Failed || !step.Specific {
		return nil
	}
	for _, fix := range fixes(s.Project) {
		if fix.Error == step.Error {
			return &fix
		}
	}
	return nil
}

// learn remembers how the failures that the last step resolved were fixed.
func (s *State) learn() error {
	learnt := slices.DeleteFunc(s.fixed, func(f Failure) bool { return !f.Specific || len(f.Edited) == 0 && f.Ran == "" })
	if s.fixed = nil; len(learnt) == 0 {
		return nil
	}
	path := memoryFile(s.Project)
	unlock, err := durable.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	known := fixes(s.Project)
	for _, f := range learnt {
		known = slices.DeleteFunc(known, func(old Fix) bool { return old.Error == f.Error })
		known = push(known, Fix{Error: f.Error, Edited: f.Edited, Ran: f.Ran, Session: s.ID, Time: s.Updated}, keptFixes)
	}
	return write(path, memory{Version: version, Fixes: known})
}
