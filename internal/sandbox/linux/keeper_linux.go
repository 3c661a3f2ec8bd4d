package linux

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"warden/internal/sandbox/exact"

	"golang.org/x/sys/unix"
)

const control = channel(controlFD)

// Keep is the keeper's main function.
func Keep([]string) int {
	// Only the standard three reach the command, whatever Warden itself inherited.
	for _, fd := range numbered("/proc/self/fd") {
		if fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	var spec Spec
	data, err := io.ReadAll(os.NewFile(specFD, "spec"))
	if err != nil || exact.Unmarshal(data, &spec) != nil || spec.Mode == Namespaces && os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "warden: this is an internal command")
		return 2
	}
	command, err := spec.start()
	if _, ok := errors.AsType[*Unsupported](err); ok {
		_ = control.send(msgUnsupported, err.Error(), noFD)
		return 1
	} else if err != nil {
		_ = control.send(msgFailed, err.Error(), noFD)
		return 1
	}
	_ = control.send(msgStarted, "", noFD)
	var reaped atomic.Bool
	go obey(command, &reaped)
	if spec.Mode == Namespaces {
		go openDoors()
	} else { // Only the supervisor may end the keeper, or nobody would clean up.
		signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	}
	code := reap(-1, command)
	reaped.Store(true)
	sweep(spec.Mode)
	_ = os.RemoveAll(spec.Scratch)
	for fd := range 3 { // The supervisor does not wait while the kernel takes the namespaces down, and nor should its client.
		_ = unix.Close(fd)
	}
	_ = control.send(msgExited, strconv.Itoa(code), noFD)
	return 0
}

// obey passes signals on, and kills the command when the supervisor is gone.
func obey(command int, reaped *atomic.Bool) {
	for {
		kind, text, _ := control.receive()
		number, _ := strconv.Atoi(text)
		switch s := syscall.Signal(number); {
		case reaped.Load():
			return
		case kind != msgSignal:
			_ = unix.Kill(command, unix.SIGKILL)
			return
		default:
			Pass(command, s)
		}
	}
}

// Reap collects orphans until the command ends, and returns its exit code.
func Reap(command int) int { return reap(-1, command) }

// Pass gives a signal to a command that leads its group.
func Pass(command int, s syscall.Signal) {
	if s == unix.SIGINT || s == unix.SIGQUIT || s == unix.SIGHUP || s == unix.SIGWINCH {
		command = -command // A terminal sends these to the whole group.
	}
	_ = unix.Kill(command, s)
}

// reap collects the children that which selects, as in wait4, until the command ends.
func reap(which, command int) int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(which, &status, unix.WALL, nil); {
		case pid == command && status.Signaled():
			return 128 + int(status.Signal())
		case pid == command:
			return status.ExitStatus()
		case errors.Is(err, unix.ECHILD):
			return 1
		}
	}
}

// sweep kills what the command left behind. Orphans come to the keeper, so having no child means that none is left.
func sweep(mode Mode) {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid > 0 {
			continue
		}
		victims := []int{-1} // For process 1 of a namespace, all the others in it.
		if mode != Namespaces {
			victims = descendants(os.Getpid())
		}
		for _, pid := range victims {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		time.Sleep(time.Millisecond)
	}
}
