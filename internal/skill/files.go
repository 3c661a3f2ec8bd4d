package skill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
)

const (
	maxFile   = 16 << 20
	maxListed = 512
)

// Files lists what is bundled with s, nearest first, as paths with slashes
// relative to its folder. It stops at 512; the rest can still be read.
func (s Skill) Files() ([]string, error) {
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []string
	dirs := []string{"."}
	for i := 0; i < min(len(dirs), maxFolders); i++ {
		entries, _ := fs.ReadDir(root.FS(), dirs[i]) // what cannot be listed cannot be offered
		for _, entry := range entries {
			name := path.Join(dirs[i], entry.Name())
			if name == FileName || isPrivate(entry.Name()) || isClutter(entry.Name()) {
				continue
			}
			if entry.IsDir() {
				dirs = append(dirs, name)
			} else if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() {
				if files = append(files, name); len(files) == maxListed {
					return files, nil
				}
			}
		}
	}
	return files, nil
}

// ReadFile returns a bundled file, named relative to the skill's folder or by its
// full path. No path or link leads out of the folder.
func (s Skill) ReadFile(name string) ([]byte, error) {
	local := filepath.Clean(filepath.FromSlash(name))
	local = strings.TrimPrefix(local, s.Dir+string(filepath.Separator))
	if !filepath.IsLocal(local) {
		return nil, fmt.Errorf("%q is outside the folder of skill %q", name, s.Name)
	}
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(s.resolve(local)), "/"), isPrivate) {
		return nil, fmt.Errorf("%q may hold credentials, and is no part of skill %q", name, s.Name)
	}
	data, err := s.read(local, maxFile)
	if err != nil {
		return nil, fmt.Errorf("%q in skill %q: %w", name, s.Name, err)
	}
	return data, nil
}

// resolve returns the name that a file in the folder has once links are followed.
func (s Skill) resolve(local string) string {
	dir, _ := filepath.EvalSymlinks(s.Dir)
	target, err := filepath.EvalSymlinks(filepath.Join(dir, local))
	if err != nil {
		return local // reading it will say what is wrong
	}
	return strings.TrimPrefix(target, dir)
}

func (s Skill) read(name string, limit int) (data []byte, err error) {
	defer func() {
		// Callers name the file; "statat" would tell a reader nothing.
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
	}()
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a named pipe would wait for ever, so look first.
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > int64(limit):
		return nil, config.TooLarge(limit)
	}
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data = make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// isPrivate knows the places where a skill that is also a checkout keeps tokens.
func isPrivate(name string) bool {
	name = strings.ToLower(name)
	return name == ".git" || name == ".env" || strings.HasPrefix(name, ".env.") && name != ".env.example"
}

// isClutter knows what tools leave in a folder.
func isClutter(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", ".DS_Store":
		return true
	}
	return false
}
