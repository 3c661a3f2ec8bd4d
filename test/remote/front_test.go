package remote_test

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`

// call returns a modern request for a tool. More are further members of its params.
func call(ctx context.Context, url, secret, tool, more string) *http.Request {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `",` + more + modernMeta + `}}`
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	r.Header = http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool}}
	return r
}

func send(client *http.Client, r *http.Request) (status int, body gjson.Result) {
	response, err := cmp.Or(client, &http.Client{Transport: plain}).Do(r)
	if err != nil {
		return 0, body
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, gjson.Parse(strings.TrimPrefix(string(data), "event: message\ndata: "))
}

// sharing serves a mock with those tools over HTTP.
func sharing(t *testing.T, flags ...string) (*testenv.Home, mcptest.Mock, front) {
	home, m := testenv.NewHome(t), mcptest.Mock{Name: "s", Tools: mcptest.Tools("count", "pid", "wait", "ask", "progress", "secret")}
	m.Register(t, home, "--deny-tool", "secret")
	return home, m, serveHTTP(t, home, flags...)
}

func TestFrontRefuses(t *testing.T) {
	t.Parallel()
	home, _, f := sharing(t, "--server", "s", "--allow-host", "proxy.test")
	secret := token(home, "a")
	for _, c := range []struct {
		name   string
		change func(*http.Request)
		want   int
	}{
		{"nothing", func(*http.Request) {}, 200},
		{"no token", func(r *http.Request) { r.Header.Del("Authorization") }, 401},
		{"a wrong token", func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+secret+"x") }, 401},
		{"another host", func(r *http.Request) { r.Host = "rebound.test" }, 403},
		{"an allowed host", func(r *http.Request) { r.Host = "proxy.test:8443" }, 200},
		{"another origin", func(r *http.Request) { r.Header.Set("Origin", "http://localhost:1") }, 403},
		{"a hidden origin", func(r *http.Request) { r.Header.Set("Origin", "null") }, 403},
		{"a form", func(r *http.Request) { r.Header.Set("Content-Type", "text/plain") }, 415},
		{"another name in the header", func(r *http.Request) { r.Header.Set("Mcp-Name", "pid") }, 400},
		{"broken JSON", func(r *http.Request) { r.Body, r.ContentLength = io.NopCloser(strings.NewReader("{")), 1 }, 400},
		{"a stream of an unknown revision", func(r *http.Request) {
			r.Method, r.Header["Mcp-Session-Id"], r.Header["Mcp-Protocol-Version"] = "GET", []string{"x"}, []string{"1999-01-01"}
		}, 400},
		{"a large body", func(r *http.Request) {
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(strings.Repeat(" ", 16<<20+1))), -1
		}, 413},
		{"health", func(r *http.Request) { r.Method, r.URL.Path, r.Header = "GET", "/healthz", http.Header{} }, 200},
	} {
		r := call(t.Context(), f.URL, secret, "count", "")
		c.change(r)
		if status, body := send(nil, r); status != c.want {
			t.Errorf("%s: %d %s", c.name, status, body.Raw)
		}
	}
	if strings.Contains(home.Read(".local/state/warden/tokens.json")+home.Warden("tokens", "list"), secret) {
		t.Error("the token is kept in the clear")
	}
}

func TestAgentsAreApart(t *testing.T) {
	t.Parallel()
	home, m, f := sharing(t, "--server", "s")
	ann, bob := token(home, "ann"), token(home, "bob")
	use := func(secret, tool, more string) gjson.Result {
		_, body := send(nil, call(t.Context(), f.URL, secret, tool, more))
		return body
	}
	if got := mcptest.Text(use(ann, "count", "")) + mcptest.Text(use(ann, "count", "")) + mcptest.Text(use(bob, "count", "")); got != "121" {
		t.Errorf("the counters ran %s", got)
	}
	asked := use(ann, "ask", `"arguments":{"text":"elicitation/create"},`)
	reply := `"requestState":` + asked.Get("result.requestState").Raw + `,"inputResponses":{"input-1":{"action":"decline"}},`
	fails(t, use(bob, "ask", reply), "requestState is unknown")
	succeeds(t, use(ann, "ask", reply), "decline")

	fails(t, use(bob, "secret", ""), "WRD-TOOL-DENIED")
	if record := home.Read(".local/state/warden/ledger.jsonl"); !strings.Contains(record, `"bob"`) || strings.Contains(record, `"ann"`) {
		t.Errorf("the refusal is not under the token's name:\n%s", record)
	}

	open := make(chan gjson.Result)
	go func() { open <- use(ann, "wait", "") }()
	testenv.Eventually(t, "the call has arrived", func() bool { return strings.Contains(m.Received(home), `"name":"wait"`) })
	home.Warden("tokens", "revoke", "ann")
	<-open
	fails(t, use(ann, "count", ""), "warden tokens add")
	succeeds(t, use(bob, "count", ""), `"text":"2"`)
}

// bearer is a token as an HTTP transport.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return plain.RoundTrip(r)
}

