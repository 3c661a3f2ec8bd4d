package edit

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/durable"
)

const manifestVersion = 1

// A Manifest records an applied plan. It is saved before each file is touched,
// so it always knows at least as much as has happened.
type Manifest struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Order   int       `json:"order"` // rises with each plan, whatever the clock does
	Created time.Time `json:"created"`
	Kind    string    `json:"kind"`
	Subject string    `json:"subject,omitempty"`
	// Complete is false while the plan is being applied or undone.
	Complete bool           `json:"complete"`
	Summary  []string       `json:"summary,omitempty"`
	Data     jsontext.Value `json:"data,omitzero"`
	Files    []*File        `json:"files"`
}

// ID returns the id that the plan's manifest will have.
func (p *Plan) ID() string {
	if p.id == "" {
		var random [4]byte
		_, _ = rand.Read(random[:])
		p.id = hex.EncodeToString(random[:])
	}
	return p.id
}

func manifestDir() string { return filepath.Join(config.StateDir(), "manifests") }

func (m *Manifest) path() string { return filepath.Join(manifestDir(), m.ID+".json") }

func (m *Manifest) backupDir() string { return filepath.Join(config.StateDir(), "backups", m.ID) }

// Manifests returns the plans in force, and any that were interrupted, oldest first.
func Manifests() ([]*Manifest, error) {
	entries, err := os.ReadDir(manifestDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []*Manifest
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok || strings.HasPrefix(id, ".") {
			continue
		}
		m := &Manifest{ID: id}
		path := m.path()
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, m, lenient()); m.Version <= manifestVersion && (err != nil || m.ID != id || !m.sound()) {
			return nil, &config.InputError{File: path, Err: errors.New("this manifest is damaged; its backups are in " + filepath.Join(config.StateDir(), "backups", id))}
		}
		if m.Version > manifestVersion {
			return nil, &config.InputError{File: path, Err: fmt.Errorf("version %d was written by a newer Warden", m.Version)}
		}
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b *Manifest) int { return cmp.Compare(a.Order, b.Order) })
	return all, nil
}

// sound reports whether each change has the parts that undoing it uses.
func (m *Manifest) sound() bool {
	lacking := func(c *Change) bool {
		return c == nil || c.Op != OpLine && len(c.Key) == 0 || c.Op == OpBlock && len(c.Key) != 2
	}
	return !slices.ContainsFunc(m.Files, func(f *File) bool { return f == nil || slices.ContainsFunc(f.Changes, lacking) })
}

func (m *Manifest) save() error {
	data, err := json.Marshal(m, jsontext.WithIndent("  "), lenient())
	if err != nil {
		return err
	}
	defer step()
	return durable.WriteFile(m.path(), append(data, '\n'), 0o600)
}

// Forget makes the plan permanent: it removes the manifest, and the backups, which hold tokens.
func (m *Manifest) Forget() error {
	if err := os.RemoveAll(m.backupDir()); err != nil {
		return err
	}
	step()
	return os.RemoveAll(m.path())
}

// step follows every write. Tests stop the work there, as a kill would.
var step = func() {}
