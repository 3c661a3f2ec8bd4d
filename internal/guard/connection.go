package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/guard/lock"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
	"warden/internal/sandbox"
)

// A connection is one run of a server.
type connection struct {
	*mcp.Client
	configured config.Server // with its variables filled in
	confinement
	eraChosen bool

	live  *surface.Surface // as last captured; guarded by the server's turn
	stale *time.Timer      // makes a remote server be captured again; likewise

	changed    atomic.Bool // it has announced a change since
	refreshing atomic.Bool
	suspect    atomic.Bool   // it let a call time out or be cancelled, and may hang
	retired    atomic.Bool   // it is being stopped
	listed     atomic.Uint32 // a bit for each list that the client has had from this capture
	roots      rootsState
}

// fit reports whether c can take a call without a closer look.
func (c *connection) fit(rules *rules) bool {
	return c.Err() == nil && c.launchedUnder(rules) && !c.suspect.Load() && !c.retired.Load()
}

func (c *connection) launchedUnder(rules *rules) bool { return c.confinement == rules.confinement }

// connect starts the server or reaches it. The caller has the turn.
func (s *Server) connect(ctx context.Context, r *mcp.Request, rules *rules) (*connection, error) {
	if ctx.Err() != nil || s.ctx.Err() != nil {
		return nil, s.failed("was not started", errors.New("it has been removed, or the call was given up"), "", "")
	}
	c := &connection{confinement: rules.confinement}
	c.configured, _ = s.configured()
	endpoint, err := s.endpoint(c.configured)
	if err != nil {
		return nil, s.failed("cannot be started", err, "", "")
	}
	opts := mcp.Options{
		Ask: func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
			return s.asked(ctx, c, nil, method, params)
		},
		Notified:    func(method string, params jsontext.Value) { s.notified(c, method, params) },
		Interrupted: func() { c.changed.Store(true) },
		Warn:        func(message string) { s.path.Warn(fmt.Sprintf("server %q: %s", s.name, message)) },
	}
	opts.Legacy, c.eraChosen = s.opensLegacy(r)
	if s.command != nil {
		if err := s.command.adapt(s.conn.Load(), r, &endpoint, &opts); err != nil {
			return nil, err
		}
		c.configured.Env = environment()
	} else if s.relayed {
		endpoint.Stderr = os.Stderr // Where the assistant collected it before.
	}
	c.changed.Store(true)
	if c.Client, err = mcp.Connect(ctx, endpoint, opts); err != nil {
		s.command.ended(err)
		if endpoint.URL != "" {
			return nil, s.failed("cannot be used", err, "", "")
		}
		return nil, s.failed("did not start", err, "", "")
	}
	previous := s.conn.Swap(c)
	if s.command != nil {
		go func() { <-c.Done(); s.command.ended(c.Err()) }()
	}
	c.Watch(ctx)
	s.resubscribe(ctx, previous, c)
	if endpoint.URL != "" {
		go s.attend(c)
	}
	return c, nil
}

// endpoint says how to reach the server: confined, if its policy says so.
func (s *Server) endpoint(configured config.Server) (e mcp.Endpoint, err error) {
	if err := s.entry.Load().Validate(); err != nil {
		return e, err
	}
	switch {
	case configured.URL != "" && s.command != nil:
		return mcp.Remote("", configured), nil
	case configured.URL != "":
		return mcp.Remote(s.name, configured), nil
	}
	argv := configured.Argv()
	if config.FromHome(argv[0]) {
		argv[0] = config.Absolute(argv[0])
	}
	if s.isOwnGateway(argv) {
		return e, errors.New("it is this gateway itself, which would start itself without end")
	}
	if configured.Cwd != "" {
		e.Dir = config.Absolute(configured.Cwd)
		if _, err := os.Stat(e.Dir); err != nil { // exec would blame the command.
			return e, fmt.Errorf("its cwd: %w", err)
		}
	}
	e.Argv, err = sandbox.Launcher(s.name, s.path.Project, s.policyPath, argv, slices.Collect(maps.Keys(configured.Env)))
	e.Env = os.Environ()
	if len(e.Argv) == len(argv) { // It may hold a database's password, and is Warden's alone.
		e.Env = slices.DeleteFunc(e.Env, func(pair string) bool { return strings.HasPrefix(pair, "WARDEN_LEDGER=") })
	}
	for name, value := range configured.Env {
		e.Env = append(e.Env, name+"="+value)
	}
	return e, err
}

// Declared starts a server under a policy file, and returns its definitions. It pins and judges nothing.
func Declared(ctx context.Context, e config.Entry, policy string, opts mcp.Options) (*surface.Surface, error) {
	s := (&Path{Project: e.Scope}).newServer(e, "", policy)
	defer s.stop()
	configured, _ := s.configured()
	endpoint, err := s.endpoint(configured)
	if err != nil {
		return nil, err
	}
	client, err := mcp.Connect(ctx, endpoint, opts)
	if err != nil {
		return nil, lock.MaskError(configured, err)
	}
	defer client.Close()
	return surface.Capture(ctx, client)
}

// isOwnGateway reports whether argv would serve the same registry entry again.
func (s *Server) isOwnGateway(argv []string) bool {
	env := s.entry.Load().Env
	if s.command != nil || env["WARDEN_CONFIG"] != "" || env["WARDEN_HOME"] != "" {
		return false
	}
	self, _ := os.Executable()
	if argv[0] != self && strings.TrimSuffix(filepath.Base(argv[0]), ".exe") != "warden" {
		return false
	}
	args := strings.Join(argv[1:], " ")
	return args == "" || args == "serve" || args == "serve --server "+s.name
}

// capture reads the server's definitions. The caller has the turn.
func (s *Server) capture(ctx context.Context, c *connection) error {
	c.changed.Store(false)
	live, err := surface.Capture(ctx, c.Client)
	// A capture that was given up must not be pinned as if the server had no more.
	if err != nil && (s.needs(err, c) || errors.Is(ctx.Err(), context.Canceled)) {
		c.changed.Store(true)
		c.suspect.Store(true)
		return s.failed("did not list what it offers", err, c.Stderr(), "")
	} else if err != nil {
		s.path.Warn(s.failed("did not list all that it offers", err, "", "").Error())
	}
	c.live = live
	if c.stale != nil {
		c.stale.Reset(remoteFresh)
	} else if c.configured.URL != "" {
		c.stale = time.AfterFunc(remoteFresh, func() { c.changed.Store(true) })
	}
	c.listed.Store(0)
	return nil
}

// needs reports whether the lists that failed are ones that the server is useless without.
func (s *Server) needs(failures error, c *connection) bool {
	first, _ := errors.AsType[*surface.ListError](failures)
	_, passing := errors.AsType[*mcp.UnsentError](failures)
	return c.Err() != nil || passing || first.Method == "tools/list" && s.lockPath != ""
}
