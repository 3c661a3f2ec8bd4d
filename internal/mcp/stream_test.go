package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzStream checks that what is accepted means the same to another parser after it is written again.
func FuzzStream(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1.5,"result":{"a":"\ud83d"}}`,
		"\ufeff{\"id\":\"x\",\"method\":\"m\",\"params\":{\r\"a\":[]}}\r\n",
		"Content-Length: 27\r\n\r\n{\"method\":\"m\",\"params\":\n{}}",
		`[{"id":1,"error":{"code":1},"result":null},{"method":"n"}]`,
		`{"jsonrpc":"2.0","id":1,"result":{"a":1,"\u0061":2}}`,
		"junk\n\n{\"id\":{}}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		s := NewStream(io.NopCloser(bytes.NewReader(input)), nil)
		s.Limit = 1 << 16
		for range len(input) + 1 {
			m, err := s.Receive()
			if err != nil {
				return
			}
			if m.Fault != nil {
				if m.Params != nil || m.Result != nil || m.Error != nil {
					t.Fatalf("a faulty message has content: %+v", m)
				}
				continue
			}
			line := m.Append(nil)
			for name, value := range Members(line) {
				if !json.Valid(value) {
					t.Fatalf("the member %q of %q is %q", name, line, value)
				}
			}
			again := Parse(line)
			if !json.Valid(line) || bytes.ContainsAny(line, "\r\n") || again.Fault != nil || !reflect.DeepEqual(again.Append(nil), line) {
				t.Fatalf("%q became %q (%v)", input, line, again.Fault)
			}
		}
	})
}

func TestStreamRefusesEndlessInputQuickly(t *testing.T) {
	for _, input := range []io.Reader{
		io.MultiReader(strings.NewReader(strings.Repeat("x", 300_000)), iotest.ErrReader(errors.New("read too far"))),
		strings.NewReader("Content-Length: 999999999999\r\n\r\n"),
	} {
		s := NewStream(io.NopCloser(input), nil)
		s.Limit = 100_000
		if _, err := s.Receive(); !errors.As(err, new(*TooLargeError)) {
			t.Errorf("got %v", err)
		}
	}
}
