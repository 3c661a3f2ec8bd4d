package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/jsonc"

	"warden/internal/config"
)

// jsonText edits JSON, with or without comments, by splicing its text.
type jsonText struct {
	text  []byte
	plain []byte // text with its comments and trailing commas blanked, so offsets agree

	listed map[int][]item // the children found so far, by their parent's offset
}

func (j *jsonText) children(parent item) []item {
	list, ok := j.listed[parent.at]
	if !ok {
		list = items(parent.value, parent.at)
		j.listed[parent.at] = list
	}
	return list
}

func parseJSON(path string, text []byte) (*jsonText, error) {
	j := &jsonText{text: text, plain: text, listed: map[int][]item{}}
	if blank(text) {
		return j, nil
	}
	// One pass both validates a file without comments and lists its members.
	root, _ := j.walk(nil)
	if list, err := strictItems(root.value, root.at); err == nil {
		j.listed[root.at] = list
	} else {
		j.plain = jsonc.ToJSON(text)
		if err := config.DecodeJSON(path, j.plain, new(jsontext.Value), lenient()); err != nil {
			return nil, err
		}
	}
	if jsontext.Value(j.plain).Kind() != '{' {
		return nil, &config.InputError{File: path, Line: 1, Err: errors.New("it must hold a JSON object")}
	}
	return j, nil
}

// strict reports whether the text was read as it is, without a copy in which comments are blanked.
func (j *jsonText) strict() bool { return len(j.text) > 0 && &j.plain[0] == &j.text[0] }

// edited is [parseJSON] for a small change in a large file: it validates only the
// innermost object or list around the difference. It returns nil if that does not settle it.
func (j *jsonText) edited(text []byte) *jsonText {
	if !j.strict() {
		return nil
	}
	from := commonPrefix(j.text, text)
	to, grown := len(j.text)-commonSuffix(j.text[from:], text[from:]), len(text)-len(j.text)
	encloses := func(it item) bool {
		return it.at < from && to < it.end && (it.value.Kind() == '{' || it.value.Kind() == '[')
	}
	around, _ := j.walk(nil)
	if !encloses(around) {
		return nil
	}
	for list := j.children(around); slices.ContainsFunc(list, encloses); list = j.children(around) {
		around = list[slices.IndexFunc(list, encloses)]
	}
	inside, err := strictItems(text[around.at:around.end+grown], around.at)
	if err != nil {
		return nil
	}
	moved := func(offset int) int {
		if offset >= around.end {
			return offset + grown
		}
		return offset
	}
	next := &jsonText{text: text, plain: text, listed: map[int][]item{around.at: inside}}
	for parent, list := range j.listed {
		if parent < around.at || parent >= around.end {
			list = slices.Clone(list)
			for i, it := range list {
				at, end := moved(it.at), moved(it.end)
				list[i] = item{it.name, text[at:end:end], moved(it.start), at, end}
			}
			next.listed[moved(parent)] = list
		}
	}
	return next
}

// walk follows key as far as it exists, and returns the item there and how many names it took.
func (j *jsonText) walk(key []string) (at item, depth int) {
	at.end = len(bytes.TrimRight(j.plain, " \t\r\n"))
	at.at = at.end - len(bytes.TrimLeft(j.plain[:at.end], " \t\r\n"))
	at.start, at.value = at.at, j.plain[at.at:at.end]
	for ; depth < len(key) && at.value.Kind() == '{'; depth++ {
		list := j.children(at)
		i := index(list, key[depth])
		if i < 0 {
			break
		}
		at = list[i]
	}
	return at, depth
}

func (j *jsonText) get(key []string) jsontext.Value {
	if at, depth := j.walk(key); depth == len(key) && len(at.value) > 0 {
		return at.value
	}
	return nil
}

func (j *jsonText) put(key []string, value jsontext.Value) ([]byte, error) {
	if blank(j.text) {
		return append(j.render(nest(key, value), "", true), '\n'), nil
	}
	at, depth := j.walk(key)
	switch {
	case depth == len(key) || at.value.Kind() == 'n':
		indent, own := j.indentOf(at.start)
		return splice(j.text, at.at, at.end, j.render(nest(key[depth:], value), indent, own)), nil
	case at.value.Kind() != '{':
		return nil, fmt.Errorf("%s must be an object", strings.Join(key[:depth], "."))
	}
	return j.insert(at, append(quote(key[depth]), ": "...), nest(key[depth+1:], value)), nil
}

