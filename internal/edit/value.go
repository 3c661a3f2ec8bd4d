package edit

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// lenient accepts half a surrogate pair, which assistants leave in their history
// when they cut a string short.
func lenient() jsontext.Options { return jsontext.AllowInvalidUTF8(true) }

// An item is a member of an object or an element of a list.
type item struct {
	name           string
	value          jsontext.Value
	start, at, end int // of the whole item, of its value, and the end of both
}

// items lists the children of a valid object or list. Offsets count from base.
func items(v jsontext.Value, base int) []item {
	list, _ := strictItems(v, base)
	return list
}

// strictItems is [items] for text that may be anything.
func strictItems(v jsontext.Value, base int) (list []item, err error) {
	kind := v.Kind()
	if kind != '{' && kind != '[' {
		return nil, errors.New("neither an object nor a list")
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(v), lenient())
	next := func() (from, to int) {
		raw, failed := d.ReadValue()
		err = cmp.Or(err, failed)
		return int(d.InputOffset()) - len(raw), int(d.InputOffset())
	}
	_, _ = d.ReadToken()
	for k := d.PeekKind(); k != '}' && k != ']' && err == nil; k = d.PeekKind() {
		start, end := next()
		at, name := start, []byte(nil)
		if kind == '{' {
			name, _ = jsontext.AppendUnquote(nil, v[start:end])
			at, end = next()
		}
		list = append(list, item{string(name), v[at:end:end], base + start, base + at, base + end})
	}
	if _, unclosed := d.ReadToken(); err != nil || unclosed != nil || int(d.InputOffset()) < len(bytes.TrimRight(v, " \t\r\n")) {
		return nil, errors.New("not valid JSON")
	}
	return list, nil
}

func index(list []item, name string) int {
	return slices.IndexFunc(list, func(it item) bool { return it.name == name })
}

// member returns the value under name, or nil.
func member(list []item, name string) jsontext.Value {
	if i := index(list, name); i >= 0 {
		return list[i].value
	}
	return nil
}

// Members yields each name and value of an object, in order.
func Members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		for _, it := range items(object, 0) {
			if !yield(it.name, it.value) {
				return
			}
		}
	}
}

// Member returns the value under name in a valid object, or nil.
func Member(object jsontext.Value, name string) jsontext.Value {
	if found := gjson.GetBytes(object, gjson.Escape(name)); found.Exists() && object.Kind() == '{' {
		return jsontext.Value(found.Raw)
	}
	return nil
}

// Elements returns the values of a list.
func Elements(list jsontext.Value) []jsontext.Value {
	var values []jsontext.Value
	if list.Kind() == '[' {
		for _, it := range items(list, 0) {
			values = append(values, it.value)
		}
	}
	return values
}

func quote(s string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, s)
	return quoted
}

func unquote(v jsontext.Value) string {
	s, _ := jsontext.AppendUnquote(nil, v)
	return string(s)
}

func object(list []item) jsontext.Value {
	parts := make([][]byte, len(list))
	for i, it := range list {
		parts[i] = slices.Concat(quote(it.name), []byte(":"), it.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}

// nest returns value wrapped in one object for each name of key.
func nest(key []string, value jsontext.Value) jsontext.Value {
	for _, name := range slices.Backward(key) {
		value = object([]item{{name: name, value: value}})
	}
	return value
}

// With returns an object whose member name is value; a nil value takes it out.
// Other members keep their order.
func With(v jsontext.Value, name string, value any) jsontext.Value {
	list, raw := items(v, 0), Value(value)
	switch i := index(list, name); {
	case i >= 0 && raw == nil:
		list = slices.Delete(list, i, i+1)
	case i >= 0:
		list[i].value = raw
	case raw != nil:
		list = append(list, item{name: name, value: raw})
	}
	return object(list)
}

// Value returns v as JSON, or nil for nil. It is for strings, numbers and
// collections of them, which always encode.
func Value(v any) jsontext.Value {
	if raw, ok := v.(jsontext.Value); v == nil || ok && raw == nil {
		return nil
	}
	data, err := json.Marshal(v, json.Deterministic(true), lenient())
	if err != nil {
		panic(err)
	}
	return data
}

// Same reports whether two values mean the same. Nil stands for an absent one.
func Same(a, b jsontext.Value) bool {
	if len(a) == 0 || len(b) == 0 || bytes.Equal(a, b) {
		return len(a) == len(b)
	}
	a, b = a.Clone(), b.Clone()
	exact := jsontext.CanonicalizeRawInts(false)
	return a.Canonicalize(lenient(), exact) == nil && b.Canonicalize(lenient(), exact) == nil && bytes.Equal(a, b)
}

// Merge applies the difference between base and want to now. Where now has
// changed the same member in another way, now wins and clean is false.
func Merge(base, want, now jsontext.Value) (merged jsontext.Value, clean bool) {
	switch {
	case Same(now, base):
		return want, true
	case Same(want, base) || Same(want, now):
		return now, true
	case now.Kind() != '{' || want.Kind() != '{' || base.Kind() != '{':
		return now, false
	}
	bases, wants, nows := items(base, 0), items(want, 0), items(now, 0)
	clean = true
	var result []item
	for _, it := range slices.Concat(nows, wants) {
		value, ok := mergeMember(member(bases, it.name), member(wants, it.name), member(nows, it.name))
		if clean = clean && ok; value != nil && index(result, it.name) < 0 {
			result = append(result, item{name: it.name, value: value})
		}
	}
	return object(result), clean
}

// mergeMember is [Merge] inside an entry, where an absent object is an empty
// one: variables that two sides have added are all wanted.
func mergeMember(base, want, now jsontext.Value) (jsontext.Value, bool) {
	if now.Kind() == '{' && !Same(now, base) {
		if base == nil {
			base = object(nil)
		}
		if want == nil {
			want = object(nil)
		}
	}
	return Merge(base, want, now)
}
