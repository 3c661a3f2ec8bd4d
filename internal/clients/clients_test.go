package clients

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/testenv"
)

func TestEachDialect(t *testing.T) {
	local := func(token string) config.Server {
		return config.Server{Command: "npx", Args: []string{"pkg"}, Env: map[string]string{"T": token}}
	}
	remote := config.Server{URL: "https://example.com/mcp", Headers: map[string]string{"Authorization": "Bearer ${T}"}}
	for _, c := range []struct {
		file, content, client string
		want                  config.Server
		obstacle              string
	}{
		{".claude.json", `{"projects": {"/p": {"mcpServers": {"s": {"command": "npx", "args": ["pkg"], "env": {"T": "${T:-x} $Y"}}}}}}`, ClaudeCode, local("${T:-x} $Y"), ""},
		{".codex/config.toml", "[mcp_servers.s]\ncommand = 'npx'\nargs = ['pkg']\nenv_vars = ['T']", Codex, local("${T:-}"), ""},
		{".codex/config.toml", "[mcp_servers.s]\nurl = 'https://example.com/mcp'\nbearer_token_env_var = 'T'", Codex, remote, ""},
		{".codex/config.toml", "[mcp_servers.s]\ncommand = 'npx'\nargs = ['pkg']\nenv.T = '${T}'", Codex, local("${T}"), "as it is"},
		{".gemini/settings.json", `{"mcpServers": {"s": {"httpUrl": "https://example.com/mcp", "headers": {"Authorization": "Bearer $T"}}}} // mine`, Gemini, remote, ""},
		{"p/.cursor/mcp.json", `{"mcpServers": {"s": {"command": "npx", "args": ["pkg"], "env": {"T": "${env:T}${workspaceFolder}"}}}}`, "cursor", local("${T:-}/p"), ""},
		{"p/.vscode/mcp.json", `{"servers": {"s": {"command": "npx", "args": ["pkg"], "env": {"T": "${input:t}"}}}}`, "vscode", local("${input:t}"), "only VS Code"},
		{"zed.json", `{"context_servers": {"s": {"command": {"path": "npx", "args": ["pkg"], "env": {"T": "x"}}}}}`, "zed", local("x"), ""},
		{"opencode.json", `{"mcp": {"servers": {"s": {"type": "local", "command": ["npx", "pkg"], "environment": {"T": "{env:T}"}}}}}`, "opencode", local("${T:-}"), ""},
	} {
		entries, err := ReadFile(testenv.Enter(t).Write(c.file, c.content), "/p")
		if err != nil || len(entries) != 1 {
			t.Fatalf("%s: %v, %v", c.content, entries, err)
		}
		e := entries[0]
		if d := cmp.Diff(c.want, e.Server); d != "" || e.Source.Client.ID != c.client || (e.Obstacle == "") != (c.obstacle == "") || !strings.Contains(e.Obstacle, c.obstacle) {
			t.Errorf("%s: %s, obstacle %q\n%s", c.content, e.Source.Client.ID, e.Obstacle, d)
		}
		if again := e.Source.Entry("s", e.Reaching(e.Server)); e.Obstacle == "" && !cmp.Equal(again.Server, e.Server, cmpopts.EquateEmpty()) {
			t.Errorf("%s came back as %s", c.content, again.Raw)
		}
		if e.Server.Command != "" && !edit.Same(e.Launching(e.Argv()), e.Raw) {
			t.Errorf("%s became %s", e.Raw, e.Launching(e.Argv()))
		}
	}
}

