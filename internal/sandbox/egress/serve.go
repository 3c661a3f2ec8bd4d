package egress

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// maxConnections bounds the connections that one listener carries at a time; more wait their turn.
const maxConnections = 4096

// Serve passes each connection of l to handle, until l is closed or reaches its
// deadline. It returns when they have all been handled.
func Serve(l net.Listener, handle func(net.Conn)) {
	var handling sync.WaitGroup
	defer handling.Wait()
	slots := make(chan struct{}, maxConnections)
	for {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded) {
			return
		} else if err != nil { // Out of descriptors, for now.
			time.Sleep(50 * time.Millisecond)
			continue
		}
		slots <- struct{}{}
		handling.Go(func() {
			handle(conn)
			<-slots
		})
	}
}

// StopAccepting ends [Serve], once it has had the time to accept what is waiting.
func StopAccepting(l *net.TCPListener) { _ = l.SetDeadline(time.Now().Add(20 * time.Millisecond)) }

// Finish gives what a command sent before it ended a moment to leave, as it would have unconfined.
func Finish(wait func()) {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(2 * time.Second):
	}
}
