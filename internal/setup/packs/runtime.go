package packs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/durable"
)

const (
	// receiptName is written last, so a folder that has it is complete.
	receiptName    = "warden-runtime.json"
	receiptVersion = 1
	installLimit   = 10 * time.Minute
	questionLimit  = time.Minute
)

type receipt struct {
	Version int     `json:"version"`
	Release Release `json:"release"`
}

// A Runtime is a folder in which a release is installed.
type Runtime struct {
	Release
	Dir string
}

func runtimesDir() string { return filepath.Join(config.DataDir(), "runtimes") }

// Place returns where Warden keeps a release, whether or not it is there yet.
func Place(r Release) Runtime {
	return Runtime{r, filepath.Join(runtimesDir(), string(r.Kind), strings.ReplaceAll(r.Name, "/", "+"), r.Version)}
}

// Readable returns what a sandbox has to read. In Warden's own folder that is
// every version of the package, so that an update leaves the policy as it is.
func (rt Runtime) Readable() string {
	switch {
	case rt.Dir == Place(rt.Release).Dir:
		return filepath.Dir(rt.Dir)
	case rt.Kind == NPM:
		return filepath.Join(rt.Dir, "node_modules")
	}
	return rt.Dir
}

func readReceipt(dir string) (Runtime, bool) {
	var r receipt
	data, err := os.ReadFile(filepath.Join(dir, receiptName))
	ok := err == nil && json.Unmarshal(data, &r) == nil && r.Version == receiptVersion
	return Runtime{r.Release, dir}, ok
}

// preparedAround returns the runtime of Warden's that a file lies in.
func preparedAround(file string) (Runtime, bool) {
	rest, err := filepath.Rel(runtimesDir(), file)
	parts := strings.Split(rest, string(filepath.Separator))
	if err != nil || !filepath.IsLocal(rest) || len(parts) < 4 {
		return Runtime{}, false
	}
	return readReceipt(filepath.Join(runtimesDir(), filepath.Join(parts[:3]...)))
}

// Open returns the runtime in a folder that has the package, at the version that is there.
func Open(dir string, r Release) (Runtime, error) {
	rt := Runtime{r, config.Absolute(dir)}
	if r.Kind == NPM {
		if rt.Version = rt.manifest().Get("version").Str; rt.Exact() {
			return rt, nil
		}
	} else if _, err := rt.Command("", ""); err == nil {
		if own, ok := readReceipt(rt.Dir); ok {
			return own, nil
		}
		return rt, nil
	}
	return rt, config.Invalid("%s is not installed in %s", r.Name, dir)
}

// Prepare installs the release, unless that has been done. The folder has to be new, empty or Warden's own.
func (rt Runtime) Prepare(ctx context.Context, backend string) error {
	if rt.Kind == Binary {
		return For(rt.Release).NotInstalled()
	}
	if !rt.Exact() {
		return config.Invalid("%s is not one exact version", rt.Release)
	}
	ctx, cancel := context.WithTimeout(ctx, installLimit)
	defer cancel()
	if rt.Dir == Place(rt.Release).Dir {
		unlock, err := durable.Lock(rt.Dir)
		for errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil { // Another install of it can outlast a lock's usual wait.
			unlock, err = durable.Lock(rt.Dir)
		}
		if err != nil {
			return err
		}
		defer unlock()
		if _, done := readReceipt(rt.Dir); done {
			return nil
		}
		if err := os.RemoveAll(rt.Dir); err != nil { // An install that was interrupted.
			return err
		}
	}
	if held, _ := os.ReadDir(rt.Dir); len(held) > 0 {
		return config.Invalid("%s is not empty; name a new folder", rt.Dir)
	}
	if err := os.MkdirAll(rt.Dir, 0o700); err != nil {
		return err
	}
	install := rt.installNPM
	if rt.Kind == Python {
		install = rt.installPython
	}
	if err := install(ctx, backend); err != nil {
		return errors.Join(fmt.Errorf("installing %s: %w", rt.Release, err), os.RemoveAll(rt.Dir))
	}
	data, _ := json.Marshal(receipt{receiptVersion, rt.Release})
	return durable.WriteFile(filepath.Join(rt.Dir, receiptName), append(data, '\n'), 0o600)
}

// packageDir returns the folder of an npm package's own files.
func (rt Runtime) packageDir() string {
	return filepath.Join(rt.Dir, "node_modules", filepath.FromSlash(rt.Name))
}

func (rt Runtime) manifest() gjson.Result {
	data, _ := config.ReadText(filepath.Join(rt.packageDir(), "package.json"))
	return gjson.ParseBytes(data)
}

// programs returns the files of an npm package's programs, by name.
func (rt Runtime) programs() map[string]string {
	bin, files := rt.manifest().Get("bin"), map[string]string{}
	bin.ForEach(func(name, file gjson.Result) bool {
		if filepath.IsLocal(file.Str) {
			files[cmp.Or(name.Str, path.Base(rt.Name))] = filepath.Join(rt.packageDir(), file.Str)
		}
		return true
	})
	return files
}

// programAt returns the name of the program in a file.
func (rt Runtime) programAt(file string) string {
	for name, other := range rt.programs() {
		if other == file {
			return name
		}
	}
	return strings.TrimSuffix(filepath.Base(file), ".exe")
}

// Command returns the command line of one of the package's programs; "" is the one that a runner would choose.
func (rt Runtime) Command(node, program string) ([]string, error) {
	if rt.Kind != NPM {
		folder := "bin"
		if runtime.GOOS == "windows" {
			folder = "Scripts"
		}
		file, err := exec.LookPath(filepath.Join(rt.Dir, folder, cmp.Or(program, rt.Name)))
		if err != nil {
			file, err = exec.LookPath(filepath.Join(rt.Dir, cmp.Or(program, rt.Name)))
		}
		return []string{file}, err
	}
	programs := rt.programs()
	file := programs[cmp.Or(program, path.Base(rt.Name))]
	if files := slices.Compact(slices.Sorted(maps.Values(programs))); program == "" && len(files) == 1 {
		file = files[0]
	}
	if file == "" {
		return nil, fmt.Errorf("%s has no program named %s; it has %d others", rt.Release, cmp.Or(program, path.Base(rt.Name)), len(programs))
	}
	if !slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(file)) {
		return []string{file}, nil
	}
	node, _, err := findNode(node)
	return []string{node, file}, err
}
