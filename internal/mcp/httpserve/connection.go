package httpserve

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"warden/internal/mcp"
)

// maxBacklog is how many messages are kept for a client that has no stream open.
const maxBacklog = 64

// A connection is a legacy session: one [mcp.Transport] made of many HTTP requests.
type connection struct {
	id    string
	ctx   context.Context
	end   context.CancelFunc
	inbox chan *mcp.Message

	mu       sync.Mutex
	replies  map[string]*reply // by the id of the request that each answers
	standing *reply            // the GET stream
	backlog  []*mcp.Message
	used     time.Time
}

func newConnection(ctx context.Context, id string) *connection {
	c := &connection{id: id, inbox: make(chan *mcp.Message), replies: map[string]*reply{}, used: time.Now()}
	c.ctx, c.end = context.WithCancel(ctx)
	return c
}

// idleSince returns the zero time while the client has a request or a stream open.
func (c *connection) idleSince() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.standing != nil || len(c.replies) > 0 {
		return time.Time{}
	}
	return c.used
}

// post takes the messages of one POST, and waits for the answers to those that are requests.
// In this era a client that hangs up has not cancelled them.
func (c *connection) post(w http.ResponseWriter, r *http.Request, messages []*mcp.Message) {
	var ids []string
	for _, m := range messages {
		if m.IsRequest() {
			ids = append(ids, string(m.ID))
		}
	}
	out := newReply(w, len(ids))
	if !c.expect(ids, out) {
		refuse(w, http.StatusBadRequest, "a request with that id is still open")
		return
	}
	if len(ids) > 1 {
		out.comment()
	}
	if len(ids) > 0 {
		c.flush(out)
	}
	for _, m := range messages {
		select {
		case c.inbox <- m:
		case <-c.ctx.Done():
		}
		if m.ID == nil && m.Method == mcp.Cancelled {
			if cancelled := c.claim(string(mcp.Get(m.Params, "requestId"))); cancelled != nil {
				cancelled.forgo()
			}
		}
	}
	if len(ids) == 0 {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	out.wait(r.Context().Done(), c.ctx.Done(), nil)
}

// expect notes where the answers go. An id stays taken until it is answered, so that no answer can reach another request.
func (c *connection) expect(ids []string, out *reply) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, id := range ids {
		if c.replies[id] != nil || slices.Contains(ids[:i], id) {
			return false
		}
	}
	for _, id := range ids {
		c.replies[id] = out
	}
	c.used = time.Now()
	return true
}

func (c *connection) claim(id string) *reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := c.replies[id]
	delete(c.replies, id)
	return out
}

// listen serves the GET stream. A newer one takes the place of an older, which may be dead without anyone knowing.
func (c *connection) listen(w http.ResponseWriter, r *http.Request, stopping <-chan struct{}) {
	out := newReply(w, -1)
	c.mu.Lock()
	older := c.standing
	c.standing = out
	c.mu.Unlock()
	if older != nil {
		older.close()
	}
	out.comment()
	c.flush(out)
	out.wait(r.Context().Done(), c.ctx.Done(), stopping)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used = time.Now(); c.standing == out {
		c.standing = nil
	}
}

func (c *connection) flush(out *reply) {
	c.mu.Lock()
	backlog := c.backlog
	c.backlog = nil
	c.mu.Unlock()
	for _, m := range backlog {
		_ = out.send(m)
	}
}

// Send implements [mcp.Transport]. A message goes with the request that it is for, or else on any open stream.
func (c *connection) Send(_ context.Context, m *mcp.Message) error {
	if m.Method == "" {
		if out := c.claim(string(m.ID)); out != nil {
			return out.send(m)
		}
		return errGone
	}
	c.mu.Lock()
	ways := []*reply{c.replies[string(m.Related)], c.standing}
	if m.Related == nil && c.standing == nil {
		for _, out := range c.replies {
			ways = append(ways, out)
		}
	}
	c.mu.Unlock()
	if slices.ContainsFunc(ways, func(out *reply) bool { return out != nil && out.send(m) == nil }) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Related != nil || len(c.backlog) == maxBacklog {
		return errGone
	}
	c.backlog = append(c.backlog, m)
	return nil
}

// Receive implements [mcp.Transport].
func (c *connection) Receive() (*mcp.Message, error) {
	select {
	case m := <-c.inbox:
		return m, nil
	case <-c.ctx.Done():
		return nil, io.EOF
	}
}

// Close implements [mcp.Transport].
func (c *connection) Close() error {
	c.end()
	return nil
}
