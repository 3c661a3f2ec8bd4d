package compress

import "strings"

// goTestStart reads the line after which a Go test's output comes.
func goTestStart(text string) (name string, ok bool) {
	if !hasPrefix(text, "=== RUN ", "=== CONT ", "=== NAME ") {
		return "", false
	}
	return strings.TrimSpace(text[len("=== RUN "):]), true
}

// goTestEnd reads the line that gives a Go test's verdict, which is "" for any other line.
func goTestEnd(text string) (name, verdict string) {
	if text = strings.TrimSpace(text); hasPrefix(text, "--- PASS: ", "--- FAIL: ", "--- SKIP: ") {
		verdict, text, _ = strings.Cut(text[len("--- "):], ": ")
		name, _, _ = strings.Cut(text, " ")
	}
	return name, verdict
}

// dropPassedLogs drops what passing Go tests logged under -v.
func (p *page) dropPassedLogs() {
	logged := map[string][]int{}
	running := ""
	for i, l := range p.lines {
		started, starts := goTestStart(l.text)
		name, verdict := goTestEnd(l.text)
		switch {
		case starts:
			running = started
			logged[running] = append(logged[running], i)
		case verdict != "":
			for _, j := range logged[name] {
				if verdict == "PASS" && isIndented(p.at(j)) {
					p.drop(j, passingTest)
				} else if verdict == "PASS" {
					p.drop(j, "")
				}
			}
			delete(logged, name)
			running = ""
		case running != "" && hasPrefix(l.text, "    "):
			logged[running] = append(logged[running], i)
		case hasPrefix(l.text, "WARNING: DATA RACE", "panic: "):
			running = ""
		}
	}
}

// nameUnpassed brings back the line that says which Go test printed what follows, unless
// that test passed. For a test that ends the process, no other line has its name.
func (p *page) nameUnpassed() {
	passed := map[string]bool{}
	for i := len(p.lines) - 2; i >= 0; i-- {
		text := p.at(i)
		if hasPrefix(text, "ok  \t", "FAIL\t") { // The next package can have tests of the same names.
			clear(passed)
		} else if name, verdict := goTestEnd(text); verdict != "" {
			passed[name] = verdict != "FAIL"
		} else if name, starts := goTestStart(text); starts && !passed[name] && !hasPrefix(strings.TrimSpace(p.at(i+1)), "=== ", "--- ") {
			p.lines[i].gone, p.lines[i].held = false, true
		}
	}
}

// dropQuietPackages drops Go's line for each package that passed, when there are many.
func (p *page) dropQuietPackages() {
	var passed []int
	for i, l := range p.lines {
		if hasPrefix(l.text, "ok  \t") && !strings.Contains(l.text, "coverage:") {
			passed = append(passed, i)
		}
	}
	if len(passed) > p.budget/4 {
		for _, i := range passed[1 : len(passed)-1] {
			p.drop(i, "passing package")
		}
	}
}
