// Package mcp speaks the Model Context Protocol in both of its eras: the legacy
// one, which opens with initialize, and the modern one, which has no sessions.
//
// A [Client] and a [Server] each hide their peer's era, so any two peers can be
// joined. Parameters and results stay raw JSON and keep every byte, except for
// the fields that tell the eras apart. Members of the JSON-RPC envelope that
// JSON-RPC does not define are dropped, and a batch is answered one by one.
package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// MaxMessage is the size limit of one message. The decoder limits its nesting to 10,000.
const MaxMessage = 64 << 20

// A Message is a JSON-RPC request, notification or response.
type Message struct {
	ID     jsontext.Value // nil in a notification
	Method string         // "" in a response
	Params jsontext.Value
	Result jsontext.Value
	Error  jsontext.Value

	// Related is the id of the request that this message was sent for, if any.
	// It is not on the wire; HTTP picks a stream by it.
	Related jsontext.Value
	// Fault is why the message cannot be trusted. Then only ID and Method are set, if they could be read.
	Fault error
}

// IsRequest reports whether m awaits an answer.
func (m *Message) IsRequest() bool { return m.ID != nil && m.Method != "" }

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Parse splits one message. The result points into data.
//
// Parsers disagree about a repeated key, so that is a fault: the receiver might
// see another value than Warden inspected. Broken Unicode, which servers produce
// by cutting strings, is not.
func Parse(data []byte) *Message {
	m := &Message{}
	err := m.decode(data)
	if err == nil {
		return m
	}
	m = faulty(err)
	// Whoever waits for this id is better told than left waiting. A log line that
	// happens to be JSON has no jsonrpc member.
	if bytes.HasPrefix(data, []byte("{")) && gjson.GetBytes(data, "jsonrpc").Exists() {
		if id := jsontext.Value(gjson.GetBytes(data, "id").Raw); isID(id) && id.IsValid() {
			m.ID, m.Method = id, gjson.GetBytes(data, "method").Str
		}
	}
	return m
}

// errSyntax marks the fault of a message that is not JSON at all.
var errSyntax = errors.New("bad JSON")

func faulty(err error) *Message {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// The full error would quote keys, which are the sender's text.
		err = fmt.Errorf("%w at byte %d: %w", errSyntax, syntax.ByteOffset, syntax.Err)
	}
	return &Message{Fault: fmt.Errorf("not an acceptable JSON-RPC message: %w", err)}
}

// ParseAll splits a frame that holds one message, or a batch as revision 2025-03-26 allows.
// A batch that is cut short or too long is one faulty message, so that no part of it runs.
func ParseAll(frame []byte) []*Message {
	frame = bytes.TrimSpace(bytes.TrimPrefix(frame, []byte("\ufeff")))
	if len(frame) == 0 {
		return nil
	}
	if inner, ok := bytes.CutPrefix(frame, []byte("[")); !ok || !bytes.HasPrefix(bytes.TrimSpace(inner), []byte("{")) {
		return []*Message{Parse(frame)}
	}
	if !jsontext.Value(frame).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return []*Message{faulty(errSyntax)}
	}
	var batch []*Message
	for _, item := range gjson.Parse(view(frame)).ForEach {
		if len(batch) == maxRunning {
			return []*Message{faulty(fmt.Errorf("a batch has more than %d messages", maxRunning))}
		}
		batch = append(batch, Parse([]byte(item.Raw)))
	}
	return batch
}

func isID(v jsontext.Value) bool { return v.Kind() == '"' || v.Kind() == '0' }

func (m *Message) decode(data []byte) error {
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	defer dec.Reset(bytes.NewReader(nil))
	dec.Reset(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))
	if token, err := dec.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errors.New("it is not an object")
	}
	nullID := false
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		nullID = nullID || name == "id" && value.Kind() == 'n'
		end := int(dec.InputOffset())
		if err := m.set(name, data[end-len(value):end:end]); err != nil {
			return err
		}
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	switch {
	case len(bytes.TrimSpace(data[dec.InputOffset():])) > 0:
		return fmt.Errorf("%w: text follows the object", errSyntax)
	case m.Method == "" && (m.Result == nil) == (m.Error == nil):
		return errors.New("it needs a method, or else either a result or an error")
	case nullID && m.Method != "" && !strings.HasPrefix(m.Method, "notifications/"):
		return errors.New("a request's id may not be null")
	}
	return nil
}

func (m *Message) set(name string, value jsontext.Value) error {
	if value.Kind() == 'n' && name != "result" {
		return nil
	}
	ok := true
	switch name {
	case "id":
		m.ID, ok = value, isID(value)
	case "method":
		m.Method = Unquote(value)
		ok = m.Method != ""
	case "params":
		m.Params, ok = value, value.Kind() == '{'
	case "error":
		m.Error, ok = value, value.Kind() == '{'
	case "result":
		m.Result = value
	}
	if m.Error != nil && m.Result.Kind() == 'n' { // As JSON-RPC 1.0 spells a failure.
		m.Result = nil
	}
	if !ok {
		return fmt.Errorf("its %s is of the wrong type", name)
	}
	return nil
}

// Append appends m as one line of JSON, without the newline.
func (m *Message) Append(dst []byte) []byte {
	dst, body := m.split(dst)
	return append(append(slices.Grow(dst, len(body)+len("}\n\n")), body...), '}')
}

// split appends the start of m's line to dst. The rest is body, which may be large, and a closing brace.
func (m *Message) split(dst []byte) (head, body []byte) {
	head = append(dst, `{"jsonrpc":"2.0"`...)
	if m.ID != nil { // MCP, unlike JSON-RPC, leaves it out of an error that answers no known request.
		head = append(append(head, `,"id":`...), m.ID...)
	}
	if m.Method != "" {
		head = append(append(head, `,"method":`...), Quote(m.Method)...)
	}
	switch {
	case m.Method != "" && m.Params != nil:
		head, body = append(head, `,"params":`...), m.Params
	case m.Error != nil:
		head, body = append(head, `,"error":`...), m.Error
	case m.Result != nil:
		head, body = append(head, `,"result":`...), m.Result
	}
	// A line break in valid JSON is only layout, but would end the frame early.
	for _, lineBreak := range []string{"\n", "\r"} {
		if bytes.Contains(body, []byte(lineBreak)) {
			body = bytes.ReplaceAll(body, []byte(lineBreak), []byte(" "))
		}
	}
	return head, body
}
