package compress

import (
	"slices"
	"strings"
)

// log gives each commit but the newest few one line, with whatever in its body warns or refers to something.
func (p *page) log(command string) {
	const whole, header = 2, 16 // commits, and the lines that one can have before its message
	if slices.ContainsFunc(p.lines, func(l line) bool { return hasPrefix(l.text, "diff --git ") }) {
		p.diff(command)
		return
	}
	// Someone who searches messages or picks a format wants to read them.
	if len(p.lines) <= p.budget || contains(command, "--grep", "--format", "--pretty") {
		return
	}
	commits, head, subject := 0, 0, false
	for i := range p.lines {
		text := p.at(i)
		s := strings.TrimSpace(text)
		if hash, ok := strings.CutPrefix(text, "commit "); ok && len(hash) >= 40 {
			if commits++; commits > whole {
				_, refs, _ := strings.Cut(hash, " ")
				head, subject = i, true
				p.lines[i].text = strings.TrimSpace(hash[:10] + " " + refs)
			}
			continue
		}
		if commits <= whole {
			continue
		}
		switch {
		case s == "", hasPrefix(text, "Merge: "):
		case hasPrefix(text, "Author: ") && i <= head+header:
			name, _, _ := strings.Cut(s[len("Author:"):], " <")
			p.lines[head].text += name
		case hasPrefix(text, "Date: ") && i <= head+header:
			if f := strings.Fields(s); len(f) == 7 { // Date: Mon Jan 2 15:04:05 2006 -0700
				p.lines[head].text += " " + f[3] + f[2] + f[5]
			} else {
				p.lines[head].text += " " + strings.Join(f[1:], " ")
			}
		case !hasPrefix(text, "    "): // A file of --stat or --name-status.
			p.lines[i].text = " " + strings.Join(strings.Fields(s), " ")
			continue
		case subject:
			p.lines[head].text += ": " + s
			subject = false
		case contains(s, "BREAKING", "reverts commit", "CVE-", "ecurity", "Fixes #", "Closes #"):
			continue
		default:
			p.drop(i, "message line")
		}
		p.drop(i, "")
	}
}

// status drops git's hints and joins long runs of files in one state. Every name stays.
func (p *page) status() {
	const longRun = 8
	state := func(i int) (prefix string, listed bool) {
		text := p.at(i)
		switch {
		case hasPrefix(text, "\tmodified: ", "\tnew file: ", "\tdeleted: "):
			return text[:len(text)-len(strings.TrimLeft(text[strings.IndexByte(text, ':')+1:], " "))], true
		case hasPrefix(text, " M ", "M  ", "A  ", " D ", "D  ", "?? "):
			return text[:3], true
		}
		return "\t", hasPrefix(text, "\t") && !strings.Contains(text, ": ")
	}
	for i := 0; i < len(p.lines); i++ {
		if hasPrefix(p.at(i), `  (use "git add`, `  (use "git restore`) {
			p.drop(i, "hint")
		}
		prefix, listed := state(i)
		if !listed {
			continue
		}
		end := i + 1
		for next, ok := state(end); ok && next == prefix; next, ok = state(end) {
			end++
		}
		if end-i >= longRun {
			var b strings.Builder
			for j := i + 1; j < end; j++ {
				b.WriteString(", " + p.at(j)[len(prefix):])
				p.drop(j, "")
			}
			p.lines[i].text += b.String()
		}
		i = end - 1
	}
}
