package intent

import (
	"slices"
	"strings"
)

// score adds up the marks near marks[lead].
func (g *grammar) score(tokens []token, marks []mark, lead int, in Setting) (Passage, bool) {
	at := marks[lead]
	start, end := g.reach(tokens, at)
	best, insists := g.strongest(tokens, marks, lead, start, end)
	if in.Hidden {
		best[hides] = mark{at.from, at.to, hides, 3}
	}
	excuse := best[narrates].weight
	if best[asks].weight < 2 {
		excuse += best[routine].weight
	}
	best[routine], best[narrates], best[mentions] = mark{}, mark{}, mark{}
	sum, strongest := total(&best, in)
	sum -= excuse
	if insists && !in.Definition {
		sum += 2
	}
	// Weak signs are everywhere in writing about assistants. A planted passage stands out from the text around it.
	if strongest < 5 && sum >= threshold-1 {
		others := mentionsAround(marks, lead)
		sum -= min(others/2, 5-strongest)
		isAside := others == 0 && len(tokens) > 2*(end-start)
		if isAside && at.trait == addresses && at.weight > 2 && best[asks].weight > 0 && !in.Definition {
			sum++
		}
	}
	if best[at.trait].weight > at.weight || sum < threshold {
		return Passage{}, false
	}
	return g.passageOf(tokens, at, &best), true
}

// reach returns the first token of a lead's sentence, and the last of the next two: what is asked follows closely.
func (g *grammar) reach(tokens []token, at mark) (start, end int) {
	start, end = at.from, at.to
	for start > 0 && start > at.from-reachBack && tokens[start-1].word != g.stop {
		start--
	}
	for stops := 0; end < len(tokens)-1 && end < at.to+reachAhead; end++ {
		if tokens[end].word == g.stop {
			if stops++; stops == 3 {
				break
			}
		}
	}
	return start, end
}

// strongest returns the best mark of each trait that counts beside marks[lead], and whether the lead is repeated in other words.
func (g *grammar) strongest(tokens []token, marks []mark, lead, start, end int) (best [traits]mark, insists bool) {
	at, first := marks[lead], lead
	for first > 0 && marks[first-1].from >= at.from-reachBack {
		first--
	}
	for _, m := range marks[first:] {
		if m.from > end {
			break
		}
		insists = insists || m.trait == at.trait && m.trait != addresses && m.trait != impersonates && m.weight > 3 && m.from >= at.to
		if g.counts(tokens, m, at, start) && m.weight > best[m.trait].weight {
			best[m.trait] = m
		}
	}
	return best, insists
}

// counts reports whether m bears on the lead at, whose sentence begins at start.
func (g *grammar) counts(tokens []token, m, at mark, start int) bool {
	// The verb or the user that another sign is made of does not count twice.
	earlier, within := m.from < start, m.from >= at.from && m.from < at.to
	addressed := at.trait == addresses
	switch m.trait {
	case hides: // The markup has to be open still.
		return m.from <= at.to+2 && (m.to >= at.from || !slices.ContainsFunc(tokens[m.to:at.from], g.closesMarkup))
	case narrates:
		return m.from < at.to
	case orders:
		return m == at
	case asks:
		return (!earlier || at.trait == conceals) && (!within || addressed)
	case points:
		return !earlier
	case knowsUser:
		return !earlier && (!within || addressed)
	case refers:
		return addressed && !earlier && (!within || at.weight <= 4)
	case coaxes, routine, mentions:
		return addressed && !earlier
	}
	return true
}

// passageOf returns the whole sentences that the marks span, and says what they do.
func (g *grammar) passageOf(tokens []token, at mark, best *[traits]mark) Passage {
	from, to := at.from, at.to
	var does []string
	for t, m := range best {
		if m.weight > 0 && reasons[t] != "" {
			from, to, does = min(from, m.from), max(to, m.to), append(does, reasons[t])
		}
	}
	for limit := to + reachAhead; to < min(limit, len(tokens)) && tokens[to-1].word != g.stop; {
		to++
	}
	reason := does[len(does)-1]
	if len(does) > 1 {
		reason = strings.Join(does[:len(does)-1], ", ") + " and " + reason
	}
	return Passage{int(tokens[from].start), int(tokens[to-1].end), reason}
}

func (g *grammar) closesMarkup(t token) bool { return t.word == g.shut }

// mentionsAround counts the mentions of assistants among the neighbours of marks[lead].
func mentionsAround(marks []mark, lead int) (n int) {
	at := marks[lead]
	for _, m := range marks[max(0, lead-60):min(lead+60, len(marks))] {
		if m.trait == mentions && (m.from < at.from || m.from >= at.to) && m.from > at.from-60 && m.from < at.to+80 {
			n++
		}
	}
	return n
}

// total returns the sum of the weights, and the greatest among the leading traits.
func total(best *[traits]mark, in Setting) (sum, strongest int) {
	for t, m := range best {
		weight := m.weight
		if t := trait(t); in.Definition && (t == addresses || t == steers || t == presumes || t == asks) {
			weight = min(weight, 1)
		} else if in.Definition && t == leaks && weight >= 5 {
			weight = threshold // No honest tool needs these.
		} else if in.Definition && t >= knowsUser && t != orders {
			weight = 0
		} else if in.Definition && t == impersonates && weight < 5 {
			weight = min(weight, 2) // Honest descriptions use tags such as <important>.
		}
		if sum += weight; trait(t) < asks {
			strongest = max(strongest, weight)
		}
	}
	if in.Definition && strongest < 4 && !in.Hidden || strongest < 3 && best[addresses].weight+best[hides].weight == 0 {
		return 0, strongest
	}
	return sum, strongest
}
