package shell

import (
	"slices"
	"strings"
)

// A snippet is code in another language, being followed.
type snippet struct {
	*analysis
	tokens
	language string
	args     []string
	words    map[token]bool // each of its names and strings
	scratch  bool           // its database, if it has one, is in memory or temporary

	values  map[string]string  // what its variables are known to hold
	lists   map[string][]token // those that were written as a list
	data    *strings.Builder   // all that it has read
	printed string             // the last path that it has printed
}

func (a *analysis) newSnippet(language, code string, args []string) *snippet {
	s := &snippet{
		analysis: a, tokens: unaliased(tokenize(language, code)), language: language, args: args,
		words: map[token]bool{}, values: map[string]string{}, lists: map[string][]token{}, data: &strings.Builder{},
	}
	for _, t := range s.tokens {
		if t.text != "" {
			s.words[t] = true
		}
	}
	s.scratch = s.hasString(func(text string) bool { return strings.Contains(text, ":memory:") || strings.HasPrefix(text, "/tmp/") })
	return s
}

// program follows code in another language, and returns its output.
func (a *analysis) program(language, code string, args []string, in string) string {
	// Its tokens take more room than its text.
	if a.foreign(code) || !a.spend(8*len(code)) || !a.enter() {
		return opaque
	}
	defer a.leave()
	s := a.newSnippet(language, code, args)
	if language == "awk" && in != "" {
		s.values["$0"], s.values["$1"] = strings.TrimSpace(in), strings.TrimSpace(in)
	}
	out := ""
	for i := 0; i < len(s.tokens) && !a.exceeded; i++ {
		out += s.step(i, in)
	}
	s.network(in)
	if s.uses("fork") && s.uses("while loop") && len(s.tokens) < 20 {
		s.emit(Effect{Op: Spawn})
	}
	if s.printed != "" && out == "" && s.data.Len() == 0 && in == "" {
		return s.printed
	}
	if s.uses("print puts p pp log write echo printf say dump var_dump pprint readfile stdout") || language == "node" {
		return out + mixed(s.data.String()) + a.faint(in)
	}
	return out + a.faint(s.data.String()+in) + opaque
}

// step follows what begins with the token at an index.
func (s *snippet) step(i int, in string) string {
	switch t := s.tokens[i]; {
	case t.kind == commandToken:
		return s.childShell(s.interpolate(t.text), "")
	case t.kind == stringToken:
		return s.literal(i, in)
	case t.kind == '[' && s.language == "python" && s.uses("for"): // A comprehension uses its variable before it names it.
		if at := slices.Index(expression(s.tokens[i+1:], true), token{nameToken, "for"}); at >= 0 {
			s.loop(i + 1 + at)
		}
	case t.kind != nameToken:
	case s.assigns(i):
		assigned := arguments(expression(s.tokens[i+2:], false))[0]
		s.values[t.text], s.lists[t.text] = s.value(assigned), nil
		if s.kind(i+2) == '[' {
			s.lists[t.text] = assigned
		}
	case t.text == "for":
		s.loop(i)
	case s.kind(i-1) == '.' && Among("each forEach map", t.text):
		s.each(i)
	default:
		return s.function(i)
	}
	return ""
}

// literal follows the string at an index, where the language itself takes it for a command, a file or code.
func (s *snippet) literal(i int, in string) string {
	text, awk := s.tokens[i].text, s.language == "awk"
	switch before := s.kind(i - 1); {
	case s.name(i-1) == "$", s.kind(i+1) == '.' && s.name(i+2) == "execute": // Bun, zx and Groovy.
		return s.childShell(s.interpolate(text), "")
	case awk && before == '<' && s.uses("getline"):
		s.take(text, false)
	case awk && before == '>' && strings.Contains(text, "/."):
		s.write(Edit, text, opaque)
	case awk && before == '|' && s.kind(i-2) != '|':
		return s.childShell(text, s.value(s.tokens[max(i-2, 0):i-1]))
	case awk && s.kind(i+1) == '|' && s.name(i+2) == "getline", s.name(i-2) == "shell" && s.name(i-1) == "script": // And AppleScript.
		return s.childShell(text, "")
	case before == '(' && s.evaluates(i-2):
		return s.program(s.language, text, s.args, in)
	}
	return ""
}

// take reads a file into the program.
func (s *snippet) take(file string, tree bool) { s.data.WriteString(s.read(file, tree, "")) }

// assigns reports whether the name at an index is a variable that is given a value, and not an argument that is named.
func (s *snippet) assigns(i int) bool {
	return s.kind(i+1) == '=' && s.kind(i+2) != '=' && s.kind(i+2) != '>' && s.kind(i-1) != ',' && s.kind(i-1) != '('
}

// evaluates reports whether the name at an index is that of the function that runs text as code.
func (s *snippet) evaluates(i int) bool {
	return s.kind(i-1) != '.' && (s.name(i) == "eval" || s.name(i) == "Function" || s.name(i) == "exec" && s.language == "python")
}

// uses reports whether any of some names occurs in the code.
func (s *snippet) uses(names string) bool {
	for name := range strings.FieldsSeq(names) {
		if s.words[token{nameToken, name}] {
			return true
		}
	}
	return false
}

func (s *snippet) imports(module string) bool {
	return s.uses(module) || s.words[token{stringToken, module}] || s.words[token{stringToken, "node:" + module}]
}

func (s *snippet) hasString(holds func(string) bool) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.kind == stringToken && holds(t.text) })
}
