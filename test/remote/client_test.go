package remote_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

func TestHeadersAndBytes(t *testing.T) {
	t.Parallel()
	const result = `{"content":[],"structuredContent":{"n":9007199254740993,"f":1.0,"s":"\u00e9"},"unknown":[1]}`
	f, home := newFake(t), testenv.NewHome(t)
	f.results["work"] = result
	f.first = func(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		if r.Header.Get("Authorization") != "Bearer decoy-words" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return r.Header.Get("Authorization") != "Bearer decoy-words"
	}
	home.Warden("add-mcp", "s", "--url", f.start()+"/mcp?key=decoy-query", "--header", "Authorization=Bearer ${KEY}")
	if r := home.Run("", "call", "s", "work"); r.Code == 0 || !strings.Contains(r.Stderr, "401") || !strings.Contains(r.Stderr, "KEY") || strings.Contains(r.Stderr, "decoy-query") {
		t.Errorf("without the variable: %+v", r)
	}
	home.Env = append(home.Env, "KEY=decoy-words")
	if got := mcptest.Serve(t, home, mcptest.Legacy, "serve").Through("s", "work", "{}").Get("result").Raw; got != result {
		t.Errorf("the result arrived as %s", got)
	}
}

func TestLegacyClientGetsNoShapeThatItRejects(t *testing.T) {
	t.Parallel()
	f, home := newFake(t), testenv.NewHome(t)
	f.results["tools/list"] = `{"tools":[{"name":"work","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}]}`
	f.results["work"] = `{"content":[],"structuredContent":[1,2]}`
	home.Warden("add-mcp", "s", "--url", f.start())
	for era, kept := range map[string]bool{mcptest.Legacy: false, mcptest.Modern: true} {
		c := mcptest.Serve(t, home, era, "serve", "--server", "s")
		list, result := c.Request("tools/list", "{}").Raw, c.Call("work", "{}").Raw
		if strings.Contains(list, "outputSchema") != kept || strings.Contains(result, "structuredContent") != kept || !strings.Contains(result, "[1,2]") {
			t.Errorf("a %s client got %s and %s", era, list, result)
		}
	}
}

func TestPinCheckAndGuardByURL(t *testing.T) {
	t.Parallel()
	f, home := newFake(t), testenv.NewHome(t)
	home.Warden("pin", "--url", f.start(), "--lock", "s.lock")
	home.Warden("check", "--url", f.start(), "--lock", "s.lock")
	succeeds(t, mcptest.Serve(t, home, mcptest.Legacy, "guard", "--url", f.start(), "--lock", "s.lock").Call("work", "{}"), "worked")
	f.with(func() { f.results["tools/list"] = strings.Replace(f.results["tools/list"], "Does", "Undoes", 1) })
	if r := home.Run("", "check", "--url", f.start(), "--lock", "s.lock"); r.Code != 1 {
		t.Errorf("check missed the change: %+v", r)
	}
	fails(t, mcptest.Serve(t, home, mcptest.Modern, "guard", "--url", f.start(), "--lock", "s.lock").Call("work", "{}"), "MCP-DRIFT")
}

func TestCallThatMayHaveRunIsNotReplayed(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	_, c := f.gateway(t)
	for name, fail := range map[string]func(http.ResponseWriter){
		"hangs up":     func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"bad gateway":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"ends early":   func(w http.ResponseWriter) { w.Header().Set("Content-Type", "text/event-stream") },
		"sends a page": func(w http.ResponseWriter) { _, _ = io.WriteString(w, "<html>") },
		"never ends": func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", "text/event-stream")
			for line, n := "data: "+strings.Repeat("x", 1<<20)+"\n", 0; n < 70; n++ {
				_, _ = io.WriteString(w, line)
			}
		},
	} {
		succeeds(t, c.Through("s", "work", "{}"))
		calls := 0
		f.with(func() {
			f.first = func(w http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
				if isCall(m) {
					calls++
					fail(w)
				}
				return isCall(m)
			}
		})
		fails(t, c.Through("s", "work", "{}"), "not repeated")
		f.with(func() {
			if f.first = nil; calls != 1 {
				t.Errorf("a server that %s was called %d times", name, calls)
			}
		})
	}
}

