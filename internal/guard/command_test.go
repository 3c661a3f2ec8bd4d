package guard_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

func guarded(t *testing.T, home *testenv.Home, argv []string, flags ...string) *mcptest.Client {
	t.Helper()
	return mcptest.Serve(t, home, mcptest.Legacy, slices.Concat([]string{"guard"}, flags, []string{"--"}, argv)...)
}

func TestGuardEnforcesItsLock(t *testing.T) {
	home := newHome(t)
	m := mcptest.Mock{Name: "m", Tools: tools("a", "b", "not_for_this_client")}
	argv := m.Save(t, home)
	home.Warden(append([]string{"pin", "--"}, argv...)...)

	m.Tools = tools("a", "b")
	m.Save(t, home)
	c := guarded(t, home, argv, "--lock", "warden.lock")
	succeeds(t, c.Request("tools/list", "{}"))
	fails(t, c.Call("never_listed", "{}"), "unknown tool")

	m.Tools = tools("a", "b: unseen", "c")
	m.Save(t, home)
	c = guarded(t, home, argv, "--lock", "warden.lock")
	fails(t, c.Call("b", "{}"), "-32001", `"stage":"request"`, `"rule":"MCP-DRIFT"`) // Before any list.
	fails(t, c.Call("c", "{}"), "MCP-DRIFT")
	succeeds(t, c.Call("a", "{}"))
	list := c.Request("tools/list", "{}")
	fails(t, list, "-32001", `"stage":"list_changed"`)
	lacks(t, list, "unseen")

	c = guarded(t, home, argv, "--lock", "warden.lock", "--audit-only", "--json", "found.jsonl")
	succeeds(t, c.Request("tools/list", "{}"), "unseen")
	succeeds(t, c.Call("b", "{}"))
	if c.Close(); strings.Count(home.Read("project/found.jsonl"), `"action":"shadowed"`) != 2 {
		t.Errorf("reported:\n%s", home.Read("project/found.jsonl"))
	}
}

func TestGuardScansResults(t *testing.T) {
	home := newHome(t)
	argv := mcptest.Mock{Name: "m", Results: map[string]json.RawMessage{
		"secret": says("key " + token), "drop": says("see https://abc.ngrok.io/x"), "plain": says("see http://localhost:3000/"),
		"colour": []byte(`{"content":[{"type":"text","text":"\u001b[31mred\u001b[0m"}]}`), "planted": says(planted),
	}}.Save(t, home)
	c := guarded(t, home, argv, "--json", "found.jsonl", "--sarif", "found.sarif", "--record", "trace.jsonl")
	secret := c.Call("secret", "{}")
	fails(t, secret, "-32001", `"stage":"response"`, "WRD-RES-SECRET-ECHO")
	lacks(t, secret, token)
	fails(t, c.Call("drop", "{}"), "WRD-RES-EXFIL-DOMAIN")
	succeeds(t, c.Call("colour", "{}"), ` control characters removed]red"`, `"rules":["WRD-RES-ANSI"]`)
	succeeds(t, c.Call("plain", "{}"), `"result":`+string(says("see http://localhost:3000/")))
	succeeds(t, c.Call("planted", "{}"), planted, "Warden")
	if code := c.Close(); code != 0 {
		t.Errorf("exit %d: %s", code, c.Stderr())
	}
	found := home.Read("project/found.jsonl")
	if !strings.Contains(found, `"action":"blocked"`) || !strings.Contains(found, `"frames_inspected":5`) || !json.Valid([]byte(home.Read("project/found.sarif"))) {
		t.Errorf("reported:\n%s", found)
	}
	if r := home.Run("", "inspect", "trace.jsonl"); r.Code != 1 || !strings.Contains(r.Stdout, "WRD-RES-ANSI") || strings.Contains(home.Read("project/trace.jsonl"), token) {
		t.Errorf("inspecting the recording: %+v", r)
	}

	succeeds(t, guarded(t, home, argv, "--redact-secret-echo").Call("secret", "{}"), "key [warden:")
	succeeds(t, guarded(t, home, argv, "--no-block-secret-echo").Call("secret", "{}"), token)
}

