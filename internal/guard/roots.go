package guard

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/mcp"
)

// reachableRoots returns a client's roots without those that the sandbox does not have.
// A server may give up its own folders for the roots, and would be left with none.
func (r *rules) reachableRoots(answer jsontext.Value) jsontext.Value {
	if r == nil || !r.sandboxed || r.trace != "" || answer == nil {
		return answer
	}
	real := func(path string) string {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return real
		}
		return filepath.Clean(path)
	}
	var kept []string
	for _, root := range gjson.GetBytes(answer, "roots").Array() {
		u, err := url.Parse(root.Get("uri").Str)
		if err != nil {
			continue
		}
		if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
			u.Path = drive
		}
		if slices.ContainsFunc(r.granted, func(grant string) bool { return config.Within(real(grant), real(u.Path)) }) {
			kept = append(kept, root.Raw)
		}
	}
	return mcp.Set(answer, "roots", jsontext.Value("["+strings.Join(kept, ",")+"]"))
}

// rootsState follows a legacy server's wish for roots. It asks once, at its
// start, when a modern client cannot be reached; and it applies the answer in
// its own time, while Warden already has a call for it.
type rootsState struct {
	owed      atomic.Bool // it was told that there are none, for want of a client to ask
	answering atomic.Int32
	answered  atomic.Int64 // when, in Unix nanoseconds
	applied   atomic.Int64 // the answer that it has had time for
}

// How long a server gets to ask again for roots, and to be answered.
const (
	rootsAsk    = 500 * time.Millisecond
	rootsAnswer = 5 * time.Second
	// rootsTurn is how long one call's client has to answer, while another call could carry the question.
	rootsTurn = time.Second
)

func (r *rootsState) answer() (done func()) {
	r.answering.Add(1)
	return func() {
		r.answered.Store(time.Now().UnixNano())
		r.answering.Add(-1)
	}
}

// settleRoots holds back a call until the server knows the client's roots.
func (c *connection) settleRoots(ctx context.Context, r *mcp.Request) {
	roots := &c.roots
	if c.Modern() || !r.Can(mcp.ListRoots, nil) {
		return
	}
	until := func(limit time.Duration, holds func() bool) {
		for end := time.Now().Add(limit); !holds() && ctx.Err() == nil && time.Now().Before(end); {
			time.Sleep(2 * time.Millisecond)
		}
	}
	idle := func() bool { return roots.answering.Load() == 0 }
	until(rootsAnswer, idle)
	if before := roots.answered.Load(); roots.owed.Swap(false) && c.Notify(ctx, mcp.RootsChanged, nil) == nil {
		c.letWork(ctx, 1)
		until(rootsAsk, func() bool { return !idle() || roots.answered.Load() != before })
		until(rootsAnswer, idle)
	}
	if at := roots.answered.Load(); at != roots.applied.Load() && time.Since(time.Unix(0, at)) < rootsAnswer {
		c.letWork(ctx, 5) // Nothing in the protocol says when it has applied them.
		roots.applied.Store(at)
	}
}

// letWork waits until the server has had some turns. Each answer to a ping shows that
// it has run, which on a busy machine time alone does not.
func (c *connection) letWork(ctx context.Context, turns int) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	for ; turns > 0 && ctx.Err() == nil; turns-- {
		_, _ = c.Request(ctx, "ping", nil) // An error is an answer too.
		time.Sleep(10 * time.Millisecond)
	}
}

// RootsChanged tells the server, if it runs, that the client's roots have changed.
func (s *Server) RootsChanged() { s.notify(mcp.RootsChanged, nil) }
