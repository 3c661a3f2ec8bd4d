package lock

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/guard/digest"
	"warden/internal/plain"
)

// Read reads a lock of any level. The error of a missing file matches fs.ErrNotExist.
func Read(path string) (*Lock, error) {
	data, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Read] for content that came from path.
func Parse(path string, data []byte) (*Lock, error) {
	l := &Lock{path: path, data: data}
	fail := func(format string, args ...any) (*Lock, error) {
		return nil, &config.InputError{File: path, Err: fmt.Errorf(format, args...)}
	}
	if plain.Nesting(data) > 2*maxNesting {
		return fail("nested deeper than the limit of %d", 2*maxNesting)
	}
	if overfull(data) {
		return fail("not a lock: a list has more than %d entries", maxListed)
	}
	err := config.DecodeJSON(path, data, l)
	switch {
	case l.Level > digest.Level || l.Full() && l.Block.Version > blockVersion:
		return fail("this lock needs a newer Warden")
	case err != nil:
		return nil, err
	case l.Level < 1 || l.Overall == "" || l.Server.Digest == "" || l.Full() && l.Level != digest.Level:
		return fail("not a lock: it needs schema_version, server and overall_digest")
	case !l.Full():
		return l, nil
	}
	if err := l.Block.validate(); err != nil {
		return fail("%w", err)
	}
	for _, list := range l.Block.lists() {
		for i := range *list.entries {
			_ = (*list.entries)[i].Compact() // Valid already. Most servers send these very bytes.
		}
	}
	return l, nil
}

// maxListed is more entries than the largest file has room for, unless they are empty.
const maxListed = config.MaxFile / 128

// overfull reports whether decoding a list would take memory out of all proportion to the file.
func overfull(data []byte) bool {
	const lists = "tools resources prompts findings pin.attestations warden.waivers"
	return len(data) > maxListed && slices.ContainsFunc(strings.Fields(lists), func(list string) bool {
		return gjson.GetBytes(data, list+".#").Int() > maxListed
	})
}

func tooLarge() error {
	return fmt.Errorf("the lock would be %w", config.TooLarge(config.MaxFile))
}

// Marshal returns the file's content. Hidden characters are escaped, so that they show in a review.
func (l *Lock) Marshal() ([]byte, error) {
	data, err := json.Marshal(l, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	if plain.IndentedSize(data) > config.MaxFile {
		return nil, tooLarge()
	}
	if err := (*jsontext.Value)(&data).Indent(jsontext.WithIndent("  ")); err != nil {
		return nil, err
	}
	data = append(plain.JSON(data), '\n')
	if len(data) > config.MaxFile {
		return nil, tooLarge()
	}
	return data, nil
}

// Write replaces the file at path atomically.
func (l *Lock) Write(path string, perm fs.FileMode) error {
	data, err := l.Marshal()
	if err != nil {
		return err
	}
	l.path, l.data = path, data
	return durable.WriteFile(path, data, perm)
}

// Path returns the file that l was read from or written to.
func (l *Lock) Path() string { return l.path }

// Bytes returns that file's content, with the line endings that Warden writes, whatever git made of them.
func (l *Lock) Bytes() []byte { return bytes.ReplaceAll(l.data, []byte("\r\n"), []byte("\n")) }

// Managed reports whether path is one of the gateway's own locks, which change only through a gate.
func Managed(path string) bool {
	path, dir := config.Absolute(path), config.Dir()
	forms := [][2]string{{dir, path}}
	realDir, _ := filepath.EvalSymlinks(dir)
	if real, err := filepath.EvalSymlinks(path); err == nil && realDir != "" {
		forms = append(forms, [2]string{realDir, real})
	} else if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && realDir != "" {
		forms = append(forms, [2]string{realDir, parent})
	}
	return slices.ContainsFunc(forms, func(f [2]string) bool {
		return config.Within(filepath.Join(f[0], "locks"), f[1]) || config.Within(filepath.Join(f[0], "projects"), f[1])
	})
}

// Lines returns a function that gives a target's line in the file: that of its
// definition, else of its digests, else of the list that it would join.
func (l *Lock) Lines() func(target string) int {
	offsets := map[string]int{}
	file := gjson.ParseBytes(l.data)
	lists := (&Definitions{}).lists()
	mark := func(list list, found gjson.Result) {
		if found.IsArray() {
			offsets[list.kind] = found.Index
			for entry := range found.Values() {
				name := entry.Get(list.key)
				offsets[ID{list.kind, name.Str}.Target()] = name.Index
			}
		}
	}
	for _, list := range lists {
		mark(list, file.Get(list.member))
		mark(list, file.Get("warden."+list.member))
	}
	offsets["server"] = max(file.Get("warden.instructions").Index, file.Get("warden").Index)
	offsets["launch"], offsets["lock"], offsets["pin"] = file.Get("server.command").Index, file.Get("overall_digest").Index, file.Get("pin.approved_digest").Index
	var breaks []int
	for i, c := range l.data {
		if c == '\n' {
			breaks = append(breaks, i)
		}
	}
	return func(target string) int {
		offset, found := offsets[target]
		if kind, _, _ := strings.Cut(target, "/"); !found {
			offset = offsets[kind]
		}
		before, _ := slices.BinarySearch(breaks, offset)
		return before + 1
	}
}
