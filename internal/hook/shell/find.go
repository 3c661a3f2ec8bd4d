package shell

import (
	"path"
	"slices"
	"strings"
)

// A search is what the tests of a find have said so far of the files that its actions reach.
type search struct {
	roots []string
	names []string // globs
	some  bool     // there is another kind of test
	empty bool     // only files with nothing in them pass
	named bool     // this branch of an -o tests a name...
	loose bool     // ...and an earlier one does not
}

// test takes in one of find's tests or operators, and returns how many more arguments belong to it.
func (s *search) test(arg, value string, negated bool) int {
	switch {
	case Among("-name -iname -path -ipath -wholename", arg):
		if !negated && value != "*" {
			s.names, s.named = append(s.names, public(path.Base(strings.TrimSuffix(value, "/*")))), true
		}
		return 1
	case Among("-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -user -group -perm -regex -iregex -inum -lname", arg):
		s.some = true
		return 1
	case arg == "-prune" && value == "-o": // What was tested so far is what is left out.
		s.names, s.some, s.named = nil, false, false
		return 1
	case arg == "-o" || arg == "-or":
		s.loose, s.named = s.loose || !s.named, false
	case arg == "-empty" || arg == "-xtype":
		s.empty = !negated
	}
	return 0
}

// found returns words that stand for the files which pass.
func (a *analysis) found(s *search) (words []string) {
	if !a.spend(entrySize * len(s.roots) * (1 + len(s.names))) {
		return nil
	}
	for _, root := range s.roots {
		for _, o := range a.objects(root, true) {
			o.Some = o.Some || s.some
			if s.named && !s.loose {
				o.Names = s.names
			}
			switch {
			case s.empty:
				words = append(words, opaque)
			case o.Names == nil && !o.Some && marked(root):
				words = append(words, root+"/*")
			default:
				words = append(words, a.names(o))
			}
		}
	}
	return words
}

// find follows find's tests far enough to know which files its actions reach.
func (a *analysis) find(c invocation) (out string) {
	args := c.args
	for len(args) > 0 && Among("-H -L -P -E -x", args[0]) {
		args = args[1:]
	}
	roots := until(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	s, acted := &search{roots: orHere(roots)}, false
	for i := len(roots); i < len(args); i++ {
		arg, value := args[i], ""
		if i+1 < len(args) {
			value = args[i+1]
		}
		switch {
		case arg == "-delete":
			a.touchAll(Effect{Op: Delete, Object: Object{Tree: true}}, a.found(s))
			acted = true
		case Among("-exec -execdir -ok -okdir", arg):
			command := until(args[i+1:], func(word string) bool { return word == ";" || word == "+" })
			for _, word := range a.found(s) {
				out += a.child(a.fill(command, "{}", word), "")
			}
			i, acted = i+len(command)+1, true
		case arg == "-printf" && strings.Contains(value, " %p"):
			for _, word := range a.found(s) {
				out += strings.Join(a.fill([]string{strings.ReplaceAll(value, `\n`, "\n")}, "%p", word), "")
			}
			i, acted = i+1, true
		case Among("-fprint -fprint0 -fprintf -fls", arg):
			a.write(Write, value, opaque)
		default:
			i += s.test(arg, value, i > 0 && Among("! -not", args[i-1]))
		}
	}
	if acted {
		return out
	}
	return strings.Join(a.found(s), "\n") + "\n"
}

// until returns the items before the first that ends a list, or all of them.
func until[T any](items []T, ends func(T) bool) []T {
	if at := slices.IndexFunc(items, ends); at >= 0 {
		return items[:at]
	}
	return items
}

func (a *analysis) fd(c invocation) (out string) {
	args, command := c.args, []string(nil)
	if at := slices.IndexFunc(args, func(arg string) bool { return Among("-x --exec -X --exec-batch", arg) }); at >= 0 {
		args, command = args[:at], args[at+1:]
	}
	p := Parse(args, "-e --extension -t --type -d --max-depth -E --exclude -S --size --changed-within --changed-before")
	var names []string
	for _, extension := range p.Values("-e --extension") {
		names = append(names, "*."+public(extension))
	}
	if pattern := strings.Trim(strings.ReplaceAll(p.Operand(0), `\`, ""), "^$"); names == nil && strings.Trim(pattern, ".*") != "" {
		names = []string{"*" + public(pattern) + "*"}
	}
	for _, root := range orHere(p.From(1)) {
		word := a.names(Object{Path: a.path(root), Tree: true, Names: names})
		if command == nil {
			out += word + "\n"
		} else if argv := a.fill(command, "{}", word); slices.Equal(argv, command) {
			out += a.call(append(argv, word), "")
		} else {
			out += a.call(argv, "")
		}
	}
	return out
}
