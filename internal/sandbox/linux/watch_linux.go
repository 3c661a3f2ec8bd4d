package linux

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"warden/internal/sandbox/trace"
)

// watch answers notifications until no process is left under the filter.
func (p *Process) watch(listener int) {
	var answering sync.WaitGroup
	defer unix.Close(listener)
	defer answering.Wait()
	// The caller and this thread then take turns on one processor, on Linux 6.6 and later.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var byNumber [firstUnknownCall]*fileCall
	for i, c := range fileCalls() {
		byNumber[c.number] = &fileCalls()[i]
	}
	n, paths := new(notification), new(pathStore)
	for count := 1; ; count++ {
		if count%128 == 0 { // Or the Go runtime takes this loop for a hog, and polls it every 20 µs.
			runtime.Gosched()
		}
		*n = notification{listener: listener, paths: paths}
		if err := n.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(n)); err != nil {
			state := []unix.PollFd{{Fd: int32(listener)}}
			if _, _ = unix.Poll(state, 0); !errors.Is(err, unix.ENOENT) || state[0].Revents&unix.POLLHUP != 0 {
				return
			}
			continue // The caller was interrupted.
		}
		switch c := byNumber[n.number]; {
		case c != nil && c.change != nil && p.mode == Landlock:
			p.note(n, c, c.name)
			n.answer(p.change(n, c))
		case c != nil:
			if a, named := p.note(n, c, c.name); named && p.Absent != nil && p.Absent(a) {
				n.answer(unix.ENOENT)
			} else {
				n.proceed()
			}
		case n.number == unix.SYS_CONNECT:
			slow := *n
			answering.Go(func() { slow.answer(p.connect(&slow)) })
		case n.number == unix.SYS_RT_SIGACTION:
			n.restartAfterChildren()
			n.proceed()
		case n.number == unix.SYS_LISTEN:
			n.answer(listen(n))
		case slices.Contains(signalCalls(), n.number) || slices.Contains(steeringCalls(), n.number):
			n.answer(p.reach(n))
		default:
			n.answer(unix.ENOSYS)
		}
	}
}

// note queues the files that a call names. They are judged later, since the caller is waiting.
func (p *Process) note(n *notification, c *fileCall, name string) (access trace.Access, named bool) {
	if c.second != nil {
		defer p.note(n, c.second, name)
	}
	if c.path == none {
		return access, false
	}
	path, ok := n.text(n.args[c.path])
	if !ok || path == "" {
		return access, false
	}
	if path[0] != '/' {
		base, err := os.Readlink(n.base(c))
		if err != nil {
			return access, false
		}
		path = base + "/" + path
	}
	access = trace.Access{Call: name, Path: path, Use: n.use(c)}
	if p.mode != Trace {
		p.accesses.add(access)
	} else if !forbidden(access) { // A trace has to see what exists before the call.
		p.Files(access)
	}
	return access, true
}

// use says what a call does with its file, which for an open depends on its flags.
func (n *notification) use(c *fileCall) trace.Use {
	if c.use != trace.Read || c.flags == 0 {
		return c.use
	}
	flags := n.args[c.flags]
	if n.number == unix.SYS_OPENAT2 { // There they start a struct.
		var how [8]byte
		n.read(flags, how[:])
		flags = binary.NativeEndian.Uint64(how[:])
	}
	switch {
	case flags&unix.O_PATH != 0:
		return trace.Look
	case flags&unix.O_CREAT != 0:
		return trace.Create
	case flags&openWrites != 0:
		return trace.Write
	}
	return trace.Read
}

// forbidden reports whether a file's own permissions refuse an access.
func forbidden(a trace.Access) bool {
	mode := uint32(unix.F_OK)
	switch a.Use {
	case trace.Read:
		mode = unix.R_OK
	case trace.Write, trace.Create:
		mode = unix.W_OK
	}
	return errors.Is(unix.Access(a.Path, mode), unix.EACCES)
}
