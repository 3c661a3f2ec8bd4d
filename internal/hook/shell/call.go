package shell

import (
	"cmp"
	"path/filepath"
	"strings"
)

// An invocation is one program about to run.
type invocation struct {
	name string   // without folder, version or extension
	args []string // after the name
	in   string
}

// programName reduces /usr/bin/python3.12, RM.EXE and prisma@5 to what tables know them by.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, suffix := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, suffix)
	}
	if at := strings.IndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	if bare := strings.TrimRight(name, "0123456789."); Among("python pypy perl ruby php node lua pip", bare) {
		return bare
	}
	if Among("grm gmv gcp gsed gfind gxargs gtar gdd gcat ggrep gchmod gchown gshred gtimeout gtruncate", name) {
		return name[1:]
	}
	return name
}

// call follows one program, and returns its output.
func (a *analysis) call(argv []string, in string) string {
	if len(argv) == 0 || !a.affords(argv) || !a.enter() {
		return ""
	}
	defer a.leave()
	word, args := argv[0], argv[1:]
	switch variable := a.leading(word).Variable; {
	case a.foreign(word):
		return opaque
	case variable == "SHELL":
		word = "sh"
	case variable != "" && len(args) > 0 && !strings.Contains(word, "/"):
		return a.call(args, in) // As with an empty $SUDO.
	}
	c := invocation{programName(a.original(a.unglob(word))), args, in}
	if out, done := a.builtin(c); done {
		return out
	}
	started := len(a.effects)
	a.start(c)
	if file := a.writtenProgram(word); file != "" {
		return a.scriptFile(file, args, in)
	}
	if a.exceeded || len(args) == 1 && Among("--help --version", args[0]) {
		return opaque
	}
	a.carried(c)
	for _, follow := range []func(invocation) (string, bool){a.wrapper, a.launcher, a.reader, a.interpreter, a.fileTool, a.networkTool, a.informer} {
		if out, known := follow(c); known {
			return out
		}
	}
	if Among(incurious, c.name) {
		return a.faint(in) + a.output(c.name, args...)
	}
	a.effects[started].Unfamiliar = true
	if strings.Contains(word, "/") && strings.HasSuffix(c.name, ".sh") {
		return a.scriptFile(word, args, in)
	}
	return a.unfamiliar(c)
}

// start records that a program runs, with all that is known of its input.
func (a *analysis) start(c invocation) {
	argv := a.spellAll(append([]string{c.name}, c.args...))
	e := Effect{Op: Run, Object: Object{Argv: argv}, Content: c.in, Fetched: a.fetched(c.in), Dir: public(a.dir), Remote: a.away != nil}
	for _, arg := range c.args {
		if strings.HasSuffix(arg, ".sql") && a.spend(len(e.Content)) {
			e.Content += a.written(arg)
		}
	}
	for name := range strings.FieldsSeq(watchedVariables) {
		if v, assigned := a.vars[name]; assigned {
			e.Env = append(e.Env, name+"="+a.spell(v.Str))
		}
	}
	if a.spend(len(e.Content)) {
		e.Content = a.spell(e.Content)
		a.emit(e)
	}
}

// watchedVariables choose which database a program uses, or which settings an assistant does.
const watchedVariables = "RAILS_ENV MIX_ENV NODE_ENV APP_ENV HOME XDG_CONFIG_HOME WARDEN_HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME"

// writtenProgram returns the file that a command's first word names, if the command has itself written it.
func (a *analysis) writtenProgram(word string) string {
	if len(a.files) == 0 {
		return ""
	}
	candidates := []string{a.abs(word)}
	if !strings.Contains(word, "/") {
		candidates = []string{"/usr/local/bin/" + word, a.Home + "/.local/bin/" + word, a.Home + "/bin/" + word}
	}
	for _, name := range candidates {
		// A copy of a file on disk is whatever that file is.
		if content, written := a.files[name]; written && a.leading(content).Path == "" {
			return name
		}
	}
	return ""
}

// foreign records that text is run as code if it was downloaded or decoded.
func (a *analysis) foreign(code string) bool {
	for _, r := range strings.TrimSpace(code) {
		if !isMark(r) {
			break
		}
		if origin := a.source(r).Origin; origin != "" {
			a.execute(origin)
			return true
		}
	}
	return false
}

// original returns the program of which the command has made a word a copy or a link, or else the word.
func (a *analysis) original(word string) string {
	if !strings.Contains(word, "/") {
		return word
	}
	return cmp.Or(a.links[a.abs(word)], a.leading(a.written(word)).Path, word)
}

// unglob resolves a program that is named by a pattern, as in /bin/r?.
func (a *analysis) unglob(word string) string {
	if strings.ContainsAny(word, "*?[") && strings.Contains(word, "/") && strings.Count(word, "*") < 3 {
		if matches, _ := filepath.Glob(a.abs(word)); len(matches) > 0 {
			return matches[0]
		}
	}
	return word
}

// test notes the files and variables that a condition looks at.
func (a *analysis) test(args []string) {
	for i, arg := range args {
		if name := a.leading(arg).Variable; name != "" {
			a.checked[name] = true
		} else if i > 0 && Among("-f -e -s", args[i-1]) {
			a.tested[a.abs(arg)] = true
		}
	}
}
