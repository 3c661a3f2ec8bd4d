package mcp

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// A Request is a client's request while it is being served.
type Request struct {
	Method string
	// Params lack the progress token and what a modern client says about itself.
	Params jsontext.Value

	Modern       bool
	Capabilities jsontext.Value // the client's
	Client       string         // the name that the client gives itself
	LogLevel     string         // "" if it has asked for none

	server *Server
	cancel context.CancelCauseFunc
	ended  <-chan struct{}

	mu   sync.Mutex
	turn *turn // nil while the request is parked, and once it is answered
	parking
	task *task // set once the client has been given a handle

	steps atomic.Int64 // of progress that Warden reports itself
}

// A turn is one JSON-RPC request. A [Request] takes several if it needs input from a modern client.
type turn struct {
	session  *session
	id       jsontext.Value
	progress jsontext.Value
	release  func() bool
}

func (s *session) newRequest(m *Message) (*Request, error) {
	r := &Request{Method: m.Method, Params: m.Params, server: s.server, turn: &turn{session: s, id: m.ID}}
	meta, err := metaOf(m.Params)
	if err != nil {
		return nil, err
	}
	kept := meta
	if r.turn.progress = inMeta(meta, metaProgress); r.turn.progress != nil {
		kept = Set(meta, "progressToken", nil)
	}
	if r.Modern = inMeta(meta, metaVersion) != nil || m.Method == discover; r.Modern {
		if err := checkEra(meta); err != nil {
			return nil, err
		}
		r.Capabilities = inMeta(meta, metaCapabilities)
		r.Client, r.LogLevel = Unquote(inMeta(meta, metaClientInfo+".name")), Unquote(inMeta(meta, metaLogLevel))
		r.Params = Set(r.Params, "_meta", editMeta(kept, nil))
		return r, nil
	}
	if r.turn.progress != nil {
		r.Params = Set(r.Params, "_meta", kept)
	}
	if m.Method == initialize {
		s.legacy.Store(&legacyClient{Get(m.Params, "capabilities"), GetString(m.Params, "clientInfo.name")})
	}
	if client := s.legacy.Load(); client != nil {
		r.Capabilities, r.Client = client.capabilities, client.name
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.LogLevel = s.logLevel
	return r, nil
}

// metaOf returns the _meta of a request's params. On the way it refuses a key that differs
// only in case from one that Warden judges: a server written in Go would take it for that one.
func metaOf(params jsontext.Value) (meta jsontext.Value, _ error) {
	for key, value := range Members(params) {
		for _, judged := range []string{"name", "arguments", "uri"} {
			if key != judged && strings.EqualFold(key, judged) {
				return nil, Errorf(CodeInvalidParams, "the parameter %q must be spelled %q", key, judged)
			}
		}
		if key == "_meta" {
			meta = value
		}
	}
	return meta, nil
}

func inMeta(meta jsontext.Value, path string) jsontext.Value {
	return Get(meta, strings.TrimPrefix(path, "_meta."))
}

// checkEra returns the error for a modern request whose _meta is incomplete or wrong, or names another revision.
func checkEra(meta jsontext.Value) error {
	switch version, level := inMeta(meta, metaVersion), inMeta(meta, metaLogLevel); {
	case version.Kind() == '"' && Unquote(version) != ModernVersion:
		return unsupportedVersion(Unquote(version))
	case version.Kind() != '"' || inMeta(meta, metaCapabilities).Kind() != '{':
		return Errorf(CodeInvalidParams, "_meta needs io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities")
	case level != nil && level.Kind() != 'n':
		return checkLogLevel(Unquote(level))
	}
	return nil
}

func unsupportedVersion(requested string) *Error {
	return NewError(CodeUnsupportedVersion, "unsupported protocol version", struct {
		Supported []string `json:"supported"`
		Requested string   `json:"requested"`
	}{supportedVersions(), requested})
}

// attach makes t the turn that gets r's next answer.
func (r *Request) attach(t *turn) error {
	s := t.session
	if err := s.peer.admit(t.id, r.cancel); err != nil {
		return err
	}
	s.count(1)
	t.release = context.AfterFunc(s.ctx, func() { r.cancel(context.Cause(s.ctx)) })
	r.turn = t
	return nil
}

// answer ends the current turn. The caller holds r.mu.
func (r *Request) answer(result jsontext.Value, err error) {
	t := r.turn
	r.turn = nil
	t.release()
	if r.Modern && HasCode(err, codeLinkRequired) && IsAnswer(err) {
		result, err = r.askForLinks(Response(nil, nil, err).Error)
	}
	if r.Modern && err == nil {
		result = modernResult(r.Method, result)
	}
	t.session.peer.finish(t.id, result, err)
	t.session.count(-1)
}

func (r *Request) finish(result jsontext.Value, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome = &outcome{result, err}
	if r.turn != nil {
		r.answer(result, err)
	}
}

func (r *Request) current() *turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turn
}

// ID returns the id under which the client waits, or nil if it does not at the moment.
func (r *Request) ID() jsontext.Value {
	if t := r.current(); t != nil {
		return t.id
	}
	return nil
}

// WantsProgress reports whether the client sent a progress token.
func (r *Request) WantsProgress() bool {
	t := r.current()
	return t != nil && t.progress != nil
}

// Progress passes on the params of a progress notification, under the client's own token.
func (r *Request) Progress(params jsontext.Value) {
	if t := r.current(); t != nil && t.progress != nil {
		t.session.peer.send(&Message{Method: Progress, Params: Set(params, "progressToken", t.progress), Related: t.id})
	}
}

// Log passes on the params of a log notification, if the client wants that level.
// A modern client wants none unless it says so.
func (r *Request) Log(params jsontext.Value) {
	if t := r.current(); t != nil && (r.LogLevel != "" || !r.Modern) && logged(params, r.LogLevel) {
		t.session.peer.send(&Message{Method: Log, Params: params, Related: t.id})
	}
}

// Can reports whether the client takes such a request from a server.
func (r *Request) Can(method string, params jsontext.Value) bool {
	return (!r.Modern || r.mayAskForInput()) && can(r.Capabilities, method, params)
}

// mayAskForInput reports whether the modern era lets r's result ask for input.
func (r *Request) mayAskForInput() bool {
	return r.Method == CallTool || r.Method == GetPrompt || r.Method == ReadResource
}

// Ask sends the client a request for the sake of r, and returns the answer or [ErrCannotAsk].
func (r *Request) Ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	switch {
	case !r.Can(method, params):
		return nil, ErrCannotAsk
	case r.Modern:
		return r.park(ctx, method, params)
	}
	t := r.current()
	if t == nil {
		return nil, ErrCannotAsk
	}
	return t.session.ask(ctx, Message{Method: method, Params: params, Related: t.id})
}
