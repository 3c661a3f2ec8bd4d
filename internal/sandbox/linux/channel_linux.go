package linux

import (
	"errors"

	"golang.org/x/sys/unix"
)

// The keeper's descriptors after the standard three.
const (
	controlFD = 3 + iota
	doorsFD
	specFD
)

// A message between supervisor and keeper is one of these bytes, some text, and perhaps a descriptor.
const (
	msgNotifications = 'n'
	msgListener      = 'l'
	msgResolver      = 'r'
	msgStarted       = 's'
	msgUnsupported   = 'u'
	msgFailed        = 'f'
	msgExited        = 'x'
	msgSignal        = 'k'
)

const noFD = -1

// A channel is one end of a socket pair that keeps messages apart.
type channel int

func (c channel) send(kind byte, text string, fd int) error {
	var rights []byte
	if fd != noFD {
		rights = unix.UnixRights(fd)
	}
	return unix.Sendmsg(int(c), append([]byte{kind}, text...), rights, nil, unix.MSG_NOSIGNAL)
}

// receive returns kind 0 once the other end is gone.
func (c channel) receive() (kind byte, text string, fd int) {
	data, control := make([]byte, 8192), make([]byte, unix.CmsgSpace(4))
	for {
		n, m, _, _, err := unix.Recvmsg(int(c), data, control, unix.MSG_CMSG_CLOEXEC)
		// A peer that ends with messages unread causes one reset, ahead of what it sent.
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNRESET) {
			continue
		}
		if err != nil || n == 0 {
			return 0, "", noFD
		}
		fd = noFD
		if attached, _ := unix.ParseSocketControlMessage(control[:m]); len(attached) > 0 {
			if fds, _ := unix.ParseUnixRights(&attached[0]); len(fds) > 0 {
				fd = fds[0]
			}
		}
		return data[0], string(data[1:n]), fd
	}
}
