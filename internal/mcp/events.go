package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"
)

// A cursor is what a client keeps of an event stream in order to resume it.
type cursor struct {
	id    string
	retry time.Duration // how long the server wants it to wait first
}

// readEvents passes server-sent events to take, until that returns false or the stream ends.
func readEvents(r io.Reader, limit int, at *cursor, take func(name string, data []byte) bool) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1024), limit+len("data: \r\n"))
	lines.Split(eventLines())
	name, id := "", at.id
	var data []byte
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if len(line) == 0 {
			// Only now does the id count: an event that was cut short has to come again.
			if at.id = id; len(data) > 1 && !take(name, data[:len(data)-1]) {
				return nil
			}
			name, data = "", nil
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(data)+len(value) > limit {
				return &TooLargeError{limit}
			}
			data = append(append(slices.Grow(data, len(value)+1), value...), '\n')
		case "event":
			name = string(value)
		case "id":
			if !bytes.Contains(value, []byte{0}) {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				at.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return &TooLargeError{limit}
	}
	return lines.Err()
}

// eventLines splits at CR, LF or both. It looks at each byte of a long line once.
func eventLines() bufio.SplitFunc {
	seen, afterCR := 0, false
	return func(data []byte, _ bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(seen, start)
		end := len(data)
		for _, c := range []byte("\n\r") {
			if i := bytes.IndexByte(data[from:end], c); i >= 0 {
				end = from + i
			}
		}
		if end == len(data) {
			seen = end
			return 0, nil, nil
		}
		seen, afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
}

func (at *cursor) wait(ctx context.Context, backoff *Backoff) bool {
	if at.retry > backoff.last {
		backoff.last = at.retry
		return pause(ctx, at.retry)
	}
	return backoff.Wait(ctx)
}
