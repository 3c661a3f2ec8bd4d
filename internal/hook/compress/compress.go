// Package compress shortens the output of commands before a model reads it.
//
// It removes only what it recognises as routine or repeated, so errors, failing
// tests, their locations and changed source lines stay. It never makes text
// longer, and leaves alone what is piped, redirected or read from a file. It
// judges by the look of a line: a fact that looks like a hundred routine lines
// around it can be left out, which is why the full text is kept in a file.
package compress

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/hook/rules"
)

const (
	// DefaultLines is the budget outside a session.
	DefaultLines = 60
	// UnknownExit stands for an exit status that the caller was not told.
	UnknownExit = -1

	// Text past either of these is passed on as it is.
	maxInput = 64 << 20
	maxLines = 1_000_000
	// maxName bounds the name of a file, which is repeated for each message or change under it.
	maxName = 1024
	// minInput is the size below which a footer would cost what is saved.
	minInput = 800
)

// A Call says where a text came from and how much of it is wanted.
type Call struct {
	Command  string
	ExitCode int
	// Lines is the budget: how much routine text is tolerated. Errors do not count against it.
	Lines   int
	Filters []rules.Filter
}

// A Result is a shortened text.
type Result struct {
	Text    string
	Omitted string // such as "119 passing tests, 8 library frames"; "" if Text is the input
}

// Shorten returns text without its routine parts. It does no I/O.
func Shorten(text string, call Call) Result {
	whole := Result{Text: text}
	if tooLong(text) {
		return whole
	}
	filter := filterFor(call.Filters, call.Command)
	if filter == nil && len(text) < minInput {
		return whole
	}
	command := Classify(call.Command)
	if command.Piped || command.Kind == Read || strings.IndexByte(text, 0) >= 0 || isJSON(text) {
		return whole
	}
	p := newPage(text, cmp.Or(call.Lines, DefaultLines))
	switch {
	case filter != nil:
		if !p.filter(filter) {
			return whole
		}
	case command.Kind == Diff, command.Kind == Other && hasHunks(text):
		p.diff(call.Command)
	case command.Kind == Log:
		p.log(call.Command)
	case command.Kind == Status:
		p.status()
	case command.Kind == List:
		p.listing(call.Command)
	case command.Kind == Search:
		p.search(call.Command)
	case command.Kind == Other && len(p.lines) <= p.budget:
		return whole
	default:
		// Someone who picks one test, or gets little output, is after what it logs.
		if len(p.lines) > p.budget && !strings.Contains(call.Command, " -run") {
			p.dropPassedLogs()
			p.dropPassedConsoles()
		}
		p.report(command.Kind, call.ExitCode)
	}
	short := p.render()
	if len(short) >= len(text) {
		return whole
	}
	return Result{Text: short, Omitted: p.omitted()}
}

// report handles what a test runner, compiler, linter, installer or unknown program prints.
func (p *page) report(kind Kind, exitCode int) {
	p.holdComparisons()
	p.dropRoutine(kind)
	p.dropFrames()
	p.dropTemplateNotes()
	p.foldDiagnostics()
	p.holdFailures()
	p.foldRepeats()
	if kind != Other {
		p.trimToBudget(exitCode == 0)
	}
}

func tooLong(text string) bool { return len(text) > maxInput || strings.Count(text, "\n") > maxLines }

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	// Unlike gjson, this bounds the nesting.
	return hasPrefix(text, "{", "[") && jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
