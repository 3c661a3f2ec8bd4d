package session

import (
	"fmt"
	"slices"
	"strings"

	"warden/internal/hook/rules"
)

// Recap gives back, in a few lines, what compaction or a break may have lost. It is "" if nothing is known.
func (s *State) Recap() string {
	var lines, edited, read, failing []string
	if s.Goal.First != "" {
		lines = append(lines, fmt.Sprintf("Goal: %q", s.Goal.First))
	}
	if s.Goal.Latest != "" {
		lines = append(lines, fmt.Sprintf("Latest request: %q", s.Goal.Latest))
	}
	for _, f := range s.Files {
		if f.Edits > 0 {
			edited = append(edited, f.Path)
		} else {
			read = append(read, f.Path)
		}
	}
	if len(edited) > 0 {
		lines = append(lines, "Files edited: "+list(edited, 8))
	}
	if len(read) > 0 && len(edited) < 4 {
		lines = append(lines, "Files read: "+list(read, 4))
	}
	for _, f := range s.Open {
		if f.Kind != Edit {
			failing = append(failing, f.Subject)
		}
	}
	if len(failing) > 0 {
		lines = append(lines, "Failed when last run: "+list(failing, 3))
	}
	if n := s.unverified(); n > 0 {
		lines = append(lines, fmt.Sprintf("Edits since the last test or build: %d", n))
	}
	return strings.Join(lines, "\n")
}

// suggestion is the next step for an agent that asks, so it needs no threshold.
func (s *State) suggestion() string {
	for _, f := range slices.Backward(s.Open) {
		if f.Repeats >= 2 {
			return fmt.Sprintf("%s has failed the same way %d times. Find the cause before trying again.", quote(f.Subject), f.Repeats)
		}
		if f.Kind == Check && len(f.Edited) > 0 {
			return fmt.Sprintf("Run %s again: it failed before the latest edits.", quote(f.Subject))
		}
		if f.Kind == Check {
			return fmt.Sprintf("Fix what %s reported.", quote(f.Subject))
		}
	}
	switch {
	case s.Goal.drifted(rules.DefaultThresholds().Drift):
		return fmt.Sprintf("Check that the latest edits serve the request: %q.", s.Goal.current())
	case s.unverified() > 0:
		return "Run a test or a build: the latest edits have had none."
	case s.Focus() < 50:
		return "The work is spread over many folders. Finish one part before the next."
	case s.Phase == Late:
		return "The session is long. Finish the current step and write down what remains."
	}
	return "Nothing is failing or unverified. Carry on."
}
