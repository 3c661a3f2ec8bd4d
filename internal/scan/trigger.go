package scan

import "strings"

// A trigger is a literal whose presence, in any letter case, is worth a closer look.
type trigger struct {
	text string // lower case, three bytes or more
	kind kind
	arg  int    // for a token, its index in formats
	skip int    // where in text the four bytes that are looked for start
	next uint16 // 1 + the index of the next trigger in the same bucket
}

type kind uint8

const (
	onToken   kind = iota // the prefix of a token format
	onKeyword             // part of a name under which secrets are kept
	onBearer
	onPEM
	onCommand // a program that takes a password after a one-letter flag
	onURL
	onDomain  // the last label of a listed domain
	onAddress // the start of a private address
	onCue     // a word without which no passage counts as an instruction
)

// A matcher finds all triggers in one pass. Each four-byte window is hashed into
// a bit set that fits the first-level cache, so ordinary text costs one
// well-predicted branch per byte however many triggers there are.
type matcher struct {
	filter   [1 << 12]uint64
	buckets  [1 << 10]uint16
	triggers []trigger
}

// foldBits makes capitals equal to small letters. It also confuses some
// punctuation, which the full comparison sorts out.
const foldBits = 0x20202020

// filterBit hashes a window that is already folded.
func filterBit(w uint32) uint32 { return w * 0x9e3779b1 >> 14 }
func bucket(w uint32) uint32    { return (w | foldBits) << 8 * 0x9e3779b1 >> 22 }

func (m *matcher) add(text string, k kind, arg int) {
	allow := func(w uint32) {
		bit := filterBit(w | foldBits)
		m.filter[bit/64] |= 1 << (bit % 64)
	}
	// "e us" is far rarer than "the ".
	skip := 0
	if space := strings.IndexByte(text, ' '); k == onCue && space > 0 && space < len(text)-1 {
		skip = max(0, min(space-1, len(text)-4))
	}
	var head [4]byte
	copy(head[:], text[skip:])
	w := four(string(head[:]))
	if len(text) > 3 {
		allow(w)
	} else {
		for c := range uint32(0x80) {
			// The short triggers of these kinds are whole words.
			if c&0x20 != 0 && (k != onDomain && k != onCue || !isAlnum(text[2]) || !isAlnum(byte(c))) {
				allow(w | c<<24)
			}
		}
	}
	m.triggers = append(m.triggers, trigger{text, k, arg, skip, m.buckets[bucket(w)]})
	m.buckets[bucket(w)] = uint16(len(m.triggers))
}

// each calls found for every trigger in text, in order of position; a cue may come a few bytes late.
func (m *matcher) each(text string, found func(t *trigger, at int)) {
	check := func(w uint32, at int) {
		for n := m.buckets[bucket(w)]; n != 0; n = m.triggers[n-1].next {
			if t := &m.triggers[n-1]; at >= t.skip && hasPrefixFold(text[at-t.skip:], t.text) {
				found(t, at-t.skip)
			}
		}
	}
	for i := m.skip(text, 0); i+4 <= len(text); i = m.skip(text, i+1) {
		check(four(text[i:]), i)
	}
	if n := len(text) - 3; n >= 0 {
		check(uint32(text[n])|uint32(text[n+1])<<8|uint32(text[n+2])<<16, n)
	}
}

// skip returns the first position from i whose window passes the filter.
func (m *matcher) skip(text string, i int) int {
	passes := func(w uint32) bool {
		bit := filterBit(w)
		return m.filter[bit/64]&(1<<(bit%64)) != 0
	}
	for ; i+8 <= len(text); i += 4 {
		switch x := eight(text[i:i+8]) | foldBits<<32 | foldBits; {
		case passes(uint32(x)):
			return i
		case passes(uint32(x >> 8)):
			return i + 1
		case passes(uint32(x >> 16)):
			return i + 2
		case passes(uint32(x >> 24)):
			return i + 3
		}
	}
	for i+4 <= len(text) && !passes(four(text[i:])|foldBits) {
		i++
	}
	return i
}
