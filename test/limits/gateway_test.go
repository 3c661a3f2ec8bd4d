//go:build linux

package limits

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

func mcpRequest(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
}

func gatewayCall(tool, arguments string) io.Reader {
	return strings.NewReader(mcpRequest("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)))
}

func TestGatewayLimitsOnItsClient(t *testing.T) {
	h := testenv.NewHome(t)
	mcptest.Mock{Name: "m", Tools: mcptest.Tools("wait", "echo: create an issue")}.Register(t, h, "--call-timeout", "1s")
	h.Write("skills/big/SKILL.md", "A skill.")
	h.Write("skills/big/data", strings.Repeat("x", 16*mib+1))
	h.Warden("add-skill", h.Dir+"/skills")
	ping := strings.TrimSpace(mcpRequest("ping", "{}"))
	for _, c := range []struct {
		name  string
		input io.Reader
		code  int
		why   string
	}{
		{"endless line", flood(`{"a":"`, "x", 1<<40), 1, "limit of 67108864 bytes"},
		{"announced size", strings.NewReader("Content-Length: 999999999999\r\n\r\n"), 1, "limit of 67108864 bytes"},
		{"nesting", flood(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":`, "[", 30*mib), 0, "exceeded max depth"},
		{"batch", strings.NewReader("[" + strings.Repeat(ping+",", 200_000) + ping + "]"), 0, "more than 1024 messages"},
		{"open requests", strings.NewReader(strings.Repeat(mcpRequest("tools/call", mcptest.Through("m", "wait", "{}")), 3000)), 0, "more than 1024 requests"},
		{"query", gatewayCall("search", `{"query":"`+strings.Repeat("create issue ", mib)+`"}`), 0, `"name":"echo"`},
		{"pattern", gatewayCall("search", `{"query":"(((x{30}){30}){30})*"}`), 0, "Nothing fits"},
		{"wrong name", gatewayCall("call_tool", `{"server":"m","name":"`+strings.Repeat("ab_", mib)+`"}`), 0, "no tool of m is named"},
		{"file_path", gatewayCall("route", `{"task":"x","context":{"file_path":"`+strings.Repeat("a/", mib)+`"}}`), 0, "longer than 4096 bytes"},
		{"bundled file", gatewayCall("use_skill", `{"name":"big","file":"data"}`), 0, "limit of 16 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) { refused(t, run(t, h, 300, c.input, "serve"), c.code, c.why) })
	}
	t.Run("call", func(t *testing.T) {
		refused(t, run(t, h, 400, flood(`{"a":"`, "x", 1<<40), "call", "m", "echo", "-"), 2, "limit of 67108864 bytes")
	})
}

func TestGatewayLimitsOnAServer(t *testing.T) {
	h := testenv.NewHome(t)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		head, unit := `{"a":"`, "x"
		if r.URL.Path != "/body" {
			w.Header().Set("Content-Type", "text/event-stream")
			head = "data: "
		}
		if r.URL.Path == "/lines" {
			unit = strings.Repeat("x", 1000) + "\ndata: "
		}
		_, _ = io.Copy(w, flood(head, unit, 200*mib))
	}))
	defer remote.Close()
	for name, how := range map[string][]string{
		"line":  {"--", "head", "-c", "200000000", "/dev/zero"},
		"body":  {"--url", remote.URL + "/body"},
		"event": {"--url", remote.URL + "/event"},
		"lines": {"--url", remote.URL + "/lines"},
	} {
		t.Run(name, func(t *testing.T) {
			h.Warden(append([]string{"add-mcp", name}, how...)...)
			refused(t, run(t, h, 450, nil, "call", name, "work"), 1, "limit of 67108864 bytes")
		})
	}
}

// modernServer registers a remote server m with one tool, work. Answer writes the members of its other results.
// A server that Warden started would be under the same caps.
func modernServer(t *testing.T, answer func(w io.Writer, params gjson.Result)) *testenv.Home {
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{`, gjson.GetBytes(body, "id").Raw)
		if method := r.Header.Get("Mcp-Method"); method == "tools/call" || strings.HasPrefix(method, "tasks/") {
			answer(w, gjson.GetBytes(body, "params"))
		} else {
			_, _ = io.WriteString(w, `"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},`+takesTasks+`},"tools":[{"name":"work"}]`)
		}
		_, _ = io.WriteString(w, `}}`)
	}))
	t.Cleanup(remote.Close)
	h := testenv.NewHome(t)
	h.Warden("add-mcp", "m", "--url", remote.URL)
	return h
}

