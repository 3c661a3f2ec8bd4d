package session

import (
	"slices"
	"strings"
)

// Apply adds one step. It depends on nothing but the state and the step.
func (s *State) Apply(step Step) {
	s.fixed, s.justCompacted = nil, false
	switch step.Kind {
	case Prompt:
		s.prompt(step)
	case Denied:
		s.Counts.Denials++
		s.Denial = step.Denial
	case Advised:
		s.advised(step)
	case Compacted:
		s.compacted()
	default:
		s.call(step)
	}
	s.Recent = push(s.Recent, step, maxRecent)
}

func (s *State) prompt(step Step) {
	s.Counts.Turn++
	s.Spent, s.Renewed = 0, s.Counts.Calls
	s.Goal.hear(step)
	// What a person asks for again, or asks to have undone, is no loop.
	for i := range s.Open {
		s.Open[i].Repeats, s.Open[i].Swings = 0, 0
	}
	for i := range s.Files {
		s.Files[i].Changes = nil
	}
	s.Phase = s.phase()
}

func (s *State) call(step Step) {
	const renewal = 25 // One prompt can start hours of work.
	s.Counts.Calls++
	s.Counts.Saved += step.Saved
	if s.Counts.Calls-s.Renewed >= renewal {
		s.Spent, s.Renewed = 0, s.Counts.Calls
	}
	s.measure(step.Usage)
	switch {
	case step.Failed:
		s.fail(step)
	case step.Kind == Edit:
		s.edit(step)
		s.pass(step)
	case step.Kind == Read && step.Key == "" && step.Subject != "":
		s.touch(step.Subject).Reads++
		s.Goal.see(step, s.Top)
	case step.Kind == Read: // Through the shell, which is how Codex reads.
		for word := range strings.FieldsSeq(step.Subject) {
			s.Goal.see(Step{Kind: Read, Subject: strings.Trim(word, `'";`), Agent: step.Agent}, s.Top)
		}
		s.pass(step)
	default:
		s.pass(step)
	}
	if step.Kind == Check || step.Commits || step.Kind == Run && s.runsEdited(step.Subject) {
		s.Debts = nil
	}
	// Most failures outside checks are guesses that did not work out, and nothing ever closes them.
	s.Open = slices.DeleteFunc(s.Open, func(f Failure) bool {
		age := s.Counts.Calls - f.Last
		return age > 100 || age > 15 && f.Kind != Check
	})
	// A phase must be indicated twice running, so that the budgets do not flutter.
	if next := s.phase(); next == s.Next || next == Late || s.Phase == "" {
		s.Phase = next
	} else {
		s.Next = next
	}
}

func (s *State) edit(step Step) {
	s.Counts.Edits++
	s.LastEdit = s.Counts.Calls
	file := s.touch(step.Subject)
	file.Edits++
	if change := step.Change; change.To != "" {
		if n := len(file.Changes); change.From == "" && n > 0 { // A whole file, written over the last.
			change.From = file.Changes[n-1].To
		}
		file.Changes = push(file.Changes, change, maxChanges)
	}
	s.Goal.see(step, s.Top)
	for i := range s.Open {
		s.Open[i].Edited = pushNew(s.Open[i].Edited, step.Subject, 4)
	}
	if !isCode(step.Subject) {
		return
	}
	if s.debt(step.Agent) == nil {
		s.Debts = push(s.Debts, Debt{Agent: step.Agent}, 8)
	}
	debt := s.debt(step.Agent)
	debt.Edits++
	debt.Files = pushNew(debt.Files, step.Subject, 10)
}

func (s *State) debt(agent string) *Debt {
	if i := slices.IndexFunc(s.Debts, func(d Debt) bool { return d.Agent == agent }); i >= 0 {
		return &s.Debts[i]
	}
	return nil
}

// touch makes a file the latest in play.
func (s *State) touch(path string) *File {
	file := File{Path: path}
	if i := slices.IndexFunc(s.Files, func(f File) bool { return f.Path == path }); i >= 0 {
		file = s.Files[i]
		s.Files = slices.Delete(s.Files, i, i+1)
	}
	s.Files = push(s.Files, file, maxFiles)
	return &s.Files[len(s.Files)-1]
}

// Reset forgets the goal, the steps and the files in play. The totals stay.
func (s *State) Reset() {
	s.Goal, s.Recent, s.Files = Goal{}, nil, nil
}

// push appends item, and drops the oldest past most.
func push[T any](list []T, item T, most int) []T {
	list = append(list, item)
	return list[max(len(list)-most, 0):]
}

// pushNew is push for a list without repeats.
func pushNew(list []string, item string, most int) []string {
	return push(slices.DeleteFunc(list, func(old string) bool { return old == item }), item, most)
}
