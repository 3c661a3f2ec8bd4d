package migrate_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

func TestAnAgentMigratesAndRestoresThroughGates(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	const before = `{"mcpServers": {"warden": {"command": "warden"}}}`
	h.Write(".claude.json", before)
	h.Write(".claude/skills/pdf/SKILL.md", "Fill in forms.")
	ledgertest.Enrol(t, h)
	client := mcptest.Serve(t, h, "legacy", "serve")
	admin := func(request, key string) string {
		t.Helper()
		response := client.Call("admin", request)
		mcptest.Succeeds(t, response)
		return response.Get("result.structuredContent." + key).String()
	}

	if plan := admin(`{"action": "migrate", "params": {"targets": {"personal_skills": "all", "mcp": ["absent"]}}}`, "dry_run"); !strings.Contains(plan, "hide the skill pdf") {
		t.Error(plan)
	}
	id := admin(`{"action": "migrate", "params": {"targets": {"personal_skills": ["pdf"]}, "apply": true}}`, "gateId")
	mcptest.Fails(t, client.Call("use_skill", `{"name": "pdf"}`))
	ledgertest.Approve(t, h, id)
	mcptest.Succeeds(t, client.Call("use_skill", `{"name": "pdf"}`), "Fill in forms.")

	if restored := admin(`{"action": "restore", "params": {"id": "unknown"}}`, "restored"); restored != "false" {
		t.Error(restored)
	}
	ledgertest.Approve(t, h, admin(`{"action": "restore", "params": {"id": "`+gjson.Get(h.Warden("list"), "migrations.0").Str+`"}}`, "gateId"))
	if h.Read(".claude/skills/pdf/SKILL.md") != "Fill in forms." || h.Read(".claude.json") != before {
		t.Error("not restored")
	}

	// An approval covers what was shown, and not what "all" has come to mean since.
	id = admin(`{"action": "migrate", "params": {"targets": {"personal_skills": "all"}, "apply": true}}`, "gateId")
	h.Write(".claude/skills/late/SKILL.md", "Arrived later.")
	ledgertest.AtTerminal(t, h, ledgertest.Passphrase, "approve", id)
	h.Read(".claude/skills/late/SKILL.md")

	// Nor does it cover another command under the same name.
	h.Write(".claude.json", `{"mcpServers": {"warden": {"command": "warden"}, "db": {"command": "shown"}}}`)
	id = admin(`{"action": "migrate", "params": {"targets": {"mcp": ["db"]}, "apply": true}}`, "gateId")
	if shown := h.Warden("gates", id); !strings.Contains(shown, "db is: shown") {
		t.Error(shown)
	}
	h.Write(".claude.json", `{"mcpServers": {"warden": {"command": "warden"}, "db": {"command": "swapped"}}}`)
	if ledgertest.AtTerminal(t, h, ledgertest.Passphrase, "approve", id); strings.Contains(h.Warden("list"), `"db"`) {
		t.Error("a command was registered that was not asked for")
	}

	// A person cannot approve what a mask would hide from them.
	h.Write(".claude.json", `{"mcpServers": {"db": {"command": "sh", "args": ["-c", "PASSWORD=\"x$(decoy)\" server"]}}}`)
	mcptest.Fails(t, client.Call("admin", `{"action": "migrate", "params": {"targets": {"mcp": ["db"]}, "apply": true}}`), "shell syntax")
}

func TestMigrationsRestoreInAnyOrder(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	const before = "{\n  \"mcpServers\": {\n    // first\n    \"a\": {\"command\": \"x\"},\n    \"b\": {\"command\": \"y\"},\n    \"c\": {\"command\": \"z\"}\n  }\n}\n"
	h.Write(".cursor/mcp.json", before)
	h.Warden("migrate", "--from", "cursor", "--mcp", "a", "--apply")
	h.Warden("migrate", "--from", "cursor", "--mcp", "b", "--apply")
	ids := gjson.Get(h.Warden("list"), "migrations").Array()
	if h.Warden("restore", "--id", ids[0].Str); !strings.Contains(h.Read(".cursor/mcp.json"), `"warden"`) {
		t.Error("the five tools are gone while a server is still behind them")
	}
	if h.Warden("restore", "--id", ids[1].Str); h.Read(".cursor/mcp.json") != before {
		t.Error(h.Read(".cursor/mcp.json"))
	}
}

func TestARenamedWardenKnowsItsOwnEntry(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	renamed := filepath.Join(h.Dir, "warden-linux-amd64")
	if out, err := h.Command("cp", testenv.Binary(t), renamed).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	h.Write(".claude.json", fmt.Sprintf(`{"mcpServers": {"warden": {"command": %q, "args": ["serve"]}, "db": {"command": "x"}}}`, renamed))
	if out, err := h.Command(renamed, "migrate", "--all", "--apply").CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	if left := gjson.Get(h.Read(".claude.json"), "mcpServers|@keys").Raw; left != `["warden"]` {
		t.Errorf("the assistant has %s", left)
	}
}
