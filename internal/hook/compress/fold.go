package compress

import (
	"slices"
	"strings"
)

// foldDiagnostics shows a message that keeps returning once, followed by every other place that has it.
func (p *page) foldDiagnostics() {
	all, headings := p.diagnostics()
	all = p.dropEchoes(all)
	for _, family := range groupBy(all, func(d diagnostic) string { pattern, _ := splitNames(d.message); return pattern }) {
		same := groupBy(family, func(d diagnostic) string { return d.message })
		var single []diagnostic
		for _, group := range same {
			// A few errors are worth reading one by one.
			if group[0].warning && len(group) >= 3 || len(group) >= 5 && len(p.lines) > p.budget/2 {
				p.foldInto(group, false)
			} else {
				single = append(single, group...)
			}
		}
		if len(single) >= 100 || len(single) >= 8 && single[0].warning {
			p.foldInto(single, true)
		}
	}
	p.holdDiagnostics(all)
	p.dropBareHeadings(headings)
}

// holdDiagnostics protects the messages that are left. Past the budget a warning loses its excerpt, which the file itself would show.
func (p *page) holdDiagnostics(all []diagnostic) {
	shown := 0
	for _, d := range all {
		if p.lines[d.start].gone {
			continue
		}
		shown += d.end - d.start
		for i := d.start; i < d.end; i++ {
			if s := strings.TrimSpace(p.at(i)); i > d.start && d.warning && shown > p.budget && isExcerpt(s) && !strings.Contains(s, "\n") {
				p.drop(i, "excerpt line")
			}
			p.lines[i].held = !p.lines[i].gone
		}
	}
}

// dropBareHeadings drops the name of a file whose messages have all gone, and protects the others.
func (p *page) dropBareHeadings(headings []int) {
	for _, i := range headings {
		end := i + 1
		for end < len(p.lines) && p.lines[end].gone {
			end++
		}
		if end > i+1 && isBlank(p.at(end)) {
			p.drop(i, "")
		} else {
			p.lines[i].held = true
		}
	}
}

// dropEchoes drops each message that has come before from the same place, as in MSBuild's summary, and returns the others.
func (p *page) dropEchoes(all []diagnostic) []diagnostic {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(all, func(d diagnostic) bool {
		key := [2]string{d.place, d.message}
		// With detail under it, the same line can be another test's failure.
		if !seen[key] || d.end > d.start+1 && !d.warning {
			seen[key] = true
			return false
		}
		for i := d.start; i < d.end; i++ {
			p.drop(i, "")
		}
		p.note("repeated message", 1)
		return true
	})
}

func (p *page) foldInto(group []diagnostic, withNames bool) {
	var b strings.Builder
	b.WriteString("\n  [also at")
	file := ""
	listed := map[[3]string]bool{{group[0].file, group[0].position, group[0].message}: true}
	for _, d := range group[1:] {
		for i := d.start; i < d.end; i++ {
			p.drop(i, "")
		}
		key := [3]string{d.file, d.position, d.message}
		if listed[key] {
			continue
		}
		listed[key] = true
		if d.warning && d.file == file {
			b.WriteString(" " + d.position)
		} else { // An error's place can be searched for, or copied, as it was printed.
			b.WriteString(" " + d.place)
		}
		file = d.file
		if withNames {
			_, names := splitNames(d.message)
			b.WriteString("(" + strings.Join(names, ",") + ")")
		}
	}
	if len(listed) > 1 {
		p.lines[group[0].end-1].text += b.String() + "]"
	}
	p.note("repeated message", len(group)-1)
}

// splitNames separates the quoted names and the numbers in a message from its wording.
func splitNames(message string) (pattern string, names []string) {
	if len(message) > 1000 { // Its names would be no shorter.
		return message, nil
	}
	var b strings.Builder
	for i := 0; i < len(message); {
		rest, size := message[i:], 0
		startsWord := i == 0 || !isLetter(message[i-1]) && !isDigit(message[i-1])
		switch {
		case !startsWord:
		case hasPrefix(rest, "'", `"`, "`"):
			if end := strings.IndexByte(rest[1:], rest[0]); end >= 0 {
				size, names = end+2, append(names, rest[1:end+1])
			}
		case hasPrefix(rest, "‘"):
			if name, _, closed := strings.Cut(rest[len("‘"):], "’"); closed {
				size, names = len(name)+len("‘’"), append(names, name)
			}
		case isDigit(rest[0]):
			size = digits(rest)
			names = append(names, rest[:size])
		}
		if size == 0 {
			b.WriteByte(rest[0])
		}
		i += max(size, 1)
	}
	return b.String(), slices.Compact(names)
}
