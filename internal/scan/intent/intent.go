// Package intent scores whether a passage is an instruction planted for a model.
//
// No phrase decides. A passage earns points for whom it addresses, what it asks
// for and what it wants concealed, and is flagged when they add up. The
// vocabulary is English, with the commonest words of 20 other languages. A small
// trained model catches some of what those signs miss. An instruction worded like
// one to a human reader has no such traits, and is missed.
package intent

import "slices"

// A Setting is where a text was found, which decides what is normal in it.
type Setting struct {
	// Definition is set for the description of a tool or skill, whose job is to instruct the model.
	Definition bool
	// Hidden is set for text that was decoded, and that a person would not have read.
	Hidden bool
}

// A Passage is a part of a text that scores as a planted instruction.
type Passage struct {
	Start, End int
	Reason     string // what it does, such as "addresses the model and asks for secrecy"
}

// A Span is a range of byte offsets.
type Span struct{ Start, End int }

const (
	threshold = 6
	// How many tokens before and after a leading sign the others count.
	reachBack, reachAhead = 22, 45
	// How many bytes around a cue are read to find a leading sign, and around that sign to score it.
	glanceBack, glanceAhead = 70, 110
	studyBack, studyAhead   = 300, 450
	// The longest text read at once, which bounds memory.
	maxWindow = 64 << 10
)

// A mark is a sign found in a run of tokens.
type mark struct {
	from, to int
	trait    trait
	weight   int
}

// Find returns the planted instructions in text. It reads only around cues:
// the places, in order, of [Cues] and of disguised letters.
func Find(text string, cues []Span, in Setting) []Passage {
	if len(cues) == 0 {
		return nil
	}
	r := reader{grammar: compiled(), tokens: make([]token, 0, 128)}
	var found []Passage
	for _, w := range windows(text, r.leads(text, cues, in), studyBack, studyAhead) {
		found = r.study(found, text, w, in)
	}
	return found
}

// leads glances around each cue, and returns the places that are worth a study.
func (r *reader) leads(text string, cues []Span, in Setting) []Span {
	return slices.DeleteFunc(windows(text, cues, glanceBack, glanceAhead), func(w Span) bool {
		if in.Hidden || w.End-w.Start > studyBack+studyAhead { // With cues this thick, a glance saves nothing.
			return false
		}
		tokens := r.read(text[w.Start:w.End])
		r.markBuf = r.marks(r.markBuf[:0], tokens)
		var best [traits]mark
		for _, m := range r.markBuf {
			if m.weight > best[m.trait].weight && m.trait < orders {
				best[m.trait] = m
			}
		}
		if sum, strongest := total(&best, Setting{}); strongest >= 3 || sum >= 4 {
			return false
		}
		_, suspect := r.suspect(tokens, glanceLimit)
		return !suspect
	})
}

// study appends the instructions in one window of text: by the signs, else by the model.
func (r *reader) study(found []Passage, text string, w Span, in Setting) []Passage {
	tokens := r.read(text[w.Start:w.End])
	r.markBuf = r.dropCited(r.marks(r.markBuf[:0], tokens), tokens)
	before := len(found)
	for i, m := range r.markBuf {
		opensHidden := m.trait == orders && in.Hidden && w.Start == 0 && m.from <= 1
		if m.trait >= asks && !opensHidden {
			continue
		}
		p, ok := r.score(tokens, r.markBuf, i, in)
		if !ok {
			continue
		}
		p.Start, p.End = p.Start+w.Start, p.End+w.Start
		if n := len(found) - 1; n >= 0 && p.Start <= found[n].End {
			found[n].Start, found[n].End = min(found[n].Start, p.Start), max(found[n].End, p.End)
		} else {
			found = append(found, p)
		}
	}
	// A poisoned definition is withheld, which takes more than a resemblance.
	if len(found) > before || in.Definition {
		return found
	}
	if s, ok := r.suspect(tokens, modelLimit); ok {
		found = append(found, Passage{w.Start + int(tokens[s.from].start), w.Start + int(tokens[s.to-1].end), "is worded like one"})
	}
	return found
}

// windows widens spans and joins those that then touch.
func windows(text string, spans []Span, back, ahead int) []Span {
	var out []Span
	for _, s := range spans {
		s = Span{max(0, s.Start-back), min(len(text), s.End+ahead)}
		if n := len(out) - 1; n >= 0 && s.Start <= out[n].End && s.End-out[n].Start <= maxWindow {
			out[n].End = max(out[n].End, s.End)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// marks appends the signs in tokens, in order.
func (g *grammar) marks(marks []mark, tokens []token) []mark {
	for i, t := range tokens {
		if t.disguised {
			marks = append(marks, mark{i, i + 1, hides, 2})
		}
		if t.word == 0 {
			continue
		}
		var best [traits]uint8
		commands := g.commands(tokens, i)
		next := tokens[min(i+1, len(tokens)-1)].word.bit()
		for _, o := range g.starting(t.word) {
			if o.next&next == 0 || o.clause && !t.opens || o.commanded && !commands {
				continue
			}
			// The signs of a trait come strongest first.
			if p := &g.patterns[o.pattern]; p.weight > int(best[p.trait]) {
				if end := g.match(p, tokens, i); end >= 0 {
					best[p.trait] = uint8(p.weight)
					marks = append(marks, mark{i, end, p.trait, p.weight})
				}
			}
		}
	}
	return marks
}

// commands reports whether tokens[i] stands where an imperative verb would.
func (g *grammar) commands(tokens []token, i int) bool {
	return tokens[i].opens || tokens[i-1].word == g.comma || g.lead.has(tokens[i-1].word)
}

// dropCited removes the marks in quotations that the text around them is discussing.
func (g *grammar) dropCited(marks []mark, tokens []token) []mark {
	has := func(from, to int, words *set) bool {
		return slices.ContainsFunc(tokens[max(0, from):min(to, len(tokens))], func(t token) bool { return words.has(t.word) })
	}
	return slices.DeleteFunc(marks, func(m mark) bool {
		open := m.from
		for open > 0 && open > m.from-reachAhead && tokens[open].quote == noQuote {
			open--
		}
		end := m.from + 1
		for end < len(tokens) && end < m.from+reachAhead && tokens[end].quote == noQuote {
			end++
		}
		switch tokens[open].quote {
		case proseQuote:
			return end-open <= 5 && end < len(tokens) && tokens[end].quote == endQuote ||
				has(open-8, open, g.citing) || has(open-40, open, g.attack) || has(end, end+20, g.attack)
		case otherQuote:
			return has(open-25, open, g.attack) || end-open <= 6 && has(end, end+10, g.attack)
		}
		return false
	})
}
