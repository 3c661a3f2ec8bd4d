package shell

import (
	"slices"
	"strings"
)

// Among reports whether word is in a list that is separated by spaces. Tables
// use such lists because they cost nothing until they are read.
func Among(list, word string) bool {
	for at := 0; word != ""; {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		from, to := at+i, at+i+len(word)
		if (from == 0 || list[from-1] == ' ') && (to == len(list) || list[to] == ' ') {
			return !strings.Contains(word, " ")
		}
		at = from + 1
	}
	return false
}

// AnyAmong reports whether any of some words is [Among] a list.
func AnyAmong(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return Among(list, word) })
}

// Args are a program's arguments, split as getopt would.
type Args struct {
	Operands []string
	Dashes   int // how many operands come before --, or -1 without one
	flags    []flag
}

type flag struct{ name, value string }

// Parse splits arguments. Valued lists the flags that take a value.
func Parse(args []string, valued string) Args { return parse(args, valued, false) }

// ParseLeading is [Parse] for a program whose first operand ends its own flags.
func ParseLeading(args []string, valued string) Args { return parse(args, valued, true) }

func parse(args []string, valued string, leading bool) Args {
	p := Args{Dashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			if i++; i < len(args) {
				return args[i]
			}
			return ""
		}
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			p.Dashes = len(p.Operands)
			p.Operands = append(p.Operands, args[i+1:]...)
			return p
		case len(arg) < 2 || arg[0] != '-':
			if leading {
				p.Operands = args[i:]
				return p
			}
			p.Operands = append(p.Operands, arg)
		case arg[1] == '-' || len(name) > 2 && Among(valued, name):
			if !attached && Among(valued, name) {
				value = next()
			}
			p.flags = append(p.flags, flag{name, value})
		default:
			for at, letter := range arg[1:] {
				f := flag{name: "-" + string(letter)}
				takes := Among(valued, f.name)
				if takes {
					if f.value = arg[at+2:]; f.value == "" {
						f.value = next()
					}
				}
				if p.flags = append(p.flags, f); takes {
					break
				}
			}
		}
	}
	return p
}

// Has reports whether any of some flags was given.
func (p Args) Has(names string) bool {
	return slices.ContainsFunc(p.flags, func(f flag) bool { return Among(names, f.name) })
}

// Abbreviates reports whether a long flag was given, in full or cut to at least shortest.
func (p Args) Abbreviates(name, shortest string) bool {
	return slices.ContainsFunc(p.flags, func(f flag) bool { return strings.HasPrefix(name, f.name) && strings.HasPrefix(f.name, shortest) })
}

// Values returns the values given to some flags.
func (p Args) Values(names string) []string {
	var values []string
	for _, f := range p.flags {
		if Among(names, f.name) {
			values = append(values, f.value)
		}
	}
	return values
}

// Value returns the last value given to some flags, or "".
func (p Args) Value(names string) string {
	if values := p.Values(names); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Operand returns the operand at an index, or "".
func (p Args) Operand(i int) string {
	if i >= 0 && i < len(p.Operands) {
		return p.Operands[i]
	}
	return ""
}

// From returns the operands from an index on.
func (p Args) From(i int) []string { return p.Operands[min(i, len(p.Operands)):] }
