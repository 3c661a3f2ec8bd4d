package search

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

var schemaCases = []struct{ why, schema, want string }{
	{"no schema", ``, `{"type":"object"}`},
	{
		"annotations go, arguments of the same names stay",
		`{"$schema":"x", "title":"T", "properties":{"title":{"title":"Title","type":"string"},"$schema":true},"required":["title"]}`,
		`{"properties":{"title":{"type":"string"},"$schema":true},"required":["title"]}`,
	},
	{
		"values are not schemas",
		`{"items":[{"default":{"title":"a"},"enum":[{"title":"a"}],"maximum":12345678901234567890}],"x-own":{"title":1}}`,
		`{"items":[{"default":{"title":"a"},"enum":[{"title":"a"}],"maximum":12345678901234567890}],"x-own":{"title":1}}`,
	},
	{
		"definitions in use stay, through others too",
		`{"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"items":{"$ref":"#/$defs/a"}},"c":{}},"properties":{"p":{"$ref" : "#/$defs/a"}}}`,
		`{"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"items":{"$ref":"#/$defs/a"}}},"properties":{"p":{"$ref":"#/$defs/a"}}}`,
	},
	{"a reference at the top", `{"$ref":"#/definitions/a","definitions":{"a":{},"b":{}}}`, `{"$ref":"#/definitions/a","definitions":{"a":{}}}`},
	{"an anchor keeps all", `{"$ref":"#x","$defs":{"a":{"$anchor":"x"},"b":{}}}`, `{"$ref":"#x","$defs":{"a":{"$anchor":"x"},"b":{}}}`},
	{"so does an escaped reference", `{"\u0024ref":"#/$defs/a","$defs":{"a":{}}}`, `{"\u0024ref":"#/$defs/a","$defs":{"a":{}}}`},
	{"and a name like a pointer", `{"$ref":"#/$defs/a/b","$defs":{"a":{"b":{}},"a/b":{}}}`, `{"$ref":"#/$defs/a/b","$defs":{"a":{"b":{}},"a/b":{}}}`},
	{
		"long prose is cut",
		`{"anyOf":[{"description":"` + strings.Repeat("x", 150) + `.\n` + strings.Repeat("y", 150) + `"}]}`,
		`{"anyOf":[{"description":"` + strings.Repeat("x", 150) + `. …"}]}`,
	},
}

func TestCompactSchema(t *testing.T) {
	for _, c := range schemaCases {
		if got := string(CompactSchema([]byte(c.schema))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.why, got, c.want)
		}
	}
}

func TestSummary(t *testing.T) {
	if got := Summary("\n  Reads a file.\n\n  Any file.\n"); got != "Reads a file. Any file." {
		t.Errorf("got %q", got)
	}
	got := Summary(strings.Repeat("天气", 5000))
	if !utf8.ValidString(got) || utf8.RuneCountInString(got) != summaryLength || !strings.HasSuffix(got, "…") {
		t.Errorf("got %q", got)
	}
}

// FuzzCompactSchema checks that a schema stays valid, and loses no definition that is still referred to.
func FuzzCompactSchema(f *testing.F) {
	for _, c := range schemaCases {
		f.Add([]byte(c.schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		got := CompactSchema(schema)
		if !jsontext.Value(schema).IsValid() {
			return
		}
		if !got.IsValid() {
			t.Fatalf("%s became %s", schema, got)
		}
		tokens := jsontext.NewDecoder(bytes.NewReader(got))
		for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
			if steps := strings.Split(token.String(), "/"); len(steps) > 2 && steps[0] == "#" && tokens.StackPointer().LastToken() == "$ref" {
				path := gjson.Escape(steps[1]) + "." + gjson.Escape(steps[2])
				if (steps[1] == "$defs" || steps[1] == "definitions") && gjson.GetBytes(schema, path).Exists() && !gjson.GetBytes(got, path).Exists() {
					t.Errorf("%s became %s", schema, got)
				}
			}
		}
	})
}
