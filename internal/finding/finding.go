// Package finding is the one way that Warden says something is wrong, whether
// it is drift, a secret, a denied command or a blocked host.
package finding

import (
	"slices"
	"strings"
)

// Severity is how much a finding matters.
type Severity string

// The severities, from worst to mildest.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Level returns the SARIF level of s.
func (s Severity) Level() string {
	switch s {
	case Critical, High:
		return "error"
	case Medium:
		return "warning"
	default:
		return "note"
	}
}

// Rank orders severities from 1 for low to 4 for critical. It is 0 for any other word.
func (s Severity) Rank() int { return 1 + slices.Index([]Severity{Low, Medium, High, Critical}, s) }

// A Finding is one rule's objection to one target. It never holds a secret.
type Finding struct {
	RuleID   string
	Severity Severity
	Target   string // such as tools/NAME, a path or a host
	Message  string
	Snippet  string // the offending part, masked
	Remedy   string // what to do instead
}

// A Rule explains a rule id to a person, for `warden explain`.
type Rule struct {
	ID       string
	Severity Severity
	Summary  string // what it catches, and why that matters
	Remedy   string
}

// Headline returns the first sentence of the summary, without its full stop.
func (r Rule) Headline() string {
	first, _, _ := strings.Cut(r.Summary, ". ")
	return strings.TrimSuffix(first, ".")
}
