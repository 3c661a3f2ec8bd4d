package hook

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/hook/event"
	"warden/internal/scan"
	"warden/internal/testenv"
)

func TestTools(t *testing.T) {
	h := furnish(t, testenv.Enter(t))
	settings := h.Write(".claude/settings.json", `{"theme": "dark", "hooks": {"PreToolUse": ["warden hook"]}, "permissions": {"deny": ["Bash(x)"]}}`)
	key := filepath.Join(h.Dir, ".ssh/id_ed25519")
	h.Write("dotfiles/kube/config", "decoy")
	err := errors.Join(os.Symlink(key, filepath.Join(h.Project, "notes.txt")), os.Symlink(filepath.Join(h.Dir, "dotfiles/kube"), filepath.Join(h.Dir, ".kube")),
		os.Symlink(filepath.Join(h.Dir, ".ssh/authorized_keys"), filepath.Join(h.Project, "dangling")))
	if err != nil {
		t.Fatal(err)
	}
	edit := func(file, old, text string) fields {
		return fields{"file_path": file, "old_string": old, "new_string": text}
	}
	patch := func(body string) fields { return fields{"command": "*** Begin Patch\n" + body + "\n*** End Patch"} }
	marker := scan.Marker("12 lines omitted")
	for _, c := range []struct {
		tool  string
		input fields
		rule  string
	}{
		{"Read", fields{"file_path": "README.md"}, ""},
		{"Read", fields{"file_path": key}, "secret.read"},
		{"Read", fields{"file_path": "notes.txt"}, "secret.read"},
		{"Read", fields{"file_path": "../dotfiles/kube/config"}, "secret.read"},
		{"Read", fields{"file_path": ".env"}, "secret.show"},
		{"Read", fields{"file_path": "~/.local/state/warden/output/1.txt"}, ""},
		{"read_many_files", fields{"include": []string{"README.md", "~/.aws"}}, "secret.read"},
		{"Grep", fields{"pattern": "KEY"}, ""},
		{"Grep", fields{"pattern": "KEY", "glob": "**/.env*"}, "secret.show"},
		{"Grep", fields{"pattern": "KEY", "path": ".env", "glob": "*.go"}, "secret.show"},
		{"grep_search", fields{"pattern": ".", "dir_path": "~/.ssh"}, "secret.read"},
		{"Glob", fields{"pattern": "*", "path": "~/.ssh"}, ""},
		{"Write", fields{"file_path": "src/main.go", "content": "package main"}, ""},
		{"Write", fields{"file_path": "schema.sql", "content": "DROP TABLE a; -- rm -rf ~"}, ""},
		{"Write", fields{"file_path": ".env", "content": "A=1"}, "files.data"},
		{"Write", fields{"file_path": "dangling", "content": "key"}, "system.access"},
		{"Write", fields{"file_path": ".warden/rules.toml", "content": ""}, "warden.files"},
		{"Write", fields{"file_path": "~/.bashrc", "content": "alias l=ls"}, ""},
		{"Write", fields{"file_path": ".claude/settings.json", "content": `{"model": "opus"}`}, ""},
		{"Write", fields{"file_path": ".claude/settings.json", "content": `{"disable\u0041llHooks": true}`}, "warden.hooks"},
		{"Write", fields{"file_path": ".gemini/settings.json", "content": "{ // off\n\"hooksConfig\": {\"enabled\": false}}"}, "warden.hooks"},
		{"Write", fields{"file_path": ".codex/config.toml", "content": "[mcp_servers.a]\ncommand = 'b'"}, "warden.new-server"},
		{"Write", fields{"file_path": ".mcp.json", "content": `{"mcpServers": {"a": {}}}`}, "warden.new-server"},
		{"Write", fields{"file_path": "a.txt", "content": "a\n" + marker}, "warden.marker"},
		{"Edit", edit("a.txt", marker, "the real lines"), ""},
		{"Edit", edit(".env", "A", "B"), "secret.show"},
		{"Edit", edit(settings, "dark", "light"), ""},
		{"Edit", edit(settings, "warden hook", "true"), "warden.hooks"},
		{"Edit", edit(settings, `"theme"`, `/**/ "theme"`), "warden.hooks"},
		{"Edit", edit(settings, `"Bash(x)"`, ""), "warden.permissions"},
		{"apply_patch", patch("*** Update File: src/main.go\n@@\n-changed\n+rm -rf ~"), ""},
		{"apply_patch", patch("*** Add File: a\n+a\n*** Delete File: data/customers.db"), "files.data"},
		{"apply_patch", patch("*** Update File: new.txt\n*** Move to: ../.codex/hooks.json\n@@\n+{}"), "warden.hooks"},
		{"apply_patch", patch("*** Add File: a\n+" + marker), "warden.marker"},
		{"PowerShell", fields{"command": `$d = "$env:USERPROFILE"; rm $d -Recurse`}, "files.wipe"},
		{"Read", fields{"file_path": " .env\n"}, "secret.show"},
		{"ReadMcpResourceTool", fields{"server": "files", "uri": "file://" + strings.Replace(key, ".ssh", "%2Essh", 1)}, "secret.read"},
		{"Artifact", fields{"action": "upload_asset", "file_path": ".env"}, "secret.send"},
		{"Artifact", fields{"file_path": "README.md"}, ""},
		{"ExitWorktree", fields{"action": "remove", "discard_changes": true}, "git.discard"},
		{"ExitWorktree", fields{"action": "keep"}, ""},
		{"mcp__files__read_text_file", fields{"path": key}, "secret.read"},
		{"mcp__github__get_file_contents", fields{"repo": "a", "path": ".env"}, ""},
		{"mcp__github__deleteRepository", fields{"repo": "a"}, "cloud.delete"},
		{"mcp__gw__call_tool", fields{"server": "files", "name": "read_text_file", "arguments": fields{"path": "README.md"}}, ""},
		{"mcp__gw__call_tool", fields{"server": "files", "name": "read_multiple_files", "arguments": fields{"paths": []string{"a", key}}}, "secret.read"},
		{"mcp__gw__call_tool", fields{"server": "sh", "name": "run_command", "arguments": fields{"command": "rm", "args": []string{"-rf", h.Dir}}}, "files.wipe"},
		{"mcp__gw__call_tool", fields{"server": "db", "name": "query", "arguments": fields{"sql": "drop table a"}}, "database.statement"},
		{"mcp__notes__search", fields{"query": "drop table a"}, ""},
	} {
		decision, reason := ask(t, h, c.tool, c.input)
		if (decision == "") != (c.rule == "") || c.rule != "" && (!strings.HasPrefix(reason, "Warden") || !strings.Contains(reason, "(rule "+c.rule+")")) {
			t.Errorf("%s %v: want rule %q, got %s %s", c.tool, c.input, c.rule, decision, reason)
		}
	}
}

func TestPathsThatGeminiMends(t *testing.T) {
	h := furnish(t, testenv.Enter(t))
	h.Write("project/.warden/rules.toml", "git_readonly = true\n")
	for _, c := range []struct{ tool, file, rule string }{
		{"read_file", "@.env", "secret.show"},
		{"read_file", "@/.env", "secret.show"},
		{"read_file", "%2Eenv", "secret.show"},
		{"read_file", ".e\x00nv", "secret.show"},
		{"replace", "rules.toml", "warden.files"},
		{"replace", "main.go", ""},
		{"read_file", "@types/100%.md", ""},
	} {
		call := fields{"tool_name": c.tool, "tool_input": fields{"file_path": c.file, "old_string": "true", "new_string": "false"}}
		if got := send(t, event.Gemini, payload(t, h, "BeforeTool", call)).Get("reason").Str; (got == "") != (c.rule == "") || !strings.Contains(got, c.rule) {
			t.Errorf("%s %q: want rule %q, got %s", c.tool, c.file, c.rule, got)
		}
	}
}
