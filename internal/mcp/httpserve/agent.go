package httpserve

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/mcp"
)

// An agent is the holder of one token.
type agent struct {
	front    *Server
	name     string
	ctx      context.Context // ends with its token
	stop     context.CancelFunc
	requests atomic.Int32

	mu       sync.Mutex
	server   *mcp.Server // opened by its first request
	done     func()
	sessions map[string]*connection // those of the legacy era
}

func newAgent(front *Server, name string) *agent {
	a := &agent{front: front, name: name, sessions: map[string]*connection{}}
	a.ctx, a.stop = context.WithCancel(context.Background())
	return a
}

func (a *agent) open() (_ *mcp.Server, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return nil, errors.New("the token has been revoked")
	}
	if a.server == nil {
		a.server, a.done, err = a.front.opts.Open(a.ctx, a.name)
	}
	return a.server, err
}

func (a *agent) close() {
	a.stop()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.server != nil {
		a.done()
	}
}

func (a *agent) serve(w http.ResponseWriter, r *http.Request) {
	defer a.requests.Add(-1)
	if a.requests.Add(1) > maxRequests {
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, fmt.Sprintf("this agent has %d requests open already", maxRequests))
		return
	}
	if r.Method == http.MethodPost {
		a.post(w, r)
		return
	}
	if r.Header.Get(mcp.HeaderSession) == "" || r.Method != http.MethodGet && r.Method != http.MethodDelete {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "messages are sent with POST")
		return
	}
	switch c := a.session(w, r); {
	case c == nil:
	case r.Method == http.MethodGet:
		c.listen(w, r, a.front.stopping.Done())
	default:
		c.end()
		a.forget(c) // Its place is free by the time that the client is told.
		w.WriteHeader(http.StatusNoContent)
	}
}

func (a *agent) post(w http.ResponseWriter, r *http.Request) {
	messages := read(w, r)
	if messages == nil {
		return
	}
	server, err := a.open()
	if err != nil {
		a.front.opts.Warn(fmt.Sprintf("agent %s cannot be served: %v", a.name, err))
		refuse(w, http.StatusServiceUnavailable, "the gateway cannot serve this agent; its log says why")
		return
	}
	var c *connection
	switch first := messages[0]; {
	case mcp.IsModern(r.Header, first) && len(messages) > 1:
		refuse(w, http.StatusBadRequest, "this revision has no batches")
	case mcp.IsModern(r.Header, first):
		a.exchange(server, w, r, first)
	case first.Method == "initialize":
		c = a.newSession(server, w)
	default:
		c = a.session(w, r)
	}
	if c != nil {
		c.post(w, r, messages)
	}
}

// read returns the messages of a POST, or refuses it.
func read(w http.ResponseWriter, r *http.Request) []*mcp.Message {
	if !strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/json") {
		refuse(w, http.StatusUnsupportedMediaType, "the body must be application/json")
		return nil
	}
	body, err := mcp.ReadBody(r.Body, r.ContentLength, maxBody)
	if _, tooLarge := errors.AsType[*mcp.TooLargeError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return nil
	}
	messages := mcp.ParseAll(body)
	if err != nil || len(messages) == 0 {
		refuse(w, http.StatusBadRequest, "the body is missing or incomplete")
		return nil
	}
	for _, m := range messages {
		if m.Fault != nil {
			writeJSON(w, http.StatusBadRequest, m.Rejection())
			return nil
		}
	}
	return messages
}

// exchange serves a modern request, which is a connection of its own: closing it cancels.
func (a *agent) exchange(server *mcp.Server, w http.ResponseWriter, r *http.Request, m *mcp.Message) {
	switch {
	case m.IsRequest():
	case r.Header.Get(mcp.HeaderVersion) != mcp.ModernVersion:
		refuse(w, http.StatusBadRequest, "the revision in "+mcp.HeaderVersion+" is unknown")
		return
	default: // This era gives nothing else a meaning.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	var tool jsontext.Value
	if m.Method == mcp.CallTool && server.Definition != nil {
		tool = server.Definition(r.Context(), mcp.GetString(m.Params, "name"))
	}
	if err := mcp.CheckHeaders(r.Header, m, tool); err != nil {
		writeJSON(w, http.StatusBadRequest, mcp.Response(m.ID, nil, err))
		return
	}
	out := newReply(w, 1)
	out.modern = true
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	server.Exchange(ctx, m, out.send)
	if m.Method == mcp.Listen { // Its answer tells the client that the end is meant.
		defer context.AfterFunc(a.front.stopping, cancel)()
	}
	out.wait(r.Context().Done(), a.ctx.Done(), nil)
}

// session returns the legacy session that a request names, or refuses the request.
func (a *agent) session(w http.ResponseWriter, r *http.Request) *connection {
	id := r.Header.Get(mcp.HeaderSession)
	a.mu.Lock()
	c := a.sessions[id]
	a.mu.Unlock()
	switch {
	case mcp.IsModern(r.Header, &mcp.Message{}):
		refuse(w, http.StatusBadRequest, "the revision in "+mcp.HeaderVersion+" is unknown, or has no sessions")
	case id == "":
		refuse(w, http.StatusBadRequest, "send initialize first, and then its "+mcp.HeaderSession)
	case c == nil || c.ctx.Err() != nil:
		refuse(w, http.StatusNotFound, "no such session")
	default:
		return c
	}
	return nil
}

// newSession makes room, if need be, by ending the session that has been idle the longest: many clients never end theirs.
func (a *agent) newSession(server *mcp.Server, w http.ResponseWriter) *connection {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.sessions) >= maxSessions {
		var oldest *connection
		for _, c := range a.sessions {
			if since := c.idleSince(); !since.IsZero() && (oldest == nil || since.Before(oldest.idleSince())) {
				oldest = c
			}
		}
		if oldest == nil {
			refuse(w, http.StatusTooManyRequests, fmt.Sprintf("this agent has %d sessions in use already", maxSessions))
			return nil
		}
		oldest.end()
		delete(a.sessions, oldest.id)
	}
	c := newConnection(a.ctx, rand.Text())
	a.sessions[c.id] = c
	go func() {
		_ = server.Serve(c.ctx, c)
		a.forget(c)
	}()
	w.Header().Set(mcp.HeaderSession, c.id)
	return c
}

func (a *agent) forget(c *connection) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.sessions, c.id)
}
