package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"warden/internal/sandbox/egress"
)

// filterEnv keeps the listed variables. Without PATH among them, it makes one
// that finds the command's own runtime.
func (p *plan) filterEnv(o Options, programs []string) {
	same := func(a, b string) bool { return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b) }
	allowed, hasPath := slices.Concat(o.Policy.Env, o.Env), false
	p.wantsProxy = slices.ContainsFunc(allowed, egress.IsProxyVariable)
	for _, pair := range o.Environ {
		name, _, _ := strings.Cut(pair, "=")
		if !egress.IsProxyVariable(name) && slices.ContainsFunc(allowed, func(a string) bool { return same(a, name) }) {
			p.env, hasPath = append(p.env, pair), hasPath || same(name, "PATH")
		}
	}
	if !hasPath {
		if runtime.GOOS == "windows" {
			programs = append(programs, filepath.Join(cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`), "System32"))
		} else {
			programs = append(programs, "/usr/local/bin", "/usr/bin", "/bin")
		}
		var dirs []string
		for _, dir := range programs {
			if !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
		p.env = append(p.env, "PATH="+strings.Join(dirs, string(os.PathListSeparator)))
	}
}

// withEnv returns env with more variables, which replace those of the same name.
func withEnv(env []string, pairs ...string) []string {
	return append(slices.DeleteFunc(slices.Clone(env), func(old string) bool {
		name, _, _ := strings.Cut(old, "=")
		return slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	}), pairs...)
}

// withNodeOptions returns env with more of Node's options, before any that it passes on.
func withNodeOptions(env []string, options string) []string {
	for _, pair := range env {
		if own, found := strings.CutPrefix(pair, "NODE_OPTIONS="); found {
			options += " " + own
		}
	}
	return withEnv(env, "NODE_OPTIONS="+options)
}
