package shell

import (
	"regexp"
	"strconv"
	"strings"
)

// rewritten returns what the plainest uses of tr, sed and cut make of text that is known.
func rewritten(name string, p Args, script, in string) (out string, known bool) {
	if in == "" || len(in) > 4096 || len(script) > 256 || marked(in+script+strings.Join(p.Operands, "")) {
		return "", false
	}
	var change func(line string) string
	switch name {
	case "tr":
		return translated(p, in)
	case "cut":
		change = cutter(p)
	case "sed":
		change = substituter(p, script)
	}
	if change == nil {
		return "", false
	}
	for line := range strings.Lines(in) {
		out += change(strings.TrimSuffix(line, "\n")) + "\n"
	}
	return out, true
}

// cutter returns what cut does to a line, or nil unless it takes one field.
func cutter(p Args) func(string) string {
	delimiter := p.Value("-d --delimiter")
	n, err := strconv.Atoi(p.Value("-f --fields"))
	if err != nil || n <= 0 || delimiter == "" {
		return nil
	}
	return func(line string) string {
		fields := append(strings.Split(line, delimiter), "")
		return fields[min(n, len(fields))-1]
	}
}

// substituter returns what sed does to a line, or nil unless it makes one substitution that means the same in Go.
func substituter(p Args, script string) func(string) string {
	s, ok := substitutionIn(script)
	if !ok || p.Has("-n") || strings.ContainsAny(s.pattern+s.replacement, `\(){}+?|`) {
		return nil
	}
	pattern, err := regexp.Compile(s.pattern)
	if err != nil {
		return nil
	}
	return func(line string) string {
		done := false
		return pattern.ReplaceAllStringFunc(line, func(match string) string {
			if done {
				return match
			}
			done = !strings.Contains(s.flags, "g")
			return strings.ReplaceAll(s.replacement, "&", match)
		})
	}
}

// A substitution is a sed script that is one s command.
type substitution struct{ pattern, replacement, flags string }

func substitutionIn(script string) (s substitution, ok bool) {
	if len(script) > 3 && script[0] == 's' {
		if parts := strings.Split(script[2:], script[1:2]); len(parts) == 3 {
			return substitution{parts[0], parts[1], parts[2]}, true
		}
	}
	return s, false
}

func translated(p Args, in string) (out string, known bool) {
	from, to := characters(p.Operand(0)), characters(p.Operand(1))
	if p.Has("-c -C -s") || from == "" || to == "" && !p.Has("-d") {
		return "", false
	}
	return strings.Map(func(r rune) rune {
		switch at := strings.IndexRune(from, r); {
		case at < 0:
			return r
		case to == "":
			return -1
		default:
			return rune(to[min(at, len(to)-1)])
		}
	}, in), true
}

// characters spells out one of tr's sets, or returns "" for one that it does not know.
func characters(set string) string {
	set = strings.NewReplacer("[:upper:]", "A-Z", "[:lower:]", "a-z", `\n`, "\n", `\t`, "\t", `\0`, "\x00").Replace(set)
	if len(set) > 256 || strings.ContainsAny(set, `[\`) {
		return ""
	}
	var all []byte
	for i := 0; i < len(set); i++ {
		all = append(all, set[i])
		if i+2 < len(set) && set[i+1] == '-' {
			for b := set[i]; b < set[i+2]; b++ {
				all = append(all, b+1)
			}
			i += 2
		}
	}
	return string(all)
}

// sed follows the commands of a sed script that reach beyond its input, and returns what they print.
func (a *analysis) sed(script string) string {
	if s, ok := substitutionIn(script); ok && Among("e ge eg", s.flags) {
		return a.childShell(s.replacement, "")
	}
	if strings.HasPrefix(script, "/") { // An address.
		_, script, _ = strings.Cut(script[1:], "/")
	}
	switch command, operand, _ := strings.Cut(strings.TrimLeft(script, "0123456789$, "), " "); command {
	case "e":
		return a.childShell(operand, "")
	case "r", "R":
		return a.read(operand, false, "")
	case "w", "W":
		a.write(Write, operand, opaque)
	}
	return ""
}
