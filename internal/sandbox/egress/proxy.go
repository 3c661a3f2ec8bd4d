package egress

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"warden/internal/config"
)

// Proxy is an ordinary HTTP proxy on one connection. It answers 403 for what is not allowed.
func (n *Network) Proxy(conn net.Conn) { serveOne(conn, http.HandlerFunc(n.proxyRequest)) }

func (n *Network) proxyRequest(w http.ResponseWriter, req *http.Request) {
	port := req.URL.Port()
	switch req.URL.Scheme {
	case "http":
		port = cmp.Or(port, "80")
	case "https":
		port = cmp.Or(port, "443")
	}
	to, err := config.ParseHost(net.JoinHostPort(strings.TrimSuffix(req.URL.Hostname(), "."), port))
	if err != nil || strings.HasPrefix(to.Name, "*") {
		http.Error(w, "this is Warden's proxy: a request has to name a host and a port", http.StatusBadRequest)
		return
	}
	// Not the request's context, which a client's half-close would end.
	r, err := n.route(context.Background(), to)
	if err != nil {
		refuse(w, req, err)
		return
	}
	if req.Method != http.MethodConnect {
		r.forward(w, req)
		return
	}
	outside, err := r.dial(context.Background())
	if err != nil {
		refuse(w, req, err)
		return
	}
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = outside.Close()
		return
	}
	// A failure of either write shows again in Join.
	_, _ = io.WriteString(inside, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, _ = io.CopyN(outside, buffered, int64(buffered.Reader.Buffered()))
	Join(inside, outside)
}

func refuse(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if _, denied := errors.AsType[*Denial](err); denied {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}

// forward passes on one plain request.
func (r route) forward(w http.ResponseWriter, req *http.Request) {
	// Any other target would go to the user's proxy as it is written, and could name another host.
	if req.Method == http.MethodConnect || req.URL.Opaque != "" || req.URL.Path != "" && req.URL.Path[0] != '/' {
		http.Error(w, "Warden passes on only requests for a path", http.StatusBadRequest)
		return
	}
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	if r.proxy != nil {
		transport.Proxy = http.ProxyURL(r.proxy)
	} else {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return r.dial(ctx) }
	}
	relay := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Host, p.Out.URL.RawQuery = r.to.String(), p.In.URL.RawQuery
		},
		Transport: transport, FlushInterval: -1, ErrorHandler: refuse, ErrorLog: log.New(io.Discard, "", 0),
	}
	relay.ServeHTTP(w, req)
}

// serveOne speaks HTTP on one connection, until it ends.
func serveOne(conn net.Conn, handler http.Handler) {
	l := &single{Conn: conn, done: make(chan struct{})}
	var handling sync.Mutex // held while a handler runs, which a hijacked connection outlasts the server by
	server := http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			handling.Lock()
			defer handling.Unlock()
			handler.ServeHTTP(w, req)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				close(l.done)
			}
		},
		ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	_ = server.Serve(l)
	handling.Lock()
	defer handling.Unlock()
	_ = conn.Close()
}

// single is a listener with one connection.
type single struct {
	net.Conn
	taken bool
	done  chan struct{}
}

func (s *single) Accept() (net.Conn, error) {
	if s.taken {
		<-s.done
		return nil, net.ErrClosed
	}
	s.taken = true
	return s.Conn, nil
}

func (s *single) Addr() net.Addr { return s.LocalAddr() }
func (s *single) Close() error   { return nil }

// ProxyVariables returns the environment that sends ordinary clients to a proxy at host:port.
// A sandbox reaches its loopback ports directly.
func ProxyVariables(address string) []string {
	env := []string{"NODE_USE_ENV_PROXY=1", "NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		env = append(env, name+"=http://"+address, strings.ToLower(name)+"=http://"+address)
	}
	return env
}

// IsProxyVariable reports whether a variable chooses a proxy. The user's own values are for Warden, not the sandbox.
func IsProxyVariable(name string) bool {
	switch strings.ToUpper(name) {
	case "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY":
		return true
	}
	return false
}
