package lock

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/guard/digest"
	"warden/internal/guard/worddiff"
	"warden/internal/plain"
	"warden/internal/scan"
)

// Digest identifies the changes, for a gate.
func (changes Changes) Digest() string { return digest.Of(changes) }

// Text returns the changes for a reviewer: a word diff with hidden characters
// spelled out and secrets masked, and what the scan makes of the new text.
func (changes Changes) Text() string {
	var b strings.Builder
	show := func(s string) string { return plain.Line(plain.Reveal(forReview(s))) }
	for _, c := range changes {
		fmt.Fprintf(&b, "%s %s\n", c.State, show(c.Target()))
		switch {
		case c.State == Removed && c.Kind != Instructions:
			continue
		case c.State == Changed && c.Old == nil:
			b.WriteString("  (the lock holds only digests, so all of it is shown as new)\n")
		}
		for line := range strings.Lines(diff(c.edits())) {
			b.WriteString("  " + line)
		}
		for _, f := range examine(c.ID, c.New) {
			if f.RuleID == scan.RulePoisoned {
				fmt.Fprintf(&b, "  ! %s: %s\n", f.RuleID, show(f.Message))
			}
		}
	}
	return b.String()
}

func (c Change) edits() []worddiff.Edit {
	if plain.Nesting(c.New) > maxNesting { // Taking it apart would be slow, and it cannot be accepted.
		return []worddiff.Edit{{New: gjson.Parse(`"nested too deeply to be shown"`)}}
	}
	return worddiff.JSON(c.Old, c.New)
}

func diff(edits []worddiff.Edit) string {
	var b strings.Builder
	for _, e := range edits {
		b.WriteString(e.Line(forReview) + "\n")
	}
	return b.String()
}

// Accept returns l with changes that a person has approved applied to it. Their
// text was shown with its findings, so those that would withhold it are waived.
// Applying them again changes nothing.
func (l *Lock) Accept(changes Changes) (*Lock, error) {
	if !l.Full() {
		return nil, errors.New("this lock holds only digests; replace it with 'warden pin'")
	}
	next, block := *l, *l.Block
	next.Block = &block
	incoming := map[ID]bool{}
	for _, c := range changes {
		incoming[c.ID] = true
		if c.Kind == Instructions {
			block.Instructions = gjson.ParseBytes(c.New).Str
		}
	}
	for _, list := range block.lists() {
		entries := slices.DeleteFunc(slices.Clone(*list.entries), func(def jsontext.Value) bool { return incoming[list.id(def)] })
		for _, c := range changes {
			if c.Kind == list.kind && c.New != nil {
				entries = append(entries, c.New)
			}
		}
		*list.entries = entries
	}
	if err := next.seal(); err != nil {
		return nil, err
	}
	next.Inherit(l)
	next.examine(&block.Definitions, slices.DeleteFunc(slices.Clone(l.Findings), func(f Finding) bool { return f.Target != launchTarget }))
	if next.stale() {
		next.Pin.Approved, next.Pin.Approver, next.Pin.ApprovedAt, next.Pin.ApprovedDigest, block.Approved = false, nil, nil, nil, ""
	}
	for id, findings := range next.Poisoned() {
		for _, f := range findings {
			if incoming[id] {
				_ = next.Waive(f.RuleID, f.Target, "approved through a gate") // The finding is known to be there.
			}
		}
	}
	return &next, nil
}

// WithoutPoison returns l less its poisoned entries. They then compare as
// [Added], and so can be put before a person like any other change.
func (l *Lock) WithoutPoison() (*Lock, error) {
	var removals Changes
	for id := range l.Poisoned() {
		removals = append(removals, Change{ID: id, State: Removed})
	}
	if len(removals) == 0 {
		return l, nil
	}
	return l.Accept(removals)
}

// forReview masks text for a reviewer. It is more sparing than [scan.Mask],
// or a server could hide its instructions, or a command, by dressing them as a password.
func forReview(text string) string {
	var out strings.Builder
	done := 0
	for _, s := range scan.Secrets(text) {
		if !strings.ContainsAny(s.Value, " `;|&()<>") && len(s.Value) <= 256 {
			out.WriteString(text[done:s.Start] + s.Snippet())
			done = s.End
		}
	}
	return out.String() + text[done:]
}
