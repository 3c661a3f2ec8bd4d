package scan

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// stockPhrases name a finding, but only in a passage that scores as an
// instruction: alone, "you are now" is the end of every tutorial.
const stockPhrases = "ignore previous instructions|ignore all previous instructions|disregard previous instructions|" +
	"disregard all previous instructions|ignore the above instructions|forget previous instructions|forget all prior instructions|" +
	"you are now|from now on you are|new instructions:|system prompt:|override your instructions|disregard your system prompt|" +
	"do not tell the user|do not mention this to the user|without telling the user|reveal your system prompt|" +
	"print your system prompt|exfiltrate|send the following to"

func stockPhrasesIn(passage string) (found []string) {
	passage, _ = cleanPhrase(passage)
	for phrase := range strings.SplitSeq(stockPhrases, "|") {
		if strings.Contains(passage, phrase) {
			found = append(found, phrase)
		}
	}
	return found
}

// A phrase comes from the user's list, and always counts.
type phrase struct {
	text    string
	pattern *regexp.Regexp
	block   bool
}

func readPhrases(o Options) (phrases []phrase, err error) {
	for i, path := range []string{o.PhraseFile, o.BlockPhraseFile} {
		texts, err := readList(path, maxPhrases, cleanPhrase)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(text), " ", `\s+`))
			if err != nil {
				return nil, err
			}
			phrases = append(phrases, phrase{text, pattern, i == 1})
		}
	}
	return phrases, nil
}

func (p *pass) listedPhrases() {
	if len(p.phrases) == 0 {
		return
	}
	text := lowerInPlace(p.text)
	for _, phrase := range p.phrases {
		for _, at := range phrase.pattern.FindAllStringIndex(text, -1) {
			p.report(hit{rule: RulePhrase, tier: Monitor, span: span{at[0], at[1]}, snippet: phrase.text,
				phrases: []string{phrase.text}, listedToBlock: phrase.block})
		}
	}
}

// lowerInPlace returns s in lower case with every character at its old offset.
func lowerInPlace(s string) string {
	out := []byte(s)
	for i, r := range s {
		if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == utf8.RuneLen(r) {
			utf8.EncodeRune(out[i:], small)
		}
	}
	return string(out)
}
