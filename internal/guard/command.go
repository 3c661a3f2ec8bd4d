package guard

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"warden/internal/config"
	"warden/internal/guard/lock"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// FrameCapSite names the one failure that a strict guard aborts on.
const FrameCapSite = "frame-cap-s2c"

// ErrAborted reports that a strict guard gave up.
var ErrAborted = errors.New("strict abort at " + FrameCapSite)

// A Command is a server that the guard was given on its command line. Unlike a
// registered one it runs once, under its client's own capabilities; its lock is
// a file that people keep; and a refusal is a JSON-RPC error.
//
// The methods of a nil Command do what is right for a registered server.
type Command struct {
	Server       config.Server
	Lock, Policy string // files, or ""
	// Redact replaces a secret in a result, where by default the result is refused.
	Redact bool
	// Strict ends the guard, with [ErrAborted], at a message over MaxMessage.
	Strict      bool
	MaxMessage  int
	MaxInflight int
	Log         *scan.Log // gets each finding
	// Record, if set, gets calls and their answers as the server gave them, less their secrets.
	Record *os.File

	framed              *atomic.Bool // whether the client writes Content-Length headers
	inflight, inspected atomic.Int64
	end                 context.CancelCauseFunc
}

// Guard relays c to the client until either leaves, and returns the server's
// exit code. Signals are passed on to the server.
func (p *Path) Guard(ctx context.Context, c *Command, client *mcp.Stream, signals <-chan os.Signal) (int, error) {
	s := p.newServer(config.Entry{Name: "guard", Server: c.Server}, c.Lock, c.Policy)
	s.command, c.framed = c, &client.Framed
	if err := c.check(s); err != nil {
		return 0, err
	}
	ctx, c.end = context.WithCancelCause(ctx)
	defer c.end(nil)
	go func() {
		for signal := range signals {
			if conn := s.conn.Load(); conn != nil && c.Server.URL == "" {
				conn.Signal(signal)
			} else {
				c.end(nil)
			}
		}
	}()
	served := s.Relay().Serve(ctx, client)
	if s.conn.Load() == nil && ctx.Err() == nil && c.Server.URL == "" {
		// The client said nothing, but the command's exit code is still owed.
		if _, _, err := s.ready(ctx, nil); err != nil {
			c.end(err)
		}
	}
	s.Close()
	cause := context.Cause(ctx)
	if conn := s.conn.Load(); conn != nil {
		cause = conn.Err()
	}
	if exit, ok := errors.AsType[*mcp.ExitError](cause); ok {
		return exit.Code, served
	}
	_, unstarted := errors.AsType[*mcp.StartError](cause)
	_, tooLarge := errors.AsType[*mcp.TooLargeError](cause)
	switch {
	case c.aborts(cause):
		return 0, ErrAborted
	case unstarted:
		return 0, &config.InputError{Err: s.failed("did not start", cause, "", "")}
	case tooLarge:
		return 0, cause
	}
	return 0, served
}

// check fails now, rather than at the first call, if the guard cannot work.
func (c *Command) check(s *Server) error {
	if c.Lock != "" {
		pinned, err := lock.Read(c.Lock)
		if err == nil {
			err = pinned.Intact()
		}
		if err != nil {
			return &config.InputError{Err: err}
		}
	}
	if _, err := s.currentRules(); err != nil {
		return &config.InputError{Err: err}
	}
	if c.Server.URL != "" {
		return nil
	}
	if _, err := exec.LookPath(c.Server.Command); err != nil {
		return &config.InputError{Err: err}
	}
	return nil
}

// adapt makes the server see what it would have seen of the client without the guard.
func (c *Command) adapt(previous *connection, r *mcp.Request, e *mcp.Endpoint, opts *mcp.Options) error {
	if previous != nil && previous.Err() != nil && e.URL == "" {
		return &ServerError{Err: previous.Err(), text: previous.Err().Error()}
	}
	e.Stderr, e.Grace, e.Framed, e.Limit = os.Stderr, 3*time.Second, c.framed.Load(), c.MaxMessage
	opts.Legacy, opts.Capabilities = r == nil || !r.Modern, "{}"
	if r != nil && r.Capabilities.Kind() == '{' {
		opts.Capabilities = string(r.Capabilities)
	} else if previous != nil {
		opts.Legacy, opts.Capabilities = !previous.Modern(), string(previous.Declared())
	}
	return nil
}

// ended ends the guard with its server, once the open requests have been told why.
func (c *Command) ended(cause error) {
	if c != nil && (c.Server.URL == "" || c.aborts(cause)) {
		time.AfterFunc(50*time.Millisecond, func() { c.end(cause) })
	}
}

func (c *Command) aborts(err error) bool {
	_, tooLarge := errors.AsType[*mcp.TooLargeError](err)
	return c != nil && c.Strict && tooLarge
}

// admit counts a request against the limit of open ones.
func (c *Command) admit() (done func(), err error) {
	if c == nil {
		return func() {}, nil
	}
	if c.inflight.Add(1) > int64(c.MaxInflight) {
		c.inflight.Add(-1)
		return nil, mcp.Errorf(codeRefused, "more than %d requests are open at once (--max-inflight)", c.MaxInflight)
	}
	return func() { c.inflight.Add(-1) }, nil
}

// environment returns Warden's own, which is how a client configures a guarded server.
func environment() map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}