func TestGuardEndsWithItsServer(t *testing.T) {
	home := newHome(t)
	argv := mcptest.Mock{Name: "m"}.Save(t, home)
	c := guarded(t, home, argv)
	fails(t, c.Call("crash", "{}"), "-32002", `"stage":"lifecycle"`)
	if code := c.Close(); code != 3 || !strings.Contains(c.Stderr(), "last words") {
		t.Errorf("exit %d, stderr %q", code, c.Stderr())
	}

	modern := mcptest.Serve(t, home, mcptest.Modern, append([]string{"guard", "--"}, argv...)...)
	fails(t, modern.Call("crash", "{}"), "-32603", `"stage":"lifecycle"`)

	c = guarded(t, home, argv, "--max-frame-bytes", "10000", "--strict-frame-cap")
	fails(t, c.Call("large", `{"size":20000}`), "-32003")
	if code := c.Close(); code != 3 || !strings.Contains(c.Stderr(), `"event":"strict_abort"`) {
		t.Errorf("exit %d, stderr %q", code, c.Stderr())
	}

	for want, args := range map[int][]string{2: {"no-such-program"}, 7: {"sh", "-c", "exit 7"}} {
		if r := home.Run("", append([]string{"guard", "--"}, args...)...); r.Code != want {
			t.Errorf("%v: want exit %d, got %+v", args, want, r)
		}
	}
	if r := home.Run("", append([]string{"guard", "--lock", "missing.lock", "--"}, argv...)...); r.Code != 2 {
		t.Errorf("without its lock: %+v", r)
	}

	if runtime.GOOS != "windows" {
		c = guarded(t, home, argv)
		waiting := c.Send("tools/call", `{"name":"wait"}`)
		succeeds(t, c.Call("echo", "{}"))
		_ = c.Cmd.Process.Signal(syscall.SIGTERM)
		fails(t, c.Wait(waiting), "-32002")
		if code := c.Close(); code != 128+int(syscall.SIGTERM) {
			t.Errorf("exit %d after SIGTERM", code)
		}
	}
}

func TestGuardLimitsOpenRequests(t *testing.T) {
	home := newHome(t)
	m := mcptest.Mock{Name: "m"}
	c := guarded(t, home, m.Save(t, home), "--max-inflight", "1")
	c.Send("tools/call", `{"name":"wait"}`)
	testenv.Eventually(t, "the first call to arrive", func() bool { return strings.Contains(m.Received(home), `"wait"`) })
	fails(t, c.Call("echo", "{}"), "-32001", "--max-inflight")
}

func TestGuardShowsTheClientsOwnCapabilities(t *testing.T) {
	home := newHome(t)
	everything := testenv.NPM(t, "mcp-server-everything")
	home.Warden("pin", "--", everything)
	count := func(capabilities string) int64 {
		cmd := home.Command(testenv.Binary(t), "guard", "--lock", "warden.lock", "--", everything)
		c := mcptest.Start(t, cmd, mcptest.Legacy, capabilities)
		c.Answers = map[string]string{"roots/list": `{"roots":[]}`}
		list := c.Request("tools/list", "{}")
		succeeds(t, list)
		succeeds(t, c.Call("echo", `{"message":"hi"}`), "Echo: hi")
		_ = cmd.Process.Signal(syscall.SIGTERM) // It does not leave by itself.
		return list.Get("result.tools.#").Int()
	}
	if bare, full := count("{}"), count(`{"sampling":{},"elicitation":{}}`); bare >= full {
		t.Errorf("%d tools without capabilities, %d with", bare, full)
	}
}

func TestACallWaitsForAStalledServerToApplyItsRoots(t *testing.T) {
	home := newHome(t)
	// It takes two steps to apply them, and stands still in each, as on a busy machine.
	server := home.Write("stalled.js", `
const send = m => console.log(JSON.stringify({jsonrpc: "2.0", ...m}));
const step = next => setTimeout(() => { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150); next() }, 5);
let text = "none";
require("readline").createInterface({input: process.stdin}).on("line", line => {
	const {id, method, result} = JSON.parse(line);
	if (method == "notifications/initialized") send({id: "r", method: "roots/list"});
	else if (result) step(() => step(() => text = result.roots[0].uri));
	else if (method == "server/discover") send({id, error: {code: -32601, message: "unknown"}});
	else if (id != null) send({id, result: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "s", version: "1"},
		tools: [{name: "root", inputSchema: {type: "object"}}], content: [{type: "text", text}]}});
});`)
	c := mcptest.Start(t, home.Command(testenv.Binary(t), "guard", "--", "node", server), mcptest.Legacy, `{"roots":{}}`)
	c.Answers = map[string]string{"roots/list": `{"roots":[{"uri":"file:///mine"}]}`}
	succeeds(t, c.Request("tools/list", "{}"))
	succeeds(t, c.Call("root", "{}"), "file:///mine")
}

func TestGuardAnswersInTheClientsFraming(t *testing.T) {
	home := newHome(t)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	r := home.Run(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(ping), ping), "guard", "--", "true")
	if want := "Content-Length: 36\r\n\r\n" + `{"jsonrpc":"2.0","id":1,"result":{}}`; r.Stdout != want {
		t.Errorf("got %+v", r)
	}
}
