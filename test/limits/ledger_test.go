//go:build linux

package limits

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/task"
	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

// appendByHand writes events as any program with access to the ledger could.
func appendByHand(t *testing.T, h *testenv.Home, entries func(*ledger.Tx) error) {
	t.Helper()
	l := testenv.Must(ledger.OpenAt(filepath.Join(h.Dir, ".local/state/warden/ledger.jsonl")))
	if err := l.Update(t.Context(), entries); err != nil {
		t.Fatal(err)
	}
}

func TestConstitutionTools(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	agent := mcptest.Start(t, capped(t, h, 256, "serve", "--tools", "constitution"), mcptest.Legacy, "{}")
	submit := func(payload string) gjson.Result {
		return agent.Call("submit_envelope", `{"taskId":"T-2","type":"evidence","payload":`+payload+`}`)
	}
	text := func(size int) string { return `"` + strings.Repeat("a ", size/2-1) + `"` }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	mcptest.Succeeds(t, agent.Call("reserve_task_id", `{"title":`+text(mib)+`}`), "T-2")
	mcptest.Fails(t, submit(text(256<<10+2)), "the limit is 262144")
	mcptest.Fails(t, submit(nested(65)), "more than 64 deep")
	mcptest.Succeeds(t, submit(nested(64)))
	for range 31 {
		mcptest.Succeeds(t, submit(text(256<<10)))
	}
	id := agent.Call("request_promotion", `{"taskId":"T-2"}`).Get("result.structuredContent.gateId").Str
	refused(t, run(t, h, 192, nil, "gates", id), 0, "Envelope 32 of 32")
	mcptest.Succeeds(t, submit(text(256<<10)))
	mcptest.Fails(t, agent.Call("request_promotion", `{"taskId":"T-2"}`), "limit of 8 MiB")
	if page := agent.Call("replay_run", `{"limit":9999}`).Get("result.structuredContent"); len(page.Raw) > 49<<10 || page.Get("nextAfter").Int() != 3 {
		t.Errorf("a page has %d bytes, and ends at %s", len(page.Raw), page.Get("nextAfter"))
	}
}

func TestPendingGates(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	appendByHand(t, h, func(tx *ledger.Tx) (err error) {
		for i := 0; i < 1000 && err == nil; i++ {
			_, err = tx.Append(ledger.Entry{Type: ledger.GateOpened, GateID: tx.NextID("G-"), Data: gate.Asked{Kind: "registry", Digest: strconv.Itoa(i)}})
		}
		return err
	})
	refused(t, run(t, h, 192, nil, "gates"), 0, "G-1001")
	agent := mcptest.Start(t, capped(t, h, 256, "serve"), mcptest.Legacy, "{}")
	register := func(argument string) gjson.Result {
		return agent.Call("admin", `{"action":"register_mcp","params":{"name":"m","command":"server","args":["`+argument+`"]}}`)
	}
	mcptest.Fails(t, register("a"), "1000 gates of this kind")
	mcptest.Fails(t, register(strings.Repeat("a.", 256<<10)), "too long for a person")
}

func TestDeepEnvelopeWrittenByHand(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	deep := strings.Repeat("[", 9000) + strings.Repeat("1,", 100_000) + "1" + strings.Repeat("]", 9000)
	h.Env = append(h.Env, "WARDEN_AGENT=ada")
	h.Warden("call", "warden", "reserve_task_id")
	appendByHand(t, h, func(tx *ledger.Tx) error {
		_, err := tx.Append(ledger.Entry{Type: ledger.Envelope, TaskID: "T-2", Data: task.Envelope{Type: "evidence", Payload: jsontext.Value(deep)}})
		return err
	})
	h.Warden("call", "warden", "request_promotion", `{"taskId":"T-2"}`)
	refused(t, run(t, h, 192, nil, "gates", "G-4"), 0, deep)
}

// Each file is far larger than the memory allowed, and has no newline.
func TestHugeRecords(t *testing.T) {
	t.Parallel()
	const state, key = ".local/state/warden/", "test/testdata/released-state/approver_key.pub"
	for _, c := range []struct {
		file, command string
		code          int
		says          string
	}{
		{state + "ledger.jsonl", "replay", 1, "longer than the 4194304 bytes"},
		{state + "ledger.jsonl", "gates", 1, "longer than the 4194304 bytes"},
		{state + "ledger.jsonl.checkpoint", "replay", 0, "no events yet"},
		{state + "ledger.jsonl.gates", "gates", 0, "Nothing waits"},
		{state + "audit.jsonl", "logs", 2, "audit.jsonl:1: longer than the limit of 1 MiB"},
		{state + "audit.jsonl", "logs -n 5", 2, "audit.jsonl:1: longer than the limit of 1 MiB"},
		{state + "approver_key", "approvers create", 2, "limit of 1 MiB"},
		{state + "sessions/a.json", "status", 0, "no session"},
		{"project/.git/config", "gates", 0, "Nothing waits"},
		{"project/huge", "approvers add bob huge", 2, "limit of 1 MiB"},
		{"project/huge", "replay --checkpoint huge", 2, "limit of 64 MiB"},
		{"project/huge", "replay --verify huge --approver KEY", 2, "limit of 64 MiB"},
	} {
		h := testenv.NewHome(t)
		if err := os.Truncate(h.Write(c.file, ""), 320*mib); err != nil {
			t.Fatal(err)
		}
		args := strings.Fields(c.command)
		if i := slices.Index(args, "KEY"); i >= 0 {
			args[i] = filepath.Join(testenv.Root(), key)
		}
		t.Run(c.command, func(t *testing.T) { refused(t, run(t, h, 288, nil, args...), c.code, c.says) })
	}
}

func TestCompress(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("a", mib)
	for _, c := range []struct {
		what, command string
		head, unit    string
		size          int64
		shorter       bool
	}{
		{"too large", "cargo test", "", "test a ... ok" + strings.Repeat(" ", 242) + "\n", 80 * mib, false},
		{"too many lines", "cargo test", "", "\n", 16 * mib, false},
		{"just not too many lines", "cargo test", "", "a ... ok\n", 9 * 1_000_000, true},
		{"deep JSON", "./run", "", "[", 8 * mib, false},
		{"steps within steps", "docker build .", "", "#1 1.0 ", 8 * mib, false},
		{"a long name over messages", "eslint .", name + "\n", "  1:1 error no\n", mib, false},
		{"a long name over files", "ls -R", name + ":\n", "a.go\n", mib, true},
		{"a long name over changes", "git diff", "diff a " + name + "\n", "@@ -1 +1 @@\n-a\n+b\n", mib, false},
		{"authors without end", "git log", strings.Repeat("commit "+name[:40]+"\n", 3), "Author: ada\n", 4 * mib, false},
	} {
		t.Run(c.what, func(t *testing.T) {
			r := run(t, testenv.NewHome(t), 448, flood(c.head, c.unit, c.size), "compress", "--command", c.command)
			whole := testenv.Must(io.ReadAll(flood(c.head, c.unit, c.size)))
			if r.Code != 0 || (r.Stdout != string(whole)) != c.shorter || len(r.Stdout) > len(whole) {
				t.Errorf("exit %d, and %d of %d bytes: %s", r.Code, len(r.Stdout), len(whole), r.Stderr)
			}
		})
	}
}
