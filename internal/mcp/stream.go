package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

// A Transport carries messages to and from one peer.
type Transport interface {
	// Send may be called from several goroutines.
	Send(ctx context.Context, m *Message) error
	// Receive returns the next message. Its error is final.
	Receive() (*Message, error)
	Close() error
}

// A Stream is the stdio transport: one message a line, or each after a
// Content-Length header if the peer writes so.
type Stream struct {
	// Limit is the largest message accepted. A larger one ends the stream.
	Limit int
	// Framed is set once messages carry a Content-Length header.
	Framed atomic.Bool

	r     io.ReadCloser
	in    *bufio.Reader
	batch []*Message

	w       io.WriteCloser
	out     *bufio.Writer
	writing chan struct{} // a lock that can be given up on
}

// NewStream returns a transport that reads r and writes w.
func NewStream(r io.ReadCloser, w io.WriteCloser) *Stream {
	const buffer = 64 << 10
	return &Stream{Limit: MaxMessage, r: r, in: bufio.NewReaderSize(r, buffer), w: w, out: bufio.NewWriterSize(w, buffer), writing: make(chan struct{}, 1)}
}

// A TooLargeError reports a message over the limit.
type TooLargeError struct{ Limit int }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("a message is larger than the limit of %d bytes", e.Limit)
}

// ReadBody reads one message of at most limit bytes. Size is what its sender announced, or negative.
func ReadBody(r io.Reader, size int64, limit int) ([]byte, error) {
	if size > int64(limit) {
		return nil, &TooLargeError{limit}
	}
	const trusted = 4 << 20 // An announcement alone must not take much memory.
	body := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), trusted)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r, int64(limit)+1)); err != nil {
		return nil, err
	}
	if body.Len() > limit {
		return nil, &TooLargeError{limit}
	}
	return body.Bytes(), nil
}

// Receive implements [Transport].
func (s *Stream) Receive() (*Message, error) {
	for len(s.batch) == 0 {
		frame, err := s.frame()
		if err != nil {
			return nil, err
		}
		s.batch = ParseAll(frame)
	}
	m := s.batch[0]
	s.batch[0], s.batch = nil, s.batch[1:]
	return m, nil
}

func (s *Stream) frame() ([]byte, error) {
	line, err := s.line()
	const header = "content-length:"
	if err != nil || len(line) < len(header) || !bytes.EqualFold(line[:len(header)], []byte(header)) {
		return line, err
	}
	size, err := strconv.ParseUint(string(bytes.TrimSpace(line[len(header):])), 10, 62)
	if err != nil {
		return line, nil // Junk like any other.
	}
	if size > uint64(s.Limit) {
		return nil, &TooLargeError{s.Limit}
	}
	for len(bytes.TrimSpace(line)) > 0 {
		if line, err = s.line(); err != nil {
			return nil, err
		}
	}
	s.Framed.Store(true)
	body := make([]byte, size)
	_, err = io.ReadFull(s.in, body)
	return body, err
}

// line is bufio's ReadBytes with a limit. Joining the parts once copies less than growing one buffer.
func (s *Stream) line() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := s.in.ReadSlice('\n')
		switch size += len(part); {
		case size > s.Limit:
			return nil, &TooLargeError{s.Limit}
		case size == 0:
			return nil, err
		case !errors.Is(err, bufio.ErrBufferFull):
			return bytes.Join(append(parts, part), nil), nil
		}
		parts = append(parts, bytes.Clone(part))
	}
}

// Send implements [Transport].
func (s *Stream) Send(ctx context.Context, m *Message) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if f, ok := s.w.(*os.File); ok && ctx.Done() != nil {
		defer giveUpWith(ctx, f)()
	}
	err := s.write(m)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = s.Close() // Half a message is out, so nothing after it could be understood.
		return context.Cause(ctx)
	}
	return err
}

// write sends a small message in one piece, and a large body from where it lies.
func (s *Stream) write(m *Message) error {
	head, body := m.split(s.out.AvailableBuffer())
	end := "}\n"
	if s.Framed.Load() {
		end = "}"
		head = fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(head)+len(body)+len(end), head)
	}
	_, _ = s.out.Write(head) // Flush reports the first error.
	_, _ = s.out.Write(body)
	_, _ = s.out.WriteString(end)
	return s.out.Flush()
}

// giveUpWith ends a write to a peer that has stopped reading, soon after ctx ends.
func giveUpWith(ctx context.Context, f *os.File) (written func()) {
	armed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = f.SetWriteDeadline(time.Now().Add(time.Second))
		close(armed)
	})
	return func() {
		if !stop() {
			<-armed
			_ = f.SetWriteDeadline(time.Time{})
		}
	}
}

// Close implements [Transport].
func (s *Stream) Close() error { return errors.Join(s.w.Close(), s.r.Close()) }
