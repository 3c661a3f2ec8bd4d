package mcp

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A session is one connection to a client.
type session struct {
	server  *Server
	peer    *peer
	ctx     context.Context // ends its requests
	abandon context.CancelCauseFunc

	legacy    atomic.Pointer[legacyClient] // set by initialize
	ready     chan struct{}                // closed once a legacy client may be sent requests
	readyOnce sync.Once

	mu         sync.Mutex
	open       int           // requests that await their answer
	idle       chan struct{} // closed when none does, once the session is ending
	logLevel   string
	subscribed []string
	listeners  []*listener
}

type legacyClient struct {
	capabilities jsontext.Value
	name         string
}

func (s *session) handle(m *Message) {
	switch {
	case m.Fault != nil:
		s.peer.send(m.Rejection())
	case m.ID == nil && m.Method == initialized:
		s.readyOnce.Do(func() { close(s.ready) })
	case m.ID == nil:
		if s.server.Notified != nil {
			s.server.Notified(m.Method, m.Params)
		}
	default:
		if err := s.start(m); err != nil {
			s.peer.send(Response(m.ID, nil, err))
		}
	}
}

// start begins to serve a request, or goes on with one that waited for input.
func (s *session) start(m *Message) error {
	r, err := s.newRequest(m)
	if err != nil {
		return err
	}
	if resumed, err := s.server.resume(r); resumed || err != nil {
		return err
	}
	s.server.movedOn(r)
	// Not the session's context: a request that waits for input outlives its connection.
	ctx, cancel := context.WithCancelCause(context.Background())
	r.cancel, r.ended = cancel, ctx.Done()
	if err := r.attach(r.turn); err != nil {
		cancel(nil)
		return err
	}
	go func() {
		defer cancel(nil)
		growStack()
		result, err := s.dispatch(ctx, r)
		if cause := context.Cause(ctx); errors.Is(cause, errWithdrawn) {
			err = cause
		}
		r.finish(result, err)
	}()
	return nil
}

// growStack takes at once the stack that a call needs. Grown step by step, deep
// in the call, it is copied several times, at a tenth of the call's whole cost.
//
//go:noinline
func growStack() {
	var room [12 << 10]byte
	runtime.KeepAlive(&room)
}

func (s *session) dispatch(ctx context.Context, r *Request) (jsontext.Value, error) {
	switch r.Method {
	case discover:
		return s.greet(ctx, r)
	case Listen:
		if r.Modern {
			return s.listen(ctx, r)
		}
	case initialize, "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		if !r.Modern {
			return s.legacyMethod(ctx, r)
		}
	case getTask, updateTask, cancelTask:
		if r.Modern && strings.HasPrefix(GetString(r.Params, "taskId"), statePrefix) {
			return s.server.serveTask(r)
		}
		fallthrough
	default:
		return s.server.Handle(ctx, r)
	}
	return nil, MethodNotFound(r.Method)
}

func (s *session) legacyMethod(ctx context.Context, r *Request) (jsontext.Value, error) {
	var err error
	switch r.Method {
	case initialize:
		return s.greet(ctx, r)
	case "logging/setLevel":
		level := GetString(r.Params, "level")
		if err := checkLogLevel(level); err != nil {
			return nil, err
		}
		s.mu.Lock()
		s.logLevel = level
		s.mu.Unlock()
	case "resources/subscribe", "resources/unsubscribe":
		err = s.subscribe(ctx, r, GetString(r.Params, "uri"), r.Method == "resources/subscribe")
	}
	return jsontext.Value("{}"), err
}

// greet answers the handshake of either era.
func (s *session) greet(ctx context.Context, r *Request) (jsontext.Value, error) {
	info, err := s.server.Describe(ctx, r)
	if err != nil {
		return nil, err
	}
	var result jsontext.Value
	if r.Method == initialize {
		version := GetString(r.Params, "protocolVersion")
		if !slices.Contains(legacyVersions, version) {
			version = LegacyVersion
		}
		result = Set(Set(nil, "protocolVersion", Quote(version)), "serverInfo", info.Server)
	} else {
		result = Set(Set(nil, "supportedVersions", Marshal(supportedVersions())), metaServerInfo, info.Server)
	}
	result = Set(result, "capabilities", info.Capabilities)
	if info.Instructions != "" {
		result = Set(result, "instructions", Quote(info.Instructions))
	}
	return result, nil
}

func supportedVersions() []string { return append([]string{ModernVersion}, legacyVersions...) }

// ask sends a legacy client a request, once its handshake is over.
func (s *session) ask(ctx context.Context, m Message) (jsontext.Value, error) {
	select {
	case <-s.ready:
		return s.peer.request(ctx, m, nil)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-s.peer.ctx.Done():
		return nil, context.Cause(s.peer.ctx)
	}
}

// count keeps track of the requests that await their answer.
func (s *session) count(delta int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open += delta; s.open == 0 && s.idle != nil {
		close(s.idle)
		s.idle = nil
	}
}

// drain lets open requests finish, since a client may close its side and still read; then it ends them.
func (s *session) drain() {
	idle := make(chan struct{})
	s.mu.Lock()
	s.idle = idle
	s.mu.Unlock()
	s.count(0)
	select {
	case <-idle:
	case <-s.ctx.Done():
	case <-time.After(drainWait):
	}
	s.abandon(errors.New("the connection has ended"))
	select {
	case <-idle:
	case <-time.After(2 * time.Second): // An answer is stuck behind a client that does not read.
	}
}
