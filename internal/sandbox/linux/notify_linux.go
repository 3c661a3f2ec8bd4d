package linux

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A notification is a system call that waits for an answer. It starts as struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	_      uint32
	_      uint64
	args   [6]uint64

	listener int
	paths    *pathStore
}

func (n *notification) pid() int { return int(n.thread) }

// int returns an argument of C's type int.
func (n *notification) int(arg int) int { return int(int32(n.args[arg])) }

func (n *notification) ioctl(request uintptr, arg unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(n.listener), request, uintptr(arg)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// errProceed, as an answer, lets the kernel carry the call out.
var errProceed = errors.New("proceed")

// answer ends the call with success, an errno, or errProceed.
func (n *notification) answer(err error) {
	switch errno, isErrno := errors.AsType[unix.Errno](err); {
	case err == nil:
		n.respond(0, 0)
	case errors.Is(err, errProceed):
		n.proceed()
	case isErrno:
		n.respond(errno, 0)
	default:
		n.respond(unix.EPERM, 0)
	}
}

func (n *notification) proceed() { n.respond(0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE) }

func (n *notification) respond(result unix.Errno, flags uint32) {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: n.id, errno: -int32(result), flags: flags}
	// This never waits, so Go's scheduler need not hear of it. It fails if the caller is gone.
	for errno := unix.EINTR; errno == unix.EINTR; {
		_, _, errno = unix.RawSyscall(unix.SYS_IOCTL, uintptr(n.listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&response)))
	}
}

// waiting reports whether the caller is still there, and so whether its id still means it.
func (n *notification) waiting() bool {
	return n.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id)) == nil
}

// read fills as much of buffer from the caller's memory as is mapped.
func (n *notification) read(address uint64, buffer []byte) []byte {
	local, remote := unix.Iovec{Base: &buffer[0], Len: uint64(len(buffer))}, unix.RemoteIovec{Base: uintptr(address), Len: len(buffer)}
	result, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(n.thread), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	size := int(result)
	if errno == unix.EPERM || errno == unix.ENOSYS { // Containers refuse that call, and allow this.
		if memory, err := os.Open("/proc/" + strconv.Itoa(n.pid()) + "/mem"); err == nil {
			size, _ = memory.ReadAt(buffer, int64(address))
			_ = memory.Close()
		}
	}
	return buffer[:max(size, 0)]
}

// text reads a C string of the caller's.
func (n *notification) text(address uint64) (string, bool) {
	data := n.read(address, n.paths.short[:])
	end := bytes.IndexByte(data, 0)
	if end < 0 && len(data) == len(n.paths.short) {
		data = n.read(address, make([]byte, unix.PathMax))
		end = bytes.IndexByte(data, 0)
	}
	if end < 0 {
		return "", false
	}
	return n.paths.keep(data[:end]), true
}

// A pathStore makes many strings out of one allocation. Every open of the command waits
// for this, with cold caches, in which the allocator costs as much as a system call.
type pathStore struct {
	short [256]byte // room to read a path of ordinary length
	block strings.Builder
}

func (s *pathStore) keep(path []byte) string {
	if s.block.Cap()-s.block.Len() < len(path) {
		s.block.Reset()
		s.block.Grow(4 * unix.PathMax)
	}
	s.block.Write(path)
	return s.block.String()[s.block.Len()-len(path):]
}

// base returns the link in /proc to what a call's relative path starts from.
func (n *notification) base(c *fileCall) string {
	if c.dir == none || n.int(c.dir) == unix.AT_FDCWD {
		return "/proc/" + strconv.Itoa(n.pid()) + "/cwd"
	}
	return fdPath(n.pid(), n.int(c.dir))
}
