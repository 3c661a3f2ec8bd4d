// Package trace records what an unconfined command uses, and proposes a policy from the record.
//
// A trace shows what one run did, which may be less than the command needs and
// more than it should have. A proposal is for a person to read.
package trace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"warden/internal/audit"
	"warden/internal/config"
)

// A Use is what a system call does with a path.
type Use string

// The uses.
const (
	Look   Use = "look" // whether it exists, and what it is
	Read   Use = "read"
	Write  Use = "write"
	Create Use = "create"
	Mkdir  Use = "mkdir"
	Remove Use = "remove"
)

// Writes reports whether u needs a write grant.
func (u Use) Writes() bool { return u != Look && u != Read }

// An Access is one use of an absolute path, as the command spelled it.
type Access struct {
	Call, Path string
	Use        Use
	// Direct is true if the path is known to lead through no symbolic link.
	Direct bool
}

func folder() string { return filepath.Join(config.StateDir(), "traces") }

// NewPath returns the name for a trace that starts now.
func NewPath() string {
	return filepath.Join(folder(), time.Now().UTC().Format("20060102T150405.000000000Z")+".jsonl")
}

// Newest returns the latest trace, or "" if there is none.
func Newest() string {
	entries, _ := os.ReadDir(folder())
	for _, entry := range slices.Backward(entries) {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			return filepath.Join(folder(), entry.Name())
		}
	}
	return ""
}

// A Recorder writes each use to a trace once.
type Recorder struct {
	log             *audit.Log
	server, project string
	system          []string

	mu   sync.Mutex
	seen map[audit.Event]bool

	code     []string // files yet to search
	closing  chan struct{}
	unnamed  map[string]bool // variables that are set, and that no file has mentioned yet
	searched sync.WaitGroup
}

// NewRecorder appends to the trace at path. Server is "" unless a registered server is traced.
func NewRecorder(path, server, project string) (*Recorder, error) {
	log, err := audit.OpenFile(path)
	return &Recorder{
		log: log, server: server, project: project, system: SystemPaths(),
		seen: map[audit.Event]bool{}, closing: make(chan struct{}), unnamed: map[string]bool{},
	}, err
}

// record reports whether the event was new.
func (r *Recorder) record(kind, action, resource, reason string) bool {
	e := audit.Event{Type: kind, Resource: resource, Reason: reason}
	r.mu.Lock()
	seen := r.seen[e]
	r.seen[e] = true
	r.mu.Unlock()
	if !seen {
		e.Action, e.Allowed, e.Server, e.Project = action, true, r.server, r.project
		_ = r.log.Record(e)
	}
	return !seen
}

// Policy notes the file that a policy from this trace belongs in.
func (r *Recorder) Policy(path string) { r.record("policy", "propose", path, "") }

// Host records a connection.
func (r *Recorder) Host(to config.Host) { r.record("network", "connect", to.String(), "") }

// File records an access that leads to a real path.
func (r *Recorder) File(a Access, real string) {
	if !a.Use.Writes() && config.WithinAny(r.system, real) {
		return
	}
	// A link on the way has to be in the sandbox as well.
	if spelled := filepath.Clean(a.Path); spelled != real && !strings.Contains(a.Path, "..") {
		r.record("link", a.Call, spelled, real)
	}
	isCode := a.Call == "execve" || slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py", ".pyc", ".rb", ".sh"}, filepath.Ext(real))
	if r.record("file", a.Call, real, string(a.Use)) && a.Use == Read && isCode {
		r.mu.Lock()
		r.code = append(r.code, real)
		r.mu.Unlock()
	}
}

// Close finishes the search and closes the trace.
func (r *Recorder) Close() error {
	close(r.closing)
	r.searched.Wait()
	return r.log.Close()
}
