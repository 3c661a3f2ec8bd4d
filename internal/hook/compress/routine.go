package compress

import "strings"

const (
	passingTest  = "passing-test line"
	progressLine = "progress line"
)

// dropRoutine drops passing tests and progress.
func (p *page) dropRoutine(kind Kind) {
	failed, step := false, -1
	for i := range p.lines {
		l := &p.lines[i]
		if l.gone {
			continue
		}
		l.text = lastFrame(l.text)
		s := strings.TrimSpace(l.text)
		switch {
		case s == "":
		case isPass(s, kind):
			p.drop(i, passingTest)
			p.dropTAPDetail(i)
		case hasPrefix(s, "=== RUN ", "=== PAUSE ", "=== CONT ", "# Subtest: ", "[ RUN      ]") || s == "PASS":
			p.drop(i, "")
		case alarming(s):
			if kind == Install && step >= 0 { // It names the package that failed.
				p.lines[step].gone = false
				p.note(progressLine, -1)
			}
			failed, step = true, -1
		case kind == Other, kind == Test && failed && isIndented(l.text): // A test can be named or print anything.
		case isProgress(s, kind) && i < len(p.lines)-1:
			if p.drop(i, progressLine); !isIndented(l.text) {
				step = i
			}
		}
	}
	p.nameUnpassed()
	if kind == Test {
		p.dropEmptyHeadings()
		p.dropQuietPackages()
	}
}

// lastFrame returns what a terminal would show of a line that redraws itself.
func lastFrame(s string) string {
	s = strings.TrimRight(s, "\r")
	if i := strings.LastIndexByte(s, '\r'); i >= 0 && !alarming(s[:i]) {
		return s[i+1:]
	}
	return s
}

func isPass(s string, kind Kind) bool {
	switch {
	// A failure can quote a pass.
	case hasPrefix(s, "FAIL", "ERROR", "E ", ">", "+", "- ", "left:", "right:", "not ok "), strings.Contains(s, "_test.go:"):
		return false
	case hasPrefix(s, "--- PASS: ", "[       OK ]"), hasSuffix(s, " ... ok"):
		return true
	case strings.Contains(s, "::") && (strings.Contains(s, " PASSED") || hasPrefix(s, "PASSED ")) && !contains(s, " FAILED", " ERROR"):
		return true
	case kind == Other && !hasPrefix(s, "✓ ", "✔ ", "ok "), kind == Install:
		return false
	case hasPrefix(s, "✓ ", "✔ ", "√ "):
		return !contains(s, " built in ", "Compiled ", " modules transformed")
	case hasPrefix(s, "ok "):
		return digits(s[3:]) > 0 && !contains(s, "# SKIP", "# TODO")
	case hasPrefix(s, "PASS ", "PASS: ", "Passed ", "(pass) ", "[PASS] "), hasSuffix(s, " PASSED", " ... OK", ".. ok", ".t ok"):
		return true
	case hasPrefix(s, "[INFO] Tests run: "):
		return strings.Contains(s, "Failures: 0, Errors: 0") && strings.Contains(s, "Time elapsed")
	}
	return strings.Contains(s, " Test ") && strings.Contains(s, "   Passed ")
}

// dropTAPDetail drops the YAML block that follows a passing TAP test.
func (p *page) dropTAPDetail(i int) {
	if strings.TrimSpace(p.at(i+1)) != "---" {
		return
	}
	end := i + 2
	for hasPrefix(strings.TrimSpace(p.at(end)), "duration_ms: ", "type: ") {
		end++
	}
	for j := i + 1; j <= end && strings.TrimSpace(p.at(end)) == "..."; j++ {
		p.drop(j, "")
	}
}

// dropEmptyHeadings drops the name of a suite whose tests all passed.
func (p *page) dropEmptyHeadings() {
	indent := func(s string) int { return len(s) - len(strings.TrimLeft(s, " ")) }
	for i := len(p.lines) - 2; i >= 0; i-- {
		text := p.at(i)
		if p.lines[i].gone || !p.lines[i+1].gone || isBlank(text) || !hasPrefix(text, " ", "▶") || alarming(text) {
			continue
		}
		end := i + 1
		for end < len(p.lines) && p.lines[end].gone && indent(p.at(end)) > indent(text) {
			end++
		}
		if end > i+1 && indent(p.at(end)) <= indent(text) {
			p.drop(i, "")
		}
	}
}

// dropPassedConsoles drops what Jest shows of the console under a file that passed.
func (p *page) dropPassedConsoles() {
	for i := 0; i < len(p.lines); i++ {
		if !hasPrefix(strings.TrimSpace(p.at(i)), "PASS ") || p.at(i+1) != "  ● Console" {
			continue
		}
		p.drop(i+1, "")
		routine := false // Warnings and errors stay.
		for i += 2; i < len(p.lines) && (isBlank(p.at(i)) || hasPrefix(p.at(i), "    ")); i++ {
			if method, ok := strings.CutPrefix(p.at(i), "    console."); ok {
				routine = oneOf(method, "log", "info", "debug")
			}
			if routine && !alarming(p.at(i)) {
				p.drop(i, passingTest)
			}
		}
		i--
	}
}
