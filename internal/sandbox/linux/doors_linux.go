package linux

import (
	"net"
	"net/netip"
	"os"

	"warden/internal/sandbox/egress"
)

// serve takes over a listener that was bound inside. Its address, not anything
// that the command said, decides where a connection goes.
func (p *Process) serve(fd int) {
	f := os.NewFile(uintptr(fd), "listener")
	defer f.Close()
	l, err := net.FileListener(f)
	if err != nil {
		return
	}
	p.closers = append(p.closers, l)
	accept := func() {
		egress.Serve(l, func(conn net.Conn) { p.carry(conn, conn.LocalAddr().(*net.TCPAddr).AddrPort()) })
	}
	if l.Addr().(*net.TCPAddr).Port == dnsPort {
		go accept()
		return
	}
	p.outbound = append(p.outbound, l.(*net.TCPListener))
	p.carrying.Go(accept)
}

func (p *Process) resolve(fd int) {
	f := os.NewFile(uintptr(fd), "resolver")
	defer f.Close()
	if conn, err := net.FilePacketConn(f); err == nil {
		p.closers = append(p.closers, conn)
		go p.Network.ServeDNS(conn)
	}
}

// maxDoors bounds the listeners that a sandbox can make its supervisor hold.
const maxDoors = 16384

// openDoor makes sure that a listener or a resolver is at an address inside the sandbox.
func (p *Process) openDoor(kind byte, at netip.AddrPort) {
	p.mu.Lock()
	defer p.mu.Unlock()
	door := string(kind) + at.String()
	if p.ended || p.opened[door] || len(p.opened) >= maxDoors || p.doors.send(kind, at.String(), noFD) != nil {
		return
	}
	// It fails if something is there already.
	switch kind, _, fd := p.doors.receive(); kind {
	case msgListener:
		p.opened[door] = true
		p.serve(fd)
	case msgResolver:
		p.opened[door] = true
		p.resolve(fd)
	}
}

// carry serves a connection that the sandbox made to an address.
func (p *Process) carry(conn net.Conn, at netip.AddrPort) {
	switch at = netip.AddrPortFrom(at.Addr().Unmap(), at.Port()); {
	case at.Port() == dnsPort:
		p.Network.DNS(conn)
	case isProxy(at):
		p.Network.Proxy(conn)
	default:
		p.Network.Relay(conn, at)
	}
}
