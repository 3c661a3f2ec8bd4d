//go:build linux

package limits

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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

func TestGatewayPassesAResultJustBelowTheLimit(t *testing.T) {
	const size = 63 * mib
	// A server that Warden started would be under the same caps.
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},`+
			`"tools":[{"name":"large"}],"content":[{"type":"text","text":"`, gjson.GetBytes(request, "id").Raw)
		if r.Header.Get("Mcp-Method") == "tools/call" {
			_, _ = io.Copy(w, flood("", `a line of text\n`, size))
		}
		_, _ = io.WriteString(w, `"}]}}`)
	}))
	defer remote.Close()
	h := testenv.NewHome(t)
	h.Warden("add-mcp", "m", "--url", remote.URL)
	if got := mcptest.Start(t, capped(t, h, 500, "serve"), mcptest.Modern, "{}").Through("m", "large", "{}"); len(got.Raw) < size {
		t.Errorf("got %.400s", got.Raw)
	}
}

func TestSharedGatewayRefusesAnEndlessBody(t *testing.T) {
	h := testenv.NewHome(t)
	token := strings.TrimSpace(h.Warden("tokens", "add", "a"))
	cmd := capped(t, h, 220, "serve", "--http", "0")
	said := testenv.Must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	url := strings.TrimSpace(strings.TrimPrefix(testenv.Must(bufio.NewReader(said).ReadString('\n')), "Serving MCP at "))
	r := testenv.Must(http.NewRequest(http.MethodPost, url, flood(`{"a":"`, "x", 1<<40)))
	r.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response := testenv.Must(http.DefaultClient.Do(r))
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %s", response.Status)
	}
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
