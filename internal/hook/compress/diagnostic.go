package compress

import "strings"

// A diagnostic is one message of a compiler or linter, with its excerpt and notes.
type diagnostic struct {
	start, end int // its lines
	file       string
	position   string // "3:7"
	place      string // both, as the tool spells them
	message    string
	warning    bool
}

// explanation returns what is said under a message, without the quoted source. Two
// "mismatched types" are the same error only if they expected the same type.
func (p *page) explanation(d diagnostic) string {
	var b strings.Builder
	for i := d.start + 1; i < d.end; i++ {
		s := strings.TrimSpace(p.at(i))
		_, _, _, located := location(s)
		if label, ok := strings.CutPrefix(s, "|"); ok {
			b.WriteString(strings.TrimLeft(label, " |^~-+_"))
		} else if !located && !isExcerpt(s) && !isCaret(p.at(i+1)) && digits(s) == 0 && !hasPrefix(s, "--> ", "- ", "= note: `") {
			b.WriteString(s)
		}
	}
	return b.String()
}

// diagnostics returns the page's messages, and the lines that name a file for the messages under them.
func (p *page) diagnostics() (all []diagnostic, headings []int) {
	heading := -1
	for i := 0; i < len(p.lines); i++ {
		text := p.at(i)
		if p.lines[i].gone || isBlank(text) {
			continue
		}
		s := strings.TrimSpace(text)
		var d diagnostic
		var ok bool
		switch {
		case !isIndented(text) && hasPrefix(strings.TrimSpace(p.at(i+1)), "--> "):
			d, ok = p.pointedAt(i)
		case isIndented(text) && heading >= 0 && digits(s) > 0:
			if d, ok = p.underHeading(i, heading); ok && heading == i-1 {
				headings = append(headings, heading)
			}
		case !isIndented(text) || contains(s, ": warning ", ": error ", " - error", " - warning", "Warning: "):
			level := ""
			if hasPrefix(s, "[WARNING] ", "[ERROR] ", "w: ", "e: ") { // Maven, Kotlin
				level, s, _ = strings.Cut(s, " ")
			}
			d, ok = p.placedFirst(i, level, s)
			if heading = -1; !ok && !strings.Contains(s, " ") && len(text) <= maxName {
				heading = i
			}
		}
		if ok {
			all, i = append(all, p.completed(d, s)), d.end-1
		}
	}
	return all, headings
}

// pointedAt reads the form of Rust and Ruff: the message, and under it "--> a.rs:3:7".
func (p *page) pointedAt(i int) (diagnostic, bool) {
	file, position, _, ok := location(strings.TrimPrefix(strings.TrimSpace(p.at(i+1)), "--> ") + ":")
	if !ok {
		return diagnostic{}, false
	}
	return diagnostic{start: i, end: p.endOfDetail(i + 2), file: file, position: position, message: p.at(i)}, true
}

// underHeading reads the form of ESLint: "3:7  error  text", under the file's name.
func (p *page) underHeading(i, heading int) (diagnostic, bool) {
	f := strings.Fields(p.at(i))
	if len(f) < 3 || !strings.Contains(f[0], ":") || !oneOf(f[1], "error", "warning", "✖", "⚠") {
		return diagnostic{}, false
	}
	return diagnostic{start: i, end: i + 1, file: p.at(heading), position: f[0], message: strings.Join(f[1:], " ")}, true
}

// placedFirst reads the usual form, "a.c:3:7: text", from s, which is line i without its level.
func (p *page) placedFirst(i int, level, s string) (diagnostic, bool) {
	file, position, message, ok := location(s)
	// With no more than a name after it, the place is a frame of a Python traceback.
	if !ok || !strings.Contains(message, " ") || hasPrefix(message, "in ") {
		return diagnostic{}, false
	}
	d := diagnostic{start: i, end: p.endOfDetail(i + 1), file: file, position: position, message: level + message}
	if above := p.at(i - 1); hasPrefix(above, file) && !p.lines[i-1].held && contains(above, ": In function ", ": In member function ", ": At top level") {
		d.start--
	}
	return d, true
}

// completed adds what every form of message has. The line that it was read from is s.
func (p *page) completed(d diagnostic, s string) diagnostic {
	if d.place = d.file + ":" + d.position; hasPrefix(s, d.file+"(") {
		d.place = d.file + "(" + strings.Replace(d.position, ":", ",", 1) + ")"
	}
	if at := strings.LastIndex(d.message, " ["); at > 0 && hasSuffix(d.message, "proj]") { // MSBuild adds the project.
		d.message = d.message[:at]
	}
	d.warning = hasPrefix(d.message, "warning", "[WARNING]", "w:", "note", "⚠") || strings.Contains(d.message, "Warning: ")
	if !d.warning {
		d.message += " " + p.explanation(d)
	}
	return d
}

// endOfDetail returns the line after the excerpt and notes that start at line i.
func (p *page) endOfDetail(i int) int {
	for ; i < len(p.lines) && !p.lines[i].gone; i++ {
		text := p.at(i)
		s := strings.TrimSpace(text)
		_, _, message, located := location(s)
		switch {
		case s == "":
			// TypeScript sets its excerpt off with a blank line.
			if digits(p.at(i+1)) == 0 || !isCaret(p.at(i+2)) {
				return i
			}
		case located && !hasPrefix(message, "note:"), hasPrefix(s, "--- FAIL", "at "):
			return i
		case located, isExcerpt(s), hasPrefix(s, "help:", "note:", "...", "[ERROR]   "):
		case isVerdict(s), !isIndented(text) && !isCaret(p.at(i+1)):
			return i
		}
	}
	return i
}

func isCaret(s string) bool { return only(strings.TrimSpace(s), "^~") }

// isExcerpt recognises quoted source: "12 | x := 1", or the "| ^^^" under it.
func isExcerpt(s string) bool {
	n := digits(s)
	return hasPrefix(strings.TrimLeft(s[n:], " "), "|") || n > 0 && hasPrefix(strings.TrimLeft(s[n:], " "), "+ ", "- ", "~ ") || isCaret(s)
}

// location splits "a.c:3:7: text", "a.ts(3,7): text", "A.java:[3,7] text" or "a.ts:3:7 - text".
func location(s string) (file, position, rest string, ok bool) {
	from := 0
	if len(s) > 2 && s[1] == ':' && s[2] == '\\' { // A Windows drive.
		from = 2
	}
	end := strings.IndexAny(s[from:], ":( ") + from
	if end <= from || s[end] == ' ' {
		return "", "", "", false
	}
	file, rest = s[:end], strings.TrimPrefix(s[end+1:], "[")
	dot := strings.LastIndexByte(file, '.')
	n := digits(rest)
	if n == 0 || dot < 0 || dot+1 == len(file) || !isLetter(file[dot+1]) {
		return "", "", "", false
	}
	position, rest = rest[:n], rest[n:]
	if hasPrefix(rest, ":", ",") {
		if n = digits(rest[1:]); n > 0 {
			position, rest = position+":"+rest[1:n+1], rest[n+1:]
		}
	}
	if !hasPrefix(rest, ":", ")", "]", " ") {
		return "", "", "", false
	}
	return file, position, strings.TrimLeft(rest, ":)]- "), true
}
