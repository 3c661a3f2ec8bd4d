//go:build !windows

package term

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func enableEscapes(*os.File) bool { return true }

const ttyIn, ttyOut = "/dev/tty", "/dev/tty"

// awaitInput returns when f can be read, or is closed. On macOS, Go cannot poll a terminal, so closing one does not end a read.
func awaitInput(f *os.File) {
	raw, err := f.SyscallConn()
	for ready := false; err == nil && !ready; {
		err = raw.Control(func(fd uintptr) {
			var set unix.FdSet
			if ready = fd >= unix.FD_SETSIZE; !ready {
				set.Set(int(fd))
				n, err := unix.Select(int(fd)+1, &set, nil, nil, &unix.Timeval{Usec: 50_000})
				ready = n > 0 || err != nil && !errors.Is(err, unix.EINTR)
			}
		})
	}
}

func cancelRead(*os.File) {}

// echoOff hides what is typed from now on. Reading a password does so too, but only once its prompt is out.
func echoOff(fd int) {
	if mode, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
		mode.Lflag &^= unix.ECHO
		_ = unix.IoctlSetTermios(fd, setTermios, mode)
	}
}
