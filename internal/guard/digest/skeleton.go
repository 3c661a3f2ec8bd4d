package digest

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const (
	rootPath = "$root"
	maxDepth = 64
	// maxBudget is more than a lock can hold.
	maxBudget = 80 << 20

	anything  = `{"additionalProperties":true}`
	truncated = `{"_truncated":true}`
)

// A walker flattens a schema into one node per path.
type walker struct {
	root      gjson.Result
	follow    bool
	nodes     map[string]string       // path to the node's JSON
	targets   map[string]gjson.Result // what each $ref resolved to
	refs      []string                // followed on this branch
	ancestors []int                   // offsets of the objects on this branch
	// References can make a small schema unfold exponentially. Once the work is
	// out of proportion the rest is cut; the schema's own hash still covers it.
	budget int
}

// skeleton returns the part of a schema by which its changes are classified.
func skeleton(schema gjson.Result, followRefs bool) jsontext.Value {
	w := walker{
		root: gjson.Parse(schema.Raw), follow: followRefs, budget: min(256<<10+256*len(schema.Raw), maxBudget),
		nodes: map[string]string{}, targets: map[string]gjson.Result{},
	}
	if schema.IsObject() {
		w.visit(w.root, "", true, false, 0)
	}
	out := []byte(`{"props":{`)
	for i, path := range slices.Sorted(maps.Keys(w.nodes)) {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, path) // Invalid UTF-8 is replaced.
		out = append(append(out, ':'), w.nodes[path]...)
	}
	return append(out, "}}"...)
}

func (w *walker) visit(node gjson.Result, path string, root, required bool, depth int) {
	record := func(types, enum, constraints string) {
		text := `{"type":` + types + `,"required":` + strconv.FormatBool(required) + `,"enum":` + enum + `,"constraints":` + constraints + "}"
		w.budget -= len(path) + len(text) + len(node.Raw)/8
		if root {
			w.nodes[rootPath] = text
		} else {
			w.nodes[path] = text
		}
	}
	if !node.IsObject() {
		required = false
		record("null", "null", anything)
		return
	}
	if w.budget < 0 {
		record("null", "null", truncated)
		return
	}
	fields := node.Map()
	if ref, ok := fields["$ref"]; ok {
		switch target := w.resolve(ref); {
		case len(fields) > 1 || !target.IsObject() || len(w.refs) >= 256:
			record("null", "null", `{"$ref":`+string(encode(ref.String()))+"}")
		case slices.Contains(w.refs, ref.Str):
			record("null", "null", truncated)
		default:
			w.refs = append(w.refs, ref.Str)
			w.visit(target, path, root, required, depth+1)
			w.refs = w.refs[:len(w.refs)-1]
		}
		return
	}
	if depth > maxDepth || slices.Contains(w.ancestors, node.Index) {
		record("null", "null", truncated)
		return
	}
	record(types(fields["type"]), enum(fields["enum"]), constraints(fields))

	w.ancestors = append(w.ancestors, node.Index)
	defer func() { w.ancestors = w.ancestors[:len(w.ancestors)-1] }()
	if properties := fields["properties"].Map(); len(properties) > 0 {
		needed := map[string]bool{}
		if list := fields["required"]; list.IsArray() {
			for _, name := range list.Array() {
				needed[name.Str] = needed[name.Str] || name.Type == gjson.String
			}
		}
		prefix := path + "."
		if root {
			prefix = ""
		}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			w.visit(properties[name], prefix+name, false, needed[name], depth+1)
		}
	}
	if items := fields["items"]; items.IsObject() {
		w.visit(items, path+"[]", false, false, depth+1)
	}
}

// resolve returns what a reference within the schema points at, if anything.
func (w *walker) resolve(ref gjson.Result) gjson.Result {
	if target, seen := w.targets[ref.Str]; seen || !w.follow {
		return target
	}
	decoded, err := url.PathUnescape(ref.Str)
	if err != nil {
		decoded = ref.Str
	}
	var target gjson.Result
	if strings.HasPrefix(decoded, "#/") {
		target = w.root
		for token := range jsontext.Pointer(decoded[1:]).Tokens() {
			w.budget -= len(target.Raw) / 64
			if target.IsArray() && len(token) > 1 && token[0] == '0' {
				return gjson.Result{}
			}
			target = target.Get(gjson.Escape(token))
		}
	}
	w.targets[ref.Str] = target
	return target
}

func types(v gjson.Result) string {
	var names []string
	for _, item := range v.Array() { // A lone value counts as a list of one.
		if item.Type == gjson.String {
			names = append(names, item.Str)
		}
	}
	if len(names) == 0 {
		return "null"
	}
	slices.Sort(names)
	return string(encode(slices.Compact(names)))
}

// enum sorts values by the name of their Python type, then by their text.
func enum(v gjson.Result) string {
	if !v.IsArray() {
		return "null"
	}
	type item struct{ kind, text, raw string }
	var items []item
	for value := range v.Values() {
		items = append(items, item{pythonType(value), pythonJSON(value), value.Raw})
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.text, b.text)) })
	raws := make([]string, len(items))
	for i, item := range items {
		raws[i] = item.raw
	}
	return "[" + strings.Join(raws, ",") + "]"
}

func constraints(fields map[string]gjson.Result) string {
	text := `{"additionalProperties":` + cmp.Or(fields["additionalProperties"].Raw, "true")
	for _, key := range []string{"format", "maxLength", "maximum", "minLength", "minimum", "pattern"} {
		if value, ok := fields[key]; ok {
			text += `,"` + key + `":` + value.Raw
		}
	}
	return text + "}"
}
