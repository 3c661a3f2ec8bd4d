package compress

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// listing sums up the folders of dependencies and names each folder once.
func (p *page) listing(command string) {
	if len(p.lines) <= p.budget {
		return
	}
	switch {
	case slices.ContainsFunc(p.lines[:4], func(l line) bool { return hasPrefix(l.text, "├──", "└──", "|--", "`--") }):
		p.tree(command)
	case slices.ContainsFunc(p.lines[:4], func(l line) bool { return isLong(l.text) }):
		p.dropBulkSections(command)
		p.longListing()
	default:
		p.dropBulkSections(command)
		p.paths(command)
	}
}

// bulk returns the part of a path that ends in a folder of dependencies or caches,
// unless the command asked for that folder.
func bulk(name, command string) string {
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		end += len(part) + 1
		if oneOf(part, "node_modules", ".git", "__pycache__", ".venv", "venv", "site-packages", ".next", ".tox", ".mypy_cache",
			".pytest_cache", ".gradle", ".fingerprint", "incremental") && end <= len(name) && !strings.Contains(command, part) {
			return name[:end]
		}
	}
	return ""
}

// dropBulkSections drops what ls -R prints under a heading such as "./node_modules/a:".
func (p *page) dropBulkSections(command string) {
	inside := false
	for i, l := range p.lines {
		if dir, ok := strings.CutSuffix(l.text, ":"); ok && p.at(i-1) == "" {
			inside = bulk(dir+"/", command) != ""
		}
		if inside && !hasPrefix(l.text, "ls: ") {
			p.drop(i, "dependency line")
		}
	}
}

// An entry is a line of a listing that names a file.
type entry struct {
	index   int
	section string // the heading that ls -R has put above it
	series  string // what it has in common with names that differ only in a number
}

func (p *page) entries() (entries []entry) {
	section := ""
	for i, l := range p.lines {
		switch {
		case l.gone, l.text == "", strings.Contains(l.text, ": "): // The last is a complaint.
		case hasSuffix(l.text, ":"):
			section = strconv.Itoa(i) + ":"
		default:
			entries = append(entries, entry{i, section, section + withoutNumbers(l.text)})
		}
	}
	return entries
}

// paths writes the files that share a folder and an extension on one line, and of a numbered series only the ends.
func (p *page) paths(command string) {
	const fewest, series = 4, 12
	entries, numbered := p.entries(), map[string]int{}
	for _, e := range entries {
		numbered[e.series]++
	}
	plainNames := 0
	groups := groupBy(entries, func(e entry) string {
		dir, name := path.Split(p.at(e.index))
		switch folder := bulk(p.at(e.index), command); {
		case folder != "":
			return folder
		case numbered[e.series] >= series:
			return e.section + dir + "\x00" + withoutNumbers(name)
		}
		plainNames++
		return e.section + dir + "\x00" + path.Ext(name)
	})
	most := plainNames
	if plainNames > 10*p.budget {
		most = max(fewest, 10*p.budget/len(groups))
	}
	for _, group := range groups {
		if len(group) < fewest {
			continue
		}
		first, others := &p.lines[group[0].index], group[1:]
		for _, e := range others {
			p.drop(e.index, "")
		}
		switch dir := bulk(first.text, command); {
		case dir != "":
			first.text = dir + " [" + count(len(group), "path") + "]"
			p.note("dependency path", len(group))
		case numbered[group[0].series] >= series:
			first.text += p.beside(others[len(others)-1:], len(others))
		default:
			first.text += p.beside(others[:min(len(others), most)], len(others))
		}
	}
}

// beside names some files, and counts the rest of the total.
func (p *page) beside(listed []entry, total int) string {
	names := make([]string, len(listed))
	for i, e := range listed {
		names[i] = path.Base(p.at(e.index))
	}
	text := " [beside it: " + strings.Join(names, ", ")
	if more := total - len(listed); more > 0 {
		text += " and " + count(more, "other")
		p.note("name", more)
	}
	return text + "]"
}

func isLong(s string) bool { return len(s) > 11 && only(s[:10], "-dlrwxsStT") }

// longListing gives the mode and owner of ls -l only where they change.
func (p *page) longListing() {
	const fixed = 4 // mode, links, owner, group
	previous := ""
	for i, l := range p.lines {
		fields := strings.Fields(l.text)
		if l.gone || !isLong(l.text) || len(fields) < 8 {
			previous = ""
			continue
		}
		if same := strings.Join(fields[:fixed], " "); same != previous {
			previous = same
			continue
		}
		rest := l.text
		for _, field := range fields[:fixed] {
			rest = strings.TrimLeft(rest[len(field):], " ")
		}
		p.lines[i].text = " " + rest
		p.note("repeated owner", 1)
	}
	p.cutSeries(func(s string) string { return withoutNumbers(strings.TrimSpace(s)) })
}

func (p *page) tree(command string) {
	inside := -1
	for i, l := range p.lines {
		name := strings.TrimLeft(l.text, "│├└─|`- \u00a0")
		depth := len([]rune(l.text[:len(l.text)-len(name)]))
		if inside >= 0 && depth > inside {
			p.cut(i, "dependency line")
		} else if inside = -1; bulk(name+"/", command) != "" {
			inside = depth
		}
	}
	p.cutSeries(withoutNumbers)
}

// cutSeries cuts the middle of each long run of lines with one key.
func (p *page) cutSeries(key func(string) string) {
	const series = 8
	for i := 0; i < len(p.lines); {
		start, k := i, key(p.at(i))
		for i++; i < len(p.lines) && key(p.at(i)) == k; {
			i++
		}
		for j := start + 1; i-start >= series && j < i-1; j++ {
			p.cut(j, "numbered name")
		}
	}
}
