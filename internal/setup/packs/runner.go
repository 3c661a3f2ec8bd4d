package packs

import (
	"cmp"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"warden/internal/durable"
)

// A runner is a program that fetches a package and starts it.
type runner struct {
	program, verbs string // as in "uv" and "tool run"
	kind           Kind
	// Its flags, separated by spaces: those without a value, with one, and with the package.
	switches, options, from string
	// local is true if a bare name may also mean a program that is installed.
	local bool
	// folders returns those in which it may have a copy of an npm package, the likeliest first.
	folders func(l Launch, project string) []string
}

func runners() []runner {
	const bun, pnpm, uv = "-y --yes -b --bun --silent", "-s --silent", "-q --quiet --isolated --native-tls --"
	return []runner{
		{program: "npx", kind: NPM, switches: "-y --yes -q --quiet --silent --prefer-offline --prefer-online --", from: "-p --package", local: true, folders: npxFolders},
		{program: "bunx", kind: NPM, switches: bun, from: "-p --package", local: true, folders: bunFolders},
		{program: "bun", verbs: "x", kind: NPM, switches: bun, from: "-p --package", local: true, folders: bunFolders},
		{program: "pnpx", kind: NPM, switches: pnpm, from: "--package", folders: pnpmFolders},
		{program: "pnpm", verbs: "dlx", kind: NPM, switches: pnpm, from: "--package", folders: pnpmFolders},
		{program: "uvx", kind: Python, switches: uv, options: "-p --python", from: "--from"},
		{program: "uv", verbs: "tool run", kind: Python, switches: uv, options: "-p --python", from: "--from"},
		{program: "pipx", verbs: "run", kind: Python, switches: "-q --quiet --no-cache", options: "--python", from: "--spec"},
	}
}

// steered reports whether a server's variables may send its runner to another registry.
func steered(env map[string]string) bool {
	for name := range env {
		for _, prefix := range []string{"NPM_CONFIG_", "PNPM_CONFIG_", "BUN_CONFIG_", "UV_", "PIP_", "PIPX_"} {
			if strings.HasPrefix(strings.ToUpper(name), prefix) {
				return true
			}
		}
	}
	return false
}

// InUse returns the release that the server last ran or, if it never has, the one that it would fetch now.
func (l Launch) InUse(ctx context.Context, project string) (Release, error) {
	if !l.Floats() {
		return l.Release, nil
	}
	if l.Kind == Python {
		return Resolve(ctx, l.cachedPython(ctx))
	}
	if rt, ok := l.fetched(project); ok {
		return rt.Release, nil
	}
	// Such a word may be a program of some project, and an unrelated package in the registry.
	confirmed := slices.Contains(l.argv[:l.at], "-y") || slices.Contains(l.argv[:l.at], "--yes")
	if l.runner.local && l.Version == "" && l.Name[0] != '@' && !l.named && !confirmed {
		return l.Release, fmt.Errorf("%s has never fetched %s, so it may be a program that is installed", l.runner.program, l.Name)
	}
	return Resolve(ctx, l.Release)
}

// fetched returns the copy of an npm package that the command line runs.
func (l Launch) fetched(project string) (Runtime, bool) {
	if !l.Runner || l.Kind != NPM {
		return Runtime{l.Release, l.Dir}, l.Dir != ""
	}
	for _, dir := range l.runner.folders(l, cmp.Or(l.Server.Cwd, project)) {
		if rt, err := Open(dir, l.Release); err == nil && filepath.IsAbs(dir) && (!l.Exact() || l.Version == rt.Version) {
			return rt, true
		}
	}
	return Runtime{}, false
}

// installed returns the folders whose own copy a runner prefers to its cache: for a tag or a range, none.
func (l Launch) installed(dirs ...string) []string {
	if l.Version != "" && !l.Exact() {
		return nil
	}
	return dirs
}

// npmFolders is asked for once, since npm takes a quarter of a second to answer.
var npmFolders = sync.OnceValue(func() map[string]string {
	ctx, cancel := context.WithTimeout(context.Background(), questionLimit)
	defer cancel()
	settings, _ := npmSettings(ctx, "cache", "prefix") // Without npm, npx has fetched nothing.
	return settings
})

func npxFolders(l Launch, project string) []string {
	prefix, sum := npmFolders()["prefix"], sha512.Sum512([]byte(l.String()))
	// Its cache has a folder for each way of spelling a package.
	return append(l.installed(project, filepath.Join(prefix, "lib"), prefix), filepath.Join(npmFolders()["cache"], "_npx", hex.EncodeToString(sum[:8])))
}

func bunFolders(l Launch, project string) []string {
	dirs := l.installed(project)
	// Other users can write in the temporary folder, and could choose the version by leaving one there.
	if cached := filepath.Join(os.TempDir(), fmt.Sprintf("bunx-%d-%s@%s", os.Getuid(), l.Name, cmp.Or(l.Version, "latest"))); durable.Owned(cached) {
		dirs = append(dirs, cached)
	}
	return dirs
}

// pnpmFolders leaves out a tag or a range, since pnpm names a folder after the release that it resolved, and not after the request.
func pnpmFolders(l Launch, _ string) []string {
	if l.Version != "" && l.Version != "latest" && !l.Exact() {
		return nil
	}
	cache := filepath.Join(userCache(), "pnpm")
	if runtime.GOOS == "windows" {
		cache += "-cache"
	}
	return newestFirst(cache, "dlx/*/pkg")
}

// userCache returns the folder in which pnpm and pipx have their caches.
func userCache() string {
	dir, _ := os.UserCacheDir() // Without one, nothing is found.
	return cmp.Or(os.Getenv("XDG_CACHE_HOME"), dir)
}

// newestFirst returns the paths under dir that fit a pattern, by the time at which they were last changed.
func newestFirst(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(durable.StampOf(b).Modified, durable.StampOf(a).Modified) })
	return paths
}
