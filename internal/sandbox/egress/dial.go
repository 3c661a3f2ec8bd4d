package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"warden/internal/config"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long one address is tried before the next joins in.
	headStart = 250 * time.Millisecond
)

// upstreamFromEnvironment returns a function that names the user's own proxy for a destination, or nil.
func upstreamFromEnvironment() func(config.Host) (*url.URL, error) {
	choose := sync.OnceValue(func() func(*url.URL) (*url.URL, error) {
		settings, all := httpproxy.FromEnvironment(), cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
		settings.HTTPProxy, settings.HTTPSProxy = cmp.Or(settings.HTTPProxy, all), cmp.Or(settings.HTTPSProxy, all)
		return settings.ProxyFunc()
	})
	return func(to config.Host) (*url.URL, error) {
		target := &url.URL{Scheme: "https", Host: to.String()}
		if to.Port == 80 {
			target.Scheme = "http"
		}
		return choose()(target)
	}
}

// Dial connects to a destination, or returns a [*Denial].
func (n *Network) Dial(ctx context.Context, to config.Host) (net.Conn, error) {
	r, err := n.route(ctx, to)
	if err != nil {
		return nil, err
	}
	return r.dial(ctx)
}

func (r route) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	switch {
	case r.proxy == nil:
		return r.race(ctx)
	case r.proxy.Scheme == "http" || r.proxy.Scheme == "https":
		return r.tunnel(ctx)
	}
	socks, err := proxy.FromURL(r.proxy, &net.Dialer{Timeout: dialTimeout})
	if err != nil {
		return nil, err
	}
	return socks.Dial("tcp", r.to.String())
}

// race dials the checked addresses, never the name, which might resolve differently by now.
func (r route) race(ctx context.Context) (net.Conn, error) {
	type attempt struct {
		conn net.Conn
		err  error
	}
	results := make(chan attempt)
	var last error
	for next, pending := 0, 0; next < len(r.addrs) || pending > 0; {
		var impatient <-chan time.Time
		if next < len(r.addrs) {
			address := netip.AddrPortFrom(r.addrs[next], r.to.Port).String()
			next, pending, impatient = next+1, pending+1, time.After(headStart)
			go func() {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
				select {
				case results <- attempt{conn, err}:
				case <-ctx.Done():
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case result := <-results:
			if result.err == nil {
				return result.conn, nil
			}
			pending, last = pending-1, result.err
		case <-impatient:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, last
}

// tunnel asks the user's HTTP proxy for a connection.
func (r route) tunnel(ctx context.Context) (net.Conn, error) {
	dial, port := new(net.Dialer).DialContext, "80"
	if r.proxy.Scheme == "https" {
		dial, port = new(tls.Dialer).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), port)))
	if err != nil {
		return nil, err
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.to.String()}, Host: r.to.String(), Header: http.Header{}}
	if user := r.proxy.User; user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	deadline, _ := ctx.Deadline()
	_ = conn.SetDeadline(deadline)
	var reply *http.Response
	if err = req.Write(conn); err == nil {
		reply, err = http.ReadResponse(bufio.NewReader(byteAtATime{io.LimitReader(conn, 64<<10)}), req)
	}
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("your proxy answered %d for %s", reply.StatusCode, r.to)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, conn.SetDeadline(time.Time{})
}

// byteAtATime keeps a buffered reader from taking the greeting of a server that speaks first.
type byteAtATime struct{ io.Reader }

func (b byteAtATime) Read(p []byte) (int, error) { return b.Reader.Read(p[:1]) }
