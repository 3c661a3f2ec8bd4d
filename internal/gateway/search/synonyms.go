package search

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
)

//go:embed synonyms.txt
var synonymText string

// A thesaurus holds the lines of synonyms.txt as stems.
type thesaurus struct {
	senses   []sense
	latest   map[string]int32 // a stem's last sense, counted from 1
	common   map[string]bool  // as written: "based" is common and "base" is not
	services map[string]bool

	stems []string // what the senses' lists point into
}

// A sense is one line that a stem appears in.
type sense struct {
	same, related []string
	previous      int32
}

var loadThesaurus = sync.OnceValue(func() *thesaurus {
	words := strings.Count(synonymText, " ")
	t := &thesaurus{
		senses: make([]sense, 0, words), latest: make(map[string]int32, words/2),
		common: make(map[string]bool, 256), services: make(map[string]bool, 128),
		stems: make([]string, 0, words+strings.Count(synonymText, "\n")),
	}
	for line := range strings.Lines(synonymText) {
		switch line[0] {
		case '#':
		case '-':
			mark(t.common, line[1:])
		case '=':
			names, _, explained := strings.Cut(line[1:], ">")
			if mark(t.services, names); explained {
				t.add(line[1:])
			}
		default:
			t.add(line)
		}
	}
	return t
})

func mark(set map[string]bool, list string) {
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
}

// add gives each word on the left of a line its sense.
func (t *thesaurus) add(line string) {
	left, right, oneWay := strings.Cut(line, ">")
	if !oneWay {
		left, right, _ = strings.Cut(line, "~")
	}
	sources := t.stemsOf(left)
	s := sense{same: sources, related: t.stemsOf(right)}
	if oneWay {
		s.same, s.related = s.related, nil
		// "Opening" may mean a job, and "open" does not.
		for i, word := range strings.Fields(left) {
			if isInflected(word) {
				sources[i] = word
			}
		}
	}
	for _, source := range sources {
		s.previous = t.latest[source]
		t.senses = append(t.senses, s)
		t.latest[source] = int32(len(t.senses))
	}
}

func (t *thesaurus) stemsOf(list string) []string {
	start := len(t.stems)
	for word := range strings.FieldsSeq(list) {
		if first, second, isPhrase := strings.Cut(word, "_"); isPhrase {
			t.stems = append(t.stems, stem(first)+" "+stem(second))
		} else {
			t.stems = append(t.stems, stem(word))
		}
	}
	return t.stems[start:]
}

// sensesOf yields the lines that have a stem on their left.
func sensesOf(root string) iter.Seq[*sense] {
	return func(yield func(*sense) bool) {
		t := loadThesaurus()
		for i := t.latest[root]; i > 0 && yield(&t.senses[i-1]); {
			i = t.senses[i-1].previous
		}
	}
}

// isListed reports whether the thesaurus has a word, in any form.
func isListed(word string) bool {
	t := loadThesaurus()
	return t.latest[stem(word)] > 0 || t.latest[word] > 0 || t.services[word]
}

func isInflected(word string) bool {
	return !strings.Contains(word, "_") && (strings.HasSuffix(word, "s") || strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing"))
}
