// Package httpserve lets several agents share one Warden over Streamable HTTP, in both eras.
//
// Each agent has a token, which fixes its name, and an MCP server of its own, so
// nothing in Warden passes from one to another. What their servers keep outside,
// such as files or an account, is shared as it would be without Warden.
package httpserve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/mcp"
	"warden/internal/mcp/oauth"
)

const (
	maxConnections = 4096
	maxBody        = 16 << 20
	// Of one agent:
	maxRequests = 256
	maxSessions = 64

	// grace is how long calls may go on once Warden has been told to stop.
	grace = 10 * time.Second
	// stalled is how long a client may take to send a body, or to take a message.
	stalled = 30 * time.Second
)

// Options say where to listen and what to serve.
type Options struct {
	Address   string // a port, for loopback, or host:port
	Cert, Key string // PEM files
	// Hosts are further names that clients may use, as behind a reverse proxy.
	Hosts []string
	// Open returns an agent's own server, and a function that stops all it has started.
	Open func(ctx context.Context, agent string) (_ *mcp.Server, done func(), err error)
	// Warn tells the person something.
	Warn func(message string)
}

// A Server is a listening gateway.
type Server struct {
	// URL is where agents reach it.
	URL string

	opts     Options
	listener net.Listener
	tls      *tls.Config
	stopping context.Context // ends the streams that would never end by themselves
	stop     context.CancelFunc
	retiring sync.WaitGroup

	mu     sync.Mutex
	stamp  durable.Stamp
	agents map[string]*agent // by the digest of their token
}

// Listen opens the port.
func Listen(opts Options) (*Server, error) {
	host, port, err := net.SplitHostPort(opts.Address)
	if err != nil {
		host, port = "", opts.Address
	}
	host = cmp.Or(host, "127.0.0.1")
	s := &Server{opts: opts}
	scheme := "http"
	if opts.Cert != "" {
		pair, err := tls.LoadX509KeyPair(opts.Cert, opts.Key)
		if err != nil {
			return nil, config.Invalid("the certificate %s and its key cannot be used: %w", opts.Cert, err)
		}
		s.tls, scheme = &tls.Config{Certificates: []tls.Certificate{pair}}, "https"
	} else if !oauth.Loopback(host) {
		return nil, config.Invalid("%s is not loopback, so tokens would cross the network in the clear: add --tls-cert and --tls-key", host)
	}
	if _, err := net.LookupPort("tcp", port); err != nil || port == "" {
		return nil, config.Invalid("%q is neither a port nor host:port", opts.Address)
	}
	if tokens, err := Tokens(); err != nil {
		return nil, err
	} else if len(tokens) == 0 {
		opts.Warn("no agent can connect until it has a token: warden tokens add NAME")
	}
	if s.listener, err = net.Listen("tcp", net.JoinHostPort(host, port)); err != nil {
		return nil, err
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.URL = scheme + "://" + s.listener.Addr().String() + "/mcp"
	return s, nil
}

// Serve serves until ctx ends. Then it lets open calls finish, and stops every agent's servers.
func (s *Server) Serve(ctx context.Context) (err error) {
	web := &http.Server{
		Handler: s, TLSConfig: s.tls, ErrorLog: log.New(io.Discard, "", 0), // Or any stranger could fill the log.
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() {
		if listener := netutil.LimitListener(s.listener, maxConnections); s.tls != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	for tick := time.Tick(time.Second); err == nil && ctx.Err() == nil; {
		select {
		case <-tick:
			s.agent("") // A revoked agent may have streams open, and never ask again.
		case err = <-failed:
		case <-ctx.Done():
		}
	}
	s.stop()
	finishing, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if errors.Is(web.Shutdown(finishing), context.DeadlineExceeded) {
		_ = web.Close()
	}
	s.mu.Lock()
	s.admitOnly(nil)
	s.mu.Unlock()
	s.retiring.Wait()
	return err
}

// agent returns whose token has that digest, as the file of tokens is now.
func (s *Server) agent(digest string) *agent {
	stamp := durable.StampOf(tokensPath())
	s.mu.Lock()
	defer s.mu.Unlock()
	if stamp != s.stamp {
		tokens, err := Tokens()
		if err != nil {
			s.opts.Warn("no agent is admitted: " + err.Error())
		}
		s.stamp = stamp
		s.admitOnly(tokens)
	}
	return s.agents[digest]
}

// admitOnly keeps the agents that have these tokens, and stops the others. The caller holds s.mu.
func (s *Server) admitOnly(tokens []Token) {
	agents := map[string]*agent{}
	for _, t := range tokens {
		if agents[t.Digest] = s.agents[t.Digest]; agents[t.Digest] == nil {
			agents[t.Digest] = newAgent(s, t.Agent)
		}
	}
	for digest, a := range s.agents {
		if agents[digest] == nil {
			s.retiring.Go(a.close)
		}
	}
	s.agents = agents
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" { // Probes come by address, and learn nothing.
		_, _ = io.WriteString(w, "ok\n")
		return
	}
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(stalled))
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	origin, err := url.Parse(r.Header.Get("Origin"))
	switch a := s.agent(digest(secret)); {
	case !s.goesBy(r.Host):
		refuse(w, http.StatusForbidden, "this gateway does not go by that host name; see --allow-host")
	case err != nil || r.Header.Get("Origin") != "" && !strings.EqualFold(origin.Host, r.Host):
		refuse(w, http.StatusForbidden, "a web page of another origin may not use this gateway")
	case r.URL.Path != "/mcp":
		refuse(w, http.StatusNotFound, "MCP is served at /mcp")
	case a == nil || !strings.EqualFold(scheme, "Bearer"):
		w.Header().Set("WWW-Authenticate", `Bearer realm="warden"`)
		refuse(w, http.StatusUnauthorized, "send Authorization: Bearer with a token from `warden tokens add NAME`")
	default:
		a.serve(w, r)
	}
}

// goesBy reports whether a Host header names this server, and not a domain that someone has pointed at it.
func (s *Server) goesBy(host string) bool {
	host = (&url.URL{Host: host}).Hostname()
	return oauth.Loopback(host) || slices.ContainsFunc(s.opts.Hosts, func(h string) bool { return strings.EqualFold(h, host) }) ||
		s.tls != nil && s.tls.Certificates[0].Leaf.VerifyHostname(host) == nil
}

// refuse answers what never became a request.
func refuse(w http.ResponseWriter, status int, why string) {
	writeJSON(w, status, &mcp.Message{Error: mcp.NewError(mcp.CodeInvalidRequest, why, nil).Raw})
}
