package rules

import (
	"iter"
	"slices"
	"strings"

	"warden/internal/finding"
	"warden/internal/hook/event"
)

// A Rule is one built-in objection. Its examples run as tests.
type Rule struct {
	ID      string
	Verdict event.Verdict
	Reason  string   // what the call would do, and why that matters
	Remedy  string   // what to do instead, in words
	Instead string   // the same as a command, which itself passes
	Stops   []string // commands that it objects to

	// Rules about one program say so with these patterns; see [matches].
	runs   []string // the program starts
	prints []string // its output is shown or sent

	sparesTests bool // it has nothing to say about a test database
}

const (
	deny   = event.Deny
	ask    = event.Ask
	advise = event.Advise
)

// Builtin yields every built-in rule.
func Builtin() iter.Seq[*Rule] {
	return func(yield func(*Rule) bool) {
		tables := [][]Rule{fileRules, systemRules, gitRules, dataRules, cloudRules, secretRules, networkRules, wardenRules, adviceRules}
		for _, table := range tables {
			for i := range table {
				if !yield(&table[i]) {
					return
				}
			}
		}
	}
}

// Count returns the number of built-in rules.
func Count() int { return len(slices.Collect(Builtin())) }

// Find returns the built-in rule with an id, or nil.
func Find(id string) *Rule {
	for rule := range Builtin() {
		if rule.ID == id {
			return rule
		}
	}
	return nil
}

// Advice returns the remedy with its example.
func (r *Rule) Advice() string {
	if r.Instead == "" {
		return r.Remedy
	}
	return r.Remedy + " For example: " + r.Instead
}

func severity(v event.Verdict) finding.Severity {
	return [...]finding.Severity{finding.Low, finding.Low, finding.High, finding.Critical}[v]
}

// Rules explains the built-in rules and the patterns of the set.
func (s *Set) Rules() []finding.Rule {
	var list []finding.Rule
	for r := range Builtin() {
		list = append(list, finding.Rule{ID: r.ID, Severity: severity(r.Verdict), Summary: r.Reason, Remedy: r.Advice()})
	}
	for _, p := range s.Patterns {
		summary := "It matches " + p.Match + ", from " + p.File + "."
		list = append(list, finding.Rule{ID: p.ID, Severity: severity(p.Verdict), Summary: summary, Remedy: p.Message})
	}
	return list
}

// A State says whether a rule has any effect.
type State string

// The states of a rule.
const (
	On     State = "on"
	Off    State = "off"
	Shadow State = "shadow"
)

// An Entry is one line of the list of rules.
type Entry struct {
	ID      string        `json:"id"`
	Verdict event.Verdict `json:"verdict"`
	State   State         `json:"state"`
	Summary string        `json:"summary"`
	Source  string        `json:"source"` // "built in", or a file
}

// List returns every rule of the set, the built-in ones first.
func (s *Set) List() []Entry {
	var list []Entry
	for r := range Builtin() {
		e := Entry{r.ID, r.Verdict, On, r.Reason, "built in"}
		if r.Verdict != deny && s.Disabled(r.ID) || r.ID == "git.readonly" && !s.GitReadonly || r.Verdict == advise && !installed(r.Instead) {
			e.State = Off
		}
		list = append(list, e)
	}
	for _, p := range s.Patterns {
		e := Entry{p.ID, p.Verdict, On, strings.TrimSpace(p.Match + "  " + p.Message), p.File}
		if s.Disabled(p.ID) {
			e.State = Off
		} else if p.Shadow {
			e.State = Shadow
		}
		list = append(list, e)
	}
	return list
}

// LooksLikeID reports whether text is meant as a rule's id rather than as a command.
func LooksLikeID(text string) bool {
	if strings.ContainsAny(text, " /") {
		return false
	}
	prefixes := []string{"WRD-"}
	for _, c := range new(file).categories() {
		prefixes = append(prefixes, c.name+".")
	}
	for r := range Builtin() {
		group, _, _ := strings.Cut(r.ID, ".")
		prefixes = append(prefixes, group+".")
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
