package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/durable"
)

// Undo reverses the plan and forgets it. It returns a line for each thing that
// it left alone because the user has changed it since.
func (m *Manifest) Undo() (kept []string, err error) {
	unlock, err := durable.Lock(manifestDir())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !durable.Taken(m.path()) {
		return nil, nil
	}
	// What is sure to fail has to fail now, while the plan is still whole.
	for _, f := range m.Files {
		if m.Complete && f.MoveTo != "" && durable.Taken(f.Path) && durable.Taken(f.MoveTo) {
			return nil, fmt.Errorf("cannot move %s back: %s exists again; rename one of them", f.MoveTo, f.Path)
		}
		if slices.ContainsFunc(f.Changes, (*Change).structured) {
			if _, err := Read(f.Path); err != nil {
				return nil, err
			}
		}
	}
	m.Complete = false
	if err := m.save(); err != nil {
		return nil, err
	}
	return m.undo()
}

// Recover undoes every plan that was interrupted, and returns them. Commands
// call it before they plan.
func Recover() (undone []*Manifest, err error) {
	if !durable.Taken(manifestDir()) {
		return nil, nil
	}
	unlock, err := durable.Lock(manifestDir()) // A plan that is under way is incomplete too.
	if err != nil {
		return nil, err
	}
	defer unlock()
	all, err := Manifests()
	if err != nil {
		return nil, err
	}
	drafts, _ := fs.Glob(os.DirFS(manifestDir()), durable.DraftPrefix("*")+"*")
	for _, name := range drafts { // They hold tokens.
		_ = os.Remove(filepath.Join(manifestDir(), name))
	}
	for _, m := range slices.Backward(all) {
		if !m.Complete {
			if _, err := m.undo(); err != nil {
				return undone, fmt.Errorf("undoing an interrupted %s: %w", m.Kind, err)
			}
			undone = append(undone, m)
		}
	}
	return undone, nil
}

// Change returns what the plan did to the value at key, or nil.
func (m *Manifest) Change(path string, key []string) *Change {
	for _, f := range m.Files {
		for _, c := range f.Changes {
			if f.Path == path && c.Op == OpSet && slices.Equal(c.Key, key) {
				return c
			}
		}
	}
	return nil
}

// Amend makes Undo turn a value that the plan set from now into old.
func (m *Manifest) Amend(path string, key []string, old, now jsontext.Value) {
	c := m.Change(path, key)
	c.Old, c.New = old, now
	for _, f := range m.Files {
		if f.Path == path {
			f.Written = "" // The backup is no longer what is wanted.
		}
	}
}

// undo can be repeated, and can follow an apply that stopped anywhere.
func (m *Manifest) undo() (kept []string, err error) {
	for _, f := range slices.Backward(m.Files) {
		var left []string
		switch {
		case !f.Begun: // Only its lock may have been taken.
			if unlock, err := lockAsOwner(f.Path); err == nil {
				unlock()
			}
		case f.MoveTo == "":
			left, err = f.undo()
		case durable.Taken(f.MoveTo) && durable.Taken(f.Path):
			left = []string{f.MoveTo + " stays, because " + f.Path + " exists"}
		case durable.Taken(f.MoveTo):
			err = move(f.MoveTo, f.Path)
		}
		if err != nil {
			return kept, err
		}
		if kept = append(kept, left...); len(left) > 0 && f.Backup != "" {
			// It may be the only copy of what did not go back.
			spare := filepath.Join(filepath.Dir(m.backupDir()), m.ID+"-"+filepath.Base(f.Backup))
			if os.Rename(f.Backup, spare) == nil {
				kept = append(kept, "the file as it was before is in "+spare)
			}
		}
		for _, dir := range f.Folders {
			_ = os.Remove(dir) // Only if it is empty.
		}
	}
	return kept, m.Forget()
}

func (f *File) undo() (kept []string, err error) {
	removeDrafts(target(f.Path))
	err = rewrite(f.Path, 0o600, func(d *Doc) (data []byte, err error) {
		data, kept, err = f.restored(d)
		return data, err
	})
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return kept, err
}

// restored returns d, the file as it is now, without the plan's changes; nil if it is to go.
func (f *File) restored(d *Doc) (data []byte, kept []string, err error) {
	backup, noBackup := os.ReadFile(f.Backup)
	untouched := d.found && digest(d.raw) == f.Written
	switch {
	case untouched && f.Backup == "", f.Whole && !d.found:
		return nil, nil, nil
	case noBackup == nil && (untouched || d.found && f.Written != "" && bytes.Equal(d.raw, backup)):
		return backup, nil, nil
	case f.Whole:
		return d.raw, []string{f.Path + " stays, because it has been edited"}, nil
	}
	for _, c := range slices.Backward(f.Changes) {
		clean, err := c.undo(d)
		if err != nil {
			return nil, nil, err
		}
		if !clean {
			kept = append(kept, fmt.Sprintf("%s: your changes to %s stay", f.Path, c.place()))
		}
	}
	if (f.Backup == "" || !d.found) && slices.Contains([]string{"", "{}"}, strings.Join(strings.Fields(string(d.text)), "")) {
		return nil, kept, nil
	}
	data, err = d.Bytes()
	return data, kept, err
}