func TestLegacySessionsAreApart(t *testing.T) {
	t.Parallel()
	home, _, f := sharing(t)
	var sessions []*mcp.ClientSession
	var wg sync.WaitGroup
	for _, name := range []string{"ann", "bob"} {
		heard := make(chan string, 100)
		client := mcp.NewClient(&mcp.Implementation{Name: name}, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { heard <- r.Params.Message },
		})
		client.AddRoots(&mcp.Root{URI: "file:///" + name}) //nolint:staticcheck // legacy clients have them
		session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: f.URL, HTTPClient: &http.Client{Transport: bearer(token(home, name))}},
			&mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		sessions = append(sessions, session)
		through := func(tool, text string) string {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": 1}, Name: "call_tool",
				Arguments: map[string]any{"server": "s", "name": tool, "arguments": map[string]string{"text": text}}})
			if err != nil {
				return err.Error()
			}
			return result.Content[0].(*mcp.TextContent).Text
		}
		wg.Go(func() {
			for range 20 {
				if got := through("progress", name); got != "done" {
					t.Error(got)
					return
				}
				if progress, roots := <-heard, through("ask", "roots/list"); progress != name || !strings.Contains(roots, name) {
					t.Errorf("%s got the progress of %s, and the roots %s", name, progress, roots)
				}
			}
		})
	}
	wg.Wait()
	_, own := send(nil, call(t.Context(), f.URL, token(home, "cat"), "call_tool", `"arguments":{"server":"warden","name":"check_file"},`))
	fails(t, own, "no tool of warden")
	stolen, _ := http.NewRequest(http.MethodGet, f.URL, nil)
	stolen.Header.Set("Mcp-Session-Id", sessions[0].ID())
	if status, _ := send(&http.Client{Transport: bearer(token(home, "eve"))}, stolen); status != http.StatusNotFound || sessions[0].ID() == "" {
		t.Errorf("another agent's session answered with %d", status)
	}
}

func TestOneAgentCannotCrowdOutAnother(t *testing.T) {
	t.Parallel()
	home, m, f := sharing(t, "--server", "s")
	greedy, other := token(home, "greedy"), token(home, "other")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range 256 {
		go send(nil, call(ctx, f.URL, greedy, "wait", ""))
	}
	testenv.Eventually(t, "all have arrived", func() bool { return strings.Count(m.Received(home), `"name":"wait"`) == 256 })
	for secret, want := range map[string]int{greedy: 429, other: 200} {
		if status, body := send(nil, call(ctx, f.URL, secret, "count", "")); status != want {
			t.Errorf("want %d, got %d %s", want, status, body.Raw)
		}
	}
	hangUp()
	testenv.Eventually(t, "all are cancelled", func() bool { return strings.Count(m.Received(home), "notifications/cancelled") == 256 })
}

func TestShutdownLetsCallsFinish(t *testing.T) {
	t.Parallel()
	s, home, arrived := newFake(t), testenv.NewHome(t), make(chan bool)
	s.first = func(_ http.ResponseWriter, _ *http.Request, m gjson.Result) bool {
		if isCall(m) {
			close(arrived)
			time.Sleep(500 * time.Millisecond)
		}
		return false
	}
	home.Warden("add-mcp", "s", "--url", s.start())
	secret, f := token(home, "a"), serveHTTP(t, home, "--server", "s")
	go func() { <-arrived; _ = f.Process.Signal(os.Interrupt) }()
	_, body := send(nil, call(t.Context(), f.URL, secret, "work", ""))
	succeeds(t, body, "worked")
	if err := f.Wait(); err != nil {
		t.Error(err)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	home := testenv.NewHome(t)
	if r := home.Run("", "serve", "--http", "0.0.0.0:0"); r.Code != 2 || !strings.Contains(r.Stderr, "--tls-cert") {
		t.Errorf("off loopback: %+v", r)
	}
	lender := httptest.NewTLSServer(nil) // Of its certificate, which is for example.com too.
	defer lender.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	certFile := home.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	keyFile := home.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	secret, f := token(home, "a"), serveHTTP(t, home, "--tls-cert", certFile, "--tls-key", keyFile)
	for host, want := range map[string]int{"example.com": 200, "other.test": 403} {
		r := call(t.Context(), f.URL, secret, "search", `"arguments":{"query":"x"},`)
		r.Host = host
		if status, body := send(lender.Client(), r); status != want {
			t.Errorf("%s: %d %s", host, status, body.Raw)
		}
	}

	// One Warden as the client of another, over HTTP/2.
	near := testenv.NewHome(t)
	near.Warden("add-mcp", "far", "--url", f.URL, "--header", "Authorization=Bearer "+secret)
	if r := near.Run("", "call", "far", "admin", `{"action":"list"}`); !strings.Contains(r.Stderr, "certificate") {
		t.Errorf("an unknown certificate: %+v", r)
	}
	near.Env = append(near.Env, "SSL_CERT_FILE="+certFile)
	succeeds(t, mcptest.Serve(t, near, mcptest.Legacy, "serve").Through("far", "admin", `{"action":"list"}`), "mcp_servers")
}

func TestShutdownAnswersAListener(t *testing.T) {
	t.Parallel()
	home, _, f := sharing(t)
	r := call(t.Context(), f.URL, token(home, "a"), "", "")
	r.Header.Set("Mcp-Method", "subscriptions/listen")
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{},`+modernMeta+`}}`)), -1
	response, err := plain.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_ = f.Process.Signal(os.Interrupt)
	if stream, _ := io.ReadAll(response.Body); !strings.Contains(string(stream), `"id":1,"result"`) {
		t.Errorf("the stream ended without an answer: %s", stream)
	}
}
