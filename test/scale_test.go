package test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

// A usedHome has been worked in: at scale 1, about as much as a usual one.
type usedHome struct {
	*testenv.Home
	agent  *mcptest.Client
	server []string // one with 25 tools for each unit of scale
	task   string
	output string
}

func hookEvent(h *testenv.Home, name, fields string) string {
	return fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":%q,%s}`, h.Project, name, fields)
}

func useHome(b *testing.B, scale int) *usedHome {
	h := &usedHome{Home: testenv.NewHome(b), output: strings.Repeat("=== RUN   TestThing\n--- PASS: TestThing (0.00s)\n", 500*scale) + "ok\n"}
	mock := func(name string, count int) mcptest.Mock {
		m := mcptest.Mock{Name: name}
		for i := range count {
			m.Tools = append(m.Tools, mcptest.Tools(fmt.Sprintf("tool_%d: Read the item %s%d.%s", i, name, i, strings.Repeat(" It returns a list of entries.", 10)))...)
		}
		return m
	}
	var entries []string
	for i := range 5 * scale {
		m := mock("s"+strconv.Itoa(i), 25)
		m.Register(b, h.Home)
		entries = append(entries, fmt.Sprintf(`"own%d":{"command":%q,"args":[%q]}`, i, m.Save(b, h.Home)[0], m.Save(b, h.Home)[1]))
	}
	for i := range 10 * scale {
		for _, dir := range []string{"skills", ".claude/skills"} {
			h.Write(fmt.Sprintf("%s/k%d/SKILL.md", dir, i), fmt.Sprintf("---\nname: k%d\ndescription: Fill in form %[1]d.\n---\nBody.\n", i))
		}
	}
	h.Write(".claude.json", `{"mcpServers":{`+strings.Join(entries, ",")+`},"history":[`+strings.Repeat(`"an earlier prompt",`, 5000*scale)+`""]}`)
	h.Write(".config/warden/rules.toml", "[safety]\npatterns = [\n"+strings.Repeat("{ match = '^deploy-tool +push', msg = 'Use CI.' },\n", 10*scale)+"]\n")
	h.Write("project/policy.yaml", "version: 1\nfilesystem: {read: [.]}\nnetwork:\n  allow:\n"+strings.Repeat("  - api.example.test\n", 5*scale))
	h.Write("project/trace.jsonl", strings.Repeat(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%q}]}}`+"\n", h.output[:4000]), 100*scale))
	h.server = mock("pinned", 25*scale).Save(b, h.Home)
	h.Warden(append([]string{"pin", "--"}, h.server...)...)
	h.Warden("add-skill", "../skills")
	h.Warden("search", "item")
	for i := range 30 * scale {
		h.Run(hookEvent(h.Home, "PostToolUse", fmt.Sprintf(`"tool_name":"Read","tool_input":{"file_path":"f%d.go"},"tool_response":{}`, i)), "hook", "claude-code")
	}
	h.agent = mcptest.Serve(b, h.Home, mcptest.Legacy, "serve")
	for range 1000 * scale {
		h.task = h.agent.Through("warden", "reserve_task_id", "{}").Get("result.structuredContent.taskId").Str
	}
	return h
}

func compareScales(b *testing.B, name string, usual, large func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			took := testenv.Medians(5, func() { usual(b) }, func() { large(b) })
			b.ReportMetric(took[0]*1000, "ms")
			b.ReportMetric(took[1]/took[0], "x-at-ten-times")
		}
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkScale times each command and tool that needs no person, in a usual home and in one with ten times as much of everything.
func BenchmarkScale(b *testing.B) {
	usual, large := useHome(b, 1), useHome(b, 10)
	measure := func(name string, job func(*testing.B, *usedHome)) {
		compareScales(b, name, func(b *testing.B) { job(b, usual) }, func(b *testing.B) { job(b, large) })
	}
	for _, line := range []string{
		"version", "list", "search item", "call s0 tool_0", "routing prefer s0", "auto-start list", "add-skill ../skills",
		"pin --lock other.lock --", "check --", "diff warden.lock warden.lock", "lock rotate warden.lock", "policy lint policy.yaml", "inspect trace.jsonl",
		"run --policy policy.yaml -- true", "trace -- true", "packs list", "hook claude-code", "rules", "explain ls", "status", "compress --command go",
		"gates", "replay", "ledger checkpoint", "logs", "logs -n 10", "doctor", "setup --dry-run", "install claude-code --dry-run",
		"compile claude-code --dry-run", "migrate --all", "init --print", "inventory --client claude-code --scope user",
	} {
		measure(line, func(b *testing.B, h *usedHome) {
			args, stdin := strings.Fields(line), ""
			switch {
			case strings.HasSuffix(line, " --"):
				args = append(args, h.server...)
			case args[0] == "hook":
				stdin = hookEvent(h.Home, "PreToolUse", `"tool_name":"Bash","tool_input":{"command":"go test ./..."}`)
			case args[0] == "compress":
				stdin = h.output
			}
			if r := h.Run(stdin, args...); r.Code != 0 {
				b.Fatalf("exit %d: %.300s%.300s", r.Code, r.Stderr, r.Stdout)
			}
		})
	}
	// Each of these is timed with its way back, which leaves the home as it was.
	measure("setup and uninstall", func(_ *testing.B, h *usedHome) {
		h.Warden("setup", "--yes")
		h.Warden("uninstall", "--yes")
	})
	measure("migrate and restore", func(_ *testing.B, h *usedHome) {
		h.Warden("migrate", "--all", "--apply")
		h.Warden("restore", "--id", gjson.Get(h.Warden("list"), "migrations.0").Str)
	})
	for _, call := range [][2]string{{"search", `{"query":"read an item"}`}, {"route", `{"task":"fill a form"}`}, {"use_skill", `{"name":"k0"}`},
		{"admin", `{"action":"list"}`}, {"call_tool", `{"server":"s0","name":"tool_0"}`}} {
		measure("tool "+call[0], func(b *testing.B, h *usedHome) { mcptest.Succeeds(b, h.agent.Call(call[0], call[1])) })
	}
	for _, tool := range strings.Fields(`reserve_task_id submit_envelope request_promotion replay_run
		session_status explain_denial suggest_action check_file session_history reset_context`) {
		measure("tool "+tool, func(b *testing.B, h *usedHome) {
			mcptest.Succeeds(b, h.agent.Through("warden", tool, fmt.Sprintf(`{"taskId":%q,"type":"evidence","payload":{},"path":"f0.go"}`, h.task)))
		})
	}
}
