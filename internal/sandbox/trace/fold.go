package trace

import (
	"cmp"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
)

// How many files read, or grants of any kind, in one folder become a grant of the folder.
const (
	foldFiles = 3
	foldAny   = 6
)

// A folding turns many paths into a few grants.
type folding struct {
	uses     map[Use][]string
	links    map[string]string // as spelled, to real
	grants   map[string]bool   // true for write
	withheld map[string]string
	scratch  map[string]bool // made in the temporary folder, of which a sandbox has its own
	runtimes map[string]bool
	opened   map[string]bool // the grants that are not just for looking
}

func (f *folding) fold() {
	f.scratch = map[string]bool{}
	for _, path := range slices.Concat(f.uses[Create], f.uses[Mkdir]) {
		if dir := filepath.Dir(path); dir == "/tmp" || dir == "/var/tmp" || dir == filepath.Clean(os.TempDir()) {
			f.scratch[path] = true
		}
	}
	for _, use := range []Use{Mkdir, Create, Remove, Write} {
		for _, path := range f.uses[use] {
			f.write(path, use)
		}
	}
	for _, path := range f.uses[Read] {
		f.add(f.project(path), path, false)
	}
	f.gather(true)
	f.gather(false)
	f.opened = map[string]bool{}
	for path := range f.grants {
		f.opened[path] = true
	}
	// What was only looked at has to exist, but the folders on the way to a grant do anyway. Deepest first, for that reason.
	ways := map[string]bool{}
	mark := func(path string) {
		for dir := range parents(path) {
			ways[dir] = true
		}
	}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(f.grants)), slices.Collect(maps.Keys(f.withheld))) {
		mark(path)
	}
	for _, path := range slices.Backward(slices.Sorted(slices.Values(f.uses[Look]))) {
		if !ways[path] && !Broad(path) {
			f.add(f.project(path), path, false)
			mark(path)
		}
	}
	f.prune()
	f.noteStartupFiles()
	for spelled, real := range f.links {
		f.link(spelled, real)
	}
}

func (f *folding) write(path string, use Use) {
	_, gone := os.Lstat(path)
	dir := filepath.Dir(path)
	if filepath.Base(path) == "__pycache__" || filepath.Base(dir) == "__pycache__" {
		return // Python does without, and code should stay read-only.
	}
	grant := path
	if gone != nil || use == Create || use == Remove {
		grant = dir
	}
	// What was made in the run may be gone, and has to be made again.
	for ; !Broad(grant) && !durable.Taken(grant); grant = filepath.Dir(grant) {
	}
	if Broad(grant) && gone == nil && use != Remove {
		grant = path
	}
	f.add(cmp.Or(cache(path), grant), path, true)
}

// cache returns the program's cache that a path lies in, or "". The names in one differ from run to run.
func cache(path string) string {
	rest, _ := strings.CutPrefix(Tilde(path), "~/")
	switch parts := strings.Split(rest, "/"); {
	case parts[0] == ".npm":
		return filepath.Join(home(), parts[0])
	case parts[0] == ".cache" && len(parts) > 2:
		return filepath.Join(home(), parts[0], parts[1])
	}
	return ""
}

// project returns the package tree, runtime or repository data that a path is part of, or else the path.
func (f *folding) project(path string) string {
	whole := cmp.Or(cache(path), Packages(path), path)
	for dir := range parents(whole) {
		if _, known := f.runtimes[dir]; !known {
			f.runtimes[dir] = IsRuntime(dir) || slices.Contains([]string{"site-packages", ".git"}, filepath.Base(dir))
		}
		if f.runtimes[dir] {
			whole = dir
		}
	}
	return whole
}

// add grants a path for the sake of one that was used, unless that would be unwise.
func (f *folding) add(grant, used string, write bool) {
	_, scratch := over(f.scratch, used)
	switch {
	case strings.Contains(grant, "*"):
		f.withheld[used] = "a policy cannot name a path with a star; grant its folder"
	case scratch || used == "/tmp" || Ambient(used) || !write && config.WithinAny(SystemPaths(), used):
	case Credential(used):
		f.withheld[used] = "it may hold credentials"
	case f.covers(grant, write):
	case config.WithinAny([]string{realPath(config.Dir()), realPath(config.StateDir())}, used):
		f.withheld[used] = "it is Warden's own"
	case Broad(grant) || config.WithinAny(SystemPaths(), grant):
		f.withheld[used] = "it would take a grant of all of " + Tilde(grant)
	case write || durable.Taken(grant):
		f.grants[grant] = write
	}
}

func (f *folding) covers(path string, write bool) bool {
	if granted, found := f.grants[path]; found && (granted || !write) {
		return true
	}
	dir := filepath.Dir(path)
	return dir != path && f.covers(dir, write)
}

// gather replaces siblings by their folder: a few files, or many folders, since those widen it more.
func (f *folding) gather(write bool) {
	for gathered := true; gathered; {
		gathered = false
		f.prune()
		files, all := map[string]int{}, map[string]int{}
		for path, writable := range f.grants {
			if writable == write {
				all[filepath.Dir(path)]++
				if info, err := os.Stat(path); err == nil && !info.IsDir() {
					files[filepath.Dir(path)]++
				}
			}
		}
		for dir := range all {
			if (files[dir] >= foldFiles && !write || all[dir] >= foldAny) && !Broad(dir) && credentialIn(dir) == "" {
				f.grants[dir], gathered = write, true
			}
		}
	}
}

// prune drops what another grant covers.
func (f *folding) prune() {
	maps.DeleteFunc(f.grants, func(path string, write bool) bool { return f.covers(filepath.Dir(path), write) })
}

// noteStartupFiles reports those that were written, since the grant over them leaves them read-only.
func (f *folding) noteStartupFiles() {
	names := StartupFiles()
	for _, path := range slices.Concat(f.uses[Create], f.uses[Remove], f.uses[Write]) {
		grant, granted := over(f.grants, path)
		if !granted {
			continue
		}
		for _, name := range names {
			if file := filepath.Join(grant, name); config.Within(file, path) && durable.Taken(file) {
				f.withheld[file] = "other programs run what it says, so it is writable only if it is listed itself"
			}
		}
	}
}

// link also grants a path by the name that the command used, so that the link in that name is in the sandbox.
func (f *folding) link(spelled, real string) {
	grant, granted := over(f.grants, real)
	if !granted || f.covers(spelled, false) || config.WithinAny(SystemPaths(), spelled) {
		return
	}
	name := spelled
	if shorter, alike := strings.CutSuffix(spelled, real[len(grant):]); alike {
		if target, _ := filepath.EvalSymlinks(shorter); target == grant {
			name = shorter
		}
	}
	if durable.Taken(name) {
		f.grants[name], f.opened[name] = f.grants[grant], f.opened[grant]
	}
}

// over returns the deepest key of set that path is or lies in.
func over(set map[string]bool, path string) (string, bool) {
	for dir := range parents(filepath.Join(path, "x")) {
		if _, found := set[dir]; found {
			return dir, true
		}
	}
	return "", false
}

// parents yields the folders above path, nearest first.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); dir != path && yield(dir); path, dir = dir, filepath.Dir(dir) {
		}
	}
}

// credentialIn returns the name of an entry of dir that may hold credentials, or "".
func credentialIn(dir string) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if Credential(filepath.Join(dir, entry.Name())) {
			return entry.Name()
		}
	}
	return ""
}
