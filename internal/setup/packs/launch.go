package packs

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"warden/internal/config"
)

var (
	// Neither admits a path, a URL, an alias, or anything that a program could take for a flag.
	npmSpec = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@([\w^~<>=*][\w.+^~<>=*-]*))?$`)
	})
	pythonSpec = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:(?:@|==)(\d[\w.+!]*|latest))?$`)
	})
	exactNPM = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+\.\d+\.\d+([+-][\w.+-]+)?$`) })
)

func parseRelease(kind Kind, word string) (Release, bool) {
	spec := npmSpec()
	if kind == Python {
		spec = pythonSpec()
	}
	m := spec.FindStringSubmatch(word)
	if m == nil || slices.Contains([]string{".tgz", ".gz", ".tar", ".whl", ".zip", ".py"}, filepath.Ext(word)) {
		return Release{}, false
	}
	return Release{kind, m[1], m[2]}, true
}

// Exact reports whether the version can mean only one release.
func (r Release) Exact() bool {
	if r.Kind == NPM {
		return exactNPM().MatchString(r.Version)
	}
	return r.Version != "latest" && r.Version != "" && pythonSpec().MatchString("a@"+r.Version)
}

// A Launch is a server's command line, understood.
type Launch struct {
	Release
	Server config.Server
	// Runner is true if a program such as npx fetches the release. Otherwise it is installed in Dir.
	Runner bool
	Dir    string
	// Prepared is true if Dir is one of Warden's own runtimes.
	Prepared bool

	runner  runner
	argv    []string
	at      int    // the word that names the release, or its installed program
	argsAt  int    // the server's own first argument
	program string // which of the package's programs, if the command line says
	named   bool   // the release is the value of --package or --from
}

// Parse returns the package that a server runs. It gives up on a command line
// that it does not understand in full, such as one that names another registry.
func Parse(s config.Server) (Launch, bool) {
	l := Launch{Server: s, argv: s.Argv()}
	if l.is(0, "cmd") && len(l.argv) > 2 && strings.EqualFold(l.argv[1], "/c") {
		l.at = 2
	}
	for _, r := range runners() {
		if l.is(l.at, r.program) {
			l.Runner, l.runner = true, r
			ok := l.readRunner() && !steered(s.Env)
			return l, ok
		}
	}
	ok := s.Command != "" && l.readInstalled()
	return l, ok
}

// is reports whether a word of the command line is a program of that name, on any system.
func (l *Launch) is(i int, name string) bool {
	if i >= len(l.argv) {
		return false
	}
	base := strings.ToLower(l.argv[i][strings.LastIndexAny(l.argv[i], `/\`)+1:])
	return base == name || base == name+".exe" || base == name+".cmd"
}

// readRunner reads what follows the runner's program.
func (l *Launch) readRunner() (ok bool) {
	r, verbs := l.runner, strings.Fields(l.runner.verbs)
	among := func(flags, word string) bool { return slices.Contains(strings.Fields(flags), word) }
	for i := l.at + 1; i < len(l.argv); i++ {
		word := l.argv[i]
		flag, value, inline := strings.Cut(word, "=")
		if !inline && (among(r.options, flag) || among(r.from, flag)) && i+1 < len(l.argv) {
			i++
			value = l.argv[i]
		}
		switch {
		case among(r.switches, word), among(r.options, flag):
		case among(r.from, flag) && !l.named:
			l.at, l.named = i, true
			l.Release, ok = parseRelease(r.kind, value)
		case len(verbs) > 0 && word == verbs[0]:
			verbs = verbs[1:]
		case len(verbs) > 0 || strings.HasPrefix(word, "-"):
			return false
		case l.named:
			l.program, l.argsAt = word, i+1
			return ok
		default:
			l.at, l.argsAt = i, i+1
			l.Release, ok = parseRelease(r.kind, word)
			return ok
		}
	}
	return false
}

// readInstalled recognises a program in a node_modules folder, in a runtime of Warden's, or with a pack's own name.
func (l *Launch) readInstalled() bool {
	if l.is(0, "node") && len(l.argv) > 1 {
		l.at = 1
	}
	l.argsAt = l.at + 1
	path, _ := config.Expand(l.argv[l.at])
	if l.at == 0 {
		path, _ = exec.LookPath(path)
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return false
	}
	if rt, ok := preparedAround(path); ok {
		l.Release, l.Dir, l.Prepared, l.program = rt.Release, rt.Dir, true, rt.programAt(path)
		return true
	}
	if root, rest, found := strings.Cut(filepath.ToSlash(real), "/node_modules/"); found {
		parts := strings.SplitAfterN(rest, "/", 3)
		name := parts[0]
		if strings.HasPrefix(name, "@") && len(parts) == 3 {
			name += parts[1]
		}
		rt, err := Open(filepath.FromSlash(root), Release{Kind: NPM, Name: strings.TrimSuffix(name, "/")})
		l.Release, l.Dir = rt.Release, rt.Dir
		return err == nil
	}
	for _, p := range All() {
		if p.Kind != NPM && l.is(0, p.Name) {
			l.Release = Release{Kind: p.Kind, Name: p.Name}
			return true
		}
	}
	return false
}

// Args returns the server's own arguments.
func (l Launch) Args() []string { return l.argv[l.argsAt:] }

// Floats reports whether the next start could run another release than the last.
func (l Launch) Floats() bool { return l.Runner && !l.Exact() }

// Frozen returns the command line of a runner that fetches just this version.
func (l Launch) Frozen(version string) []string {
	argv, spec := slices.Clone(l.argv), l.Name+"@"+version
	if l.Kind == Python && (l.named || l.runner.program == "pipx") {
		spec = l.Name + "==" + version
	}
	if flag, _, inline := strings.Cut(argv[l.at], "="); inline && strings.HasPrefix(flag, "-") {
		spec = flag + "=" + spec
	}
	argv[l.at] = spec
	return argv
}

// In returns the command line that runs the server from a runtime, with the Node that it used before.
func (l Launch) In(rt Runtime) ([]string, error) {
	node := "node"
	if l.is(0, "node") {
		node = l.argv[0]
	} else if l.is(0, "npx") && filepath.IsAbs(l.argv[0]) {
		node = filepath.Join(filepath.Dir(l.argv[0]), "node")
	}
	if err := rt.requireMovableData(); err != nil {
		return nil, err
	}
	argv, err := rt.Command(node, l.program)
	return append(argv, l.Args()...), err
}

// Before returns now without what an update has changed since then, so that only the user's changes remain.
func Before(now, then config.Server) config.Server {
	a, okA := Parse(now)
	b, okB := Parse(then)
	if !okA || !okB || a.Name != b.Name || a.at != b.at {
		return now
	}
	a.argv[a.at] = b.argv[b.at]
	return now.Launching(a.argv)
}
