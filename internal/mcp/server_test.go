package mcp

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A line is a transport whose other end is the test.
type line struct{ in, out chan *Message }

func newLine() line { return line{make(chan *Message), make(chan *Message, 16)} }

func (l line) Send(_ context.Context, m *Message) error { l.out <- m; return nil }
func (l line) Close() error                             { close(l.in); return nil }

func (l line) Receive() (*Message, error) {
	if m, open := <-l.in; open {
		return m, nil
	}
	return nil, io.EOF
}

// ask sends a frame, and returns the next message that comes back.
func (l line) ask(frame string) jsontext.Value {
	l.in <- ParseAll([]byte(frame))[0]
	return (<-l.out).Append(nil)
}

func serve(t *testing.T, handle func(context.Context, *Request) (jsontext.Value, error)) line {
	l := newLine()
	s := &Server{Handle: handle, Describe: func(context.Context, *Request) (Info, error) { return Info{}, nil }}
	s.Upstream = func(r *Request) string { return GetString(r.Params, "arguments.server") }
	go func() { _ = s.Serve(t.Context(), l) }()
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// modern returns a modern client's request. Members, if any, end in a comma.
func modern(method, members string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":%q,`+
		`"io.modelcontextprotocol/clientCapabilities":%s}}}`, method, members, ModernVersion, Capabilities)
}

func TestRefusals(t *testing.T) {
	l := serve(t, func(_ context.Context, r *Request) (jsontext.Value, error) { return nil, MethodNotFound(r.Method) })
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for frame, want := range map[string]string{
		`{"jsonrpc":`: `{"jsonrpc":"2.0","error":{"code":-32700`,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`:           `{"jsonrpc":"2.0","error":{"code":-32600`,
		"[" + ping + "," + ping:                                 `"code":-32700`,
		"[" + strings.Repeat(ping+",", maxRunning) + ping + "]": "more than 1024 messages",
		strings.Replace(ping, "ping", initialized, 1):           `"id":1,"error":{"code":-32601`,
		strings.Replace(modern("x", ""), `"_meta":{`, `"_meta":{"io.modelcontextprotocol/logLevel":"loud",`, 1):     "unknown log level",
		modern(Listen, `"notifications":{"resourceSubscriptions":[`+strings.Repeat(`"a",`, maxSubscribed)+`"a"]},`): "more than 1024 resources",
	} {
		if got := l.ask(frame); !strings.Contains(string(got), want) {
			t.Errorf("%.100s: got %s, want %s", frame, got, want)
		}
	}
}

func TestParkedCallIsGivenUp(t *testing.T) {
	const first, other = `"name":"ask","arguments":{"n":1},`, `"name":"other",`
	for _, c := range []struct {
		why, question string
		after         time.Duration
		next          string
		want          time.Duration
	}{
		{"the client is silent", elicit, 0, "", personWait},
		{"no person is needed", ListRoots, 0, "", rootsWait},
		{"a call beside it", elicit, time.Second, other, personWait},
		{"the client moves on", elicit, time.Minute, other, time.Minute + movedOnWait},
		{"a call to another server", elicit, time.Minute, other + `"arguments":{"server":"b"},`, personWait},
		{"the client begins anew", elicit, time.Minute, first, time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, ended := time.Now(), make(chan time.Duration, 1)
			l := serve(t, func(ctx context.Context, r *Request) (jsontext.Value, error) {
				if time.Since(began) == 0 {
					_, _ = r.Ask(ctx, c.question, nil)
					ended <- time.Since(began)
				}
				return jsontext.Value("{}"), nil
			})
			state := Get(l.ask(modern(CallTool, first)), "result.requestState")
			if time.Sleep(c.after); c.next != "" {
				l.ask(modern(CallTool, c.next))
			}
			if took := <-ended; took != c.want {
				t.Errorf("%s: given up after %v, want %v", c.why, took, c.want)
			}
			if late := l.ask(modern(CallTool, first+`"requestState":`+string(state)+",")); !strings.Contains(string(late), "expired") {
				t.Errorf("%s: a late answer got %s", c.why, late)
			}
		})
	}
}

func TestRequiredLinkReachesAModernClientAsAQuestion(t *testing.T) {
	l := serve(t, func(context.Context, *Request) (jsontext.Value, error) {
		return nil, NewError(codeLinkRequired, "visit", jsontext.Value(`{"elicitations":[{"mode":"url","url":"https://example.com/"}]}`))
	})
	if got := l.ask(modern(CallTool, "")); GetString(got, "result.inputRequests.link-1.params.url") != "https://example.com/" {
		t.Errorf("got %s", got)
	}
	if got := l.ask(modern(CallTool, `"inputResponses":{"link-1":{"action":"decline"}},`)); string(Get(got, "error.code")) != "-32603" {
		t.Errorf("after an answer, got %s", got)
	}
}

func TestListenThatTheServerCancelsIsMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine()
		c := newClient(l, Options{}, &tail{})
		defer c.Close()
		c.Info = Info{Protocol: ModernVersion, Capabilities: jsontext.Value(`{"tools":{"listChanged":true}}`)}
		c.Watch(t.Context())
		if again := l.ask(`{"method":"notifications/cancelled","params":{"requestId":` + string((<-l.out).ID) + `}}`); GetString(again, "method") != Listen {
			t.Errorf("got %s", again)
		}
	})
}

// FuzzSession checks that a server survives any frames, and answers a lone request once, with valid JSON under its id.
func FuzzSession(f *testing.F) {
	f.Add(modern(CallTool, `"name":"a","requestState":"warden:x",`))
	f.Add(modern(getTask, `"taskId":"warden:x",`))
	f.Add(modern(discover, ""))
	f.Add(`{"id":"i","method":"initialize","params":{"_meta":{"progressToken":1,"\u0061":[]},"protocolVersion":"2025-03-26"}}`)
	f.Fuzz(func(t *testing.T, frame string) {
		m := Parse([]byte(frame))
		if !m.IsRequest() || m.Method == Listen {
			return
		}
		l := serve(t, func(_ context.Context, r *Request) (jsontext.Value, error) {
			return withMeta(r.Params, []byte(`"seen":true`)), nil
		})
		l.in <- m
		if answer := Parse((<-l.out).Append(nil)); answer.Fault != nil || string(answer.ID) != string(m.ID) {
			t.Errorf("%s got %s: %v", frame, answer.Append(nil), answer.Fault)
		}
	})
}
