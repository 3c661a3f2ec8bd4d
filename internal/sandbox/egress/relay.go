package egress

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Relay carries a connection that the sandbox made to an address, until both
// sides have finished. It resets the connection if that is refused or fails.
func (n *Network) Relay(inside net.Conn, at netip.AddrPort) {
	defer inside.Close()
	r, err := n.route(context.Background(), n.Destination(at))
	if err != nil {
		turnAway(inside)
		return
	}
	if r.proxy != nil && r.to.Port == 80 { // Most proxies tunnel to port 443 only.
		serveOne(inside, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			req.URL.Scheme, req.Host = "http", r.to.Name
			r.forward(w, req)
		}))
		return
	}
	// Names may share an address, so the one that was asked for goes first.
	if i := slices.Index(r.addrs, at.Addr()); i > 0 {
		r.addrs[0], r.addrs[i] = r.addrs[i], r.addrs[0]
	}
	outside, err := r.dial(context.Background())
	if err != nil {
		turnAway(inside)
		return
	}
	Join(inside, outside)
}

// Join copies between two connections, passing on a half-close, and then closes both.
func Join(a, b net.Conn) {
	defer a.Close()
	defer b.Close()
	pour := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
		} else { // A broken stream must not look like a finished one.
			reset(to)
		}
	}
	var other sync.WaitGroup
	other.Go(func() { pour(a, b) })
	pour(b, a)
	other.Wait()
}

// turnAway resets a connection once its client has spoken, or has had the time to. Node 20's
// fetch misses a reset that comes before its first request, and then never finishes.
func turnAway(inside net.Conn) {
	defer time.AfterFunc(5*time.Second, func() { reset(inside) }).Stop()
	_, _ = inside.Read(make([]byte, 1))
	reset(inside)
}

func reset(c net.Conn) {
	if tcp, ok := c.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = c.Close()
}
