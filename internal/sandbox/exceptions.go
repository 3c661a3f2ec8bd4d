package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"warden/internal/config"
)

// An exception is a path inside a grant that has fewer rights than the grant gives.

// refuseExceptions is for the backends that can only add rights.
func (j *job) refuseExceptions() error {
	for _, g := range j.grants {
		for _, inner := range j.grants {
			if g.Write && !inner.Write && config.Within(g.Path, inner.Path) {
				return &unable{fmt.Sprintf("it cannot keep %s read-only inside the write grant %s", inner.Path, g.Path), "Grant the folders beside it instead"}
			}
		}
		for _, path := range j.hidden {
			if config.Within(g.Path, path) {
				return &unable{fmt.Sprintf("it cannot hide Warden's own files in %s inside the grant %s", path, g.Path), "Grant narrower folders"}
			}
		}
	}
	for _, path := range j.guarded {
		if !j.isPinned(path) {
			return &unable{fmt.Sprintf("it cannot keep %s read-only inside a write grant", path), "Grant narrower folders; a policy file can also be moved, or pinned with --policy-sha256"}
		}
	}
	return nil
}

// isPinned reports whether a path is, or leads to, a policy whose digest is checked.
func (j *job) isPinned(path string) bool {
	policy, links, _ := resolve(j.policy.Path)
	return j.pinned && (path == policy || slices.ContainsFunc(links, func(l link) bool { return l.Path == path }))
}

// toCover returns those of Warden's own paths that a grant or one of the system's folders would show.
func (j *job) toCover(system []string) ([]string, error) {
	var paths []string
	for _, path := range j.hidden {
		g, granted := j.grantOver(path)
		_, missing := os.Lstat(path)
		if g.Write && missing != nil && !j.dry {
			// Only what exists can be covered, and the sandbox must not be the one to create it.
			if namesFile(path) {
				return nil, fmt.Errorf("the write grant %s would let the command create Warden's %s; grant narrower folders", g.Path, path)
			}
			if missing = os.MkdirAll(path, 0o700); missing != nil {
				return nil, missing
			}
		}
		if (granted || config.WithinAny(system, path)) && missing == nil {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// movableParents returns the folders that the command could rename, taking an exception out of the way.
func (p *plan) movableParents(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); p.writable(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