func TestRestartedServerIsAwaitedAndCheckedAgain(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	_, c := f.gateway(t)
	succeeds(t, c.Through("s", "work", "{}"))
	callAcrossRestart := func() gjson.Result {
		f.Close()
		time.Sleep(100 * time.Millisecond) // For Warden to see its idle connections close.
		id := c.Send("tools/call", mcptest.Through("s", "work", "{}"))
		time.Sleep(300 * time.Millisecond)
		listener, err := net.Listen("tcp", f.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		f.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: f}}
		f.start()
		return c.Wait(id)
	}
	succeeds(t, callAcrossRestart(), "worked")
	f.with(func() { f.results["tools/list"] = strings.Replace(f.results["tools/list"], "Does", "Undoes", 1) })
	fails(t, callAcrossRestart(), "MCP-DRIFT")
	if n := f.count("work"); n != 2 {
		t.Errorf("the tool ran %d times", n)
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other origin got %v", r.Header) }))
	defer other.Close()
	f, home := newFake(t), testenv.NewHome(t)
	f.first = func(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		case "/near":
			http.Redirect(w, r, "/mcp", http.StatusTemporaryRedirect)
		case "/sse":
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "event: endpoint\ndata: "+other.URL+"\n\n")
		}
		return r.URL.Path != "/mcp"
	}
	for path, want := range map[string]string{"away": "redirects to " + other.URL, "near": "worked", "sse": "another origin"} {
		home.Warden("add-mcp", path, "--url", f.start()+"/"+path, "--header", "X-Key=decoy-words", "--sse="+map[bool]string{true: "1", false: "0"}[path == "sse"])
		if r := home.Run("", "call", path, "work"); !strings.Contains(r.Stdout+r.Stderr, want) {
			t.Errorf("%s: %+v", path, r)
		}
	}
}

func TestChangeOfClientIsNoDrift(t *testing.T) {
	t.Parallel()
	f, home := newFake(t), testenv.NewHome(t)
	f.results["initialize"] = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`
	f.first = func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
		switch {
		case !m.Get("id").Exists():
			w.WriteHeader(http.StatusAccepted)
			return true
		case r.Header.Get("Mcp-Protocol-Version") == "2025-11-25" && m.Get("method").Str == "tools/list":
			return answer(w, m, "result", strings.Replace(f.results["tools/list"], "Does", "In the old way, does", 1))
		}
		return false
	}
	home.Warden("add-mcp", "s", "--url", f.start())
	for _, era := range []string{mcptest.Modern, mcptest.Legacy, mcptest.Modern} {
		succeeds(t, mcptest.Serve(t, home, era, "serve", "--server", "s").Call("work", "{}"), "worked")
	}
	if gates := home.Warden("gates"); strings.Contains(gates, "G-") || f.count("initialize") != 1 {
		t.Errorf("after %d legacy handshakes:\n%s", f.count("initialize"), gates)
	}
}

func TestSlowServerIsNotTakenForLegacy(t *testing.T) {
	t.Parallel()
	f, home := newFake(t), testenv.NewHome(t)
	f.first = func(_ http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
		if m.Get("method").Str == "server/discover" {
			time.Sleep(3200 * time.Millisecond)
		}
		return false
	}
	home.Warden("add-mcp", "s", "--url", f.start())
	if home.Warden("call", "s", "work"); f.count("initialize") != 0 {
		t.Error("it was sent initialize")
	}
}

func TestToolThatNowWantsAHeaderIsListedAgain(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.first = func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
		if !isCall(m) || r.Header.Get("Mcp-Param-Zone") == "eu" {
			return false
		}
		f.results["tools/list"] = `{"tools":[{"name":"work","inputSchema":{"type":"object","properties":{"zone":{"type":"string","x-mcp-header":"Zone"}}}}]}`
		w.WriteHeader(http.StatusBadRequest)
		return answer(w, m, "error", `{"code":-32020,"message":"header mismatch"}`)
	}
	c := mcptest.Serve(t, testenv.NewHome(t), mcptest.Modern, "guard", "--url", f.start()+"/mcp")
	succeeds(t, c.Call("work", `{"zone":"eu"}`), "worked")
}
