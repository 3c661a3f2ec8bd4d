package edit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"warden/internal/durable"
)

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
		err = copyFolder(from, aside(to))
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

// copyFolder keeps modes, which [os.CopyFS] does not, and has the copy on disk when it returns.
func copyFolder(from, to string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		copied := filepath.Join(to, name)
		return errors.Join(durable.SyncDir(copied), os.Chmod(copied, info.Mode().Perm())) // It syncs a file as well.
	})
}
