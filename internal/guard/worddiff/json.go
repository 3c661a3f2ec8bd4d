package worddiff

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/guard/digest"
)

// An Edit is one value that differs between two JSON documents. A side that lacks it does not exist.
type Edit struct {
	Path     []string // keys, and indexes as [0]
	Old, New gjson.Result
}

// JSON returns the smallest values that differ between two documents, either of
// which may be empty. The order of keys, the order of a schema's required list and
// the spelling of strings and numbers make no difference.
//
// If the paths of those values would be far longer than the documents, it returns the top-level members that differ.
func JSON(before, after []byte) []Edit {
	old, now := gjson.ParseBytes(before), gjson.ParseBytes(after)
	d := differ{depth: math.MaxInt, room: 1<<20 + 16*(len(before)+len(after))}
	d.compare(nil, old, now)
	if d.room < 0 {
		d = differ{depth: 1, room: math.MaxInt}
		d.compare(nil, old, now)
	}
	return d.edits
}

type differ struct {
	edits []Edit
	depth int // from which values are compared whole
	room  int // for the paths of more edits, in bytes
}

func (d *differ) add(path []string, old, now gjson.Result) {
	for _, key := range path {
		d.room -= 16 + len(key)
	}
	d.edits = append(d.edits, Edit{slices.Clone(path), old, now})
}

func (d *differ) compare(path []string, old, now gjson.Result) {
	opens := func(is func(gjson.Result) bool) bool {
		return len(path) < d.depth && (is(old) || !old.Exists()) && (is(now) || !now.Exists())
	}
	count := len(d.edits)
	switch {
	case old.Raw == now.Raw || d.room < 0:
		return
	case opens(gjson.Result.IsObject):
		before, after := old.Map(), now.Map()
		for key, value := range now.All() {
			d.compare(append(path, key.Str), before[key.Str], value)
		}
		for key, value := range old.All() {
			if _, kept := after[key.Str]; !kept {
				d.compare(append(path, key.Str), value, gjson.Result{})
			}
		}
	case opens(gjson.Result.IsArray) && (holdsObject(old) || holdsObject(now)):
		before, after := old.Array(), now.Array()
		for i := range max(len(before), len(after)) {
			d.compare(append(path, "["+strconv.Itoa(i)+"]"), at(before, i), at(after, i))
		}
	default:
		unordered := len(path) > 0 && path[len(path)-1] == "required"
		if normal(old, unordered) != normal(now, unordered) {
			d.add(path, old, now)
		}
	}
	if len(d.edits) == count && old.Exists() != now.Exists() { // An empty object came or went.
		d.add(path, old, now)
	}
}

func holdsObject(list gjson.Result) bool {
	for item := range list.Values() {
		if item.IsObject() {
			return true
		}
	}
	return false
}

func at(list []gjson.Result, i int) gjson.Result {
	if i < len(list) {
		return list[i]
	}
	return gjson.Result{}
}

func normal(v gjson.Result, unordered bool) string {
	if !unordered || !v.IsArray() {
		return string(digest.Canonical([]byte(v.Raw)))
	}
	var items []string
	for item := range v.Values() {
		items = append(items, normal(item, false))
	}
	slices.Sort(items)
	return "[" + strings.Join(items, ",") + "]"
}

// Line returns the edit as its path and a word diff. Hide is applied to each text first.
func (e Edit) Line(hide func(string) string) string {
	old, now := spaced(e.Old), spaced(e.New)
	if e.Old.Type == gjson.String && (e.New.Type == gjson.String || !e.New.Exists()) || !e.Old.Exists() && e.New.Type == gjson.String {
		if e.Old.Str != e.New.Str {
			old, now = e.Old.Str, e.New.Str
		}
	}
	old, now = hide(old), hide(now)
	text := Text(old, now)
	if old == now {
		text += " (a masked secret changed)"
	}
	if len(e.Path) == 0 {
		return text
	}
	return visible([]string{hide(strings.ReplaceAll(strings.Join(e.Path, "."), ".[", "["))}) + ": " + text
}

// spaced spells a value with gaps between a list's items, so that they are compared one by one.
func spaced(v gjson.Result) string {
	if !v.IsArray() {
		return normal(v, false)
	}
	items := []string{"["}
	for item := range v.Values() {
		items = append(items, normal(item, false))
	}
	return strings.Join(append(items, "]"), " ")
}
