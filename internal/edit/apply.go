package edit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
)

// attempts bounds how often a file is read again because another program wrote it.
const attempts = 50

// Apply carries out the plan, or none of it. An empty plan has no manifest.
func (p *Plan) Apply() (*Manifest, error) {
	if p.err != nil || p.Empty() {
		return nil, p.err
	}
	unlock, err := durable.Lock(manifestDir())
	if err != nil {
		return nil, err
	}
	defer unlock()
	earlier, err := Manifests()
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Version: manifestVersion, ID: p.ID(), Order: 1, Created: time.Now().UTC().Truncate(time.Second),
		Kind: p.Kind, Subject: p.Subject, Summary: p.Summary, Data: p.Data, Files: p.Files(),
	}
	if len(earlier) > 0 {
		m.Order += earlier[len(earlier)-1].Order
	}
	if err := m.save(); err != nil { // So that whatever a kill leaves behind has an owner.
		return nil, err
	}
	for i, f := range m.Files {
		if err := m.apply(i, f); err != nil {
			_, undoErr := m.undo()
			return nil, errors.Join(err, undoErr)
		}
	}
	m.Complete = true
	return m, m.save()
}

func (m *Manifest) apply(i int, f *File) error {
	if f.MoveTo != "" {
		f.Begun, f.Folders = true, missingFolders(f.MoveTo)
		if err := m.save(); err != nil {
			return err
		}
		return move(f.Path, f.MoveTo)
	}
	f.Folders = missingFolders(f.Path)
	// The changes are made again in the file as it is now, not as it was shown.
	return rewrite(f.Path, f.perm, func(d *Doc) (data []byte, err error) {
		for _, c := range f.Changes {
			if err := c.apply(d); err != nil {
				return nil, err
			}
		}
		if data, err = d.Bytes(); f.Whole {
			data = append([]byte{}, f.doc.text...)
		}
		f.Begun, f.Written, f.Backup = true, digest(data), ""
		if d.found && err == nil {
			f.Backup = filepath.Join(m.backupDir(), fmt.Sprintf("%d-%s", i, filepath.Base(f.Path)))
			err = durable.WriteFile(f.Backup, d.raw, 0o600)
		}
		if err != nil {
			return nil, err
		}
		return append([]byte{}, data...), m.save()
	})
}

// rewrite replaces a file with what change makes of it, starting over if another
// program writes it first. Nil content removes the file.
func rewrite(path string, perm fs.FileMode, change func(*Doc) ([]byte, error)) error {
	unlock, err := lockAsOwner(path)
	if err != nil {
		return err
	}
	defer unlock()
	defer step()
	for range attempts {
		d, err := load(path)
		if err != nil {
			return err
		}
		if info, err := os.Stat(path); err == nil {
			perm = info.Mode().Perm()
		}
		data, err := change(d)
		if err != nil {
			return err
		}
		switch {
		case data == nil && !d.found, data != nil && d.found && bytes.Equal(data, d.raw):
			return nil
		case data == nil && d.unchanged():
			return os.Remove(target(path))
		case data != nil:
			if err := durable.WriteIf(target(path), data, perm, d.unchanged); !errors.Is(err, durable.ErrChanged) {
				return err
			}
		}
	}
	return fmt.Errorf("%s keeps changing; close the program that writes it and try again", path)
}

// unchanged reports whether the file is still what was read. It ends on a stat,
// which leaves the least time before the rename that follows.
func (d *Doc) unchanged() bool {
	before, err := os.Stat(d.Path)
	if err != nil {
		return !d.found
	}
	now, err := os.ReadFile(d.Path)
	if err != nil || !d.found || !bytes.Equal(now, d.raw) {
		return false
	}
	after, err := os.Stat(d.Path)
	return err == nil && os.SameFile(before, after) && before.ModTime().Equal(after.ModTime())
}

// target returns where a link points even if nothing is there yet, so that the link survives.
func target(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	to, err := os.Readlink(path)
	switch {
	case err != nil:
		return path
	case filepath.IsAbs(to):
		return to
	}
	return filepath.Join(target(filepath.Dir(path)), to)
}

// lockAsOwner takes the lock that the file's usual writer takes, if there is one.
func lockAsOwner(path string) (unlock func(), err error) {
	if path == config.RegistryPath() {
		return durable.Lock(path)
	}
	if filepath.Base(path) != ".claude.json" {
		return func() {}, nil
	}
	// Claude Code holds a folder of this name while it saves, and ignores one that is ten seconds old.
	// The odd mode marks Warden's own, whose maker is dead if this process holds the manifests' lock.
	const stale, ours = 10 * time.Second, 0o500
	lock := path + ".lock"
	for deadline := time.Now().Add(2 * stale); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if err := os.Mkdir(lock, ours); !errors.Is(err, fs.ErrExist) {
			return func() { _ = os.Remove(lock) }, nil
		}
		if info, err := os.Stat(lock); err == nil && (info.Mode().Perm() == ours || time.Since(info.ModTime()) > stale) {
			_ = os.Remove(lock)
		}
	}
	return nil, fmt.Errorf("%s is locked by Claude Code; close it and try again", path)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func missingFolders(path string) (missing []string) {
	for dir := filepath.Dir(path); !durable.Taken(dir) && !slices.Contains(missing, dir); dir = filepath.Dir(dir) {
		missing = append(missing, dir)
	}
	return missing
}

// move renames a folder. Across file systems it copies, and lets go of the
// original only once the copy is whole.
func move(from, to string) error {
	defer step()
	if durable.Taken(to) {
		return fmt.Errorf("cannot move %s: %s already exists", from, to)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if os.Rename(from, to) == nil {
		return errors.Join(durable.SyncDir(filepath.Dir(to)), durable.SyncDir(filepath.Dir(from)))
	}
	aside := func(path string) string { return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".moving") }
	_ = os.RemoveAll(aside(to))
	link, err := os.Readlink(from)
	if err == nil {
		err = os.Symlink(link, aside(to))
	} else {
		err = os.CopyFS(aside(to), os.DirFS(from))
	}
	if err == nil {
		err = os.Rename(aside(to), to)
	}
	if err == nil {
		if err = os.Rename(from, aside(from)); err != nil {
			_ = os.RemoveAll(to)
		}
	}
	return errors.Join(err, os.RemoveAll(aside(to)), os.RemoveAll(aside(from)))
}
