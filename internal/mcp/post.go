package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// maxResumes is how often in a row a broken answer is asked for again without anything new coming.
const maxResumes = 4

// A post is one POST, until its answer has come.
type post struct {
	*streamable
	ctx      context.Context
	request  *Message
	modern   bool
	session  string
	answered bool
}

func (x *post) read(response *http.Response) error {
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return x.refused(response)
	case !x.request.IsRequest():
		return nil
	case isEventStream(response):
		return x.follow(response.Body)
	}
	body, err := ReadBody(response.Body, response.ContentLength, x.limit)
	if err != nil {
		return err
	}
	// After 202, the answer comes on the session's own stream.
	if x.take("", body) && (response.StatusCode != http.StatusAccepted || x.modern) {
		return fmt.Errorf("%w, but its body (%.40q) is not the answer of an MCP server", &StatusError{response.StatusCode}, response.Header.Get("Content-Type"))
	}
	return nil
}

// refused makes the JSON-RPC error in a failed response the request's answer.
func (x *post) refused(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	code := response.StatusCode
	// The specification says 404, but the SDKs' examples, which many servers copy, say 400.
	if s := x.legacy.Load(); s != nil && s.id != "" &&
		(code == http.StatusNotFound || code == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session"))) {
		return x.forgotten()
	}
	m := Parse(bytes.TrimSpace(body))
	if m.Error == nil || Get(m.Error, "code") == nil || !x.request.IsRequest() || code == http.StatusTooManyRequests {
		return &StatusError{code}
	}
	// The tool's marks have changed. Whoever repeats the call lists the tools first.
	if x.modern && x.request.Method == CallTool && HasCode(&Error{m.Error}, CodeHeaderMismatch) {
		return &UnsentError{errors.New("the server wants other headers than the tool's definition says")}
	}
	x.deliver(&Message{ID: x.request.ID, Error: m.Error})
	return nil
}

// follow reads an answer's stream. A legacy server may break it off, to be asked for the rest.
func (x *post) follow(body io.Reader) error {
	var at cursor
	var backoff Backoff
	err := readEvents(body, x.limit, &at, x.take)
	for fruitless := 0; !x.answered; fruitless++ {
		if is[*TooLargeError](err) {
			return err
		}
		if x.modern || at.id == "" || fruitless == maxResumes || !at.wait(x.ctx, &backoff) {
			// Whatever kept the rest from coming, the request itself was received.
			return fmt.Errorf("the connection broke before the answer: %w", io.ErrUnexpectedEOF)
		}
		before, began := at.id, time.Now()
		if err = x.resume(x.ctx, &at, func() {}, x.take); at.id != before || time.Since(began) > 5*time.Second {
			fruitless, backoff = -1, Backoff{}
		}
	}
	return nil
}

// take delivers the messages of one event or body, and reports whether the answer is still to come.
func (x *post) take(event string, data []byte) bool {
	if cmp.Or(event, "message") != "message" {
		return true
	}
	for _, m := range ParseAll(data) {
		if m.Method == "" && (m.Error != nil && m.ID == nil || gjson.ParseBytes(m.ID).String() == string(x.request.ID)) {
			x.answered, m.ID = true, x.request.ID
			switch {
			case m.Result == nil:
			case x.request.Method == initialize:
				x.legacy.Store(&legacySession{x.session, GetString(m.Result, "protocolVersion")})
			case x.request.Method == "tools/list" && x.modern:
				m.Result = x.learn(m.Result)
			}
		}
		x.deliver(m)
	}
	return !x.answered
}