func (j *jsonText) remove(key []string) ([]byte, error) {
	parent, _ := j.walk(key[:len(key)-1])
	list := j.children(parent)
	return j.cut(parent, list, index(list, key[len(key)-1])), nil
}

// insert adds a last child to an object or list, laid out like its neighbours.
func (j *jsonText) insert(parent item, label []byte, value jsontext.Value) []byte {
	eol := lineEnd(j.text)
	list := j.children(parent)
	if len(list) == 0 {
		outer, _ := j.indentOf(parent.start)
		indent := outer + j.unit()
		inside := bytes.TrimRight(j.text[parent.at+1:parent.end-1], " \t\r\n") // comments
		if comma := j.commaAfter(parent.at+1, parent.end); comma >= 0 {        // It trails nothing.
			inside = splice(inside, comma-parent.at-1, comma-parent.at)
		}
		return splice(j.text, parent.at+1, parent.end-1, inside, []byte(eol+indent), label, j.render(value, indent, true), []byte(eol+outer))
	}
	last := list[len(list)-1]
	indent, own := j.indentOf(last.start)
	if !own {
		return splice(j.text, last.end, last.end, []byte(", "), label, j.render(value, "", false))
	}
	// A comment after the last child stays with it, and a trailing comma stays trailing.
	tail := bytes.TrimRight(j.text[last.end:parent.end-1], " \t\r\n")
	before, after := ",", ""
	if j.commaAfter(last.end, parent.end) >= 0 {
		before, after = "", ","
	}
	return splice(j.text, last.end, last.end+len(tail), []byte(before), tail, []byte(eol+indent), label, j.render(value, indent, true), []byte(after))
}

// cut removes one child, and the comma and the line that were its own.
func (j *jsonText) cut(parent item, list []item, i int) []byte {
	from, to, text := list[i].start, list[i].end, j.text
	if comma := j.commaAfter(to, parent.end); comma >= 0 {
		text = splice(text, comma, comma+1)
	} else if i > 0 {
		comma = j.commaAfter(list[i-1].end, from)
		text, from, to = splice(text, comma, comma+1), from-1, to-1
	}
	space := len(bytes.TrimRight(text[:from], " \t"))
	rest := bytes.TrimLeft(text[to:], " \t")
	switch {
	case text[space-1] == '\n' && (rest[0] == '\r' || rest[0] == '\n'):
		from, to = space, to+bytes.IndexByte(text[to:], '\n')+1
	case text[space-1] != '\n' && i > 0:
		from = space
	default:
		to = len(text) - len(rest)
	}
	text = splice(text, from, to)
	if inside := text[parent.at+1:]; len(list) == 1 {
		if rest := bytes.TrimLeft(inside, " \t\r\n"); rest[0] == '}' || rest[0] == ']' {
			text = splice(text, parent.at+1, len(text)-len(rest))
		}
	}
	return text
}

// commaAfter returns the place of a comma that follows from, past comments, or -1.
func (j *jsonText) commaAfter(from, limit int) int {
	for at := from; at < limit; at++ {
		switch rest := j.text[at:limit]; {
		case rest[0] == ',':
			return at
		case bytes.HasPrefix(rest, []byte("//")):
			at += bytes.IndexByte(rest, '\n')
		case bytes.HasPrefix(rest, []byte("/*")):
			at += 3 + bytes.Index(rest[2:], []byte("*/"))
		case !blank(rest[:1]):
			return -1
		}
	}
	return -1
}

// indentOf returns the indentation of the line that holds at, and whether at comes first on it.
func (j *jsonText) indentOf(at int) (indent string, first bool) {
	line := j.text[bytes.LastIndexByte(j.text[:at], '\n')+1 : at]
	rest := bytes.TrimLeft(line, " \t")
	return string(line[:len(line)-len(rest)]), len(rest) == 0
}

// unit returns one level of the file's indentation.
func (j *jsonText) unit() string {
	if first := bytes.IndexByte(j.plain, '"'); first >= 0 {
		if indent, own := j.indentOf(first); own && indent != "" {
			return indent
		}
	}
	return "  "
}

func (j *jsonText) render(value jsontext.Value, indent string, multiline bool) []byte {
	value = value.Clone()
	if multiline {
		_ = value.Indent(jsontext.WithIndentPrefix(indent), jsontext.WithIndent(j.unit()))
	} else {
		_ = value.Compact(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	}
	return bytes.ReplaceAll(value, []byte("\n"), []byte(lineEnd(j.text)))
}
