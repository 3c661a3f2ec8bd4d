package lock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/finding"
	"warden/internal/guard/digest"
	"warden/internal/guard/worddiff"
)

// tool classifies a changed tool. Without full locks, edits hold all of the new text, if it is known.
func (d *drift) tool(c Change, edits []worddiff.Edit) {
	target, count := c.Target(), len(d.records)
	take := func(key string) (taken []worddiff.Edit) {
		edits = slices.DeleteFunc(edits, func(e worddiff.Edit) bool {
			if e.Path[0] == key {
				taken = append(taken, e)
			}
			return e.Path[0] == key
		})
		return taken
	}
	// The digests of a full lock may have been edited, so its definitions decide.
	var old, now digest.Tool
	if d.full {
		old, now = digest.NewTool(c.Old, digest.Level), digest.NewTool(c.New, digest.Level)
	} else {
		old, now = *d.oldTools[c.Name], *d.nowTools[c.Name]
	}
	for _, flag := range now.Capabilities {
		if !slices.Contains(old.Capabilities, flag) {
			d.add("capability-added", target, "Its names now suggest "+flag, "", "")
		}
	}
	for _, flag := range old.Capabilities {
		if !slices.Contains(now.Capabilities, flag) {
			d.add("capability-removed", target, "Its names no longer suggest "+flag, "", "")
		}
	}
	if old.Description != now.Description {
		d.add("description-modified", target, "The description changed", "", diff(take("description")))
	}
	if old.Input != now.Input {
		d.schema("schema-", target, old.Skeleton, now.Skeleton, take("inputSchema"))
	}
	if min(d.old.Level, d.now.Level) >= 4 {
		if old.Annotations != now.Annotations {
			d.add("tool-annotations-modified", target, "The annotations changed", "", diff(take("annotations")))
		}
		switch none := digest.Raw("null"); {
		case old.Output == now.Output:
		case old.Output == none:
			d.add("schema-out-added", target, "An output schema appeared", "", diff(take("outputSchema")))
		case now.Output == none:
			d.add("schema-out-removed", target, "The output schema is gone", "", "")
			take("outputSchema")
		default:
			d.schema("schema-out-", target, old.OutputSkeleton, now.OutputSkeleton, take("outputSchema"))
		}
	}
	if !d.full {
		edits = nil
	}
	if title := take("title"); len(title) > 0 {
		d.add("title-modified", target, "The title changed", "", diff(title))
	}
	if len(edits) > 0 || len(d.records) == count {
		d.add("tool-modified", target, "The definition changed", "", diff(edits))
	}
}

func (d *drift) schema(prefix, target string, old, now jsontext.Value, edits []worddiff.Edit) {
	if old.Kind() != '{' || now.Kind() != '{' {
		d.add(prefix+"modified", target, "The schema changed; a lock of this level cannot say how", "", "")
		return
	}
	facts := digest.Classify(old, now)
	var text, structure []worddiff.Edit
	unclassified := false
	for _, e := range edits {
		if isText(e) {
			text = append(text, e)
		} else {
			structure = append(structure, e)
			unclassified = unclassified || slices.ContainsFunc(e.Path, isCombinator)
		}
	}
	if !d.full {
		structure = nil
		if len(facts) == 0 {
			d.add(prefix+"cosmetic-modified", target, "The schema changed in a part that the lock does not hold, such as a parameter's description", "", diff(text))
		}
	} else if len(text) > 0 {
		d.add(prefix+"text-modified", target, "Text that the model reads in the schema changed", "", diff(text))
	}
	if d.full && len(structure) > 0 && (unclassified || len(facts) == 0) {
		d.add(prefix+"modified", target, "The schema changed", "", diff(structure))
		structure = nil
	}
	// Each edit is shown once: with the first fact about its parameter, else with the last fact.
	first := map[string]int{}
	for i, fact := range slices.Backward(facts) {
		first[fact.Path] = i
	}
	shown := map[int][]worddiff.Edit{}
	for _, e := range structure {
		i, found := first[parameter(e.Path)]
		if !found {
			i = len(facts) - 1
		}
		shown[i] = append(shown[i], e)
	}
	for i, fact := range facts {
		r := d.add(prefix+fact.Class, target, fact.Path+": "+fact.Detail, fact.Detail, diff(shown[i]))
		if d.full && fact.Detail == "pattern changed" { // It may as well have become .*
			r.Severity = finding.High
		}
	}
}

// parameter returns the skeleton's name for the parameter that a path in a schema lies under.
func parameter(path []string) (name string) {
	for i := 1; i < len(path); i++ {
		if path[i] == "items" {
			name += "[]"
		} else if i++; path[i-1] == "properties" && i < len(path) {
			name += "." + path[i]
		} else {
			break
		}
	}
	return cmp.Or(strings.TrimPrefix(name, "."), "$root")
}

// isText reports whether an edit changes words, as opposed to what a schema accepts.
func isText(e worddiff.Edit) bool {
	prose := []string{"description", "title", "default", "examples", "$comment"}
	return slices.Contains(prose, e.Path[len(e.Path)-1]) && e.New.Exists() || strings.Contains(e.New.Str, " ") ||
		strings.Contains(e.Old.Str, " ") || slices.ContainsFunc(e.Path, func(key string) bool { return strings.Contains(key, " ") })
}

// isCombinator knows the keywords that a skeleton does not enter.
func isCombinator(key string) bool {
	return slices.Contains([]string{"anyOf", "oneOf", "allOf", "not", "if", "then", "else", "patternProperties", "prefixItems", "dependentSchemas"}, key)
}
