package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"warden/internal/config"
)

// The limits of a TOML file. It is parsed whole after each change, and the library compares each key with its siblings.
const (
	maxTOML      = 1 << 20
	maxTOMLKeys  = 10_000
	maxTOMLDepth = 100 // of a dotted key, with that of its table
)

// tomlText edits TOML by splicing whole statements.
type tomlText struct {
	text       []byte
	tree       map[string]any
	statements []statement
}

// A statement is a table header or an assignment.
type statement struct {
	key        []string // from the root
	table      int      // how many of those names its table's header supplies
	header     bool
	start, end int // its whole lines
	from, to   int // an assignment's value
}

func parseTOML(path string, text []byte) (*tomlText, error) {
	t := &tomlText{text: text, tree: map[string]any{}}
	var parser unstable.Parser
	var table []string
	keys := 0
	for parser.Reset(text); parser.NextExpression(); { // Unmarshal reports what stops it.
		s := newStatement(text, parser.Expression(), table)
		if keys += countKeys(parser.Expression()); keys > maxTOMLKeys || len(s.key) > maxTOMLDepth {
			return nil, &config.InputError{File: path, Line: config.LineAt(text, s.start), Err: fmt.Errorf("past the limit of %d keys, nested at most %d deep", maxTOMLKeys, maxTOMLDepth)}
		}
		table, t.statements = s.key[:s.table], append(t.statements, s)
	}
	if err := toml.Unmarshal(text, &t.tree); err != nil {
		line := 0
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = decode.Position()
		}
		return nil, &config.InputError{File: path, Line: line, Err: fmt.Errorf("not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))}
	}
	return t, nil
}

func countKeys(node *unstable.Node) (keys int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		keys += countKeys(children.Node())
	}
	return keys
}

// newStatement describes an expression that follows the header of table.
func newStatement(text []byte, node *unstable.Node, table []string) statement {
	s := statement{header: node.Kind != unstable.KeyValue}
	if !s.header {
		s.key = slices.Clone(table)
	}
	for names := node.Key(); names.Next(); {
		name := names.Node()
		s.key, s.to = append(s.key, string(name.Data)), int(name.Raw.Offset+name.Raw.Length)
	}
	s.table, s.start, s.end = len(s.key), bytes.LastIndexByte(text[:s.to], '\n')+1, len(text)
	if !s.header {
		s.table, s.from = len(table), len(text)-len(bytes.TrimLeft(text[s.to:], " \t="))
		s.to = int(node.Raw.Offset + node.Raw.Length)
	}
	if i := bytes.IndexByte(text[s.to:], '\n'); i >= 0 {
		s.end = s.to + i + 1
	}
	return s
}

// lookup returns the decoded value at key, or nil.
func (t *tomlText) lookup(key []string) any {
	var at any = t.tree
	for _, name := range key {
		table, _ := at.(map[string]any)
		at = table[name]
	}
	return at
}

func (t *tomlText) get(key []string) jsontext.Value {
	at := t.lookup(key)
	if at == nil {
		return nil
	}
	data, _ := json.Marshal(at, json.Deterministic(true), json.WithMarshalers(json.MarshalFunc(func(f float64) ([]byte, error) {
		if data, err := json.Marshal(f); err == nil {
			return data, nil
		}
		return quote(fmt.Sprint(f)), nil // JSON has no inf or nan.
	})))
	return data
}

func under(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}

// inline rewrites the assignment whose value holds key, if there is one.
func (t *tomlText) inline(key []string, value jsontext.Value) ([]byte, bool) {
	for _, s := range t.statements {
		if !s.header && under(key, s.key) && (value != nil || len(s.key) < len(key)) {
			return splice(t.text, s.from, s.to, []byte(tomlValue(within(t.get(s.key), key[len(s.key):], value)))), true
		}
	}
	return nil, false
}

// within returns v with value at key.
func within(v jsontext.Value, key []string, value jsontext.Value) jsontext.Value {
	if len(key) == 0 {
		return value
	}
	return With(v, key[0], within(member(items(v, 0), key[0]), key[1:], value))
}

func (t *tomlText) put(key []string, value jsontext.Value) ([]byte, error) {
	for depth := range key {
		above := t.lookup(key[:depth])
		if _, isTable := above.(map[string]any); above != nil && !isTable {
			return nil, fmt.Errorf("%s must be a table", strings.Join(key[:depth], "."))
		}
	}
	if text, ok := t.inline(key, value); ok {
		return text, nil
	}
	if t.lookup(key) != nil { // A table gives way to another kind of value.
		text, _ := t.remove(key)
		without, err := parseTOML("", text)
		if err != nil {
			return nil, err
		}
		return without.put(key, value)
	}
	parent := key[:len(key)-1]
	if value.Kind() != '{' {
		for _, s := range slices.Backward(t.statements) {
			if s.table <= len(parent) && under(s.key, parent) && s.header == (len(s.key) == len(parent)) {
				return t.insert(s.end, tomlKey(key[s.table:])+" = "+tomlValue(value)+"\n"), nil
			}
		}
		if len(parent) == 0 {
			return t.insert(0, tomlKey(key)+" = "+tomlValue(value)+"\n"), nil
		}
		key, value = parent, nest(key[len(parent):], value)
	}
	section := "[" + tomlKey(key) + "]\n"
	for name, v := range Members(value) {
		section += tomlKey([]string{name}) + " = " + tomlValue(v) + "\n"
	}
	at := len(t.text)
	for _, s := range t.statements { // Keep it with its relatives.
		if len(key) > 1 && under(s.key[:s.table], key[:len(key)-1]) {
			at = s.end
		}
	}
	if at > 0 {
		section = "\n" + section
	}
	return t.insert(at, section), nil
}

func (t *tomlText) insert(at int, lines string) []byte {
	if at > 0 && t.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	return splice(t.text, at, at, []byte(strings.ReplaceAll(lines, "\n", lineEnd(t.text))))
}

func (t *tomlText) remove(key []string) ([]byte, error) {
	if text, ok := t.inline(key, nil); ok {
		return text, nil
	}
	text, eol := t.text, lineEnd(t.text)
	for i, s := range slices.Backward(t.statements) {
		if !under(s.key, key) {
			continue
		}
		from := s.start
		if !s.header && s.table >= len(key) { // Comments inside a table go with it.
			from = t.statements[i-1].end
		} else if s.header && bytes.HasSuffix(text[:from], []byte(eol+eol)) {
			from -= len(eol)
		}
		text = splice(text, from, s.end)
	}
	return text, nil
}

func tomlKey(key []string) string {
	names := slices.Clone(key)
	for i, name := range names {
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
			names[i] = tomlString(name)
		}
	}
	return strings.Join(names, ".")
}

func tomlString(s string) string { return strings.ReplaceAll(string(quote(s)), "\x7f", `\u007f`) }

func tomlValue(v jsontext.Value) string {
	var parts []string
	switch v.Kind() {
	case '"':
		return tomlString(unquote(v))
	case '[':
		for _, element := range Elements(v) {
			parts = append(parts, tomlValue(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case '{':
		for name, value := range Members(v) {
			parts = append(parts, " "+tomlKey([]string{name})+" = "+tomlValue(value))
		}
		return "{" + strings.Join(parts, ",") + " }"
	}
	return string(v)
}
