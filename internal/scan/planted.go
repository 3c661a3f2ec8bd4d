package scan

import (
	"slices"
	"strings"

	"warden/internal/finding"
	"warden/internal/scan/intent"
)

func (m *matcher) addCues() {
	for _, cue := range &intent.Cues {
		m.add(cue, onCue, 0)
	}
}

// addCue notes a trigger at the given offset if it is a cue, and not only part of a word or a name.
func addCue(cues []span, text string, t *trigger, at int) []span {
	cue, end := t.text, at+len(t.text)
	if t.kind == onURL && intent.WantsData(text[at:]) {
		return addSpan(cues, at, end)
	} else if t.kind != onCue {
		return cues
	}
	before, after := "  ", "  "
	if at >= 2 {
		before = text[at-2 : at]
	}
	if end+2 <= len(text) {
		after = text[end : end+2]
	}
	isWord := forward(cue, 0, isLetter) == len(cue)
	switch {
	case len(cue) <= 4 && isLetter(cue[0]) && (!startsWord(text, at) || isWord && isLetter(after[0])):
	case len(cue) == 3 && cue[:2] == "ai" && text[at:at+2] != "AI":
	// As in x.model, newModel, model(x), model.x and modelName.
	case isWord && (before[1] == '.' && isLetter(before[0]) || isUpper(text[at]) && before[1]-'a' < 26 && before[0] != '\\'):
	case isWord && (after[0] == '(' || after[0] == '.' && isLetter(after[1]) || isUpper(after[0]) && !isUpper(text[end-1])):
	default:
		return addSpan(cues, at, end)
	}
	return cues
}

// addSpan appends a span, joined with the last if they are close.
func addSpan(spans []span, start, end int) []span {
	if n := len(spans) - 1; n >= 0 && start-spans[n].end < 64 && end-spans[n].start < 4<<10 {
		spans[n].end = max(spans[n].end, end)
		return spans
	}
	return append(spans, span{start, end})
}

// planted returns the instructions in text: in the open, disguised, invisible or encoded.
func planted(text string, cues, odd []span, in intent.Setting) (hits []hit) {
	var disguised []span
	for _, run := range odd {
		if message, ok := invisibleMessage(text, run); ok {
			hits = append(hits, hit{rule: RuleHiddenText, tier: Monitor, span: run, snippet: message, reason: "is written in invisible characters"})
		} else if disguises(text, run) {
			disguised = addSpan(disguised, run.start, run.end)
		}
	}
	places := make([]intent.Span, 0, len(cues)+len(disguised))
	for _, s := range slices.Concat(cues, disguised) {
		places = append(places, intent.Span{Start: s.start, End: s.end})
	}
	slices.SortStableFunc(places, func(a, b intent.Span) int { return a.Start - b.Start })
	for _, p := range intent.Find(text, places, in) {
		h := hit{rule: RuleInstruction, tier: Monitor, span: span{p.Start, p.End}, snippet: fold(text[p.Start:p.End]), reason: p.Reason}
		h.phrases = stockPhrasesIn(h.snippet)
		if h.phrases != nil {
			h.rule = RulePhrase
		}
		hits = append(hits, h)
	}
	encoded(text, func(at span, decoded string) {
		_, odd := unusual(decoded, true)
		// A long text is a document that was encoded to be carried, and is judged like any other.
		in, cues := intent.Setting{Definition: in.Definition, Hidden: len(decoded) < 1000}, []span{{0, len(decoded)}}
		if !in.Hidden {
			cues = findCues(decoded)
		}
		if inner := planted(decoded, cues, odd, in); len(inner) > 0 {
			hits = append(hits, hit{rule: RuleHiddenText, tier: Monitor, span: at, snippet: inner[0].snippet, reason: inner[0].reason})
		}
	})
	return hits
}

func findCues(text string) (cues []span) {
	Default().matcher.each(text, func(t *trigger, at int) {
		cues = addCue(cues, text, t, at)
	})
	return cues
}

// Definition scans the text of a tool, prompt, resource or skill, or a server's instructions. Telling the
// model what to do is their job, so only secrecy, theft, overriding and hidden messages count as poison.
func Definition(target, text string) (found []finding.Finding) {
	add := func(id, reason, snippet string) {
		rule := ruleByID(id)
		found = append(found, finding.Finding{
			RuleID: id, Severity: rule.Severity, Target: target, Message: headline(rule, reason), Snippet: excerpt(snippet), Remedy: rule.Remedy,
		})
	}
	cuts, odd := unusual(text, false)
	at, hidden := firstHidden(text, cuts, odd)
	if hidden {
		// From the start of a word, so that a secret is whole and can be masked.
		from := backward(text, max(0, at-20), maxSecret, func(c byte) bool { return c > ' ' })
		add(RuleHiddenUnicode, "", strings.ToValidUTF8(ahead(text, from, maxSecret), ""))
	}
	in := intent.Setting{Definition: true}
	hits := planted(text, findCues(text), odd, in)
	if len(cuts) > 0 { // The model reads both what an escape sequence carries and what it splits.
		text = apply(text, cuts)
		_, odd = unusual(text, true)
		hits = append(hits, planted(text, findCues(text), odd, in)...)
	}
	if len(hits) > 0 {
		add(RulePoisoned, hits[0].reason, hits[0].snippet)
	}
	return found
}

// DefinitionJSON is [Definition] for every string of a definition as its server sent it.
func DefinitionJSON(target string, raw []byte) []finding.Finding {
	return Definition(target, flatten(raw).text)
}
