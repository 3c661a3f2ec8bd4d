package digest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A Fact is one difference between two skeletons.
type Fact struct {
	Path   string // of the parameter, such as rows[].id
	Class  string // such as enum-widened
	Detail string
}

// Classify returns the differences between two skeletons, by path and then class.
func Classify(before, after []byte) []Fact {
	old, now := gjson.GetBytes(before, "props").Map(), gjson.GetBytes(after, "props").Map()
	var facts []Fact
	paths := maps.Clone(old)
	maps.Copy(paths, now)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		c := change{path: path, old: old[path], now: now[path]}
		switch {
		case !c.old.Exists():
			c.added()
		case !c.now.Exists() && c.old.Get("required").Bool():
			c.note("required-removed", "required property removed")
		case !c.now.Exists():
			c.note("property-removed", "optional property removed")
		default:
			c.required()
			c.types()
			c.enum()
			c.constraints()
		}
		slices.SortStableFunc(c.facts, func(a, b Fact) int { return cmp.Compare(a.Class, b.Class) })
		facts = append(facts, c.facts...)
	}
	return facts
}

// A change holds one path's node before and after.
type change struct {
	path     string
	old, now gjson.Result
	facts    []Fact
}

func (c *change) note(class, format string, args ...any) {
	c.facts = append(c.facts, Fact{c.path, class, fmt.Sprintf(format, args...)})
}

// open reports whether the new node takes free text of any length.
func (c *change) open() bool {
	narrow := func(t gjson.Result) bool { return t.Str != "string" && t.Str != "object" }
	return len(c.now.Get("enum").Array()) == 0 && !c.now.Get("constraints.pattern").Exists() &&
		!c.now.Get("constraints.maxLength").Exists() && !slices.ContainsFunc(c.now.Get("type").Array(), narrow)
}

func (c *change) added() {
	switch required, open := c.now.Get("required").Bool(), c.open(); {
	case required && open:
		c.note("required-unconstrained-added", "new required unconstrained")
	case required:
		c.note("required-added", "new required constrained")
	case open:
		c.note("unconstrained-added", "new optional unconstrained")
	default:
		c.note("property-added", "new optional constrained")
	}
}

func (c *change) required() {
	switch was, is := c.old.Get("required").Bool(), c.now.Get("required").Bool(); {
	case was == is:
	case was:
		c.note("constraint-relaxed", "required→optional")
	case c.open():
		c.note("required-unconstrained-added", "optional→required unconstrained")
	default:
		c.note("required-added", "optional→required")
	}
}

func (c *change) types() {
	old, now := c.old.Get("type"), c.now.Get("type")
	lost, gained := compareSets(old, now)
	class := "type-changed"
	switch {
	case !lost && !gained:
		return
	case !now.IsArray(), old.IsArray() && !lost:
		class = "type-broadened"
	case !old.IsArray(), !gained:
		class = "type-narrowed"
	}
	name := func(v gjson.Result) string {
		if !v.IsArray() {
			return "any"
		}
		return pythonRepr(v)
	}
	c.note(class, "type %s→%s", name(old), name(now))
}

func (c *change) enum() {
	old, now := c.old.Get("enum"), c.now.Get("enum")
	switch lost, gained := compareSets(old, now); {
	case old.IsArray() && !now.IsArray():
		c.note("enum-removed", "enum removed")
	case !old.IsArray() && now.IsArray():
		c.note("enum-added", "enum added")
	case gained:
		c.note("enum-widened", "enum %d→%d values", len(old.Array()), len(now.Array()))
	case lost:
		c.note("enum-narrowed", "enum %d→%d values", len(old.Array()), len(now.Array()))
	}
}

func (c *change) constraints() {
	before, after := c.old.Get("constraints").Map(), c.now.Get("constraints").Map()
	for _, key := range []string{"$ref", "_truncated", "additionalProperties", "maxLength", "maximum", "minLength", "minimum", "pattern", "format"} {
		old, now := before[key], after[key]
		upper, lower := strings.HasPrefix(key, "max"), strings.HasPrefix(key, "min")
		bound := upper || lower
		if bound {
			old, now = numeric(old), numeric(now)
		}
		if Raw(rawOrNull(old)) == Raw(rawOrNull(now)) {
			continue
		}
		moved := key + " " + shown(old) + "→" + shown(now)
		switch {
		case key == "$ref" || key == "_truncated":
			c.note("modified", "%s", moved)
		case key == "additionalProperties":
			if old.Type == gjson.False {
				c.note("additional-props-opened", "%s", moved)
			} else if now.Type == gjson.False {
				c.note("constraint-tightened", "%s", moved)
			}
		case now.Type == gjson.Null:
			c.note("constraint-relaxed", "%s removed", key)
		case old.Type == gjson.Null && bound:
			c.note("constraint-tightened", "%s added %s", key, shown(now))
		case old.Type == gjson.Null:
			c.note("constraint-tightened", "%s added", key)
		case !bound:
			c.note("constraint-tightened", "%s changed", key)
		case upper && now.Num >= old.Num, lower && now.Num <= old.Num:
			c.note("constraint-relaxed", "%s", moved)
		default:
			c.note("constraint-tightened", "%s", moved)
		}
	}
}

func numeric(v gjson.Result) gjson.Result {
	if v.Type != gjson.Number {
		return gjson.Result{}
	}
	return v
}

// shown spells a value in a detail.
func shown(v gjson.Result) string {
	text := v.Str
	if v.Type != gjson.String {
		text = pythonRepr(v)
	}
	for _, word := range []string{"secret", "token", "password", "key", "bearer"} {
		if strings.Contains(strings.ToLower(text), word) {
			return "<redacted>"
		}
	}
	if utf8.RuneCountInString(text) > 40 {
		return fmt.Sprintf("%.40s…", text)
	}
	return text
}

// compareSets reports whether the second list lacks a value of the first, and whether it has a new one.
func compareSets(before, after gjson.Result) (lost, gained bool) {
	const inBefore, inAfter = 1, 2
	seen := map[string]int{}
	for i, list := range []gjson.Result{before, after} {
		for _, v := range list.Array() {
			seen[string(Canonical([]byte(v.Raw)))] |= 1 << i
		}
	}
	for _, where := range seen {
		lost, gained = lost || where == inBefore, gained || where == inAfter
	}
	return lost, gained
}
