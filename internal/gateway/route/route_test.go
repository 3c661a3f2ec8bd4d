package route

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
	"warden/internal/gateway/search"
)

func index() *search.Index {
	docs := []search.Doc{
		{Kind: search.Tool, Server: "eslint", Name: "lint", Description: "Lint code."},
		{Kind: search.Tool, Server: "ruff", Name: "lint", Description: "Lint code."},
		{Kind: search.Tool, Server: "ruff", Name: "cache", Description: "Empty the cache."},
		{Kind: search.Prompt, Server: "prompts", Name: "lint", Description: "Lint code."},
		{Kind: search.Skill, Name: "pdf", Description: "Fill in PDF forms."},
	}
	for i := range 9 {
		docs = append(docs, search.Doc{Kind: search.Tool, Server: fmt.Sprint("db", i), Name: "sql"})
	}
	return search.New(docs)
}

func route(t *testing.T, routing, request string) Reply {
	t.Helper()
	var r config.Routing
	var req Request
	if err := json.Unmarshal([]byte(routing), &r); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(request), &req); err != nil {
		t.Fatal(err)
	}
	reply, err := Route(index(), r, req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestOrder(t *testing.T) {
	const python = `{"rules":[{"when":{"extension":[".PY"],"path_glob":"scripts/*"},"prefer":["ruff"]}]}`
	for _, c := range []struct{ why, routing, request, want string }{
		{"no prompts", `{}`, `{"task":"lint"}`, "eslint/lint ruff/lint"},
		{"priority by server, which adds no unrelated tool", `{"priority_order":["pdf","ruff"]}`, `{"task":"lint"}`, "ruff/lint eslint/lint"},
		{"priority breaks a tie", `{"priority_order":["a","b","ruff/lint","eslint"]}`, `{"task":"lint"}`, "ruff/lint eslint/lint"},
		{"exclude a server", `{"exclude":["eslint"]}`, `{"task":"lint"}`, "ruff/lint"},
		{"exclude a tool everywhere", `{"exclude":["lint"],"priority_order":["lint"]}`, `{"task":"lint"}`, ""},
		{"exclude one server's tool", `{"exclude":["ruff/lint"]}`, `{"task":"lint"}`, "eslint/lint"},
		{"an empty name covers no skill", `{"exclude":[""]}`, `{"task":"pdf"}`, "/pdf"},
		{"rule by suffix", python, `{"task":"lint","context":{"file_path":"C:\\a.b\\c.Py","project_markers":["x"]}}`, "ruff/lint eslint/lint"},
		{"rule by glob", python, `{"task":"lint","context":{"file_path":"/p/scripts/a/b"}}`, "ruff/lint eslint/lint"},
		{"extension beats suffix", python, `{"task":"lint","context":{"file_path":"a.py","extension":"js"}}`, "eslint/lint ruff/lint"},
		{"no context, no rule", python, `{"task":"lint","context":null}`, "eslint/lint ruff/lint"},
		{"rule excludes", `{"rules":[{"when":{"extension":["js"]},"exclude":["ruff"]}]}`, `{"task":"lint","context":{"extension":".js"}}`, "eslint/lint"},
		{"rule offers a skill, last", `{"rules":[{"when":{"path_glob":"*"},"prefer":["pdf"]}]}`, `{"task":"cache","context":{"file_path":"a"}}`, "ruff/cache /pdf"},
		{"five at most", `{"priority_order":["db8"]}`, `{"task":"sql"}`, "db8/sql db0/sql db1/sql db2/sql db3/sql"},
	} {
		var got []string
		for _, candidate := range route(t, c.routing, c.request).Candidates {
			got = append(got, candidate.Server+"/"+candidate.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.why, got, c.want)
		}
	}
}

func TestReply(t *testing.T) {
	const (
		pdf    = `{"type":"skill","name":"pdf","score":15,"reasons":["text score 10","priority_order #1 (+3)","rule prefer (+2)"]}`
		eslint = `{"type":"tool","server":"eslint","name":"lint","score":10,"reasons":["text score 10"]}`
		ruff   = `{"type":"tool","server":"ruff","name":"lint","score":10,"reasons":["text score 10"]}`

		routing = `{"mode":"ask","priority_order":["pdf"],"rules":[{"when":{"extension":["pdf"]},"prefer":["pdf","pdf"]}]}`
	)
	for request, want := range map[string]string{
		`{"task":"fill in a form","context":{"extension":"pdf"}}`: `{"mode":"ask","single_option":true,"chosen":` + pdf + `,"candidates":[` + pdf + `]}`,

		`{"task":"lint"}`:               `{"mode":"ask","single_option":false,"chosen":null,"candidates":[` + eslint + "," + ruff + `]}`,
		`{"task":"lint","mode":"auto"}`: `{"mode":"auto","single_option":false,"chosen":` + eslint + `,"candidates":[` + eslint + "," + ruff + `]}`,
		`{"task":"knit","mode":"auto"}`: `{"mode":"auto","single_option":false,"chosen":null,"candidates":[]}`,
	} {
		if got, err := json.Marshal(route(t, routing, request)); err != nil || string(got) != want {
			t.Errorf("%s: %v\n got %s\nwant %s", request, err, got, want)
		}
	}
	if _, err := Route(index(), config.Routing{}, Request{Task: "lint", Mode: "best"}); err == nil || !strings.Contains(err.Error(), `"best"`) {
		t.Errorf("an unknown mode gives %v", err)
	}
	rules := []config.RoutingRule{{}}
	for _, c := range []struct {
		glob, file string
		refused    bool
	}{
		{"{src,lib,test,app}/**/{ui,api,db}/**/*.{js,jsx,ts,tsx,mjs,cjs}", "src/ui/a.ts", false},
		{strings.Repeat("{a,b}", 11), "", false},
		{strings.Repeat("{a,b}", 11), "a.ts", true},
	} {
		rules[0].When.PathGlob = c.glob
		_, err := Route(index(), config.Routing{Rules: rules}, Request{Task: "lint", Context: Context{FilePath: c.file}})
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "1024 patterns") {
			t.Errorf("%s on %q: %v", c.glob, c.file, err)
		}
	}
}

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		glob, file string
		want       bool
	}{
		{"*.ts", "/a/b/c.ts", true}, {"src/*.ts", "src/a/b.ts", true}, {"src/*.ts", "/p/mysrc/b.ts", false},
		{"**/test_?.py", "test_a.py", true}, {"src/**/*.go", "/p/src/a.go", true}, {"src/**/*.go", "/p/src/a/b/c.go", true},
		{"/p/*.[ch]", "/p/a/b.h", true}, {"/p/*", "/q/p/a", false}, {"*.{js,ts}", "a.ts", true}, {"[", "[", false},
		{strings.Repeat("*a", 30) + "b", strings.Repeat("a", 200), false},
	} {
		if got := matchGlob(c.glob, c.file); got != c.want {
			t.Errorf("%q on %q: got %v", c.glob, c.file, got)
		}
	}
}
