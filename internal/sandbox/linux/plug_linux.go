package linux

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// plugIn swaps the caller's socket for one that is connected to the supervisor already.
func (p *Process) plugIn(n *notification, at netip.AddrPort) error {
	l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer l.Close()
	theirs, err := net.DialTCP("tcp4", nil, l.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	defer theirs.Close()
	_ = l.SetDeadline(time.Now().Add(5 * time.Second))
	for {
		ours, err := l.Accept()
		if err != nil {
			return err
		}
		if ours.RemoteAddr().String() != theirs.LocalAddr().String() { // Any local process could have connected.
			_ = ours.Close()
			continue
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if err := n.replaceSocket(theirs); err != nil || p.ended {
			return errors.Join(err, ours.Close())
		}
		p.carrying.Go(func() { p.carry(ours, at) })
		return nil
	}
}

// plugInResolver swaps a UDP socket for one to Warden's DNS, so that a trace learns names.
func (p *Process) plugInResolver(n *notification) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resolver == nil {
		conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		p.resolver, p.closers = conn.LocalAddr().(*net.UDPAddr), append(p.closers, conn)
		go p.Network.ServeDNS(conn)
	}
	theirs, err := net.DialUDP("udp4", nil, p.resolver)
	if err != nil {
		return err
	}
	defer theirs.Close()
	return n.replaceSocket(theirs)
}

// replaceSocket puts conn in the place of the call's first argument, with the same flags.
func (n *notification) replaceSocket(conn syscall.Conn) error {
	info, err := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", n.pid(), n.int(0)))
	if err != nil {
		return unix.EBADF
	}
	var flags uint32
	_, rest, _ := strings.Cut(string(info), "flags:")
	if _, err := fmt.Sscanf(rest, "%o", &flags); err != nil {
		return err
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	if failed := raw.Control(func(fd uintptr) {
		request := struct {
			id                                 uint64
			flags, source, target, targetFlags uint32
		}{n.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd), uint32(n.args[0]), flags & unix.O_CLOEXEC}
		if err = unix.SetNonblock(int(fd), flags&unix.O_NONBLOCK != 0); err == nil {
			err = n.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
		}
	}); failed != nil {
		return failed
	}
	return err
}

// listen does that for the caller's Unix socket. On a TCP socket it would open a port of the machine.
func listen(n *notification) error {
	process, err := unix.PidfdOpen(n.pid(), unix.PIDFD_THREAD)
	if err != nil {
		return unix.EACCES
	}
	defer unix.Close(process)
	socket, err := unix.PidfdGetfd(process, n.int(0), 0)
	if err != nil {
		return unix.EACCES
	}
	defer unix.Close(socket)
	if family, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil || family != unix.AF_UNIX || !n.waiting() {
		return unix.EACCES
	}
	return unix.Listen(socket, n.int(1))
}
