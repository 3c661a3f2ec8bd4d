package compress

import (
	"fmt"
	"path"
	"strconv"
	"strings"
)

func hasHunks(text string) bool {
	return strings.Contains(text, "\n+++ ") && strings.Contains(text, "\n@@ -") && hasPrefix(text, "diff ", "--- ", "Index: ", "commit ")
}

// A hunk is the lines start to end of a page, the first of them its header.
type hunk struct {
	start, end       int
	oldLine, newLine int
	section          string // what follows the header's second @@
}

// diff keeps every changed line of source. It sums up generated files and, in a long
// diff, narrows the context and refers back to a change that it has already shown.
func (p *page) diff(command string) {
	long := len(p.lines) > 2*p.budget
	narrow := long && !contains(command, " -U", "--unified", " -W", "--function-context")
	shown := map[string]string{}
	file := ""
	for i := 0; i < len(p.lines); i++ {
		text := p.at(i)
		switch {
		case hasPrefix(text, "diff "):
			file = text[strings.LastIndexByte(text, ' ')+1:]
		case hasPrefix(text, "index ") && long && strings.Contains(text, ".."):
			p.drop(i, "")
		case hasPrefix(text, "--- ") && hasPrefix(p.at(i+1), "+++ "):
			if name, _, _ := strings.Cut(p.at(i + 1)[4:], "\t"); name != "/dev/null" {
				file = name
			}
			if long && hasPrefix(p.at(i-1), "index ") { // The "diff --git" line names both.
				p.drop(i, "")
				p.drop(i+1, "")
			}
		case hasPrefix(text, "@@ -"):
			hunks := p.hunks(i)
			if len(hunks) == 0 {
				continue
			}
			end, file := hunks[len(hunks)-1].end, file[max(0, len(file)-maxName):]
			if isGenerated(file) && end-i > p.budget/2 && !strings.Contains(command, path.Base(file)) {
				p.sumUp(i, end)
			} else if narrow {
				for _, h := range hunks {
					p.narrow(h, strings.TrimPrefix(file, "b/"), shown)
				}
			}
			i = end - 1
		}
	}
}

// hunks returns the hunks that follow one another from line i. It goes by the counts in
// their headers, because a changed line can look like anything.
func (p *page) hunks(i int) []hunk {
	var hunks []hunk
	for {
		parts := strings.SplitN(p.at(i), " ", 5)
		if len(parts) < 4 || parts[0] != "@@" || parts[3] != "@@" {
			return hunks
		}
		h := hunk{start: i, section: strings.Join(parts[4:], "")}
		var oldLeft, newLeft int
		h.oldLine, oldLeft = span(parts[1])
		h.newLine, newLeft = span(parts[2])
		for i++; i < len(p.lines) && (oldLeft > 0 || newLeft > 0 || hasPrefix(p.at(i), `\`)); i++ {
			switch text := p.at(i); {
			case hasPrefix(text, "-"):
				oldLeft--
			case hasPrefix(text, "+"):
				newLeft--
			case text == "" || text[0] == ' ':
				oldLeft, newLeft = oldLeft-1, newLeft-1
			case text[0] != '\\':
				return hunks
			}
		}
		h.end = i
		hunks = append(hunks, h)
	}
}

// span reads "-12,3".
func span(s string) (first, length int) {
	from, size, sized := strings.Cut(strings.TrimLeft(s, "+-"), ",")
	first, _ = strconv.Atoi(from)
	if length = 1; sized {
		length, _ = strconv.Atoi(size)
	}
	return first, length
}

func (p *page) sumUp(start, end int) {
	added, removed := 0, 0
	for i := start + 1; i < end; i++ {
		if hasPrefix(p.at(i), "+") {
			added++
		} else if hasPrefix(p.at(i), "-") {
			removed++
		}
		p.drop(i, "generated line")
	}
	p.lines[start].text = fmt.Sprintf("[generated file: %d lines added, %d removed]", added, removed)
}

// narrow leaves one line of context around each change, under headers that give the right line numbers.
func (p *page) narrow(h hunk, file string, shown map[string]string) {
	changed := func(i int) bool { return i > h.start && i < h.end && hasPrefix(p.at(i), "+", "-", `\`) }
	wanted := func(i int) bool { return changed(i-1) || changed(i) || changed(i+1) }
	p.drop(h.start, "")
	oldLine, newLine := h.oldLine, h.newLine
	for i := h.start + 1; i < h.end; {
		if !wanted(i) {
			p.drop(i, "unchanged line")
			i, oldLine, newLine = i+1, oldLine+1, newLine+1
			continue
		}
		first, oldSize, newSize := i, 0, 0
		var change strings.Builder
		for ; i < h.end && wanted(i); i++ {
			if !hasPrefix(p.at(i), "+", `\`) {
				oldSize++
			}
			if !hasPrefix(p.at(i), "-", `\`) {
				newSize++
			}
			if changed(i) {
				change.WriteString(p.at(i) + "\n")
			}
		}
		header := fmt.Sprintf("@@ -%d,%d +%d,%d @@", oldLine, oldSize, newLine, newSize)
		if place, again := shown[change.String()]; again && change.Len() > len(place)+20 {
			p.lines[first].text = header + " [same change as " + place + "]"
			for j := first + 1; j < i; j++ {
				p.drop(j, "")
			}
			p.note("repeated change", 1)
		} else {
			shown[change.String()] = file + ":" + strconv.Itoa(newLine)
			p.lines[first].text = strings.TrimSpace(header+" "+h.section) + "\n" + p.at(first)
		}
		oldLine, newLine, h.section = oldLine+oldSize, newLine+newSize, ""
	}
}

// isGenerated recognises files that no one writes by hand.
func isGenerated(file string) bool {
	return hasSuffix(file, ".lock", "-lock.json", "-lock.yaml", ".lock.json", ".lockfile", "npm-shrinkwrap.json", "go.sum", "go.work.sum",
		"Package.resolved", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py")
}
