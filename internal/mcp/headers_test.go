package mcp

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"
)

func TestMirrors(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"Zone"}`
	for schema, want := range map[string]string{
		`{"properties":{"a.b":{"properties":{"c":` + marked + `}}}}`:     `[{Mcp-Param-Zone arguments.a\.b.c}]`,
		`{"properties":{"x-mcp-header":{"default":{"x-mcp-header":1}}}}`: `[]`,
		`{"properties":{"a":{"items":` + marked + `}}}`:                  "",
		`{"anyOf":[{"properties":{"a":` + marked + `}}]}`:                "",
		`{"properties":{"a":` + marked + `,"b":` + marked + `}}`:         "",
		`{"properties":{"a":{"type":"number","x-mcp-header":"N"}}}`:      "",
		`{"properties":{"a":{"type":"string","x-mcp-header":"a\r\nb"}}}`: "",
	} {
		mirrors, err := mirrorsOf(jsontext.Value(`{"inputSchema":` + schema + `}`))
		if got := fmt.Sprint(mirrors); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: %s, %v", schema, got, err)
		}
	}
}

func TestMirrorsAreLimited(t *testing.T) {
	tool := jsontext.Value("{}")
	for i := range maxMirrors + 1 {
		tool = Set(tool, fmt.Sprint("inputSchema.properties.p", i), fmt.Appendf(nil, `{"type":"string","x-mcp-header":"h%d"}`, i))
		if _, err := mirrorsOf(tool); (err != nil) != (i == maxMirrors) {
			t.Fatalf("with %d marks: %v", i+1, err)
		}
	}
}

func TestHeadersAgreeWithTheBody(t *testing.T) {
	for _, c := range []struct {
		header, body string
		want         bool
	}{
		{"42.0", "42", true}, {"42x", "42", false}, {"42.0", `"42"`, false}, {"true", "true", true},
		{"=?base64?w6k=?=", `"é"`, true}, {"é", `"é"`, false}, {"x", "null", false},
	} {
		if got := agrees([]string{c.header}, gjson.Parse(c.body)); got != c.want {
			t.Errorf("%s and %s agree: %v", c.header, c.body, got)
		}
	}
}

// FuzzHeaders checks that the headers that Warden sends for any tool and call are safe, and pass its own check.
func FuzzHeaders(f *testing.F) {
	for _, value := range []string{`"plain"`, `" padded"`, `"a\r\nInjected: 1"`, `"世界"`, `"=?base64?eA==?="`, `"=?base64?="`, "-7", "true"} {
		f.Add(`{"inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}}`, `"name":"t","arguments":{"a":`+value+"},")
	}
	f.Fuzz(func(t *testing.T, tool, members string) {
		m := Parse([]byte(modern(CallTool, members)))
		if m.Fault != nil || checkEra(Get(m.Params, "_meta")) != nil || !jsontext.Value(tool).IsValid() {
			return
		}
		marked, _ := mirrorsOf(jsontext.Value(tool))
		h := http.Header{HeaderVersion: {ModernVersion}}
		marked.set(h, m)
		for name, values := range h {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
				t.Errorf("sent %q: %q", name, values)
			}
		}
		if err := CheckHeaders(h, m, jsontext.Value(tool)); err != nil {
			t.Errorf("sent %q: %v", h, err)
		}
	})
}
