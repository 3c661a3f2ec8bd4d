// Package edit changes files that Warden does not own, in a way that can be undone.
//
// Changes are collected in a [Plan], shown, and then applied: each file is backed
// up and recorded in a [Manifest] before it is replaced atomically. Comments,
// order, encoding, mode and symbolic links survive. Undo gives back the same
// bytes or, if the file has changed since, takes out only the plan's changes.
//
// A program that rewrites a file meanwhile is noticed up to the moment before
// the rename. One that writes back a stale copy afterwards drops the plan's
// changes, though nothing of its own.
package edit

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/durable"
)

// A Plan is a set of changes that are made, and undone, together. Files are
// written in the order in which they were first opened. A change that would
// change nothing is left out, so a second run has an empty plan.
type Plan struct {
	// Kind names the command, such as "install".
	Kind string
	// Subject says what the plan is about, for finding its manifest again.
	Subject string
	// Summary is the plan in words, a line for each thing that it does.
	Summary []string
	// Data is kept in the manifest for the plan's author.
	Data jsontext.Value

	id    string
	files []*File
	err   error
}

// A File is a plan's part in one file or folder.
type File struct {
	Path    string    `json:"path"`
	Changes []*Change `json:"changes,omitempty"`
	MoveTo  string    `json:"move_to,omitempty"`
	Whole   bool      `json:"whole,omitzero"` // the plan replaces all of it

	// Filled in as it is applied.
	Begun   bool     `json:"begun,omitzero"`
	Backup  string   `json:"backup,omitempty"`  // "" if there was no file
	Written string   `json:"written,omitempty"` // digest of what the plan left there
	Folders []string `json:"folders,omitempty"` // made for it, deepest first

	plan *Plan
	doc  *Doc
	perm fs.FileMode
}

// Say adds a line to the summary.
func (p *Plan) Say(format string, args ...any) {
	p.Summary = append(p.Summary, fmt.Sprintf(format, args...))
}

// Err returns the first change that could not be planned. Apply fails with it too.
func (p *Plan) Err() error { return p.err }

func (p *Plan) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Files returns what the plan would touch.
func (p *Plan) Files() []*File {
	return slices.DeleteFunc(slices.Clone(p.files), func(f *File) bool { return len(f.Changes) == 0 && f.MoveTo == "" && !f.Whole })
}

// And returns two plans as one, to be shown. They are applied each by itself.
func (p *Plan) And(other *Plan) *Plan {
	return &Plan{Summary: slices.Concat(p.Summary, other.Summary), files: slices.Concat(p.files, other.files)}
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Files()) == 0 }

// Size grows with every change, so that a caller can tell whether its part of a plan does anything.
func (p *Plan) Size() int {
	size := 0
	for _, f := range p.Files() {
		size += max(len(f.Changes), 1)
	}
	return size
}

func (p *Plan) file(path string, perm fs.FileMode) (*File, error) {
	if i := slices.IndexFunc(p.files, func(f *File) bool { return f.Path == path && f.doc != nil }); i >= 0 {
		return p.files[i], nil
	}
	doc, err := load(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, plan: p, doc: doc, perm: perm}
	p.files = append(p.files, f)
	return f, nil
}

// Open returns a JSON or TOML file, to be read and changed. If it has to be created, it is private.
func (p *Plan) Open(path string) (*File, error) {
	f, err := p.file(path, 0o600)
	if err != nil {
		return nil, err
	}
	return f, f.doc.parse()
}

// Doc returns the file with the changes planned so far.
func (f *File) Doc() *Doc { return f.doc }

// Get returns the value at key, with the changes planned so far, or nil.
func (f *File) Get(key ...string) jsontext.Value { return f.doc.Get(key...) }

// Set plans that key holds value, making the objects above it. A nil value deletes it.
func (f *File) Set(value any, key ...string) { f.Replace(f.Get(key...), value, key...) }

// Replace is [File.Set] for a value that was read earlier, as old. The plan fails
// rather than overwrite a change made since.
func (f *File) Replace(old jsontext.Value, value any, key ...string) {
	f.add(&Change{Op: OpSet, Key: slices.Clone(key), Old: Value(old), New: Value(value)})
}

// Append plans that the list at key holds value.
func (f *File) Append(value any, key ...string) {
	f.add(&Change{Op: OpElement, Key: slices.Clone(key), New: Value(value)})
}

// Remove plans that the list at key no longer holds value.
func (f *File) Remove(value any, key ...string) {
	f.add(&Change{Op: OpElement, Key: slices.Clone(key), Old: Value(value)})
}

func (f *File) add(c *Change) {
	if err := c.apply(f.doc); err != nil {
		f.plan.fail(err)
	} else if len(c.Hunk.Before)+len(c.Hunk.After) > 0 {
		f.Changes = append(f.Changes, c)
	}
}

// Block plans that a text file holds block, whose first and last lines are its markers.
func (p *Plan) Block(path, block string) {
	lines := strings.Split(block, "\n")
	p.block(path, lines[0], lines[len(lines)-1], quote(block))
}

// RemoveBlock plans that a text file no longer holds the lines from begin to end.
func (p *Plan) RemoveBlock(path, begin, end string) { p.block(path, begin, end, nil) }

func (p *Plan) block(path, begin, end string, block jsontext.Value) {
	f, err := p.file(path, 0o644)
	if err != nil {
		p.fail(err)
		return
	}
	c := &Change{Op: OpBlock, Key: []string{begin, end}, New: block}
	if from, to, err := f.doc.findBlock(begin, end); err == nil && from >= 0 {
		c.Old = quote(strings.TrimSpace(strings.ReplaceAll(string(f.doc.text[from:to]), "\r\n", "\n")))
	}
	f.add(c)
}

// Line plans that a text file holds line.
func (p *Plan) Line(path, line string) {
	f, err := p.file(path, 0o644)
	if err != nil {
		p.fail(err)
		return
	}
	f.add(&Change{Op: OpLine, New: quote(line)})
}

// Write plans a whole file; perm applies if it is new. Undo leaves it if it has been edited since.
func (p *Plan) Write(path string, content []byte, perm fs.FileMode) {
	f, err := p.file(path, perm)
	if err != nil {
		p.fail(err)
		return
	}
	f.Whole = !f.doc.found || !bytes.Equal(f.doc.raw, content)
	f.doc = &Doc{Path: path, found: f.doc.found, raw: f.doc.raw, text: content}
}

// Move plans that a folder or file moves to a place that is free.
func (p *Plan) Move(from, to string) {
	if durable.Taken(to) {
		p.fail(fmt.Errorf("cannot move %s: %s already exists", from, to))
		return
	}
	p.files = append(p.files, &File{Path: from, MoveTo: to})
}

// Describe returns what happens to the file, a line for each change, without values.
func (f *File) Describe() []string {
	var lines []string
	switch {
	case f.MoveTo != "":
		return []string{"moves to " + f.MoveTo}
	case f.Whole:
		return []string{"written whole"}
	}
	for _, c := range f.Changes {
		lines = append(lines, c.String())
	}
	return slices.Compact(lines)
}
