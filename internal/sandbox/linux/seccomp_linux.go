package linux

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"warden/internal/sandbox/trace"
)

const (
	// firstUnknownCall and all later calls, x32's among them, are newer than these rules.
	firstUnknownCall = 470
	sysFileSetattr   = 469
	openWrites       = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	newNamespaces    = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
)

// filterCalls installs the seccomp filter, and sends its notifications to the supervisor if there can be any.
func (s *Spec) filterCalls() (notified bool, err error) {
	watched := s.filter(true)
	fd, err := watched.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) { // Before Linux 5.19.
		fd, err = watched.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if err == nil {
		defer unix.Close(fd)
		return true, control.send(msgNotifications, "", fd)
	}
	if s.Mode == Trace || s.Mode == Landlock && s.NeedsNetwork {
		return false, fmt.Errorf("seccomp notifications are unavailable (%w), as under WSL2 or inside another sandbox", err)
	}
	if _, err := s.filter(false).install(0); err != nil {
		return false, fmt.Errorf("a seccomp filter cannot be installed: %w", err)
	}
	return false, nil
}

type rules map[uint32]program

func (r rules) set(p program, numbers ...uint32) {
	for _, number := range numbers {
		r[number] = p
	}
}

func (s *Spec) filter(notified bool) program {
	r, ask := rules{}, fail(unix.EPERM)
	if notified {
		ask = verdict(unix.SECCOMP_RET_USER_NOTIF)
		r.watchFiles(ask, s.LogReads)
		r.set(ask, unix.SYS_CONNECT)
		r.set(argument(0).is(uint32(unix.SIGCHLD), ask, allow()), unix.SYS_RT_SIGACTION)
	}
	// Its operations bypass the filter. Runtimes fall back when it is missing.
	r.set(fail(unix.ENOSYS), unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER)
	unknown, foreign := allow(), allow()
	if s.Mode != Trace {
		unknown, foreign = fail(unix.ENOSYS), verdict(unix.SECCOMP_RET_KILL_PROCESS)
		r.harden()
	}
	if s.Mode == Landlock {
		r.shareNothing(ask)
	}
	byNumber := load(offsetNumber).atLeast(firstUnknownCall, unknown, dispatch(slices.Sorted(maps.Keys(r)), r))
	return load(offsetArch).is(auditArch, byNumber, foreign)
}

func (r rules) watchFiles(ask program, reads bool) {
	for _, c := range fileCalls() {
		switch {
		case c.use == trace.Look && c.flags != 0 && reads:
			r[c.number] = argument(c.flags).hasAny(unix.AT_EMPTY_PATH, allow(), ask) // That is fstat.
		case c.use == trace.Read && c.flags != 0 && !reads && c.number != unix.SYS_OPENAT2:
			r[c.number] = argument(c.flags).hasAny(openWrites, ask, allow())
		case reads || c.use.Writes() || c.number == unix.SYS_OPENAT2:
			r[c.number] = ask
		}
	}
}

func terminalTricks() []uint32 { return []uint32{unix.TIOCSTI, unix.TIOCLINUX} }

// harden closes what no server needs and every escape wants.
func (r rules) harden() {
	denied := fail(unix.EPERM)
	r.set(denied,
		unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
		unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_FANOTIFY_INIT)
	r.set(fail(unix.ENOSYS), unix.SYS_CLONE3) // A filter cannot see its flags. The C library falls back to clone.
	r.set(argument(0).hasAny(newNamespaces, denied, allow()), unix.SYS_CLONE)
	r.set(argument(1).oneOf(terminalTricks(), denied, allow()), unix.SYS_IOCTL)
	// Other families, such as a virtual machine's sockets, know no namespaces.
	families := []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	r.set(argument(0).oneOf(families, allow(), fail(unix.EAFNOSUPPORT)), unix.SYS_SOCKET, unix.SYS_SOCKETPAIR)
}

// shareNothing closes what namespaces would have made private and Landlock leaves open.
func (r rules) shareNothing(ask program) {
	denied, abi := fail(unix.EPERM), ABI()
	style := func() program { return argument(1).masked(0xf) }
	tcp := style().is(unix.SOCK_STREAM, argument(2).oneOf([]uint32{0, unix.IPPROTO_TCP}, allow(), denied), denied)
	local, pair := allow(), allow()
	if abi < ABIUnix {
		local, pair = denied, style().oneOf([]uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow(), denied)
	}
	// Runtimes list the network's interfaces through netlink, and without capabilities can do no more.
	interfaces := program{}.is(unix.AF_NETLINK, argument(2).is(unix.NETLINK_ROUTE, allow(), denied), fail(unix.EAFNOSUPPORT))
	r.set(argument(0).oneOf([]uint32{unix.AF_INET, unix.AF_INET6}, tcp, program{}.is(unix.AF_UNIX, local, interfaces)), unix.SYS_SOCKET)
	r.set(argument(0).is(unix.AF_UNIX, pair, denied), unix.SYS_SOCKETPAIR)
	r.set(ask, unix.SYS_CONNECT, unix.SYS_LISTEN)
	// A later listener would answer in the supervisor's place. The kernel refuses one only while the supervisor's is open.
	r.set(argument(1).hasAny(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, fail(unix.EBUSY), allow()), unix.SYS_SECCOMP)
	if abi < abiTCP {
		r.set(denied, unix.SYS_BIND)
	}
	// Fast open connects without connect.
	r.set(argument(2).hasAny(unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP), allow()), unix.SYS_SENDMSG)
	r.set(argument(3).hasAny(unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP), allow()), unix.SYS_SENDTO, unix.SYS_SENDMMSG)
	r.set(denied, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)

	for _, c := range fileCalls() {
		if c.change != nil {
			r[c.number] = ask
		}
	}
	r.set(fail(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT, sysFileSetattr)
	// File systems have many requests that change a file which is open only for reading, so those of terminals are all that pass.
	const terminal = 'T' << 8
	others := argument(1).masked(0xff00).is(terminal, allow(), fail(unix.ENOTTY))
	r.set(argument(1).oneOf(terminalTricks(), denied, others), unix.SYS_IOCTL)

	// A process may steer itself, and the supervisor decides about any other.
	r.set(argument(0).is(0, allow(), ask), steeringCalls()...)
	r.set(argument(1).is(0, argument(0).is(unix.PRIO_PROCESS, allow(), denied), denied), unix.SYS_SETPRIORITY)
	r.set(denied, unix.SYS_IOPRIO_SET)
	signal := allow()
	if abi < ABIScopes {
		signal = ask
		r.set(fail(unix.ENOSYS), unix.SYS_PIDFD_SEND_SIGNAL)
		r.set(argument(1).oneOf([]uint32{unix.F_SETOWN, unix.F_SETOWN_EX}, denied, allow()), unix.SYS_FCNTL)
	}
	// Until it ends, this thread of the keeper is within Landlock's scope.
	keeper := []uint32{uint32(os.Getpid()), uint32(unix.Gettid())}
	r.set(argument(0).oneOf(keeper, denied, signal), signalCalls()...)
	r.set(argument(0).oneOf(keeper, denied, allow()), unix.SYS_PIDFD_OPEN)
}

// Notifications reports whether this process could get seccomp notifications, by asking for them on a thread that it then discards.
func Notifications() error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // If it fails, so does the next.
		fd, err := allow().install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
		if err == nil {
			_ = unix.Close(fd)
		}
		result <- err
	}()
	return <-result
}
