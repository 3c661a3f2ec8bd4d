package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// An interpreter is a program that takes code on its command line.
type interpreter struct {
	names, language string
	code            string // flags whose value is code
	valued          string // other flags that take a value
}

var interpreters = []interpreter{
	{"python pypy py ipython", "python", "-c", "-m -W -X"},
	{"node nodejs bun deno tsx ts-node zx", "node", "-e --eval -p --print -pe", "-r --require --import --input-type"},
	{"ruby", "ruby", "-e", "-r -I"},
	{"perl", "perl", "-e -E", "-M -m -I"},
	{"php", "php", "-r", "-d -c -S -t"},
	{"lua luajit r rscript julia osascript elixir groovy scala kotlin ghc swift", "other", "-e -E -eval --eval", ""},
	{"bb clojure racket raku crystal nim erl sbcl emacs octave", "other", "-e -E -eval --eval", ""},
	{"guile", "other", "-c", ""},
}

func (a *analysis) interpreter(c invocation) (out string, known bool) {
	at := slices.IndexFunc(interpreters, func(i interpreter) bool { return Among(i.names, c.name) })
	if at < 0 {
		return "", false
	}
	i := &interpreters[at]
	if module := slices.Index(c.args, "-m"); i.language == "python" && module >= 0 && module < 3 {
		return a.call(c.args[module+1:], c.in), true
	}
	p := ParseLeading(usualFlags(c), i.code+" "+i.valued)
	switch script := cmp.Or(p.Operand(0), "-"); {
	case p.Has(i.code):
		return a.oneLiner(i.language, strings.Join(p.Values(i.code), "\n"), p, c.in), true
	case c.name == "emacs":
		return "", false // It is only an editor.
	case c.name == "php" && p.Has("-S"):
		return a.call([]string{"serve", cmp.Or(p.Value("-t"), ".")}, ""), true
	case script == "-" || script == "/dev/stdin":
		return a.program(i.language, c.in, p.From(1), ""), true
	case strings.HasPrefix(script, "http://") || strings.HasPrefix(script, "https://"):
		a.execute(Network)
	case a.written(script) != "":
		return a.program(i.language, a.written(script), p.From(1), c.in), true
	case Among("manage.py artisan console ace", path.Base(script)):
		return a.call(p.Operands, c.in), true
	}
	return a.faint(c.in) + opaque, true
}

// usualFlags returns an interpreter's arguments in the form that getopt reads.
func usualFlags(c invocation) []string {
	args := slices.Clone(c.args)
	if c.name == "deno" && len(args) > 0 {
		switch args[0] {
		case "eval":
			args[0] = "-e"
		case "run":
			args = args[1:]
		}
	}
	for n, arg := range args { // In -i.bak, the suffix is not more flags.
		if flags, _, found := strings.Cut(arg, "i."); found && strings.HasPrefix(arg, "-") && len(flags) < 4 {
			args[n] = flags + "i"
		}
	}
	return args
}

// oneLiner follows code from the command line. Perl and Ruby can run it over files, as sed does.
func (a *analysis) oneLiner(language, code string, p Args, in string) string {
	lines := ""
	switch {
	case language == "node" && p.Has("-p --print -pe"):
		code = "log(\n" + code + "\n)"
	case !Among("perl ruby", language):
	case p.Has("-i"):
		a.touchAll(Effect{Op: Edit, Content: a.spell(code)}, p.Operands)
	case p.Has("-n -p"):
		lines = mixed(a.readAll(p.Operands, false, ""))
	}
	return lines + a.program(language, code, p.Operands, in)
}
