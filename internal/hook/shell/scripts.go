package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

func (a *analysis) shell(c invocation) string {
	args := slices.Clone(c.args)
	for i, arg := range until(args, func(arg string) bool { return arg == "-c" }) {
		if Among("+e +u +v +x +H +o +O", arg) { // An option that is switched off.
			args[i] = "-" + arg[1:]
		}
	}
	p := ParseLeading(args, "-o -O --rcfile --init-file")
	switch {
	case p.Has("-n --version"):
		return opaque
	case p.Has("-c --command"):
		a.params, a.vars["0"] = p.From(2), text(cmp.Or(p.Operand(1), c.name))
		return a.script(p.Operand(0), c.in)
	case p.Has("-s") || Among("- /dev/stdin /dev/fd/0 /proc/self/fd/0", cmp.Or(p.Operand(0), "-")):
		a.params = p.Operands
		if s := a.leading(c.in); s.Path != "" && !s.list && !s.Tree && !s.away {
			a.shellFed[s.Path] = true
			return a.scriptFile(s.Path, p.Operands, "") + a.output(c.name, c.args...)
		}
		return a.script(c.in, "") + a.output(c.name, c.args...)
	}
	return a.scriptFile(p.Operand(0), p.From(1), c.in)
}

// scriptFile follows a script that the command has just written, or a small one on disk.
func (a *analysis) scriptFile(word string, args []string, in string) string {
	name := a.abs(word)
	code, written := a.files[name]
	if !written || a.extended[name] {
		a.storedScript(name, a.load(name), args)
	}
	if !written {
		if a.unpacked && !a.exists(name) {
			a.execute(Network)
		}
		return opaque
	}
	if first, _, _ := strings.Cut(code, "\n"); strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh") {
		return a.program(programName(first[strings.LastIndexByte(first, ' ')+1:]), code, args, in)
	}
	return a.subshell(func() string {
		a.params, a.vars["0"] = args, text(name)
		return a.script(code, in)
	})
}

// storedScript follows code from a file on disk.
func (a *analysis) storedScript(name, code string, args []string) {
	if code == "" {
		return
	}
	// What goes wrong in following somebody's script is not the command's fault.
	inner := newAnalysis(a.Context)
	inner.dir, inner.params, inner.unsure, inner.vars["0"] = public(a.dir), a.spellAll(args), true, text(name)
	start := budget{steps: maxSteps - scriptSteps, size: maxText - maxText/4}
	inner.budget = start
	inner.script(code, "")
	// Some of the cost has to count, or a loop over scripts would have no bound.
	a.steps += (inner.steps - start.steps) / 10
	a.spend((min(inner.size, maxText) - start.size) / 10)
	for _, e := range inner.effects {
		if e.Op != Exceed && e.Op != Show && (e.Op != Run || e.Argv[0] == "warden") {
			e.Part = a.part
			a.guess(func() { a.emit(e) })
		}
	}
}

// packageScript follows the script of package.json that a package manager is asked to run, or to store.
func (a *analysis) packageScript(c invocation) {
	const folder = "-C --dir --cwd --prefix"
	p := Parse(c.args, folder)
	if p.Operand(0) == "pkg" && p.Operand(1) == "set" {
		for _, setting := range p.From(2) {
			key, code, _ := strings.Cut(setting, "=")
			a.packageScripts[key] = code
		}
		return
	}
	if Among("run run-script", p.Operand(0)) {
		p.Operands = p.From(1)
	}
	a.subshell(func() string {
		a.dir = a.abs(cmp.Or(p.Value(folder), "."))
		file := a.abs("package.json")
		manifest, written := a.files[file]
		if !written {
			manifest = a.load(file)
		}
		for _, name := range []string{"pre" + p.Operand(0), p.Operand(0), "post" + p.Operand(0)} {
			set := a.packageScripts["scripts."+name]
			code := cmp.Or(set, gjson.Get(manifest, "scripts."+gjson.Escape(name)).Str)
			if code != "" && name == p.Operand(0) {
				code += " " + Quote(p.From(1))
			}
			if written || set != "" {
				a.show(a.childShell(code, ""))
			} else {
				a.storedScript(file, code, nil)
			}
		}
		return ""
	})
}

// load returns a script on this machine's disk, or "" if it is not one to follow.
func (a *analysis) load(name string) string {
	if a.away != nil || a.unsure {
		return ""
	}
	data, _ := config.ReadRegular(name, maxScript)
	a.spend(len(data) / 4)
	return unmarked(string(data))
}
