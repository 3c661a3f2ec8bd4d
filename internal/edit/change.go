package edit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An Op is a kind of change.
type Op string

// The kinds of change.
const (
	OpSet     Op = "set"     // the value at Key goes from Old to New; nil is absence
	OpElement Op = "element" // the list at Key gains New or loses Old
	OpBlock   Op = "block"   // the text from Key[0] to Key[1] goes from Old to New
	OpLine    Op = "line"    // a text file gains the line New
)

// A Change is one difference in one file. It can be made, and taken back, in a
// file that has changed elsewhere.
type Change struct {
	Op  Op             `json:"op"`
	Key []string       `json:"key,omitempty"`
	Old jsontext.Value `json:"old,omitzero"`
	New jsontext.Value `json:"new,omitzero"`

	// Found is how many names of Key existed. Undo removes the others once they are empty.
	Found int `json:"found,omitzero"`
	// Hunk brings back the old spelling and comments, where its surroundings are intact.
	Hunk *hunk `json:"hunk,omitzero"`
}

// A hunk is a stretch of text before and after a change, with what surrounds it.
type hunk struct {
	Head   []byte `json:"head"`
	Before []byte `json:"before"`
	After  []byte `json:"after"`
	Tail   []byte `json:"tail"`
}

func diff(before, after []byte) *hunk {
	const context = 32
	head := commonPrefix(before, after)
	tail := commonSuffix(before[head:], after[head:])
	end := len(before) - tail
	return &hunk{
		slices.Clone(before[max(head-context, 0):head]), slices.Clone(before[head:end]),
		slices.Clone(after[head : len(after)-tail]), slices.Clone(before[end : end+min(tail, context)]),
	}
}

// revert returns text without the change, if its place can be told from either side.
func (h *hunk) revert(text []byte) ([]byte, bool) {
	if h == nil {
		return nil, false
	}
	for _, around := range [][2][]byte{{h.Head, h.Tail}, {nil, h.Tail}, {h.Head, nil}} {
		if changed := slices.Concat(around[0], h.After, around[1]); len(changed) > 0 && bytes.Count(text, changed) == 1 {
			return bytes.Replace(text, changed, slices.Concat(around[0], h.Before, around[1]), 1), true
		}
	}
	return nil, false
}

// String describes the change without its values, which may be secrets.
func (c *Change) String() string {
	switch {
	case c.Old == nil:
		return "+ " + c.place()
	case c.New == nil:
		return "- " + c.place()
	}
	return "~ " + c.place()
}

func (c *Change) place() string {
	switch c.Op {
	case OpBlock:
		return "the block " + c.Key[0]
	case OpLine:
		return "the line " + unquote(c.New)
	case OpElement:
		return "an entry in " + tomlKey(c.Key)
	}
	return tomlKey(c.Key)
}

// structured reports whether the change is to JSON or TOML, and not to lines of text.
func (c *Change) structured() bool { return c.Op == OpSet || c.Op == OpElement }

// apply makes the change in d, and notes what undoing it will need.
func (c *Change) apply(d *Doc) error {
	if c.structured() {
		if err := d.prepare(c.Key); err != nil {
			return err
		}
		c.Found = d.depth(c.Key)
	}
	before := d.text
	// Merging with a newer value would leave half of an entry that the plan never saw.
	if c.Op == OpSet && !Same(d.Get(c.Key...), c.Old) && !Same(d.Get(c.Key...), c.New) {
		return fmt.Errorf("%s: %s changed while the plan was waiting; run the command again", d.Path, c.place())
	}
	_, err := c.move(d, c.Old, c.New)
	c.Hunk = diff(before, d.text)
	return err
}

// undo takes the change out of d. It is not clean if the user has changed the same thing since.
func (c *Change) undo(d *Doc) (clean bool, err error) {
	if !c.structured() {
		// What was appended takes its blank line with it, unless text has followed.
		if h := c.Hunk; h != nil && len(h.Tail) == 0 && bytes.HasSuffix(d.text, slices.Concat(h.Head, h.After)) && len(h.After) > 0 {
			d.text = splice(d.text, len(d.text)-len(h.After), len(d.text), h.Before)
			return true, nil
		}
		return c.move(d, c.New, c.Old)
	}
	if err := d.prepare(c.Key); err != nil {
		return false, err
	}
	spelled := *d
	if clean, err = c.move(d, c.New, c.Old); err == nil {
		err = d.prune(c.Key, c.Found)
	}
	// The old text is better than new text, as long as it means the same.
	if text, ok := c.Hunk.revert(spelled.text); ok && err == nil && clean && c.Old != nil &&
		spelled.reparse(text) == nil && Same(spelled.Get(c.Key[0]), d.Get(c.Key[0])) {
		*d = spelled
	}
	return clean, err
}

// move takes d from one side of the change to the other.
func (c *Change) move(d *Doc, from, to jsontext.Value) (clean bool, err error) {
	switch {
	case c.Op == OpSet:
		now := d.Get(c.Key...)
		merged, clean := Merge(from, to, now)
		// What the user has deleted altogether needs no undoing.
		return clean || now == nil, d.patch(c.Key, now, merged)
	case c.Op == OpElement && to == nil:
		return true, d.include(c.Key, from, false)
	case c.Op == OpElement:
		return true, d.include(c.Key, to, true)
	case c.Op == OpLine && to == nil:
		d.dropLine(unquote(from))
	case c.Op == OpLine:
		d.addLine(unquote(to))
	case c.Op == OpBlock:
		return true, d.setBlock(c.Key[0], c.Key[1], unquote(to))
	default:
		return false, fmt.Errorf("%s: unknown kind of change %q", d.Path, c.Op)
	}
	return true, nil
}