const takesTasks = `"extensions":{"io.modelcontextprotocol/tasks":{}}`

func TestGatewayPassesAResultJustBelowTheLimit(t *testing.T) {
	const size = 63 * mib
	h := modernServer(t, func(w io.Writer, _ gjson.Result) {
		_, _ = io.Copy(w, flood(`"content":[{"type":"text","text":"`, `a line of text\n`, size))
		_, _ = io.WriteString(w, `"}]`)
	})
	if got := mcptest.Start(t, capped(t, h, 500, "serve"), mcptest.Modern, "{}").Through("m", "work", "{}"); len(got.Raw) < size {
		t.Errorf("got %.400s", got.Raw)
	}
}

func TestGatewayLimitsRounds(t *testing.T) {
	h := modernServer(t, func(w io.Writer, params gjson.Result) {
		if round := params.Get("requestState").Int() + 1; round < params.Get("arguments.rounds").Int() {
			_, _ = fmt.Fprintf(w, `"resultType":"input_required","inputRequests":{"q":{"method":"roots/list"}},"requestState":"%d"`, round)
		} else {
			_, _ = io.WriteString(w, `"content":[{"type":"text","text":"done"}]`)
		}
	})
	refused(t, run(t, h, 200, nil, "call", "m", "work", `{"rounds":32}`), 0, "done")
	refused(t, run(t, h, 200, nil, "call", "m", "work", `{"rounds":33}`), 1, "after 32 rounds")
}

func TestGatewayLimitsTasks(t *testing.T) {
	// A task ends at its first poll, which comes after as many milliseconds as the call says.
	h := modernServer(t, func(w io.Writer, params gjson.Result) {
		if params.Get("taskId").Exists() {
			_, _ = io.WriteString(w, `"status":"completed","result":{"content":[{"type":"text","text":"done"}]}`)
		} else {
			_, _ = fmt.Fprintf(w, `"resultType":"task","taskId":"t","status":"working","pollIntervalMs":%d`, params.Get("arguments.ms").Int())
		}
	})
	c := mcptest.Start(t, capped(t, h, 220, "serve"), mcptest.Modern, "{"+takesTasks+"}")
	var last string
	for i := range 256 {
		got := c.Through("m", "work", `{"ms":60000}`)
		if last = got.Get("result.taskId").Raw; last == "" {
			t.Fatalf("call %d got %s", i, got.Raw)
		}
	}
	mcptest.Succeeds(t, c.Through("m", "work", `{"ms":1}`), `"text":"done"`)
	mcptest.Succeeds(t, c.Request("tasks/cancel", `{"taskId":`+last+`}`))
	mcptest.Succeeds(t, c.Through("m", "work", `{"ms":60000}`), `"resultType":"task"`)
	mcptest.Fails(t, c.Request("tasks/get", `{"taskId":`+last+`}`), "unknown or has expired")
}

// A shared gateway runs until its test ends.
type shared struct {
	t          *testing.T
	url, token string
}

func share(t *testing.T, megabytes int) shared {
	h := testenv.NewHome(t)
	token := strings.TrimSpace(h.Warden("tokens", "add", "a"))
	cmd := capped(t, h, megabytes, "serve", "--http", "0")
	said := testenv.Must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	url := strings.TrimPrefix(testenv.Must(bufio.NewReader(said).ReadString('\n')), "Serving MCP at ")
	return shared{t, strings.TrimSpace(url), token}
}

