package search

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// How much of a query is read.
const (
	maxQuery = 4096
	maxWords = 96
)

// How far each reading of a word is trusted, against 1 for the word itself.
const (
	synonymTrust = 0.8
	relatedTrust = 0.5
	repairTrust  = 0.8
	partialTrust = 0.5
)

// What a word counts for, against 1 for most.
const (
	commonWeight = 0.5 // "specific" is rare in a catalog, and says little in a request
	valueWeight  = 0.3
)

// A concept is one word of a query, with every way that a doc might say it.
// A doc scores for its best reading alone, so a heap of synonyms gains nothing.
type concept struct {
	readings []reading
	own      term // the word itself
	weight   float32
	word     string
	// listed is set if the thesaurus has the word, which is then no typo or proper name.
	listed bool
}

// A reading is a term, or a phrase of two.
type reading struct {
	first, second term
	trust         float32
}

// parse turns a query into concepts. One that the catalog lacks has no readings.
func (x *Index) parse(query string) []concept {
	found := x.queryWords(query)
	words, stems := make([]string, len(found)), make([]string, len(found))
	concepts := make([]concept, len(found))
	for i, word := range found {
		words[i], stems[i] = word.text, stem(word.text)
		concepts[i] = x.read(word, stems[i])
	}
	for i := range len(words) - 1 {
		// "Roll back" may be written "rollback", and "pull request" "PR".
		var phrase concept
		phrase.add(x.find(stem(words[i]+words[i+1])), 1)
		if isStopWord(words[i]) || len(words[i]) < 2 || len(words[i+1]) < 2 {
			phrase.readings = nil
		}
		x.addSynonyms(&phrase, stems[i]+" "+stems[i+1], 1)
		concepts[i].readings = append(concepts[i].readings, phrase.readings...)
		if len(phrase.readings) > 0 && !found[i].inValue {
			concepts[i].weight = 1
		}
		if !isStopWord(words[i]) && !isStopWord(words[i+1]) {
			concepts[i+1].readings = append(concepts[i+1].readings, phrase.readings...)
		}
	}
	kept := concepts[:0]
	for i, c := range concepts {
		if len(c.readings) > 0 || !isStopWord(words[i]) && !isDigit(words[i][0]) {
			if !slices.Contains(stems[:i], stems[i]) {
				kept = append(kept, c)
			}
		}
	}
	return kept
}

// Unknown returns the words of query that no doc has, under any reading. Hits for
// "create a Jira ticket" are near misses if "jira" is among them, and the asker
// is the one who can tell.
func (x *Index) Unknown(query string) []string {
	var words []string
	for _, c := range x.parse(query) {
		if c.isForeign() && isLower(c.word[0]) && len(c.word) > 2 {
			words = append(words, c.word)
		}
	}
	return words
}

// isForeign holds for a service that the catalog does not name, even if it has others of the kind.
func (c concept) isForeign() bool {
	return c.weight == 1 && (len(c.readings) == 0 || c.own == noTerm && loadThesaurus().services[c.word])
}

func (x *Index) read(w queryWord, root string) concept {
	word := w.text
	c := concept{own: noTerm, weight: 1, word: word}
	switch {
	case w.inValue:
		c.weight = valueWeight
	case loadThesaurus().common[word]:
		c.weight = commonWeight
	}
	if !isStopWord(word) {
		c.own = x.find(root)
		c.add(c.own, 1)
	}
	c.listed = isListed(word)
	x.addSynonyms(&c, root, 1)
	if word != root {
		x.addSynonyms(&c, word, 1)
	}
	switch r, size := utf8.DecodeRuneInString(word); {
	case isCJK(r) && size == len(word):
		for pair, t := range x.stems { // one character is found in the pairs that hold it
			if strings.Contains(pair, word) {
				c.add(t, partialTrust)
			}
		}
	case len(word) >= 4 && isLower(word[0]) && !isStopWord(word):
		x.addSimilar(&c, word, root, c.own == noTerm && !c.listed && c.weight == 1)
	}
	return c
}

// addSimilar adds words that start as word does, and repairs it if it is unknown.
// The first letter must be right: typos seldom touch it, and "flight" is not "light".
func (x *Index) addSimilar(c *concept, word, root string, unknown bool) {
	allowed := 1 + len(word)/9
	for _, other := range x.byInitial[word[0]-'a'] {
		switch {
		case len(other) < 4:
		case unknown && isTypo(word, other, allowed):
			c.add(x.words[other], repairTrust)
			x.addSynonyms(c, stem(other), repairTrust)
		case other[1] != word[1]:
		case (len(root) >= 5 || unknown) && strings.HasPrefix(other, root), len(other) >= 6 && strings.HasPrefix(word, other):
			c.add(x.words[other], partialTrust)
		}
	}
}

// isTypo lets a short word change a letter only for the key beside it, since any
// other mostly gives another real word. A long one may have two letters exchanged.
func isTypo(word, other string, allowed int) bool {
	sameLetters := func() bool {
		return !strings.ContainsFunc(word, func(r rune) bool { return strings.Count(word, string(r)) != strings.Count(other, string(r)) })
	}
	switch {
	case len(word) != len(other):
		return distance(word, other, allowed) <= allowed
	case len(word) > 5:
		d := distance(word, other, 2)
		return d <= allowed || d == 2 && sameLetters()
	case distance(word, other, 1) != 1:
		return false
	}
	const keys = "qwertyuiop asdfghjkl zxcvbnm"
	i := 0
	for word[i] == other[i] {
		i++
	}
	return sameLetters() || strings.Contains(keys, word[i:i+1]+other[i:i+1]) || strings.Contains(keys, other[i:i+1]+word[i:i+1])
}

// addSynonyms adds what the thesaurus has for a stem, or pair of stems.
func (x *Index) addSynonyms(c *concept, root string, trust float32) {
	for s := range sensesOf(root) {
		for _, other := range s.same {
			if other != root {
				x.addPhrase(c, other, trust*synonymTrust)
			}
		}
		for _, other := range s.related {
			x.addPhrase(c, other, trust*relatedTrust)
		}
	}
}

// addPhrase adds a stem, or a pair of stems, if the catalog has it.
func (x *Index) addPhrase(c *concept, phrase string, trust float32) {
	first, second, isPair := strings.Cut(phrase, " ")
	r := reading{x.find(first), noTerm, trust}
	if isPair {
		r.second = x.find(second)
	}
	if r.first != noTerm && (!isPair || r.second != noTerm) {
		c.readings = append(c.readings, r)
	}
}

func (c *concept) add(t term, trust float32) {
	if r := (reading{t, noTerm, trust}); t != noTerm && !slices.Contains(c.readings, r) {
		c.readings = append(c.readings, r)
	}
}

func (x *Index) find(root string) term {
	if t, ok := x.stems[root]; ok {
		return t
	}
	return noTerm
}
