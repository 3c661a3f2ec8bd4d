package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"warden/internal/config"
)

// A syntax reads and splices one kind of structured text.
type syntax interface {
	get(key []string) jsontext.Value
	put(key []string, value jsontext.Value) ([]byte, error)
	remove(key []string) ([]byte, error)
}

// A Doc is a file in memory. A name that ends in .toml makes it TOML, and any
// other JSON with comments; either way its values are JSON.
type Doc struct {
	Path string

	found  bool
	raw    []byte            // as read
	marked encoding.Encoding // nil without a byte order mark
	text   []byte            // UTF-8, with the changes so far
	parsed syntax            // of text, once needed
	aside  aside
}

// Read returns a JSON or TOML file. A missing one is empty.
func Read(path string) (*Doc, error) {
	d, err := load(path)
	if err == nil {
		err = d.parse()
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func load(path string) (*Doc, error) {
	d, limit := &Doc{Path: path}, config.MaxFile
	if d.isTOML() {
		limit = maxTOML
	}
	var err error
	if d.raw, err = config.ReadRegular(path, limit); errors.Is(err, fs.ErrNotExist) {
		return d, nil
	} else if err != nil {
		return nil, err
	}
	d.found, d.text, d.marked = true, config.Text(d.raw), markedEncoding(d.raw)
	if again, _ := d.Bytes(); !bytes.Equal(again, d.raw) { // The decoder replaces what it cannot read.
		return nil, &config.InputError{File: path, Err: errors.New("some of it is not in the encoding that its byte order mark names; save it again as UTF-8")}
	}
	return d, nil
}

// markedEncoding returns the encoding that a byte order mark names, or nil.
func markedEncoding(raw []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

func (d *Doc) isTOML() bool { return strings.EqualFold(filepath.Ext(d.Path), ".toml") }

// Bytes returns the text in the encoding that the file came in. It is never nil.
func (d *Doc) Bytes() (data []byte, err error) {
	if data = d.whole(); d.marked != nil {
		data, err = d.marked.NewEncoder().Bytes(data)
	}
	if data == nil {
		data = []byte{}
	}
	return data, err
}

func (d *Doc) parse() error {
	if d.parsed != nil {
		return nil
	}
	return d.reparse(d.text)
}

// reparse makes text the document, unless it is not valid.
func (d *Doc) reparse(text []byte) (err error) {
	if j, ok := d.parsed.(*jsonText); ok {
		if next := j.edited(text); next != nil {
			d.text, d.parsed = text, next
			return nil
		}
	}
	var parsed syntax
	if d.isTOML() {
		parsed, err = parseTOML(d.Path, text)
	} else {
		parsed, err = parseJSON(d.Path, text)
	}
	if err == nil {
		d.text, d.parsed = text, parsed
	}
	return err
}

// Exists reports whether the file was there when it was read.
func (d *Doc) Exists() bool { return d.found }

// Marked reports whether the file starts with a byte order mark.
func (d *Doc) Marked() bool { return d.marked != nil }

// FirstComment returns the line of the first comment or trailing comma of a JSON file, or 0.
func (d *Doc) FirstComment() int {
	d.bringBack(nil)
	j, ok := d.parsed.(*jsonText)
	if !ok || bytes.Equal(j.text, j.plain) {
		return 0
	}
	return config.LineAt(j.text, commonPrefix(j.text, j.plain))
}

// Get returns the value at key, or nil.
func (d *Doc) Get(key ...string) jsontext.Value {
	d.bringBack(key)
	return d.parsed.get(key)
}

// depth returns how many names of key exist.
func (d *Doc) depth(key []string) int {
	depth := len(key)
	for depth > 0 && d.Get(key[:depth]...) == nil {
		depth--
	}
	return depth
}

// patch turns now, the value at key, into want. It touches only the members that
// differ, so that comments and layout around the others survive.
func (d *Doc) patch(key []string, now, want jsontext.Value) error {
	var text []byte
	var err error
	switch {
	case Same(now, want):
		return nil
	case want == nil:
		text, err = d.parsed.remove(key)
	case now.Kind() != '{' || want.Kind() != '{':
		text, err = d.parsed.put(key, want)
	default:
		nows, wants := items(now, 0), items(want, 0)
		for i, it := range slices.Concat(wants, nows) {
			if i < len(wants) || index(wants, it.name) < 0 {
				err = errors.Join(err, d.patch(append(slices.Clip(key), it.name), member(nows, it.name), member(wants, it.name)))
			}
		}
		return err
	}
	if err != nil {
		return &config.InputError{File: d.Path, Err: err}
	}
	return d.reparse(text)
}

// include makes value an element of the list at key, or no longer one.
func (d *Doc) include(key []string, value jsontext.Value, wanted bool) error {
	list := d.Get(key...)
	if list != nil && list.Kind() != '[' && list.Kind() != 'n' {
		return &config.InputError{File: d.Path, Err: fmt.Errorf("%s must be a list", strings.Join(key, "."))}
	}
	elements := Elements(list)
	i := slices.IndexFunc(elements, func(v jsontext.Value) bool { return Same(v, value) })
	if wanted == (i >= 0) {
		return nil
	}
	if j, ok := d.parsed.(*jsonText); ok && list.Kind() == '[' {
		at, _ := j.walk(key)
		if wanted {
			return d.reparse(j.insert(at, nil, value))
		}
		return d.reparse(j.cut(at, items(at.value, at.at), i))
	}
	if wanted {
		return d.patch(key, list, Value(append(elements, value)))
	}
	return d.patch(key, list, Value(slices.Delete(elements, i, i+1)))
}

// prune removes the empty objects and lists on the way to key, except the first keep.
func (d *Doc) prune(key []string, keep int) error {
	for ; len(key) > keep; key = key[:len(key)-1] {
		if v := d.Get(key...); (v.Kind() == '{' || v.Kind() == '[') && len(items(v, 0)) == 0 {
			if err := d.patch(key, v, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