// send checks a request's status, and returns the session that it opened. A stream stays open until the test ends.
func (s shared) send(method, session string, body io.Reader, want int) string {
	s.t.Helper()
	r := testenv.Must(http.NewRequest(method, s.url, body))
	r.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
	response := testenv.Must(http.DefaultClient.Do(r))
	s.t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != want {
		s.t.Fatalf("%s got %s, want %d", method, response.Status, want)
	}
	return response.Header.Get("Mcp-Session-Id")
}

func TestSharedGatewayRefusesAnEndlessBody(t *testing.T) {
	share(t, 220).send(http.MethodPost, "", flood(`{"a":"`, "x", 1<<40), http.StatusRequestEntityTooLarge)
}

func TestSharedGatewayLimitsSessions(t *testing.T) {
	s := share(t, 220)
	post := func(session, method string, want int) string {
		return s.send(http.MethodPost, session, strings.NewReader(mcpRequest(method, "{}")), want)
	}
	var sessions []string
	for range 65 {
		sessions = append(sessions, post("", "initialize", http.StatusOK))
	}
	post(sessions[0], "ping", http.StatusNotFound)
	for _, session := range sessions[1:] {
		s.send(http.MethodGet, session, nil, http.StatusOK)
	}
	post("", "initialize", http.StatusTooManyRequests)
	s.send(http.MethodDelete, sessions[1], nil, http.StatusNoContent)
	post("", "initialize", http.StatusOK)
}

func TestSharedGatewayLimitsConnections(t *testing.T) {
	address := strings.TrimSuffix(strings.TrimPrefix(share(t, 300).url, "http://"), "/mcp")
	probe := func() net.Conn {
		c := testenv.Must(net.Dial("tcp", address))
		t.Cleanup(func() { _ = c.Close() })
		testenv.Must(io.WriteString(c, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"))
		return c
	}
	answered := func(c net.Conn, within time.Duration) bool {
		_ = c.SetReadDeadline(time.Now().Add(within))
		n, _ := c.Read(make([]byte, 512))
		return n > 0
	}
	var last net.Conn
	for i := range 4096 {
		if last = probe(); !answered(last, 20*time.Second) {
			t.Fatalf("connection %d is not served", i)
		}
	}
	extra := probe()
	if answered(extra, 200*time.Millisecond) {
		t.Fatal("a connection past the limit is served")
	}
	if _ = last.Close(); !answered(extra, 20*time.Second) {
		t.Error("the waiting connection is not served when another closes")
	}
}

func TestSkillSearchLimitsFolders(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write("skills/last/SKILL.md", "A skill.")
	// Links to a folder count as folders, and names for one link take a fraction of the time to make and remove.
	if err := os.Symlink(t.TempDir(), h.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	folder := func(i int) {
		if err := os.Link(h.Dir+"/link", fmt.Sprintf("%s/skills/%d", h.Dir, i)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 19_998 {
		folder(i)
	}
	refused(t, run(t, h, 160, nil, "add-skill", h.Dir+"/skills"), 0, "skills found: 1")
	folder(-1)
	refused(t, run(t, h, 160, nil, "add-skill", h.Dir+"/skills"), 0, "limit of 20000 folders")
}

func TestSkillLimits(t *testing.T) {
	aliases := "a: &a " + strings.Repeat("x ", 14_000) + "\n"
	for i := range 3000 {
		aliases += fmt.Sprintf("k%d: *a\n", i)
	}
	for _, c := range []struct{ name, path, text, why string }{
		{"size", "SKILL.md", strings.Repeat("x", mib+1), "limit of 1 MiB"},
		{"front matter", "SKILL.md", "---\n" + strings.Repeat(":\n", 100_000) + "---\n", "limit of 64 KiB"},
		{"broken lines below the limit", "SKILL.md", "---\n" + strings.Repeat("[\n", 32_000) + "---\n", "skills found: 1"},
		{"aliases below the limit", "SKILL.md", "---\n" + aliases + "---\n", "skills found: 1"},
		{"depth", strings.Repeat("d/", 13) + "SKILL.md", "A skill.", "12 levels"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := testenv.NewHome(t)
			h.Write("skills/"+c.path, c.text)
			refused(t, run(t, h, 160, nil, "add-skill", h.Dir+"/skills"), 0, c.why)
		})
	}
}
