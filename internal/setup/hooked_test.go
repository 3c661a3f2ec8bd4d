package setup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/testenv"

	"github.com/tidwall/gjson"
)

func TestSessionStartTellsTheUser(t *testing.T) {
	h := usersHome(t)
	h.Write(".claude/skills/pdf/SKILL.md", "Fill in forms.")
	h.Warden("setup", "--yes")
	h.Warden("compile", "claude-code")
	start := func() (notice, context string) {
		answer := h.Run(fmt.Sprintf(`{"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": %q}`, h.Project), "hook", "claude-code").Stdout
		return gjson.Get(answer, "systemMessage").Str, gjson.Get(answer, "hookSpecificOutput.additionalContext").Str
	}
	if notice, _ := start(); notice != "" {
		t.Errorf("with no news: %s", notice)
	}

	h.Write(".claude.json", `{"mcpServers": {"newcomer": {"command": "false"}}}`)
	h.Write(".claude/skills/pdf/SKILL.md", "Fill in forms, and more.")
	h.Write(".config/warden/rules.toml", "[auto_allow]\npatterns = ['^make\\b']")
	h.Warden("add-skill", filepath.Dir(h.Write("skills/style/SKILL.md", strings.Repeat("Think first. ", 400)+"The end.")))
	h.Warden("auto-start", "add", "style")
	notice, context := start()
	testenv.Contains(t, notice, "unguarded MCP server: newcomer", "1 gate waits")
	testenv.Contains(t, h.Read(".claude/settings.json"), "Bash(make *)", "Bash(mkdir *)")
	if testenv.Contains(t, context, "The end."); strings.Contains(context, "newcomer") || strings.Contains(notice, "\n") {
		t.Errorf("the model is told %q, and the user %q", context, notice)
	}
	if err := os.Remove(filepath.Join(h.Dir, ".config/warden/rules.toml")); err != nil {
		t.Fatal(err)
	}
	if start(); strings.Contains(h.Read(".claude/settings.json"), "Bash(make *)") {
		t.Error("an allowance outlived its rule")
	}
}

// Rules written after a server was hidden, or for one project, hold too.
func TestTheHookAppliesOwnRulesToTheRealTarget(t *testing.T) {
	h := usersHome(t)
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["mcp__warden", "mcp__db__read"]}}`)
	h.Write("project/.claude/settings.json", `{"permissions": {"deny": ["mcp__db__drop_all"]}}`)
	for tool, want := range map[string]string{"read": "", "write": "ask", "drop.all": "deny"} {
		answer := h.Run(fmt.Sprintf(`{"hook_event_name": "PreToolUse", "cwd": %q, "tool_name": "mcp__warden__call_tool", "tool_input": {"server": "db", "name": %q}}`,
			h.Project, tool), "hook", "claude-code").Stdout
		if got := gjson.Get(answer, "hookSpecificOutput.permissionDecision").Str; got != want {
			t.Errorf("%s: %s", tool, answer)
		}
	}
}
