package egress

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"warden/internal/config"
)

// handle returns the address by which the sandbox will refer to a name. It is a
// real one where possible, since clients that guard against request forgery
// refuse reserved ranges. A name that has yet to be approved is not resolved.
func (n *Network) handle(ctx context.Context, name string, granted bool) (netip.Addr, error) {
	if name == localhost {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
	}
	var addrs []netip.Addr
	if granted {
		var err error
		if addrs, err = n.lookup(ctx, name); err != nil && !n.proxied(name) {
			return netip.Addr{}, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.names) >= maxNames {
		return netip.Addr{}, &net.DNSError{Err: "too many names", Name: name}
	}
	var addr netip.Addr
	if i := slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Is4() && !isPrivate(a) }); i >= 0 {
		addr = addrs[i]
	} else if addr = n.invented[name]; !addr.IsValid() {
		// From the range for benchmarks, whose lower half some VPNs use for the same purpose.
		serial := len(n.invented) + 1
		addr = netip.AddrFrom4([4]byte{198, 19, byte(serial >> 8), byte(serial)})
		n.invented[name] = addr
	}
	others := slices.DeleteFunc(slices.Clone(n.names[addr]), func(other string) bool { return other == name })
	n.names[addr] = append(others[max(0, len(others)-255):], name)
	return addr, nil
}

// Destination returns what the sandbox means by an address: the name that it
// looked up to get it, or else the address itself.
func (n *Network) Destination(at netip.AddrPort) config.Host {
	n.hosts.Do(n.readHosts)
	literal := hostAt(at.Addr(), at.Port())
	n.mu.Lock()
	names := n.names[at.Addr().Unmap()]
	n.mu.Unlock()
	for _, name := range slices.Backward(names) {
		if to := (config.Host{Name: name, Port: at.Port()}); n.Grants(to) {
			return to
		}
	}
	if len(names) == 0 || n.Grants(literal) {
		return literal
	}
	return config.Host{Name: names[len(names)-1], Port: at.Port()}
}

// readHosts learns the names that a command with the machine's hosts file resolves without asking.
func (n *Network) readHosts() {
	data, _ := os.ReadFile("/etc/hosts")
	n.mu.Lock()
	defer n.mu.Unlock()
	for line := range strings.Lines(strings.ToLower(string(data))) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			if addr, err := netip.ParseAddr(fields[0]); err == nil && addr.IsGlobalUnicast() {
				n.names[addr] = append(fields[1:], n.names[addr]...)
			}
		}
	}
}
