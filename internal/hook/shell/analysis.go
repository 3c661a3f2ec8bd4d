package shell

import (
	"maps"
	"path/filepath"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An analysis is the state of a shell that only pretends to run.
//
// Words, variables, pipes and files all hold plain strings, with marks for what
// cannot be known. Most methods follow some piece of a command: they record its
// effects, and return what it would print.
type analysis struct {
	Context
	scope
	budget
	effects []Effect
	sources []source // what each mark stands for

	// What the command has done so far, by absolute path.
	files    map[string]string       // what it has put in files
	extended map[string]bool         // those of them that it has only added to
	links    map[string]string       // the symbolic links that it has made
	moved    map[string]string       // where each file that it has moved came from
	sinks    map[string]func(string) // the commands behind the names that >(...) gives
	shellFed map[string]bool         // the files that a shell reads as its input
	tested   map[string]bool         // the files that it has looked for

	checked          map[string]bool   // the variables that it has made sure of
	sockets          map[string]bool   // the descriptors that it has opened on the network
	packageScripts   map[string]string // those that it has stored with npm pkg set
	errexit, nounset bool
	sourced          string // the file that it last read into the environment
	unpacked         bool   // it has opened a downloaded archive

	text, part string       // the script being walked, and its current statement
	piped      *syntax.Stmt // a link of a pipeline, which is named whole since its links make no sense apart
	unsure     bool         // inside a script file, or a guess

	forks   int
	taken   way   // the one to take; elsewhere, the last
	untaken []way // the others
}

// A scope is what a subshell gets a copy of.
type scope struct {
	dir       string
	vars      map[string]expand.Variable
	functions map[string]function
	params    []string
	away      *place // nil on this machine
}

func newAnalysis(c Context) *analysis {
	c.Dir, c.Home = filepath.ToSlash(c.Dir), filepath.ToSlash(c.Home)
	return &analysis{
		Context: c, sources: []source{{}},
		scope: scope{dir: c.Dir, vars: map[string]expand.Variable{}, functions: map[string]function{}},
		files: map[string]string{}, extended: map[string]bool{}, links: map[string]string{}, moved: map[string]string{},
		sinks: map[string]func(string){}, shellFed: map[string]bool{}, tested: map[string]bool{},
		checked: map[string]bool{}, sockets: map[string]bool{}, packageScripts: map[string]string{},
	}
}

// snapshot returns a copy of the scope. A function, once defined on any branch, stays defined.
func (a *analysis) snapshot() scope {
	s := a.scope
	if a.spend(entrySize * (len(a.vars) + len(a.functions))) {
		s.vars = maps.Clone(a.vars)
	}
	return s
}

// subshell runs work in a copy of the scope.
func (a *analysis) subshell(work func() string) string {
	outer := a.scope
	if a.scope = a.snapshot(); !a.exceeded {
		a.functions = maps.Clone(a.functions)
	}
	out := work()
	a.scope = outer
	return out
}

// child follows a program that another one starts.
func (a *analysis) child(argv []string, in string) string {
	return a.subshell(func() string { return a.call(argv, in) })
}

// childShell follows code that some program hands to a shell.
func (a *analysis) childShell(code, in string) string {
	return a.subshell(func() string { return a.script(code, in) })
}

// guess follows what may never happen, and says so in the effects.
func (a *analysis) guess(work func()) {
	outer := a.unsure
	a.unsure = true
	work()
	a.unsure = outer
}

func (a *analysis) emit(e Effect) {
	if len(a.effects) >= maxEffects && e.Op != Exceed {
		a.exceed("it has more than 50,000 effects")
		return
	}
	if e.Part == "" {
		e.Part = a.part
	}
	e.Unsure = a.unsure && e.Op != Exceed // Wherever a limit is met, the rest of the command goes unseen.
	a.effects = append(a.effects, e)
}

// imply records that the command does what a program with these words would.
func (a *analysis) imply(argv ...string) { a.emit(Effect{Op: Run, Object: Object{Argv: argv}}) }

// execute records that data of some origin is run as code.
func (a *analysis) execute(origin Origin) {
	a.emit(Effect{Op: Execute, Object: Object{Origin: origin}})
}

// flow records that the data in text is shown, copied or sent.
func (a *analysis) flow(op Op, text, to string) {
	for _, s := range a.sourcesIn(text) {
		if s.list || op == Show && s.faint || op != Send && s.Origin != "" {
			continue
		}
		part := a.part
		if op == Show {
			part = s.part
		}
		a.emit(Effect{Op: op, Object: s.Object, To: to, Part: part, Remote: s.away})
	}
}

func (a *analysis) show(text string) { a.flow(Show, text, "") }
