package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"warden/internal/config"
)

// A route is a permitted way to a destination: through proxy, or else to one of addrs.
type route struct {
	to    config.Host
	addrs []netip.Addr
	proxy *url.URL
}

// route decides about a destination. Every connection passes through here.
func (n *Network) route(ctx context.Context, to config.Host) (route, error) {
	r := route{to: canonical(to)}
	if err := n.permit(r.to, notAllowed); err != nil {
		return r, err
	}
	var err error
	if r.proxy, err = n.upstream(r.to); err != nil {
		return r, err
	}
	if addr, notLiteral := netip.ParseAddr(r.to.Name); notLiteral == nil {
		r.addrs = []netip.Addr{addr}
	} else if r.to.Name == localhost {
		r.addrs = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	} else if r.addrs, err = n.reachable(ctx, r.to); err != nil {
		// Behind a proxy, often only the proxy can resolve names.
		if _, denied := errors.AsType[*Denial](err); denied || r.proxy == nil {
			return r, err
		}
	}
	n.used(r.to)
	return r, nil
}

// reachable returns those addresses of an allowed name that may be dialled.
func (n *Network) reachable(ctx context.Context, to config.Host) ([]netip.Addr, error) {
	all, err := n.lookup(ctx, to.Name)
	if err != nil {
		return nil, err
	}
	addrs := slices.DeleteFunc(slices.Clone(all), func(addr netip.Addr) bool {
		return isPrivate(addr) && !n.Grants(hostAt(addr, to.Port))
	})
	if len(addrs) == 0 {
		if err := n.permit(hostAt(all[0], to.Port), to.Name+" resolves to this private address, which needs a grant of its own"); err != nil {
			return nil, err
		}
		addrs = all[:1]
	}
	if isPrivate(addrs[0]) {
		n.used(hostAt(addrs[0], to.Port))
	}
	return addrs, nil
}

// lookup resolves a name that is allowed. It returns an error or at least one address.
func (n *Network) lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	n.mu.Lock()
	known := n.resolved[name]
	n.mu.Unlock()
	if time.Now().Before(known.until) {
		return known.addrs, known.err
	}
	proxied, patience := n.proxied(name), 15*time.Second
	if proxied {
		patience = 2 * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	addrs, err := n.Resolve.LookupNetIP(ctx, "ip", name)
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	for i := range addrs {
		addrs[i] = addrs[i].Unmap()
	}
	if err == nil || proxied && !errors.Is(ctx.Err(), context.Canceled) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if len(n.resolved) >= maxNames {
			clear(n.resolved)
		}
		n.resolved[name] = resolution{addrs, err, time.Now().Add(resolveFor)}
	}
	return addrs, err
}

func (n *Network) proxied(name string) bool {
	return slices.ContainsFunc([]uint16{443, 80}, func(port uint16) bool {
		proxy, _ := n.upstream(config.Host{Name: name, Port: port})
		return proxy != nil
	})
}

// isPrivate reports whether addr belongs to this machine or its own networks.
func isPrivate(addr netip.Addr) bool {
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	if b := addr.As16(); in("64:ff9b::/96") { // NAT64 carries an IPv4 address in its last bytes.
		return isPrivate(netip.AddrFrom4([4]byte(b[12:])))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() ||
		slices.ContainsFunc([]string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"}, in)
}
