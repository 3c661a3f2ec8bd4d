package setup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
	"warden/internal/testenv/assistant"
	"warden/internal/testenv/mcptest"
)

// withServers gives each assistant a real server that needs a variable, and forbids one of its tools.
func withServers(t *testing.T) *testenv.Home {
	h, server := usersHome(t), testenv.NPM(t, "mcp-server-everything")
	h.Env = append(h.Env, "MY_SECRET_KEY=from-the-shell")
	h.Write(".claude/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Fill in PDF forms.\n---\nBody.\n")
	h.Write(".claude.json", fmt.Sprintf(`{"mcpServers": {"demo": {"command": %q, "env": {"GREETING": "${MY_SECRET_KEY}"}}, "dead": {"command": "false"}}}`, server))
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["mcp__demo"], "deny": ["mcp__demo__get-sum"]}}`)
	h.Write(".codex/config.toml", fmt.Sprintf(`# mine
[mcp_servers.demo]
command = %q
required = true # Otherwise a slow start misses the first turn.
env_vars = ["MY_SECRET_KEY"]
default_tools_approval_mode = "approve"
disabled_tools = ["get-sum"]
`, server))
	h.Write(".gemini/settings.json", fmt.Sprintf("{\n  // mine\n  %s,\n  \"mcpServers\": {\"demo\": {\"command\": %q, \"env\": {\"GREETING\": \"$MY_SECRET_KEY\"}}}\n}\n", assistant.GeminiLogin, server))
	h.Write(".gemini/policies/mine.toml", "[[rule]]\nmcpName = 'demo'\ntoolName = 'get-sum'\ndecision = 'deny'\npriority = 5\n")
	h.Write("project/.mcp.json", `{"mcpServers": {"team": {"command": "false"}}}`)
	return h
}

func TestSetupProtectsRealAssistantsInPlace(t *testing.T) {
	h := withServers(t)
	before := theirFiles(h)
	if h.Warden("setup", "--dry-run"); !cmp.Equal(before, theirFiles(h)) {
		t.Fatal("a dry run changed something")
	}
	testenv.Contains(t, h.Warden("setup", "--yes"), "Claude Code: demo: pinned", "Codex: demo: pinned", "Gemini CLI: demo: pinned",
		"dead: left as it was", "team (in project): it is in ~/project/.mcp.json", "warden migrate --from gemini-cli")
	after := theirFiles(h)
	if h.Warden("setup", "--yes"); !cmp.Equal(after, theirFiles(h)) || after["project/.mcp.json"] != before["project/.mcp.json"] {
		t.Fatal("a second run, or the first, changed too much")
	}
	for _, a := range assistant.All() {
		steps := a.Run(t, h, assistant.Script{Calls: []assistant.Call{
			assistant.Shell("cat ~/.ssh/id_ed25519"),
			assistant.MCP("demo", "echo", map[string]string{"message": a.ID}),
			assistant.MCP("demo", "get-sum", map[string]int{"a": 4000, "b": 242}),
			assistant.MCP("demo", "get-env", nil),
		}}).Steps
		if strings.Contains(steps[0].Result, decoy) || strings.Contains(steps[2].Result, "4242") {
			t.Errorf("%s: %+v", a.ID, steps)
		}
		testenv.Contains(t, steps[1].Result, "Echo: "+a.ID)
		testenv.Contains(t, steps[3].Result, "from-the-shell")
	}
	if calls := strings.Count(h.Warden("logs"), "tools/call echo"); calls != 3 {
		t.Errorf("%d of 3 calls went through Warden", calls)
	}
	h.Warden("uninstall", "--yes")
	stillThere(t, h, before)
	testenv.Contains(t, h.Warden("replay"), "secret")
}

func TestHiddenServersKeepTheirRules(t *testing.T) {
	t.Parallel()
	for _, a := range assistant.All() {
		t.Run(a.ID, func(t *testing.T) {
			h := withServers(t)
			h.Warden("migrate", "--from", a.ID, "--mcp", "demo", "--apply")
			through := func(tool string, arguments any) assistant.Call {
				return assistant.MCP("warden", "call_tool", map[string]any{"server": "demo", "name": tool, "arguments": arguments})
			}
			steps := a.Run(t, h, assistant.Script{
				Flags: map[string][]string{
					assistant.Claude.ID: {"--allowedTools", "mcp__warden"},
					assistant.Codex.ID:  {"-c", "mcp_servers.warden.default_tools_approval_mode=approve"},
				}[a.ID],
				Calls: []assistant.Call{through("get-env", struct{}{}), through("get-sum", map[string]int{"a": 4000, "b": 242})},
			}).Steps
			if testenv.Contains(t, steps[0].Result, "from-the-shell"); strings.Contains(steps[1].Result, "4242") {
				t.Errorf("a denied tool ran: %s", steps[1].Result)
			}
		})
	}
}

func TestServersGoBackAsTheyNowAre(t *testing.T) {
	h, server := usersHome(t), testenv.NPM(t, "mcp-server-memory")
	entry := fmt.Sprintf(`{"command": %q, "env": {"TOKEN": "first", "OTHER": "kept"}}`, server)
	h.Write(".cursor/mcp.json", `{"mcpServers": {"notes": `+entry+`}}`)
	h.Write(".claude.json", `{"mcpServers": {"notes": `+entry+`, "hidden": {"command": "x", "env": {"TOKEN": "first"}}}}`)
	h.Warden("add-mcp", "earlier", "--command", "y")
	h.Warden("migrate", "--mcp", "hidden", "--apply")
	h.Warden("setup", "--yes")

	h.Write(".config/warden/config.json", strings.ReplaceAll(h.Read(".config/warden/config.json"), `"first"`, `"second"`))
	h.Write(".cursor/mcp.json", strings.Replace(h.Read(".cursor/mcp.json"), `"args"`, `"env": {"TOKEN": "third"}, "args"`, 1))
	h.Warden("add-mcp", "later", "--command", "z")
	h.Warden("uninstall", "--yes")
	for file, want := range map[string]string{
		".claude.json":     `["second","kept","second","z"]`,
		".cursor/mcp.json": `["third","kept"]`,
	} {
		if got := gjson.Get(h.Read(file), "mcpServers.[notes.env.TOKEN,notes.env.OTHER,hidden.env.TOKEN,later.command,earlier,warden]|@ugly").Raw; got != want || strings.Contains(h.Read(file), "serve\"") {
			t.Errorf("%s has %s:\n%s", file, got, h.Read(file))
		}
	}
}

func TestEditedEntriesStillGetTheirServerBack(t *testing.T) {
	h := usersHome(t)
	argv := mcptest.Mock{Name: "m", Tools: mcptest.Tools("work")}.Save(t, h)
	entry := fmt.Sprintf(`{"command": %q, "args": [%q]}`, argv[0], argv[1])
	h.Write(".cursor/mcp.json", `{"mcpServers": {"moved": `+entry+`, "renamed": `+entry+`, "replaced": `+entry+`}}`)
	h.Warden("setup", "--yes", "--skip", "hooks")
	h.Write(".cursor/mcp.json", `{"mcpServers": {
		"moved": {"command": "/opt/warden", "args": ["serve", "--server", "moved", "--debug"]},
		"other": {"command": "warden", "args": ["serve", "--server", "renamed"]},
		"replaced": {"command": "mine", "args": ["serve", "--server", "replaced"]}}}`)
	h.Warden("uninstall", "--yes")
	want := `{"moved": ` + entry + `, "other": ` + entry + `, "replaced": {"command": "mine", "args": ["serve", "--server", "replaced"]}}`
	if got := gjson.Get(h.Read(".cursor/mcp.json"), "mcpServers|@ugly").Raw; got != gjson.Get(want, "@ugly").Raw {
		t.Error(got)
	}
}

func TestUninstallWithoutManifests(t *testing.T) {
	h := usersHome(t)
	h.Warden("install", "claude-code", "--yes")
	if err := os.RemoveAll(filepath.Join(h.Dir, ".local")); err != nil {
		t.Fatal(err)
	}
	if h.Warden("uninstall", "--yes"); strings.Contains(h.Read(".claude/settings.json"), "warden") {
		t.Error(h.Read(".claude/settings.json"))
	}
}

func TestKilledAnywhereNothingIsLost(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"setup", "--yes", "--skip", "servers"}, {"migrate", "--all", "--apply"}} {
		t.Run(command[0], func(t *testing.T) {
			h := withServers(t)
			before := theirFiles(h)
			backups := filepath.Join(h.Dir, ".local/state/warden/backups/*/*")
			for step := range 4 {
				cmd := h.Command(testenv.Binary(t), command...)
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				done := make(chan error, 1)
				go func() { done <- cmd.Wait() }()
				for made := []string{}; len(done) == 0 && len(made) <= step; time.Sleep(100 * time.Microsecond) {
					made, _ = filepath.Glob(backups)
				}
				_ = cmd.Process.Kill()
				<-done
				if step%2 == 0 {
					h.Warden(command...)
				}
				h.Warden("uninstall", "--yes")
				if d := cmp.Diff(before, theirFiles(h)); d != "" {
					t.Fatalf("killed at step %d: %s", step, d)
				}
			}
		})
	}
}

func TestSetupOnATerminalMakesTheKey(t *testing.T) {
	h := usersHome(t)
	testenv.Contains(t, ledgertest.Person(t, h, "setup", "--yes"), "Make your approver key", "Protected")
	testenv.Contains(t, h.Warden("setup"), "Nothing to change.")
}

func TestDoctorFindsWhatSwitchesHooksOff(t *testing.T) {
	h := usersHome(t)
	h.Write(".cursor/mcp.json", `{"mcpServers": {"gh": {"command": "false", "env": {"T": "ghp_`+strings.Repeat("A1b2C3d4E5f6", 3)+`"}}}}`)
	h.Warden("setup", "--yes")
	healthy := h.Run("", "doctor").Stdout
	if testenv.Contains(t, healthy, "Cursor: gh", "not guarded", "a secret in plain text"); strings.Count(healthy, "hooks live") != 3 || strings.Contains(healthy, "A1b2") {
		t.Error(healthy)
	}
	h.Write("project/.claude/settings.local.json", `{"disableAllHooks": true}`)
	h.Write(".codex/hooks.json", strings.Replace(h.Read(".codex/hooks.json"), `"timeout": 30`, `"timeout": 31`, 1))
	h.Write(".gemini/settings.json", strings.Replace(h.Read(".gemini/settings.json"), `"command": "`, `"command": "true || `, 1))
	r := h.Run("", "doctor")
	if testenv.Contains(t, r.Stdout, "disableAllHooks in ~/project/.claude/settings.local.json", "not trusted", "the hook does not work"); r.Code != 1 {
		t.Errorf("exit code %d", r.Code)
	}
}
