package linux

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"warden/internal/sandbox/egress"
	"warden/internal/sandbox/exact"
	"warden/internal/sandbox/trace"
)

// KeeperWord is the argument that makes Warden call [Keep].
const KeeperWord = "__sandbox-keeper"

// A Host is the supervisor's side of a sandbox.
type Host struct {
	Network *egress.Network
	// Files hears of each access to a path, whether it succeeds or not.
	Files func(trace.Access)
	// Absent reports whether a read should find nothing, in mode Landlock. Programs take a
	// missing file in their stride, and often not a forbidden one.
	Absent func(trace.Access) bool
	// Writable reports whether the mode and times of a real path may be changed, in mode Landlock.
	Writable func(path string) bool
}

// A Process is a keeper and the command that it keeps.
type Process struct {
	Host
	mode           Mode
	keeper         int
	control, doors channel
	accesses       batch

	mu       sync.Mutex
	ended    bool
	opened   map[string]bool // the addresses that have a listener inside
	closers  []io.Closer
	outbound []*net.TCPListener
	carrying sync.WaitGroup
	resolver *net.UDPAddr // the DNS of a trace
}

// Start returns once the command is running. An [*Unsupported] error means that it never ran.
func Start(spec *Spec, stdio [3]*os.File, host Host) (*Process, error) {
	p := &Process{Host: host, mode: spec.Mode, opened: map[string]bool{}, accesses: batch{deliver: host.Files}}
	if err := p.spawn(spec, stdio); err != nil {
		return nil, err
	}
	for {
		switch kind, text, fd := p.control.receive(); kind {
		case msgNotifications:
			go p.watch(fd)
		case msgListener:
			p.serve(fd)
		case msgResolver:
			p.resolve(fd)
		case msgStarted:
			return p, nil
		case msgUnsupported:
			p.release()
			p.reap()
			return nil, &Unsupported{text}
		default:
			p.release()
			return nil, errors.New(cmp.Or(text, "the sandbox ended while it was being set up: "+p.reap()))
		}
	}
}

func (p *Process) spawn(spec *Spec, stdio [3]*os.File) error {
	files := stdio[:]
	defer func() {
		for _, f := range files[len(stdio):] {
			_ = f.Close()
		}
	}()
	for _, mine := range []*channel{&p.control, &p.doors} {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		*mine, files = channel(pair[0]), append(files, os.NewFile(uintptr(pair[1]), "channel"))
	}
	specIn, specOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer specOut.Close()
	files = append(files, specIn)
	// A session of its own keeps the sandbox away from the controlling terminal.
	attr := &syscall.SysProcAttr{Setsid: true}
	if spec.Mode == Namespaces {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP}
	}
	process := &syscall.ProcAttr{Env: []string{"GOMAXPROCS=2"}, Sys: attr}
	for _, f := range files {
		process.Files = append(process.Files, f.Fd())
	}
	p.keeper, err = syscall.ForkExec("/proc/self/exe", []string{"warden", KeeperWord}, process)
	if err != nil {
		_, _ = unix.Close(int(p.control)), unix.Close(int(p.doors))
		if spec.Mode == Namespaces {
			return &Unsupported{fmt.Sprintf("user namespaces cannot be created (%v)", err)}
		}
		return &Unsupported{err.Error()}
	}
	_ = specIn.Close()
	// A keeper that gets half a spec says so.
	data, _ := exact.Marshal(spec)
	_, _ = specOut.Write(data)
	return nil
}

// Wait returns the command's exit code, or 128 plus its signal, once no process is left.
func (p *Process) Wait() (int, error) {
	kind, text, _ := p.control.receive()
	p.drain()
	if p.release(); kind != msgExited {
		return 0, fmt.Errorf("the sandbox's keeper ended before its command did: %s", p.reap())
	}
	go p.reap()
	return strconv.Atoi(text)
}

// drain gives what the command sent before it ended a moment to leave, as it would have unconfined.
func (p *Process) drain() {
	p.mu.Lock()
	p.ended = true
	for _, l := range p.outbound {
		egress.StopAccepting(l)
	}
	p.mu.Unlock()
	egress.Finish(p.carrying.Wait)
}

// release closes the channels, which ends the keeper.
func (p *Process) release() {
	p.mu.Lock()
	p.ended = true
	_, _ = unix.Close(int(p.control)), unix.Close(int(p.doors))
	for _, c := range p.closers {
		_ = c.Close()
	}
	p.mu.Unlock()
	p.accesses.flush()
}

// reap waits for the keeper, and says how it ended.
func (p *Process) reap() string { return fmt.Sprintf("status %d", reap(p.keeper, p.keeper)) }

// Signal passes a signal to the command.
func (p *Process) Signal(s os.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		_ = p.control.send(msgSignal, strconv.Itoa(int(s.(syscall.Signal))), noFD)
	}
}

// Kill ends the command, and the keeper then ends the rest.
func (p *Process) Kill() { p.Signal(unix.SIGKILL) }

// Terminate asks every process to end.
func (p *Process) Terminate() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		for _, pid := range descendants(p.keeper) {
			_ = unix.Kill(pid, unix.SIGTERM)
		}
	}
}

// Usage returns the resident memory and the number of the command's processes.
func (p *Process) Usage() (memory int64, processes int) { return UsageUnder(p.keeper) }

// UsageUnder is [Process.Usage] for the descendants of any keeper.
func UsageUnder(keeper int) (memory int64, processes int) {
	for _, pid := range descendants(keeper) {
		if size := resident(pid); size > 0 {
			memory, processes = memory+size, processes+1
		}
	}
	return memory, processes
}
