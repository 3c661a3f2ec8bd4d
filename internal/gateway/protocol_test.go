package gateway_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

var (
	tools           = mcptest.Tools
	succeeds, fails = mcptest.Succeeds, mcptest.Fails
)

// gateway starts `warden serve` in a new home, in front of mocks.
func gateway(t *testing.T, mocks ...mcptest.Mock) (*testenv.Home, *mcptest.Client) {
	t.Helper()
	t.Parallel()
	home := testenv.NewHome(t)
	for _, m := range mocks {
		m.Register(t, home)
	}
	return home, mcptest.Serve(t, home, mcptest.Legacy, "serve")
}

func TestFiveTools(t *testing.T) {
	_, c := gateway(t)
	list := c.Request("tools/list", "{}")
	if got := list.Get("result.tools.#.name").Raw; got != `["search","call_tool","use_skill","route","admin"]` || len(list.Raw) >= 3000 {
		t.Errorf("%d bytes: %s", len(list.Raw), got)
	}
	fails(t, c.Call("serch", "{}"), "did you mean search")
	fails(t, c.Request("no/such", "{}"), "-32601")
	succeeds(t, c.Request("ping", "{}"))
}

func TestServesWhenStartedWithoutArguments(t *testing.T) {
	t.Parallel()
	c := mcptest.Serve(t, testenv.NewHome(t), mcptest.Modern)
	succeeds(t, c.Request("tools/list", "{}"), "call_tool", `"ttlMs":0`, `"resultType":"complete"`)
}

func TestEveryPairingOfEras(t *testing.T) {
	t.Parallel()
	// Spellings that typed decoding would change.
	const exact = `{"content":[{"type":"hologram","x":1.0},{"type":"text","text":"\u00e9<\ud83d"}],"structuredContent":{"n":9007199254740993,"z":-0.0},"later":[1e2]`
	for _, client := range []string{mcptest.Legacy, mcptest.Modern} {
		for _, server := range []string{"legacy", "modern", "quits"} {
			t.Run(client+"-"+server, func(t *testing.T) {
				t.Parallel()
				home := testenv.NewHome(t)
				m := mcptest.Mock{Name: "m", Era: server, Tools: tools("echo", "exact", "error", "progress", "wait", "ask"),
					Results: map[string]json.RawMessage{"exact": []byte(exact + "}")}}
				m.Register(t, home)
				c := mcptest.Start(t, home.Command(testenv.Binary(t), "serve"), client, `{"roots":{},"elicitation":{}}`)
				c.Answers = map[string]string{"roots/list": `{"roots":[{"uri":"file:///mine"}]}`, "elicitation/create": `{"action":"accept"}`}

				succeeds(t, c.Through("m", "exact", "{}"), `"result":`+exact)
				succeeds(t, c.Through("m", "echo", `{"n":9007199254740993,"f":1.0}`), `{"n":9007199254740993,"f":1.0}`)
				fails(t, c.Through("m", "error", `{"text":"no"}`), `{"code":-32050,"message":"no","data":{"n":9007199254740993}}`)
				succeeds(t, c.Through("m", "ask", `{"text":"roots/list"}`), "file:///mine")
				succeeds(t, c.Through("m", "ask", `{"text":"elicitation/create"}`), "accept")

				params, _ := sjson.Set(mcptest.Through("m", "progress", "{}"), "_meta.progressToken", "mine")
				succeeds(t, c.Request("tools/call", params))
				if token := c.Notified("notifications/progress").Get("params.progressToken").Str; token != "mine" {
					t.Errorf("progress token %q", token)
				}

				waiting := c.Send("tools/call", mcptest.Through("m", "wait", "{}"))
				testenv.Eventually(t, "the server has the call", func() bool { return strings.Contains(m.Received(home), `"wait"`) })
				succeeds(t, c.Through("m", "echo", "{}"))
				c.Write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, waiting))
				testenv.Eventually(t, "the server hears of it", func() bool { return strings.Contains(m.Received(home), "notifications/cancelled") })

				if got := m.Received(home); !strings.Contains(got, `"sampling":{}`) || strings.Contains(got, `"name":"test"`) {
					t.Errorf("the server should see Warden, not its client:\n%s", got)
				}
			})
		}
	}
}

func TestServerThatIgnoresDiscover(t *testing.T) {
	t.Parallel()
	home := testenv.NewHome(t)
	m := mcptest.Mock{Name: "m", Era: "silent", Tools: tools("echo")}
	m.Register(t, home, "--start-timeout", "4s")
	home.Warden("call", "m", "echo")
	home.Warden("call", "m", "echo")
	if n := strings.Count(m.Received(home), "server/discover"); n != 1 {
		t.Errorf("probed %d times; the era should be remembered", n)
	}
}

