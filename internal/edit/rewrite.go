package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
)

// attempts bounds how often a file is read again because another program wrote it.
const attempts = 50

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

// removeDrafts removes the temporary files that a killed write left beside path.
func removeDrafts(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), durable.DraftPrefix(name)) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
