package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxRounds limits how often one call may come back for more input.
const maxRounds = 32

// A Client is a connection to one server, of either era.
type Client struct {
	Info Info

	peer   *peer
	opts   Options
	stderr *tail

	mu       sync.Mutex
	logLevel string // as last asked for
	watch    watch
}

func newClient(t Transport, opts Options, stderr *tail) *Client {
	opts.Capabilities = cmp.Or(opts.Capabilities, Capabilities)
	c := &Client{peer: newPeer(t), opts: opts, stderr: stderr}
	go c.peer.receive(c.handle)
	return c
}

// Modern reports whether the server speaks the modern era.
func (c *Client) Modern() bool { return c.Info.Protocol == ModernVersion }

// Declared returns the client capabilities that the server was told of.
func (c *Client) Declared() jsontext.Value { return jsontext.Value(c.opts.Capabilities) }

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.peer.ctx.Done() }

// Err returns the [ClosedError] that says why the connection ended, or nil.
func (c *Client) Err() error { return context.Cause(c.peer.ctx) }

// Stderr returns the server's last lines, not masked.
func (c *Client) Stderr() string { return c.stderr.String() }

// Close ends the connection and waits until the server's processes are gone.
func (c *Client) Close() error {
	err := c.peer.transport.Close()
	<-c.Done()
	return err
}

// A Caller is whoever a call is made for.
type Caller struct {
	// Progress, if set, gets the params of the call's progress notifications.
	Progress func(params jsontext.Value)
	// Ask answers what a modern server needs for this call, in place of [Options.Ask].
	Ask func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error)
	// Answers, if set, reports whether the caller will repeat the call with that
	// input by itself. Then a result that asks only for such input is returned as it is.
	Answers func(method string, params jsontext.Value) bool
	// Capabilities, if set, are what a modern server is told for this call.
	Capabilities jsontext.Value
	// LogLevel asks for log notifications from that level up.
	LogLevel string

	// AsTask lets the server make the call a task. It is waited for, unless the caller KeepsTask to follow it by itself.
	AsTask, KeepsTask bool
	// Working, if set, is called when a task is first waited for, and with each new word on how it stands.
	Working func(message string)
}

// Request is [Client.Call] on Warden's own behalf.
func (c *Client) Request(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	return c.Call(ctx, method, params, Caller{})
}

// Call sends a request and returns its result. A JSON-RPC error is an [*Error].
// The request is repeated only when the server asks for that, never after a failure.
func (c *Client) Call(ctx context.Context, method string, params jsontext.Value, by Caller) (result jsontext.Value, err error) {
	if c.Modern() {
		result, err = c.rounds(ctx, method, params, by)
		if wantsTasks(err) && !by.AsTask && !by.KeepsTask {
			by.AsTask = true
			result, err = c.rounds(ctx, method, params, by)
		}
	} else {
		if c.setLogLevel(ctx, by.LogLevel); by.AsTask && method == CallTool {
			params = Set(params, "task", jsontext.Value("{}"))
		}
		result, err = c.peer.request(ctx, Message{Method: method, Params: params}, by.Progress)
	}
	if method == CallTool && by.AsTask && !by.KeepsTask && TaskID(result) != "" {
		return c.await(ctx, result, by)
	}
	return result, err
}

// rounds repeats a modern request until the server has all the input that it wants.
func (c *Client) rounds(ctx context.Context, method string, params jsontext.Value, by Caller) (jsontext.Value, error) {
	params = c.withEra(params, by)
	for round := range maxRounds {
		result, err := c.peer.request(ctx, Message{Method: method, Params: params}, by.Progress)
		if round > 0 {
			err = begun(err)
		}
		if err != nil || !NeedsInput(result) || by.answersAll(result) {
			return result, err
		}
		responses, err := c.gather(ctx, result, by, map[string]bool{})
		if err != nil {
			return nil, err
		}
		params = Set(Set(params, "inputResponses", responses), "requestState", Get(result, "requestState"))
	}
	return nil, fmt.Errorf("the server still wants input after %d rounds", maxRounds)
}

