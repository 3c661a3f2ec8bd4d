package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"warden/internal/hook/rules"
)

// The signals, in order of precedence.
const (
	signalRepeat     = "repeated-failure"
	signalUndo       = "undone-edit"
	signalFix        = "known-fix"
	signalCompaction = "compaction"
	signalDebt       = "unverified-edits"
	signalDrift      = "drift"
)

// Follow applies the steps of one call or prompt, and returns what to tell the model, if anything.
func (s *State) Follow(steps []Step, set *rules.Set) (context string, err error) {
	for _, step := range steps {
		s.Apply(step)
		if s.justCompacted {
			context = s.Recap()
		}
		err = errors.Join(err, s.learn())
		if context != "" || s.Spent >= s.adviceBudget() {
			continue
		}
		if signal, text := s.advice(step, set, s.recall(step)); text != "" {
			s.Apply(Step{Kind: Advised, Subject: signal, Agent: step.Agent})
			context = text
		}
	}
	return context, err
}

// advice returns what is most worth saying after step, the last one applied. Known is what once fixed its error, or nil.
func (s *State) advice(step Step, set *rules.Set, known *Fix) (signal, text string) {
	for _, a := range []struct{ signal, text string }{
		{signalRepeat, s.repeatAdvice(step, max(set.Thresholds.DoomLoop, 2))},
		{signalUndo, s.undoAdvice(step)},
		{signalFix, s.fixAdvice(step, known)},
		{signalCompaction, s.compactionAdvice(step)},
		{signalDebt, s.debtAdvice(step, set.SessionMode)},
		{signalDrift, s.driftAdvice(step, set)},
	} {
		if a.text != "" {
			return a.signal, a.text
		}
	}
	return "", ""
}

// advised notes that a signal has spoken, so that it does not say the same again.
func (s *State) advised(step Step) {
	s.Counts.Advice++
	s.Spent++
	if s.Told == nil {
		s.Told = map[string]int{}
	}
	s.Told[step.Subject]++
	switch step.Subject {
	case signalUndo:
		s.Files[len(s.Files)-1].Changes = nil
	case signalCompaction:
		s.Forewarned = true
	case signalDebt:
		s.debt(step.Agent).Told = true
	case signalDrift:
		s.Goal.Told = true
	}
}

func (s *State) repeatAdvice(step Step, threshold int) string {
	if !step.Failed || strings.Contains(step.Subject, "sleep ") { // Waiting for something is no loop.
		return ""
	}
	f := s.Open[len(s.Open)-1]
	if f.Swings == threshold {
		return fmt.Sprintf("%s keeps going back and forth between two errors: the fix for each brings back the other. Find what satisfies both.", quote(f.Subject))
	}
	// It speaks at the threshold, and then at each doubling.
	if times := f.Repeats / threshold; f.Repeats%threshold != 0 || times&(times-1) != 0 {
		return ""
	}
	switch {
	case f.Kind == Edit:
		return fmt.Sprintf("%d edits of %s in a row have failed the same way. Read the file again before the next.", f.Repeats, quote(f.Subject))
	case f.Retried:
		return fmt.Sprintf("%s has failed with the same error %d times, and the edits in between did not change it. "+
			"Check that the edited code is what runs, and find the cause before editing again.", quote(f.Subject), f.Repeats)
	}
	return fmt.Sprintf("%s has failed with the same error %d times. Running it again will not help: find the cause, or ask the user.", quote(f.Subject), f.Repeats)
}

// undoAdvice lets one undoing pass, since that is how a debug line goes. Doing it over again is a loop.
func (s *State) undoAdvice(step Step) string {
	if step.Kind != Edit || step.Failed || step.Change.To == "" {
		return ""
	}
	changes := s.Files[len(s.Files)-1].Changes
	last, earlier := changes[len(changes)-1], changes[:len(changes)-1]
	if last.From == last.To || !slices.Contains(earlier, last) || !slices.Contains(earlier, Change{From: last.To, To: last.From}) {
		return ""
	}
	return fmt.Sprintf("This edit of %s has been made, undone and made again. If neither version works, the cause is elsewhere.", quote(step.Subject))
}

func (s *State) fixAdvice(step Step, known *Fix) string {
	if !step.Failed || known == nil || known.Session == s.ID || s.Open[len(s.Open)-1].Repeats > 1 {
		return ""
	}
	var after []string
	if known.Ran != "" {
		after = append(after, "running "+quote(known.Ran))
	}
	if len(known.Edited) > 0 {
		after = append(after, "edits to "+list(known.Edited, 4))
	}
	return "An earlier session in this project met the same error. It went away after " + strings.Join(after, " and ") + "."
}

func (s *State) compactionAdvice(step Step) string {
	left, known := s.callsLeft()
	if !known || left > 10 || s.used() < s.Limit*3/4 || s.Forewarned || step.Agent != "" {
		return ""
	}
	return fmt.Sprintf("The context holds %d thousand tokens and may be compacted within about %d calls. "+
		"Keep working, and state any finding or decision that must survive the summary.", s.used()/1000, max(left, 1))
}

// debtAdvice waits through a change of ordinary size. It speaks sooner when a
// turn has ended unchecked in a session that is known to have checks.
func (s *State) debtAdvice(step Step, mode string) string {
	threshold := 12
	switch mode {
	case "refactor":
		threshold = 24
	case "release":
		threshold = 6
	}
	// A session that has heard it has its own rhythm, or nothing to run.
	threshold <<= min(s.Told[signalDebt], 8)
	debt := s.debt(step.Agent)
	switch {
	case debt == nil || debt.Told:
	case step.Kind == Edit && (debt.Edits >= threshold || len(debt.Files) >= threshold*2/3):
		return fmt.Sprintf("%d edits to code (%s) have had no test or build. Run one when this change is complete.", debt.Edits, list(debt.Files, 3))
	case step.Kind == Prompt && debt.Edits >= threshold/3 && s.Counts.Milestones > 0:
		return fmt.Sprintf("The last turn ended with %d edits to code (%s) that no test or build has seen.", debt.Edits, list(debt.Files, 3))
	}
	return ""
}

func (s *State) driftAdvice(step Step, set *rules.Set) string {
	// Following a failure wherever it leads is part of any task.
	if step.Kind != Edit || step.Agent != "" || s.Goal.Told || set.SessionMode == "diagnose" ||
		slices.ContainsFunc(s.Open, func(f Failure) bool { return f.Kind == Check }) || !s.Goal.drifted(max(set.Thresholds.Drift, 1)) {
		return ""
	}
	return fmt.Sprintf("The latest edits (%s) seem unrelated to the request: %q. If it does not need them, return to it or tell the user.",
		list(s.Goal.Astray, 3), s.Goal.current())
}

// quote marks off a path or command, which the model itself wrote, from Warden's words.
func quote(subject string) string { return "`" + strings.ReplaceAll(subject, "`", "'") + "`" }

// list names the latest few of some subjects.
func list(subjects []string, most int) string {
	more := max(len(subjects)-most, 0)
	var quoted []string
	for _, subject := range subjects[more:] {
		quoted = append(quoted, quote(subject))
	}
	if more > 0 {
		quoted = append(quoted, "and others")
	}
	return strings.Join(quoted, ", ")
}