func TestClientWithoutCapabilities(t *testing.T) {
	_, c := gateway(t, mcptest.Mock{Name: "m", Tools: tools("ask")})
	succeeds(t, c.Through("m", "ask", `{"text":"roots/list"}`), `{"roots":[]}`)
	succeeds(t, c.Through("m", "ask", `{"text":"elicitation/create"}`), `"cancel"`)
}

func TestConcurrentCallsAreNotCrossed(t *testing.T) {
	_, c := gateway(t, mcptest.Mock{Name: "a", Tools: tools("echo")}, mcptest.Mock{Name: "b", Era: "modern", Tools: tools("echo")})
	var ids []int64
	for i := range 200 {
		ids = append(ids, c.Send("tools/call", mcptest.Through("ab"[i%2:][:1], "echo", fmt.Sprintf(`{"n":%d}`, i))))
	}
	for i, id := range ids {
		succeeds(t, c.Wait(id), fmt.Sprintf(`{"n":%d}`, i))
	}
}

func TestArgumentsAndNames(t *testing.T) {
	_, c := gateway(t, mcptest.Mock{Name: "notes", Tools: tools("add_note", "list_notes")})
	succeeds(t, c.Through("notes", "add_note", `"{\n\"text\": \"hi\"}"`), `"text": "hi"`)
	for _, nothing := range []string{`null`, `""`} {
		succeeds(t, c.Through("notes", "add_note", nothing), `"arguments":{}`)
	}
	fails(t, c.Through("notes", "add_note", `"{oops"`), "not valid JSON")
	fails(t, c.Through("notes", "add_note", `"{\"a\":1,\"a\":2}"`), "duplicate")
	fails(t, c.Through("notes", "add_note", `[1]`), "must be a JSON object")
	fails(t, c.Call("call_tool", `{"server":"notes","name":"add_note","text":"hi"}`), `inside "arguments"`)
	fails(t, c.Through("notes", "addNote", "{}"), "did you mean add_note")
	for _, one := range []string{`1.0`, `"1"`} {
		if hits := c.Call("search", `{"query":"note","limit":`+one+`}`).Get("result.structuredContent.result.#"); hits.Int() != 1 {
			t.Errorf("a limit of %s gives %v hits", one, hits)
		}
	}
	fails(t, c.Call("route", "{}"), "needs a task")
	fails(t, c.Through("ntoes", "add_note", "{}"), "did you mean notes")
}

func TestBadMessagesFromTheClient(t *testing.T) {
	_, c := gateway(t)
	c.Write("not JSON")
	fails(t, c.Wait(0), "-32700")
	c.Write(`{"jsonrpc":"2.0","id":90,"method":"tools/call","params":{"name":"search","name":"admin"}}`)
	fails(t, c.Wait(90), "duplicate")
	c.Write(`{"jsonrpc":"2.0","id":91,"method":"tools/call","params":{"name":"search","NAME":"admin"}}`)
	fails(t, c.Wait(91), "must be spelled")
	c.Write(`{"jsonrpc":"2.0","id":92,"method":"ping","params":{"a":` + strings.Repeat("[", 20000) + `}}`)
	fails(t, c.Wait(92), "depth")
	c.Write(`[{"jsonrpc":"2.0","id":93,"method":"ping"},{"jsonrpc":"2.0","id":94,"method":"ping"}]` + "\r")
	succeeds(t, c.Wait(93))
	succeeds(t, c.Wait(94))
	fails(t, c.Request("tools/list", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}`), "-32022", "2026-07-28")
}

func TestPromptsAndResources(t *testing.T) {
	_, c := gateway(t, mcptest.Mock{Name: "m",
		Prompts:   []json.RawMessage{[]byte(`{"name":"review","description":"Review a patch","arguments":[{"name":"patch","required":true}]}`)},
		Resources: []json.RawMessage{[]byte(`{"uri":"doc://handbook","name":"Team handbook"}`)},
		Results: map[string]json.RawMessage{
			"review":         []byte(`{"messages":[{"role":"user","content":{"type":"text","text":"Look closely."}}]}`),
			"doc://handbook": []byte(`{"contents":[{"uri":"doc://handbook","text":"Be kind."}]}`),
		}})
	succeeds(t, c.Call("search", `{"query":"review patch"}`), `"type":"prompt"`, `"required":["patch"]`)
	succeeds(t, c.Through("m", "review", `{"patch":"x"}`), "Look closely.")
	succeeds(t, c.Call("search", `{"query":"handbook"}`), `"name":"doc://handbook"`)
	succeeds(t, c.Through("m", "doc://handbook", "{}"), "Be kind.")
}