func (by Caller) answersAll(result jsontext.Value) bool {
	if by.Answers == nil {
		return false
	}
	for _, request := range gjson.GetBytes(result, "inputRequests").Map() {
		if !by.Answers(request.Get("method").Str, jsontext.Value(request.Get("params").Raw)) {
			return false
		}
	}
	return true
}

// gather obtains the input that a result asks for, except what has been answered.
func (c *Client) gather(ctx context.Context, result jsontext.Value, by Caller, answered map[string]bool) (jsontext.Value, error) {
	ask := by.Ask
	if ask == nil {
		ask = c.ask
	}
	responses := map[string]jsontext.Value{}
	var err error
	gjson.GetBytes(result, "inputRequests").ForEach(func(key, request gjson.Result) bool {
		if !answered[key.Str] {
			answered[key.Str] = true
			responses[key.Str], err = ask(ctx, request.Get("method").Str, Get(jsontext.Value(request.Raw), "params"))
		}
		return err == nil
	})
	if err != nil || len(responses) == 0 {
		return nil, err
	}
	return Marshal(responses), nil
}

// withEra adds to params what a modern server needs to know about its client.
func (c *Client) withEra(params jsontext.Value, by Caller) jsontext.Value {
	capabilities := by.Capabilities
	if capabilities == nil {
		capabilities = c.Declared()
	}
	if by.AsTask {
		capabilities = Set(capabilities, TasksExtension, jsontext.Value("{}"))
	}
	members := fmt.Appendf(nil, `"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":%s,`+
		`"io.modelcontextprotocol/clientInfo":%s`, ModernVersion, capabilities, Self())
	if by.LogLevel != "" {
		members = fmt.Appendf(members, `,"io.modelcontextprotocol/logLevel":%s`, Quote(by.LogLevel))
	}
	return withMeta(params, members)
}

// setLogLevel tells a legacy server once what a modern one is told with each request.
func (c *Client) setLogLevel(ctx context.Context, level string) {
	if level == "" || !c.Info.Has("logging") {
		return
	}
	c.mu.Lock()
	changed := c.logLevel != level
	c.logLevel = level
	c.mu.Unlock()
	if changed { // Logs are filtered again on the way out, so a refusal loses little.
		_, _ = c.Request(ctx, "logging/setLevel", Set(nil, "level", Quote(level)))
	}
}

// Notify sends a notification. The modern era has none from client to server.
func (c *Client) Notify(ctx context.Context, method string, params jsontext.Value) error {
	if c.Modern() {
		return nil
	}
	return c.peer.transport.Send(ctx, &Message{Method: method, Params: params})
}

func (c *Client) ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	switch {
	case method == "ping":
		return jsontext.Value("{}"), nil
	case c.opts.Ask != nil:
		return c.opts.Ask(ctx, method, params)
	}
	return Unasked(method)
}

// Unasked answers a server's request when no client can: there are no roots, and no person accepts.
func Unasked(method string) (jsontext.Value, error) {
	switch method {
	case ListRoots:
		return jsontext.Value(`{"roots":[]}`), nil
	case elicit:
		return jsontext.Value(`{"action":"cancel"}`), nil
	}
	return nil, Errorf(CodeMethodNotFound, "the client does not support %.100s", method)
}

func (c *Client) handle(m *Message) {
	switch {
	case m.Fault != nil && m.ID == nil: // Servers do print to stdout by mistake.
	case m.Fault != nil:
		c.peer.send(m.Rejection())
	case m.Method == listening:
		c.acknowledged()
	case m.ID == nil:
		// A client that looks only at the method would take anything else for a request.
		if c.opts.Notified != nil && strings.HasPrefix(m.Method, "notifications/") {
			c.opts.Notified(m.Method, m.Params)
		}
	default:
		ctx, cancel := context.WithCancelCause(c.peer.ctx)
		if err := c.peer.admit(m.ID, cancel); err != nil { // Past the limit, a server that does not read must not pile up goroutines.
			cancel(nil)
			c.peer.send(Response(m.ID, nil, err))
			return
		}
		go func() {
			defer cancel(nil)
			result, err := c.ask(ctx, m.Method, m.Params)
			c.peer.finish(m.ID, result, err)
		}()
	}
}
