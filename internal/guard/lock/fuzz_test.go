package lock

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/testenv"
)

// Any tool that can be pinned is found unchanged in its own lock, and is told apart from another.
func FuzzPin(f *testing.F) {
	f.Add(`{"name":"a","inputSchema":{"properties":{"a":{"$ref":"#/properties"},"":{"enum":[1.0,"\ud800"]}},"items":[]}}`)
	f.Add(`{"name":"a","description":{},"outputSchema":7,"inputSchema":{"properties":3,"required":{},"type":{"a":"b"}}}`)
	rules := map[string]finding.Rule{}
	for _, rule := range Rules() {
		rules[rule.ID] = rule
	}
	other := pinned()
	f.Fuzz(func(t *testing.T, tool string) {
		live := parseSurface("{}")
		if live.Tools = []jsontext.Value{[]byte(tool)}; !live.Tools[0].IsValid(jsontext.AllowInvalidUTF8(true)) {
			return
		}
		l, err := New(config.Server{}, live)
		if err != nil {
			return
		}
		l = reread(l)
		if drift := Drift(l, testenv.Must(l.live(config.Server{}, live))); drift != nil || l.Intact() != nil {
			t.Errorf("drift from itself: %v %v", drift, l.Intact())
		}
		for _, r := range Drift(other, l) {
			if rules[r.RuleID].ID == "" {
				t.Errorf("%s is not explained", r.RuleID)
			}
		}
	})
}

// Whatever is read as a lock can be compared and reported on, is no different from itself, and survives being written.
func FuzzParse(f *testing.F) {
	f.Add(mustCompact(pinned().data))
	for _, name := range []string{"ref-remote-and-cycle", "lock-v1-schema-change", "resources-prompts"} {
		f.Add(mustCompact(testenv.Must(os.ReadFile(filepath.Join("testdata", name, "warden.lock")))))
	}
	other := pinned()
	f.Fuzz(func(t *testing.T, data []byte) { checkFile(t, data, other) })
}

// TestValuesOfTheWrongKind reaches what the fuzzer is slow to: valid JSON with one value replaced.
func TestValuesOfTheWrongKind(t *testing.T) {
	other := pinned()
	var walk func(file string, value gjson.Result, depth int)
	walk = func(file string, value gjson.Result, depth int) {
		if depth == 4 || value.Type != gjson.JSON {
			return
		}
		for inner := range value.Values() {
			for _, odd := range []string{"null", `""`, "[null]", `{"props":{"a":1}}`} {
				checkFile(t, []byte(file[:inner.Index]+odd+file[inner.Index+len(inner.Raw):]), other)
			}
			walk(file, inner, depth+1)
		}
	}
	for _, file := range []string{string(other.data), edit(edit(string(other.data), "warden", "null"), "schema_version", "3")} {
		walk(file, gjson.Parse(file), 0)
	}
}

func checkFile(t *testing.T, data []byte, other *Lock) {
	l, err := Parse("x", data)
	if err != nil {
		return
	}
	_, live, _ := l.Checker(config.Server{})(parseSurface(declared))
	lines, line := 1+bytes.Count(data, []byte("\n")), l.Lines()
	for _, r := range slices.Concat(Drift(l, other), Drift(other, l), live, l.Records()) {
		if at := line(r.Target); at < 1 || at > lines {
			t.Errorf("%s is on line %d of %d", r.Target, at, lines)
		}
	}
	for _, r := range Drift(l, reread(l)) {
		if r.Target != "lock/overall_digest" && r.Target != "pin/approved_digest" {
			t.Errorf("drift from itself: %v", r)
		}
	}
	if (l.Intact() == nil) != (reread(l).Intact() == nil) {
		t.Errorf("writing it changes whether it is intact: %v", l.Intact())
	}
	changes := l.Compare(config.Server{}, parseSurface(declared))
	if accepted, err := l.Accept(changes); err == nil && len(accepted.Compare(config.Server{}, parseSurface(declared))) > 0 {
		t.Errorf("accepting leaves changes:\n%s", changes.Text())
	}
}

func mustCompact(data jsontext.Value) []byte {
	data = data.Clone()
	err := data.Compact()
	return testenv.Must(data, err)
}
