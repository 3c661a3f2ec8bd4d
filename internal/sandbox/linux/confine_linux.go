package linux

import (
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// start sets the sandbox up and starts the command from a thread that is
// confined and then discarded. The keeper's other threads stay out of its reach.
func (s *Spec) start() (pid int, err error) {
	if err := s.prepare(); err != nil {
		return 0, err
	}
	done, sealed := make(chan struct{}), make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		defer close(done)
		if err = errors.Join(s.confineThread(), <-sealed); err != nil {
			err = &Unsupported{err.Error()}
			return
		}
		pid, err = syscall.ForkExec(s.Path, s.Argv, &syscall.ProcAttr{
			Dir: s.Dir, Env: s.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
		})
		if errors.Is(err, unix.ENOENT) {
			err = fmt.Errorf("cannot start %s: its interpreter or loader is missing, or not granted", s.Path)
		} else if err != nil {
			err = fmt.Errorf("cannot start %s: %w", s.Path, err)
		}
	}()
	sealed <- s.sealRoot() // It mostly waits for the kernel, so the two overlap.
	<-done
	return pid, err
}

func (s *Spec) prepare() error {
	if s.Mode != Trace {
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
			return err
		}
	}
	if s.Mode != Namespaces {
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	network := make(chan error, 1)
	go func() {
		nameserver := netip.AddrPortFrom(netip.MustParseAddr(Nameserver), dnsPort)
		network <- errors.Join(raiseNetwork(), handOver(control, msgResolver, nameserver), handOver(control, msgListener, nameserver))
	}()
	if err := s.buildRoot(); err != nil {
		return err
	}
	if err := <-network; err != nil {
		return &Unsupported{"the sandbox's network cannot be set up: " + err.Error()}
	}
	if s.Processes > 0 {
		// The supervisor counts processes. This, which counts threads, holds a flood back until it looks.
		ceiling := uint64(s.Processes)*64 + 256
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: ceiling, Max: ceiling})
	}
	return nil
}

func (s *Spec) confineThread() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("no_new_privs cannot be set: %w", err)
	}
	if s.Mode != Trace {
		if err := s.restrictFiles(); err != nil {
			return err
		}
		if fd, err := unix.Open(s.Canary, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			_ = unix.Close(fd)
			return fmt.Errorf("the sandbox failed its own test: %s could be opened", s.Canary)
		}
	}
	notified, err := s.filterCalls()
	if err != nil {
		return err
	}
	if s.UseProxy || !notified && s.NeedsNetwork {
		s.Env = append(s.Env, s.ProxyEnv...)
	}
	if s.Mode == Namespaces && !notified && s.NeedsNetwork {
		// Nobody will say which listeners are needed, so they are bound now.
		err = handOver(control, msgListener, netip.MustParseAddrPort(ProxyAddress))
		for _, port := range s.Ports {
			_ = handOver(control, msgListener, netip.AddrPortFrom(netip.IPv4Unspecified(), port)) // One of Warden's own may have it.
		}
	}
	if err != nil || s.Mode == Trace {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("capabilities cannot be dropped: %w", err)
	}
	// With no flags this succeeds, unless the filter is in force.
	if err := unix.Unshare(0); !errors.Is(err, unix.EPERM) {
		return errors.New("the sandbox failed its own test: the seccomp filter has no effect")
	}
	return nil
}

// dropCapabilities leaves this thread with none. Under no_new_privs not even root gets them back at exec.
func dropCapabilities() error {
	for c := uintptr(0); c < 64 && unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0) == nil; c++ {
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
