package guard

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/mcp"
)

// notify passes on a client's notification without waiting for a server that may hang.
func (s *Server) notify(method string, params jsontext.Value) {
	if c := s.conn.Load(); c != nil {
		go func() {
			ctx, cancel := context.WithTimeout(s.ctx, pingTimeout)
			defer cancel()
			_ = c.Notify(ctx, method, params)
		}()
	}
}

// notified handles a server's notification.
func (s *Server) notified(c *connection, method string, params jsontext.Value) {
	if method == mcp.ToolsChanged || method == mcp.PromptsChanged || method == mcp.ResourcesChanged {
		c.changed.Store(true)
		s.announce(c, method)
		return
	}
	params, fit := s.clean(params)
	s.mu.Lock()
	var r *mcp.Request
	if len(s.active) > 0 {
		r = s.active[len(s.active)-1]
	}
	s.mu.Unlock()
	switch {
	case !fit:
	case method == mcp.Log && r != nil && (s.relayed || r.LogLevel != ""):
		r.Log(params)
	case s.path.Client != nil && (s.relayed || method == "notifications/elicitation/complete"):
		s.path.Client.Notify(method, params)
	}
}

// announce acts on a list that has changed. A client that sees the list asks
// for it again; otherwise it is captured here, for the catalog.
func (s *Server) announce(c *connection, method string) {
	if s.relayed {
		s.path.Client.Notify(method, nil)
		return
	}
	if c.refreshing.Swap(true) {
		return
	}
	// The delay gathers a burst into one capture.
	time.AfterFunc(100*time.Millisecond, func() {
		c.refreshing.Store(false)
		if ctx, release, err := s.acquire(s.ctx); err == nil {
			defer release()
			if c.Client != nil && c.Err() == nil && s.conn.Load() == c {
				_, _ = s.refresh(ctx, c) // A call that meets the same failure reports it.
			}
		}
	})
}
