package compress

import (
	"cmp"
	"slices"
	"strings"
)

// A page is a text being shortened. Each pass marks or rewrites lines, and render joins what is left.
type page struct {
	lines  []line
	budget int
	tally  []tally
}

type line struct {
	text string
	gone bool
	held bool // no later pass may drop it
	gap  bool // gone, and the place is marked
}

type tally struct {
	what string
	n    int
}

func newPage(text string, budget int) *page {
	p := &page{lines: make([]line, 0, strings.Count(text, "\n")+1), budget: budget}
	end := "\n"
	if strings.Count(text, "\r\n") == cap(p.lines)-1 { // Where only some lines end so, as in a diff, it is content.
		end = "\r\n"
	}
	for s := range strings.SplitSeq(strings.TrimSuffix(text, end), end) {
		p.lines = append(p.lines, line{text: withoutColour(s)})
	}
	return p
}

// drop removes line i, counting it as one of what. An empty what is not worth reporting.
func (p *page) drop(i int, what string) {
	if l := &p.lines[i]; !l.gone && !l.held {
		l.gone = true
		p.note(what, 1)
	}
}

// cut is drop, and leaves a mark in the text.
func (p *page) cut(i int, what string) {
	if l := &p.lines[i]; !l.gone && !l.held {
		l.gap = true
		p.drop(i, what)
	}
}

func (p *page) note(what string, n int) {
	if what == "" || n == 0 {
		return
	}
	i := slices.IndexFunc(p.tally, func(t tally) bool { return t.what == what })
	if i < 0 {
		i, p.tally = len(p.tally), append(p.tally, tally{what: what})
	}
	p.tally[i].n += n
}

// at returns the text of line i, or "" outside the page.
func (p *page) at(i int) string {
	if i < 0 || i >= len(p.lines) {
		return ""
	}
	return p.lines[i].text
}

func (p *page) remaining() int {
	n := 0
	for _, l := range p.lines {
		if !l.gone {
			n++
		}
	}
	return n
}

func (p *page) render() string {
	var b strings.Builder
	gap, afterBlank, afterDrop := 0, true, false
	closeGap := func() {
		if gap > 0 {
			b.WriteString("[… " + count(gap, "line") + "]\n")
			gap = 0
		}
	}
	for _, l := range p.lines {
		blank := isBlank(l.text)
		switch {
		case l.gone:
			afterDrop = true
			if l.gap {
				gap++
			}
		case blank && !l.held && afterDrop && (afterBlank || gap > 0):
		default:
			closeGap()
			b.WriteString(l.text)
			b.WriteByte('\n')
			afterBlank, afterDrop = blank, false
		}
	}
	closeGap()
	return b.String()
}

func (p *page) omitted() string {
	var parts []string
	for _, t := range p.tally {
		if t.n > 0 {
			parts = append(parts, count(t.n, t.what))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "only layout")
}
