package packs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
)

// The names under which the memory server keeps its data, now and in its older versions.
const (
	dataFile    = "memory.jsonl"
	oldDataFile = "memory.json"
)

// maxData is the size limit of that file. Node cannot hold a longer text.
const maxData = 512 << 20

var errDataInside = errors.New("it keeps data among its own files, where another copy would not find it")

// requireMovableData refuses the early versions of a pack that ignore its variable.
func (rt Runtime) requireMovableData() error {
	source, err := config.ReadText(filepath.Join(rt.packageDir(), "dist", "index.js"))
	if err == nil && !bytes.Contains(source, []byte(For(rt.Release).dataVar)) {
		return errDataInside
	}
	return nil
}

// DataDir returns the folder for the data of one server.
func DataDir(scope, name string) string {
	return filepath.Join(config.Scoped(filepath.Join(config.DataDir(), "data"), scope), name)
}

// dataPath returns the file in which the server keeps its data, and whether that lies among
// the package's own files. It is "" if the package has never been fetched.
func (l Launch) dataPath(project string) (file string, inside bool) {
	server, _ := l.Server.Expanded()
	named := setting(server, For(l.Release).dataVar)
	if filepath.IsAbs(named) {
		return named, false
	}
	rt, ok := l.fetched(project)
	if !ok {
		return "", true
	}
	dist := filepath.Join(rt.packageDir(), "dist")
	if named == "" && !durable.Exists(filepath.Join(dist, dataFile)) && durable.Exists(filepath.Join(dist, oldDataFile)) {
		named = oldDataFile
	}
	return filepath.Join(dist, cmp.Or(named, dataFile)), true
}

// KeepData returns the variables with which another copy of the package finds the
// data that this one has, and copies that data out of the package if it is there.
func (l Launch) KeepData(project string) (map[string]string, error) {
	p := For(l.Release)
	if p.ID != "" && p.dataVar == "" {
		return nil, nil
	}
	rt, ok := l.fetched(project)
	if p.ID == "" {
		if ok && rt.writtenSinceInstall() {
			return nil, errDataInside
		}
		return nil, nil
	}
	if err := rt.requireMovableData(); ok && err != nil {
		return nil, err
	}
	file, inside := l.dataPath(project)
	if !inside && l.Server.Env[p.dataVar] != "" {
		return nil, nil
	} else if !inside {
		return map[string]string{p.dataVar: file}, nil
	}
	// Servers that shared a file go on sharing one.
	sum := sha256.Sum256([]byte(cmp.Or(file, l.String()+l.Server.Env[p.dataVar])))
	kept := filepath.Join(DataDir("", fmt.Sprintf("%s-%x", p.ID, sum[:4])), dataFile)
	return map[string]string{p.dataVar: kept}, errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), carry(file, kept))
}

// ReturnData undoes [Launch.KeepData]: what a server has stored as kept goes back to
// where it looks as own. If there is no such place yet, the note says where the data is.
func ReturnData(kept, own config.Server, project string) (note string, err error) {
	l, ok := Parse(own)
	variable := For(l.Release).dataVar
	from := kept.Env[variable]
	if !ok || variable == "" || from == own.Env[variable] || !durable.Exists(from) {
		return "", nil
	}
	if to, _ := l.dataPath(project); to != "" {
		return "", carry(from, to)
	}
	return fmt.Sprintf("what %s has stored stays in %s; set %s to that to go on using it", l.Name, from, variable), nil
}

// carry copies a file over an older one, which is kept beside it.
func carry(from, to string) error {
	// A sandboxed server could have left a link, to have some other file copied for it.
	source, err := os.Lstat(from)
	if err != nil || !source.Mode().IsRegular() {
		return nil
	}
	data, err := config.ReadFile(from, maxData)
	if err != nil {
		return err
	}
	if target, err := os.Lstat(to); err == nil {
		if old, _ := config.ReadFile(to, maxData); bytes.Equal(old, data) || target.ModTime().After(source.ModTime()) {
			return nil
		}
		if err := os.Rename(to, fmt.Sprintf("%s.%d.old", to, time.Now().Unix())); err != nil {
			return err
		}
	}
	return durable.WriteFile(to, data, 0o600)
}

// writtenSinceInstall reports whether a package's folder has a file that its installer did not put there.
func (rt Runtime) writtenSinceInstall() (written bool) {
	installed, err := os.Stat(filepath.Join(rt.Dir, "node_modules", ".package-lock.json")) // npm writes this last.
	if err != nil {
		installed, err = os.Stat(filepath.Join(rt.Dir, "bun.lock"))
	}
	if err != nil { // pnpm starts the same copy whether or not it is frozen.
		return false
	}
	_ = filepath.WalkDir(rt.packageDir(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Ext(entry.Name()) != ".log" {
			info, err := entry.Info()
			written = written || err == nil && info.ModTime().After(installed.ModTime())
		}
		return nil
	})
	return written
}
