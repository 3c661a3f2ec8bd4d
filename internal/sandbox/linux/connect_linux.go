package linux

import (
	"encoding/binary"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"warden/internal/sandbox/egress"
)

// connect answers that call.
func (p *Process) connect(n *notification) error {
	family, at, name := n.address()
	var protocol [32]byte
	size, _ := unix.Getxattr(fdPath(n.pid(), n.int(0)), "system.sockprotoname", protocol[:])
	tcp := strings.Contains(string(protocol[:max(size, 0)]), "TCP") && at.Port() != 0
	own := at.Port() == dnsPort || isProxy(at)
	switch p.mode {
	case Namespaces:
		switch {
		case tcp && own:
			p.openDoor(msgListener, at)
		case tcp:
			return p.connectInside(n, at)
		case own: // Whichever nameserver a program prefers, it gets Warden's.
			p.openDoor(msgResolver, at)
		}
		return errProceed
	case Landlock:
		if family == unix.AF_UNIX && ABI() >= ABIUnix {
			return errProceed // Landlock decides, and refuses TCP if the address has changed since.
		}
		if !tcp {
			return unix.EACCES
		}
		if !own && !p.Network.Admits(p.Network.Destination(at)) {
			return unix.ECONNREFUSED
		}
		return p.plugIn(n, at)
	}
	switch to := p.Network.Destination(at); {
	case strings.HasSuffix(name, "/nscd/socket") || strings.HasSuffix(name, "/io.systemd.Resolve"):
		return unix.ENOENT // These would resolve names where the trace cannot see.
	case !tcp && at.Port() == dnsPort:
		return p.plugInResolver(n)
	case tcp && (own || !egress.IsLoopback(to)):
		return p.plugIn(n, at)
	case tcp:
		if socket := listenerOn(n.pid(), at.Port()); socket != "" && !holds(descendants(p.keeper), socket) {
			p.Network.Allowed(to)
		}
	}
	return errProceed
}

// address reads the address of a connect call: at for the Internet, name for a Unix socket.
func (n *notification) address() (family uint16, at netip.AddrPort, name string) {
	raw := n.read(n.args[1], make([]byte, min(max(n.int(2), 1), unix.SizeofSockaddrAny)))
	if len(raw) < 3 {
		return unix.AF_UNSPEC, at, ""
	}
	var addr netip.Addr
	switch family = binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		addr = netip.AddrFrom4([4]byte(raw[4:]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		addr = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	default:
		return family, at, unix.ByteSliceToString(raw[2:])
	}
	return family, netip.AddrPortFrom(addr, binary.BigEndian.Uint16(raw[2:])), ""
}

// connectInside prepares for a TCP connection in a namespace. Letting it proceed is always safe: it cannot leave.
func (p *Process) connectInside(n *notification, at netip.AddrPort) error {
	to := p.Network.Destination(at)
	if egress.IsLoopback(to) && !p.Network.Grants(to) {
		// It may mean a server of its own, even one that has yet to start and whose port a door would take.
		if listenerOn(n.pid(), at.Port()) != "" || listenerOn(os.Getpid(), at.Port()) == "" {
			return errProceed
		}
	}
	if !p.Network.Admits(to) {
		return unix.ECONNREFUSED
	}
	p.openDoor(msgListener, at)
	return errProceed
}
