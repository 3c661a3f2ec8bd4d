package mcp

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// drainWait is how long open requests may go on after the client has closed its side.
const drainWait = 3 * time.Second

// A Server serves one agent, over any number of connections of either era. It
// answers what belongs to the protocol itself and hands the rest to Handle.
type Server struct {
	// Describe says what to tell the client in the handshake. Its Protocol is ignored.
	Describe func(ctx context.Context, r *Request) (Info, error)
	// Handle returns a request's result. It is called concurrently.
	Handle func(ctx context.Context, r *Request) (jsontext.Value, error)
	// Subscribe, if set, starts or stops the updates of a resource.
	Subscribe func(ctx context.Context, r *Request, uri string, on bool) error
	// Definition, if set, returns a tool's definition or nil. It says which headers a call over HTTP must have.
	Definition func(ctx context.Context, tool string) jsontext.Value
	// Upstream, if set, names the server that a request goes on to. Without it, all go to the same.
	Upstream func(r *Request) string
	// Notified, if set, gets the client's notifications.
	Notified func(method string, params jsontext.Value)

	mu       sync.Mutex
	sessions []*session
	parked   map[string]*parked // by the requestState that resumes them
	tasks    map[string]*Request
	taskIDs  []string // oldest first
}

// Stdio returns the transport to the client that started Warden. Call restore before exiting.
func Stdio() (_ *Stream, restore func()) {
	in, restoreIn := pollable(os.Stdin)
	out, restoreOut := pollable(os.Stdout)
	widenPipe(out)
	return NewStream(in, out), func() { restoreIn(); restoreOut() }
}

// Serve serves one connection until the client leaves, which is no error, or until ctx ends.
func (s *Server) Serve(ctx context.Context, t Transport) error {
	ses := &session{server: s, peer: newPeer(t), ready: make(chan struct{})}
	ses.ctx, ses.abandon = context.WithCancelCause(ctx)
	leave := s.join(ses)
	go ses.peer.receive(ses.handle)
	select {
	case <-ses.peer.ctx.Done():
	case <-ctx.Done():
		ses.peer.end(&ClosedError{io.EOF})
	}
	ses.drain()
	leave()
	ses.unsubscribeAll()
	if err := context.Cause(ses.peer.ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// Exchange begins to serve one modern request, which needs no connection. Its
// notifications and its answer go to send. Ending ctx before the answer cancels it.
func (s *Server) Exchange(ctx context.Context, m *Message, send func(*Message) error) {
	ses := &session{server: s, peer: newPeer(oneWay(send)), ctx: ctx}
	if m.Method == Listen {
		context.AfterFunc(ctx, s.join(ses))
	}
	ses.handle(m)
}

// oneWay is a transport that only sends.
type oneWay func(*Message) error

func (send oneWay) Send(_ context.Context, m *Message) error { return send(m) }
func (oneWay) Receive() (*Message, error)                    { return nil, io.EOF }
func (oneWay) Close() error                                  { return nil }

// join makes a session one of those that notifications reach.
func (s *Server) join(ses *session) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, ses)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sessions = without(s.sessions, ses)
	}
}

func without[T comparable](list []T, gone T) []T {
	return slices.DeleteFunc(list, func(item T) bool { return item == gone })
}

func (s *Server) connected() []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sessions)
}

// Notify sends a notification to each connection that wants it.
func (s *Server) Notify(method string, params jsontext.Value) {
	if Get(params, metaSubscription) != nil { // That id belongs to Warden's own subscription.
		params = withoutEra(Set(params, metaSubscription, nil))
	}
	for _, ses := range s.connected() {
		ses.notify(method, params)
	}
}

// ErrCannotAsk reports that the client cannot be sent that request, or not at this moment.
var ErrCannotAsk = errors.New("the client cannot be asked")

// Ask sends the client a request that belongs to none of its own. Only the legacy era has a way to.
func (s *Server) Ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	for _, ses := range slices.Backward(s.connected()) {
		if client := ses.legacy.Load(); client != nil && can(client.capabilities, method, params) {
			return ses.ask(ctx, Message{Method: method, Params: params})
		}
	}
	return nil, ErrCannotAsk
}

// can reports whether a client with these capabilities takes a request.
func can(capabilities jsontext.Value, method string, params jsontext.Value) bool {
	name := capabilityFor(method)
	switch {
	case name == "elicitation" && GetString(params, "mode") == "url":
		name = "elicitation.url"
	case name == "elicitation" && Get(capabilities, "elicitation.url") != nil: // A client that names no mode shows forms.
		name = "elicitation.form"
	}
	return name != "" && Get(capabilities, name).Kind() == '{'
}
