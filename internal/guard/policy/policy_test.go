package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"warden/internal/config"
	"warden/internal/guard/capability"
	"warden/internal/mcp"
	"warden/internal/scan"
	"warden/internal/testenv"
)

func load(t testing.TB, text, dir string) *Policy {
	t.Helper()
	file, err := config.ParsePolicy("policy.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := New(file, dir)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// rule returns the id of the first refusal, or "".
func rule(p *Policy, tool, arguments string) string {
	if findings := p.Check([]byte(`{"name":"`+tool+`"}`), []byte(arguments)); len(findings) > 0 {
		return findings[0].RuleID
	}
	return ""
}

// expect calls a tool with each value as one argument.
func expect(t *testing.T, p *Policy, tool, argument, want string, values ...string) {
	t.Helper()
	for _, value := range values {
		if got := rule(p, tool, string(mcp.Set(nil, argument, mcp.Quote(value)))); got != want {
			t.Errorf("%s(%s: %q) gives %q, want %q", tool, argument, value, got, want)
		}
	}
}

func TestPaths(t *testing.T) {
	h := testenv.Enter(t)
	h.Write("project/out/keep/a", "")
	h.Write("private/deep/a", "")
	for link, target := range map[string]string{
		"project/out/escape": "../../private/deep", "project/out/dangling": h.Dir + "/private/new", "project/out/loop": "loop",
		"project/out/innocent": ".env", "project/shortcut": "out",
	} {
		if err := os.Symlink(target, filepath.Join(h.Dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	p := load(t, `
defaults:
  filesystem_write: {allow_paths: ["shortcut/**", "~/notes/*.md", "[x]/**.txt"], deny_paths: ["**/.env", "out/keep/**"]}
  filesystem_read: {deny_paths: ["~/private/**", "é"]}
tools:
  store: {filesystem_write: {path_arg: where}}
  save_anywhere: {filesystem_write: {allow_paths: ["/**"]}}`, h.Project)

	expect(t, p, "write_file", "path", "", "out/a", "out/new/deep/a", h.Project+"/out/../out/a", "shortcut/a", "~/notes/a.md", "[x]/a/b.txt", "out/loop", "out")
	expect(t, p, "write_file", "path", rulePath, "a", "outer/a", "out/../a", `out\..\a`, "out/escape/a", "out/escape/../a", "out/new/../escape/a",
		"out/dangling", "out/.env", "out/innocent", "shortcut/keep/a", "~/notes/sub/a.md", "file://"+h.Dir+"/%61", "out/a\x00")
	expect(t, p, "delete_directory", "path", rulePath, "out")
	expect(t, p, "read_file", "path", "", "a", "out/.env")
	expect(t, p, "read_file", "path", rulePath, "out/escape/a", "../private", "e\u0301")
	expect(t, p, "fetch", "url", rulePath, "file://"+h.Dir+"/private/deep/a")
	expect(t, p, "store", "where", rulePath, "a")
	expect(t, p, "save_anywhere", "path", "", "a")
	expect(t, p, "save_anywhere", "path", rulePath, ".env")
	for tool, arguments := range map[string]string{
		"move_file":    `{"source":"out/a","destination":"b"}`,
		"delete_files": `{"paths":["out/a","b"]}`,
		"edit_files":   `{"files":[{"path":"out/a"},{"path":"b"}]}`,
		"write_file":   `{"path":"b","owner":"x","repo":"y","bucket":"z"}`,
		"anything":     `{"p\u0061th":"b","content":""}`,
	} {
		if rule(p, tool, arguments) != rulePath {
			t.Errorf("%s(%s) is allowed", tool, arguments)
		}
	}
	if got := rule(p, "write_file", `{"path":"out/a","content":"/etc/hosts"}`); got != "" {
		t.Errorf("content is taken for a path: %s", got)
	}
}

func TestURLs(t *testing.T) {
	p := load(t, `
defaults: {http_request: {deny_cidrs: [203.0.113.0/24]}}
tools:
  listed: {http_request: {allow_hosts: ["*.example.com", localhost]}}
  inside: {http_request: {deny_private: false}}`, "")
	expect(t, p, "fetch", "url", "", "https://example.com/?next=http://127.0.0.1", "example.com", "http://198.51.100.1", "http://10.0.0.1.example.com")
	expect(t, p, "fetch", "url", rulePrivate, "http://10.0.0.1", "HTTP://[::1]:80/", "http://[::ffff:7f00:1]", "http://2130706433", "http://0x7f.1", "http://0177.0.0.1",
		"http://0/", "http://localhost./", "http://a.localhost", "http://example.com@10.0.0.1", `http://10.0.0.1\@example.com`, `http://example.com\@10.0.0.1`,
		"http:/10.0.0.1", "10.0.0.1:80/a", "//10.0.0.1", " http://1\t0.0.0.1", "http://%31%30.0.0.1", "http://１０。0.0.1", "gopher://10.0.0.1", "view-source:http://10.0.0.1")
	expect(t, p, "fetch", "url", ruleRange, "http://203.0.113.9")
	expect(t, p, "fetch", "target", rulePrivate, "http://10.0.0.1")
	expect(t, p, "create_issue", "body", "", "http://localhost:3000")
	expect(t, p, "listed", "url", "", "https://API.example.com:8443/a", "http://localhost:3000")
	expect(t, p, "listed", "url", ruleHost, "https://example.com", "https://a.example.com.test", "https://test/a.example.com", "https://test#.example.com", "file:///etc/hosts")
	expect(t, p, "inside", "url", "", "http://10.0.0.1")
}

func TestCommands(t *testing.T) {
	p := load(t, "version: 1\ntools: {run: {shell_exec: {allow: true, allow_commands: [ls, git]}}}", "")
	expect(t, p, "run", "command", "", "ls -l", " git status\n")
	expect(t, p, "run", "command", ruleMetachar, "ls; id", "ls | id", "ls && id", "ls `id`", "ls $(id)", "ls\nid", "ls >a", "ls <(id)")
	expect(t, p, "run", "command", ruleShell, "id", "./ls", "A=1 ls")
	expect(t, p, "other", "cmd", ruleShell, "ls")
	if rule(p, "run", `{"command":["git","status"]}`) != "" || rule(p, "run", `{"command":["id","ls"]}`) != ruleShell || rule(p, "run", `{"commands":["ls","id"]}`) != ruleShell {
		t.Error("a list is misjudged")
	}
}

func TestSQL(t *testing.T) {
	p := load(t, "version: 1\ntools: {writer: {sql_query: {allow_readonly_only: false}}}", "")
	expect(t, p, "query", "sql", "", "select 1;", "-- why\nSELECT 'a;b', \"delete\" FROM t", "WITH a AS (SELECT 1) SELECT * FROM a", "(SELECT deleted FROM t FOR UPDATE)", "SELECT $1")
	expect(t, p, "query", "sql", ruleStacked, "SELECT 1; DROP TABLE t", `SELECT '\''; DROP TABLE t; -- '`, "SELECT $$'$$; DROP TABLE t; -- '", "SELECT 1 /*! ; DROP TABLE t */", "SELECT 1 # '\n; DROP TABLE t; -- '")
	expect(t, p, "query", "sql", ruleSQL, "drop table t", "/* SELECT */ DELETE FROM t", "INSERT INTO t VALUES (1)", "WITH a AS (DELETE FROM t RETURNING *) SELECT 1",
		"EXPLAIN ANALYZE UPDATE t SET a = 1", "SELECT * INTO u FROM t", "# SELECT\nDROP TABLE t", "/* /* */ SELECT */ DROP TABLE t")
	expect(t, p, "writer", "sql", "", "INSERT INTO t VALUES (1)", "CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE)")
	expect(t, p, "writer", "sql", ruleSQL, "TRUNCATE t")
	expect(t, p, "ask", "query", ruleSQL, "DROP TABLE users")
	expect(t, p, "search_docs", "query", "", "DROP TABLE users; how to undo")
}

func TestOnlyAnArgumentPolicyBringsBuiltInLimits(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1":                ruleShell,
		"network: {}\ndefaults: {}": ruleShell,
		"network: {}":               "",
		"tools: {run: {waive: [result-redaction]}}": "",
	} {
		expect(t, load(t, text, ""), "run", "command", want, "ls")
	}
	expect(t, nil, "run", "command", "", "ls")
}

func TestLeaks(t *testing.T) {
	testenv.Enter(t)
	token := "ghp_" + "x7Qm2Lr9Tz4Vb8Kd1Ns6Wp3Hy5Cf0Gj2Ae7U"
	t.Setenv("OWN", token)
	p := load(t, "tools: {vault: {waive: [secret-in-arguments, marker-in-arguments]}}", "")
	for _, text := range []string{"use " + token, "a " + scan.Marker("1 secret") + " b"} {
		arguments := mcp.Set(nil, "text", mcp.Quote(text))
		findings := p.Leaks(config.Server{}, "post", arguments)
		if len(findings) != 1 || strings.Contains(fmt.Sprint(findings), token) {
			t.Errorf("findings: %v", findings)
		}
		if findings := p.Leaks(config.Server{}, "vault", arguments); findings != nil {
			t.Errorf("not waived: %v", findings)
		}
	}
	if findings := p.Leaks(config.Server{Env: map[string]string{"TOKEN": "${OWN}"}}, "post", mcp.Set(nil, "text", mcp.Quote(token))); findings != nil {
		t.Errorf("its own secret is refused: %v", findings)
	}
}

func TestLint(t *testing.T) {
	h := testenv.NewHome(t)
	for text, want := range map[string]string{
		"\ufeffversion: 1\r\ndefaults:\r\n  shell_exec: &s {allow: true}\r\ntools: {run: {shell_exec: {<<: *s}}}\r\n": "",
		"defaults: {}":                              "VERSION",
		"version: 9":                                "VERSION",
		"version: 1\ndefault: {}":                   "UNKNOWN-KEY",
		"version: 1\ntools: [a]":                    "TYPE",
		"version: 1\ntools: {old: {}}":              "ORPHAN",
		"version: 1\ntools: {run: {waive: [all]}}":  "UNKNOWN-KEY",
		"version: 1\ntools: {run: {sql_query: {}}}": "SHAPE-MISMATCH",
		"version: 1\ndefaults: {shell_exec: {allow: maybe, allow_commands: ls}}":        "TYPE TYPE",
		"version: 1\ndefaults: {http_request: {deny_cidrs: [lan]}}":                     "TYPE",
		"version: 1\ndefaults: {filesystem_write: {allow_paths: []}}":                   "DENY-ALL",
		"version: 1\ndefaults: {filesystem_write: {allow_paths: [a], deny_paths: [a]}}": "CONFLICT",
	} {
		problems, err := Lint(h.Write("policy.yaml", text), map[string][]capability.Flag{"run": {capability.Shell}})
		var codes []string
		for _, p := range problems {
			codes = append(codes, strings.TrimPrefix(p.Code, "POL-LINT-"))
		}
		if diff := cmp.Diff(want, strings.Join(codes, " ")); diff != "" || err != nil {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

// Whatever is put around a private address as user or path, it stays refused; and nothing panics.
func FuzzArguments(f *testing.F) {
	f.Add("a", "b")
	f.Add("example.com:80", "@example.com")
	p := load(f, `defaults: {filesystem_write: {deny_paths: ["**/x"]}}`, f.TempDir())
	f.Fuzz(func(t *testing.T, user, path string) {
		if !strings.ContainsAny(user, `/\?#`) {
			expect(t, p, "fetch", "url", rulePrivate, "http://"+user+"@10.0.0.1/"+path)
		}
		for _, argument := range []string{"sql", "path", "url", "command"} {
			rule(p, "write", string(mcp.Set(nil, argument, mcp.Quote(path))))
		}
	})
}

// A policy is usable exactly if lint finds no error, and a usable one stops a path that its defaults deny.
func FuzzRead(f *testing.F) {
	f.Add("version: 1\ndefaults:\n  filesystem_read: &a {allow_paths: [/**, '~/*.md'], deny_paths: ['**/x', a?], path_arg: p}\ntools: {t: {filesystem_write: {<<: *a}}}")
	f.Add("version: 1\ntools:\n  t:\n    waive: [result-redaction]\n    shell_exec: {allow: yes, allow_commands: [ls]}\n    sql_query: {deny_statements: [drop]}")
	f.Add("version: 1\ndefaults: {http_request: {allow_hosts: ['[::1]:80', '*.a'], deny_cidrs: [10.0.0.0/8, '::1'], deny_private: false}}")
	f.Add("version: 1\ntools: &a {t: *a}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file, err := config.ParsePolicy("policy.yaml", []byte(text))
		if err != nil {
			return
		}
		p, err := New(file, dir)
		if faulty := slices.ContainsFunc(read(file, dir).problems, Problem.IsError); faulty != (err != nil) {
			t.Fatalf("lint finds an error: %v; loading gives %v", faulty, err)
		} else if faulty {
			return
		}
		rule(p, "t", `{"path":"a","url":"http://a","command":"ls","sql":"select 1"}`)
		for _, glob := range p.defaults.limits[capability.Read].denyPaths {
			path := strings.NewReplacer("*", "s", "?", "q").Replace(glob.text)
			if utf8.ValidString(path) && !strings.ContainsAny(path, `\:.`) && !strings.Contains(path, "//") && !strings.HasSuffix(path, "/") &&
				!p.defaults.limits[capability.Read].path(path, dir, false).Denied() {
				t.Errorf("%q lets %q through", glob.text, path)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	p := load(b, `defaults: {filesystem_write: {allow_paths: ["**"]}}`, b.TempDir())
	definition := []byte(`{"name":"write_file","description":"Writes a file.","inputSchema":{"properties":{"path":{"type":"string"},"content":{"type":"string"}}}}`)
	for _, lines := range []int{1, 50_000} {
		arguments := mcp.Set([]byte(`{"path":"a/b.txt"}`), "content", mcp.Quote(strings.Repeat("one line of the file\n", lines)))
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			for b.Loop() {
				p.Check(definition, arguments)
			}
		})
	}
}

func TestMessageSizeIsLimitedWithoutBuiltInValues(t *testing.T) {
	p := load(t, "mcp: {max_payload_kb: 1}", "")
	if len(p.Message(mcp.Quote(strings.Repeat("x", 1000)))) > 0 || len(p.Message(mcp.Quote(strings.Repeat("x", 1023)))) == 0 || !p.Offers("any") {
		t.Error("only the large message should be stopped")
	}
	expect(t, p, "run_command", "command", "", "ls")
}

func TestAPathCannotPassAsAURL(t *testing.T) {
	h := testenv.Enter(t)
	p := load(t, `defaults: {filesystem_write: {allow_paths: ["out/**"]}, filesystem_read: {deny_paths: ["~/private/**"]}}`, h.Project)
	out, private := "file://"+h.Project+"/out/a", "file://"+h.Dir+"/private/a"
	expect(t, p, "write_file", "path", "", out)
	expect(t, p, "write_file", "path", rulePath, "x://../a", "x:///../a", "https://example.com/a", h.Dir+"/x://../a", "FILE://"+h.Dir+"/a", out+"?/../../a")
	expect(t, p, "read_file", "path", "", "https://example.com/a", out)
	expect(t, p, "read_file", "path", rulePath, "x://../../private/a", "https://../../private/a")
	expect(t, p, "fetch", "url", rulePath, " "+private, "view-source:"+private, "fi\t"+private[2:], private+"#%zz", "file:"+private[len("file:///"):])
	expect(t, p, "fetch", "target", rulePrivate, "http://10.0.0.1/a b")
}

func TestEmptyPathsAndFileURLs(t *testing.T) {
	h := testenv.Enter(t)
	p := load(t, `defaults: {filesystem_write: {allow_paths: ["out/**"]}, filesystem_read: {deny_paths: ["**/.env"]}}`, h.Project)
	expect(t, p, "delete_directory", "path", rulePath, "")
	expect(t, p, "list_directory", "path", "", "")
	expect(t, p, "run", "command", "", "")
	expect(t, p, "write_resource", "uri", "", "file://"+h.Project+"/out/a", "notes://a")
	expect(t, p, "write_resource", "uri", rulePath, "file://"+h.Project+"/a", "file:"+h.Project+"/a", "FILE:a", "file://"+h.Project+"/out/.env")
	expect(t, p, "read_resource", "uri", "", "file://"+h.Project+"/a")
	expect(t, p, "read_resource", "uri", rulePath, "file:"+h.Project+"/.env")
	expect(t, p, "download", "url", "", "file://"+h.Project+"/a")
	expect(t, p, "download", "output_uri", rulePath, "file://"+h.Project+"/a")
	if p.CheckResource("file:///a/%2eenv") == nil || p.CheckResource("file:///a/b") != nil || p.CheckResource("notes:///.env") != nil {
		t.Error("a resource is misjudged")
	}
}
