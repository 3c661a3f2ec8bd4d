package shell

import (
	"strings"
	"unicode/utf8"
)

// Text that cannot be known is one private-use character, a mark, that indexes the
// sources of an analysis. So the shell's own expansion carries the origin of data
// wherever the data goes.

// A source is what a mark stands for.
type source struct {
	Object
	part  string // the piece of the command that it comes from
	list  bool   // the names of the files, not their content
	faint bool   // it went through an unknown program, which may not print it
	away  bool   // it is not on this machine
}

func (s source) printedBy(program string) bool { return len(s.Argv) > 0 && s.Argv[0] == program }

const firstMark = 0xF0000

// opaque is text about which nothing is known.
const opaque = string(rune(firstMark))

func isMark(r rune) bool { return r >= firstMark }

func marked(text string) bool {
	// Every mark starts with one of two bytes, which are much faster to look for.
	return (strings.IndexByte(text, 0xF3) >= 0 || strings.IndexByte(text, 0xF4) >= 0) && strings.ContainsFunc(text, isMark)
}

// unmarked is for text from outside, in which no character must pass for a mark.
func unmarked(text string) string { return replaceMarks(text, func(rune) string { return "_" }) }

// public spells a path for an effect.
func public(name string) string { return replaceMarks(name, func(rune) string { return Unknown }) }

// mark returns the text that stands for s.
func (a *analysis) mark(s source) string {
	if firstMark+len(a.sources) > utf8.MaxRune {
		a.exceed("it has too many parts")
		return opaque
	}
	if s.part == "" {
		s.part, s.away = a.part, a.away != nil
	}
	a.sources = append(a.sources, s)
	return string(rune(firstMark + len(a.sources) - 1))
}

// content stands for what some files hold, and names for the list of them.
func (a *analysis) content(o Object) string { return a.mark(source{Object: o}) }
func (a *analysis) names(o Object) string   { return a.mark(source{Object: o, list: true}) }

// output stands for what a program prints.
func (a *analysis) output(name string, args ...string) string {
	return a.content(Object{Argv: a.spellAll(append([]string{name}, args...))})
}

// environment stands for all the variables and their values.
func (a *analysis) environment() string { return a.output("env") + a.sourced }

func (a *analysis) download() string { return a.content(Object{Origin: Network}) }

func (a *analysis) decoded(input string) string {
	return a.content(Object{Origin: Decoder}) + mixed(input)
}

// source returns what r stands for, or nothing for an ordinary character.
func (a *analysis) source(r rune) source {
	if at := int(r - firstMark); at > 0 && at < len(a.sources) {
		return a.sources[at]
	}
	return source{}
}

// leading returns what the first character of text stands for.
func (a *analysis) leading(text string) source {
	r, _ := utf8.DecodeRuneInString(text)
	return a.source(r)
}

// fetched reports whether any of text was downloaded.
func (a *analysis) fetched(text string) bool {
	return marked(text) && strings.ContainsFunc(text, func(r rune) bool { return a.source(r).Origin == Network })
}

// sourcesIn returns the sources of the marks in text, each once.
func (a *analysis) sourcesIn(text string) []source {
	if !marked(text) {
		return nil
	}
	var found []source
	seen := map[rune]bool{}
	for _, r := range text {
		if r > firstMark && !seen[r] {
			seen[r] = true
			found = append(found, a.source(r))
		}
	}
	return found
}

// mixed returns the output of a filter: unknown text that holds whatever its input held.
func mixed(input string) string {
	marks := strings.Map(func(r rune) rune {
		if r > firstMark {
			return r
		}
		return -1
	}, input)
	return marks + opaque
}

// faint is [mixed] for a program that may well print none of its input.
func (a *analysis) faint(input string) string {
	var out strings.Builder
	for _, s := range a.sourcesIn(input) {
		if !s.list && (s.Argv == nil || !s.faint) {
			s.faint = true
			out.WriteString(a.mark(s))
		}
	}
	return out.String()
}

func replaceMarks(text string, with func(rune) string) string {
	if !marked(text) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isMark(r) {
			b.WriteString(with(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// spell writes the marks in text as a person would have.
func (a *analysis) spell(text string) string {
	return replaceMarks(text, func(r rune) string {
		switch s := a.source(r); {
		case s.Variable != "":
			return "$" + s.Variable
		case len(s.Argv) > 0:
			words := strings.Join(s.Argv[:min(len(s.Argv), 8)], " ")
			return "$(" + words[:min(len(words), 200)] + ")"
		}
		return Unknown
	})
}

func (a *analysis) spellAll(words []string) []string {
	spelt := make([]string, len(words))
	for i, word := range words {
		spelt[i] = a.spell(word)
	}
	return spelt
}
