package guard

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/mcp"
	"warden/internal/scan"
)

// asked answers a server's request with the client's help. R is the request
// that it belongs to, if the protocol tells; a legacy server's does not.
func (s *Server) asked(ctx context.Context, c *connection, r *mcp.Request, method string, params jsontext.Value) (answer jsontext.Value, _ error) {
	if method == mcp.ListRoots {
		defer c.roots.answer()()
		defer func() { answer = s.rules.Load().reachableRoots(answer) }()
	}
	if params != nil { // Giving instructions is what these requests are for, and the client shows them to a person.
		params, _ = s.path.Scanner.JSON(params, scan.Inspection{})
	}
	s.mu.Lock()
	askers, wanted := slices.Clone(s.active), s.wanted
	s.mu.Unlock()
	if r != nil {
		askers = []*mcp.Request{r}
	}
	for i, asker := range slices.Backward(askers) {
		turn := ctx
		if i > 0 && asker.Modern && method == mcp.ListRoots { // Such a client does not say when it gives up a parked call.
			var cancel context.CancelFunc
			turn, cancel = context.WithTimeoutCause(ctx, rootsTurn, mcp.ErrCannotAsk)
			defer cancel()
		}
		if answer, err := asker.Ask(turn, method, params); !errors.Is(err, mcp.ErrCannotAsk) {
			return answer, err
		}
	}
	if wanted && s.path.Client != nil {
		if answer, err := s.path.Client.Ask(ctx, method, params); !errors.Is(err, mcp.ErrCannotAsk) {
			return answer, err
		}
	}
	if method == mcp.ListRoots {
		c.roots.owed.Store(true)
	}
	return mcp.Unasked(method)
}
