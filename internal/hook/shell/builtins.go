package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// builtin follows the commands that change the shell itself.
func (a *analysis) builtin(c invocation) (out string, done bool) {
	p := ParseLeading(c.args, "")
	switch c.name {
	case "cd", "pushd", "chdir":
		to := cmp.Or(p.Operand(0), a.Home)
		if to == "-" {
			to = cmp.Or(a.vars["OLDPWD"].Str, opaque)
		}
		a.vars["OLDPWD"], a.dir = text(a.dir), a.abs(to+"/")
	case "popd":
		a.dir = a.abs(cmp.Or(a.vars["OLDPWD"].Str, opaque))
	case "pwd":
		return a.dir + "\n", true
	case "echo":
		return echo(c.args), true
	case "printf":
		return a.printf(c.args), true
	case "true", "false", ":", "exit", "return", "break", "continue", "wait":
	case "test", "[":
		a.test(c.args)
	case "shift":
		n, _ := strconv.Atoi(p.Operand(0))
		a.params = a.params[min(max(n, 1), len(a.params)):]
	case "unset":
		for _, name := range p.Operands {
			a.vars[name] = text("")
		}
	case "set":
		a.errexit = a.errexit || p.Has("-e") || slices.Contains(c.args, "errexit")
		a.nounset = a.nounset || p.Has("-u") || slices.Contains(c.args, "nounset")
		if len(c.args) == 0 {
			return a.environment(), true
		}
		if p.Dashes == 0 {
			a.params = p.Operands
		}
	case "mapfile", "readarray":
		a.vars[cmp.Or(Parse(c.args, "-d -n -s -u").Operand(0), "MAPFILE")] = list(strings.Split(a.input(c.in), "\n"))
	case "read":
		a.readLine(Parse(c.args, "-d -n -N -p -u").Operands, a.input(c.in))
	case "alias":
		for _, definition := range p.Operands {
			name, code, _ := strings.Cut(definition, "=")
			a.functions[name] = function{text: code}
		}
	case "eval":
		return a.script(strings.Join(c.args, " "), c.in), true
	case "trap":
		a.show(a.childShell(p.Operand(0), ""))
	case "source", ".":
		return a.include(p.Operand(0), c.in), true
	default:
		return "", false
	}
	return "", true
}

// readLine gives each variable a word of a line, and the last all the rest. Where the words are not known, any may be all of it.
func (a *analysis) readLine(names []string, line string) {
	for i, name := range names {
		a.vars[name] = text(line)
		if word, rest, more := strings.Cut(line, " "); more && i < len(names)-1 && !marked(word) {
			a.vars[name], line = text(word), strings.TrimLeft(rest, " ")
		}
	}
}

// input returns what read would get.
func (a *analysis) input(in string) string {
	if in = strings.TrimSpace(in); in == "" && len(a.sockets) > 0 {
		return a.download()
	}
	return cmp.Or(in, opaque)
}

// include follows a file that is read into the shell itself.
func (a *analysis) include(word, in string) string {
	name := a.abs(word)
	if name == "/dev/stdin" {
		return a.script(in, "")
	}
	code, written := a.files[name]
	if !written || a.extended[name] {
		a.sourced = a.read(word, false, "")
	}
	return a.script(code, in)
}

func echo(args []string) string {
	end, escapes := "\n", false
	for len(args) > 0 && Among("-n -e -E -ne -en", args[0]) {
		escapes = escapes || strings.Contains(args[0], "e")
		if strings.Contains(args[0], "n") {
			end = ""
		}
		args = args[1:]
	}
	out := strings.Join(args, " ")
	if escapes {
		out, _, _ = expand.Format(&expand.Config{}, out, nil)
	}
	return out + end
}

func (a *analysis) printf(args []string) string {
	p := ParseLeading(args, "-v")
	out, known := a.format(p.Operand(0), p.From(1))
	if !known {
		return mixed(strings.Join(args, " "))
	}
	if p.Has("-v") {
		a.set(p.Value("-v"), out)
		return ""
	}
	return out
}

// format applies a format as often as it takes to use up the values.
func (a *analysis) format(format string, values []string) (text string, known bool) {
	if wide(format) {
		return "", false
	}
	var out strings.Builder
	for {
		// Without a list, even an empty one, the library leaves each % as it is.
		piece, used, err := expand.Format(&expand.Config{}, format, append([]string{}, values[:min(len(values), 64)]...))
		if err != nil || !a.spend(len(format)+len(piece)) {
			return "", false
		}
		out.WriteString(piece)
		if values = values[used:]; used == 0 || len(values) == 0 {
			return out.String(), true
		}
	}
}

// wide reports whether a format asks for a field of a thousand characters or more.
func wide(format string) bool {
	for field := range strings.SplitSeq(format, "%") {
		if len(field)-len(strings.TrimLeft(field, "-+0123456789")) > 4 {
			return true
		}
	}
	return false
}
