package shell

import (
	"strings"
	"unicode/utf8"
)

// written returns what the command has put in the file that a word names.
func (a *analysis) written(word string) string { return a.files[a.abs(word)] }

// read returns the content of the files that a word names.
func (a *analysis) read(word string, tree bool, stdin string) string {
	if word == "-" || word == "/dev/stdin" || word == "/dev/fd/0" {
		return stdin
	}
	name := a.abs(word)
	content, written := a.files[name]
	if !a.spend(len(content)) {
		return opaque
	}
	if written && !a.extended[name] {
		return content
	}
	if target, linked := a.links[name]; linked {
		word = target
	}
	switch {
	case name == "/dev/null":
		return ""
	case isSocket(name):
		return a.download()
	}
	out := ""
	for _, o := range a.objects(word, tree) {
		a.emitFile(Effect{Op: Read, Object: o})
		out += a.content(o)
	}
	if written { // What was there is on lines of its own.
		return content + "\n" + out
	}
	return out
}

// readAll returns the content of the files that some words name.
func (a *analysis) readAll(words []string, tree bool, stdin string) string {
	var out strings.Builder
	for _, word := range words {
		out.WriteString(a.read(word, tree, stdin))
	}
	return out.String()
}

// endless files never come to an end.
const endless = "/dev/zero /dev/urandom /dev/random"

func isSocket(name string) bool {
	return strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/")
}

// writing returns the effect of writing to a file, at its end or in its place.
func writing(appends bool) Op {
	if appends {
		return Edit
	}
	return Write
}

// write puts content in the file that a word names. Op is Write or Edit.
func (a *analysis) write(op Op, word, content string) {
	name := a.abs(word)
	if target, linked := a.links[name]; linked {
		word, name = target, target
	}
	switch {
	case word == "" || name == "/dev/null":
	case a.sinks[name] != nil:
		a.sinks[name](content)
	case name == "/dev/stdout" || name == "/dev/stderr" || name == "/dev/tty" || strings.HasPrefix(name, "/dev/fd/"):
		a.show(content + a.files[name])
	case isSocket(name):
		a.send(strings.Split(name, "/")[3], content)
	case a.spend(len(content)):
		a.store(op, word, name, content)
	}
}

// store is [analysis.write] for a real file, whose path is name.
func (a *analysis) store(op Op, word, name, content string) {
	if Among(endless, a.leading(content).Path) && utf8.RuneCountInString(content) == 1 {
		a.touch(Effect{Op: Fill}, word)
	}
	if a.shellFed[name] && a.fetched(content) { // A named pipe closes the circle.
		a.emit(Effect{Op: Expose})
	}
	if a.tested[name] && content != "" { // It looked first, as in: test -f .env || cp .env.example .env
		a.touch(Effect{Op: Edit, Content: a.spell(content), Fetched: a.fetched(content)}, word)
		op = Edit
	} else {
		a.touch(Effect{Op: op, Content: a.spell(content), Exact: !marked(content), Fetched: a.fetched(content)}, word)
	}
	a.flow(Copy, content, public(name))
	before, written := a.files[name]
	if op == Write {
		before = ""
	}
	a.extended[name] = op == Edit && (!written || a.extended[name])
	if a.spend(len(before) / 16) { // Copying is that much cheaper than following.
		a.files[name] = before + content
	}
}

// contents is [analysis.read] for a copy, where what matters is not the reading but where the data goes.
func (a *analysis) contents(word string, tree bool) string {
	before := len(a.effects)
	content := a.read(word, tree, "")
	if !a.exceeded {
		a.effects = a.effects[:before]
	}
	return content
}
