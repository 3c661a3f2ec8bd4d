package mcp

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func eventsOf(r io.Reader, limit int) (events []string, at cursor, err error) {
	err = readEvents(r, limit, &at, func(name string, data []byte) bool {
		events = append(events, name+"="+string(data))
		return true
	})
	return events, at, err
}

func TestEvents(t *testing.T) {
	const stream = "\ufeffevent: endpoint\ndata: /a\n\n: comment\n\nid: 1\nretry: 250\ndata:\n\ndata:x\ndata:  y\nid: 2\n\nid: 3\ndata: cut short\n"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		got, at, err := eventsOf(strings.NewReader(strings.ReplaceAll(stream, "\n", ending)), 100)
		if want := []string{"endpoint=/a", "=x\n y"}; err != nil || !slices.Equal(got, want) || at != (cursor{"2", 250 * time.Millisecond}) {
			t.Errorf("with %q: %q, %+v, %v", ending, got, at, err)
		}
	}
	for _, large := range []string{"data: " + strings.Repeat("x", 5000), strings.Repeat("data: x\n", 5000)} {
		if _, _, err := eventsOf(strings.NewReader(large), 2000); !errors.As(err, new(*TooLargeError)) {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func FuzzEventsIgnoreChunking(f *testing.F) {
	f.Add("data: a\r\n\r\ndata: b\r\rid: 1\n\r\n")
	f.Add("\r\nevent:e\rdata\rdata:\n\n\r")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, at, _ := eventsOf(strings.NewReader(stream), 1<<20)
		bytewise, bytewiseAt, _ := eventsOf(iotest.OneByteReader(strings.NewReader(stream)), 1<<20)
		if !slices.Equal(whole, bytewise) || at != bytewiseAt {
			t.Errorf("%q at once, but %q byte by byte", whole, bytewise)
		}
	})
}