func TestPermissions(t *testing.T) {
	h := testenv.Enter(t)
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["mcp__my_db__read", "mcp__other", "mcp__*"], "deny": ["mcp__my_db__drop_*", "mcp__my_db2"]}}`)
	h.Write("project/.claude/settings.local.json", `{"permissions": {"ask": ["mcp__*"]}}`)
	h.Write(".gemini/policies/mine.toml", `rule = [
  {mcpName = "my.db", toolName = ["a", "b"], decision = "ask_user"},
  {toolName = "mcp_*_drop", decision = "deny"},
  {mcpName = "*", toolName = "c", argsPattern = "x", decision = "deny"},
  {mcpName = "my.db", toolName = "d", argsPattern = "x", decision = "allow"},
  {mcpName = "picky", decision = "deny", priority = 1},
  {mcpName = "picky", toolName = "read", decision = "allow", priority = 2},
  {toolName = "run_shell_command", decision = "deny"},
]`)
	for id, want := range map[string]Permissions{
		ClaudeCode: {Allow: []string{"read"}, Ask: []string{"*"}, Deny: []string{"drop_*"}},
		Gemini:     {Ask: []string{"a", "b", "c"}, Deny: []string{"drop"}},
	} {
		c, _ := Find(id)
		if got, err := c.Permissions("my.db", h.Project); err != nil || !cmp.Equal(got, want, cmpopts.IgnoreUnexported(got)) {
			t.Errorf("%s: %+v, %v", id, got, err)
		}
	}
	gemini, _ := Find(Gemini)
	got, _ := gemini.Permissions("picky", "")
	if picky := (config.Server{AskTools: got.Ask, DenyTools: got.Deny}); !picky.Offers("read") || picky.Asks("read") || !picky.Asks("write") {
		t.Errorf("an allow of higher priority: %+v", got)
	}
}

// FuzzEntry checks, for each client, that an entry means the same once Warden has spelled it, and that its launcher can be swapped.
func FuzzEntry(f *testing.F) {
	for i := range uint8(len(All())) {
		f.Add(i, `{"command": "npx", "args": ["-y", "${A}", "$B"], "env": {"T": "${env:T}", "U": "{env:U}"}, "env_vars": ["V"], "cwd": "/p", "trust": true}`)
		f.Add(i, `{"type": "sse", "url": "https://example.com/${P:-mcp}", "headers": {"Authorization": "Bearer ${T}"}, "bearer_token_env_var": "T"}`)
		f.Add(i, `{"command": {"path": "a", "args": ["b"]}, "tools": {"x": {"approval_mode": "prompt"}}, "autoApprove": ["y"]}`)
		f.Add(i, `{"command": ["a", "b"], "environment": {"T": "x"}}`)
	}
	for _, name := range append(Variables(), "HOME", "USERPROFILE") { // Not testenv.Enter: findings are saved under the working directory.
		f.Setenv(name, f.TempDir())
	}
	f.Fuzz(func(t *testing.T, client uint8, raw string) {
		if !jsontext.Value(raw).IsValid() {
			return
		}
		c := All()[int(client)%len(All())]
		e := Source{Client: c}.Entry("s", jsontext.Value(raw))
		if _, err := c.Settings().Permissions(e, ""); err != nil || e.Obstacle != "" {
			return
		}
		launcher := config.Server{Command: "warden", Args: []string{"serve", "--server", "s"}}
		protected := e.Source.Entry("s", e.Reaching(launcher))
		if protected.Protected() != "s" || len(protected.Server.Env) > 0 {
			t.Fatalf("%s was protected as %s", raw, protected.Raw)
		}
		want, got := e.Server, e.Source.Entry("s", protected.Reaching(e.Server)).Server
		if want.Command == "" { // These mean nothing to a remote server, and headers nothing to a local one.
			want.Args, want.Env, want.Cwd = nil, nil, ""
		} else {
			want.Headers = nil
		}
		if c.ID == Codex || c.ID == openCode { // They have no way to say it.
			want.Type = ""
		}
		// A client that cannot spell a variable gets its value instead.
		if !bytes.Contains(edit.Value(e.Server), []byte("$")) && !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
			t.Fatalf("%s: %s", raw, cmp.Diff(want, got))
		}
	})
}
