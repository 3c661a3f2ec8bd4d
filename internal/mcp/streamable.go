package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A streamable is the client's side of Streamable HTTP, in both eras.
type streamable struct {
	*remote
	legacy  atomic.Pointer[legacySession] // set by the answer to initialize
	mirrors sync.Map                      // a tool's name to its mirrors
	warn    func(message string)
}

type legacySession struct{ id, version string }

func (t *streamable) sessionHeader() http.Header {
	header := http.Header{}
	if s := t.legacy.Load(); s != nil {
		if header.Set(HeaderVersion, s.version); s.id != "" {
			header.Set(HeaderSession, s.id)
		}
	}
	return header
}

func (t *streamable) header(m *Message, modern bool) http.Header {
	header := t.sessionHeader()
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStream)
	if harmless(m.Method) { // Not sent; it lets net/http try again when an idle connection turns out closed.
		header["Idempotency-Key"] = nil
	}
	if !modern {
		return header
	}
	var marked mirrors
	if m.Method == CallTool {
		known, _ := t.mirrors.Load(GetString(m.Params, "name"))
		marked, _ = known.(mirrors)
	}
	header.Set(HeaderVersion, ModernVersion)
	marked.set(header, m)
	return header
}

// Send implements [Transport]. For a request it returns once the answer has been received.
func (t *streamable) Send(ctx context.Context, m *Message) error {
	modern := t.legacy.Load() == nil && m.Method != initialize
	if modern && m.Method == Cancelled { // Closing the request's stream has said so.
		return nil
	}
	if t.ctx.Err() != nil {
		return &UnsentError{context.Cause(t.ctx)}
	}
	// The HTTP request outlives ctx once it is answered, so that its connection can be used again.
	exchange, cancel := context.WithCancel(t.ctx)
	defer context.AfterFunc(ctx, cancel)()
	x := &post{streamable: t, ctx: exchange, request: m, modern: modern}
	response, err := t.do(exchange, http.MethodPost, t.url, t.header(m, modern), m.Append(nil))
	if err != nil {
		cancel()
		return t.failure(m, err)
	}
	x.session = response.Header.Get(HeaderSession)
	if err = x.read(response); err == nil && x.answered && isEventStream(response) {
		go func() {
			defer time.AfterFunc(time.Second, cancel).Stop()
			_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
			response.Body.Close()
			cancel()
		}()
		return nil
	}
	response.Body.Close()
	cancel()
	if err != nil {
		return t.failure(m, err)
	}
	if m.Method == initialized {
		t.openStream(ctx)
	}
	return nil
}

func (t *streamable) failure(m *Message, err error) error {
	if !is[*UnsentError](err) && t.ctx.Err() != nil {
		return &ClosedError{context.Cause(t.ctx)}
	}
	return failure(m.Method, err)
}

// resume reads a legacy session's stream from where the cursor is.
func (t *streamable) resume(ctx context.Context, at *cursor, opened func(), take func(string, []byte) bool) error {
	header := t.sessionHeader()
	if at.id != "" {
		header.Set("Last-Event-Id", at.id)
	}
	body, err := t.stream(ctx, header)
	if err != nil {
		return err
	}
	defer body.Close()
	opened()
	return readEvents(body, t.limit, at, take)
}

// learn notes which arguments each tool wants in headers, and leaves out a tool whose wish is not allowed.
func (t *streamable) learn(result jsontext.Value) jsontext.Value {
	var kept []jsontext.Value
	tools := gjson.GetBytes(result, "tools").Array()
	for _, tool := range tools {
		name := tool.Get("name").Str
		marked, err := mirrorsOf(jsontext.Value(tool.Raw))
		if err != nil {
			if t.warn != nil {
				t.warn(fmt.Sprintf("the tool %.100q is left out for its %s: %v", name, annotation, err))
			}
			continue
		}
		if kept = append(kept, jsontext.Value(tool.Raw)); len(marked) > 0 {
			t.mirrors.Store(name, marked)
		} else {
			t.mirrors.Delete(name)
		}
	}
	if len(kept) == len(tools) {
		return result
	}
	return Set(result, "tools", Marshal(kept))
}

// openStream keeps open the stream on which a legacy server speaks first, if it has one.
func (t *streamable) openStream(ctx context.Context) {
	// A server drops what it says before the stream is open; but some send no header until they have something to say.
	opening, opened := context.WithTimeout(ctx, 250*time.Millisecond)
	go func() {
		var at cursor
		var backoff Backoff
		for had := false; ; {
			began := time.Now()
			err := t.resume(t.ctx, &at, func() { had = true; opened() }, t.takeAll)
			opened()
			status := statusOf(err)
			lost := had && (status == http.StatusNotFound || status == http.StatusBadRequest)
			switch {
			case lost && at.id != "":
				at.id = "" // It may be only that event that the server has forgotten.
			case lost:
				_ = t.forgotten()
			case !had && (is[*LoginError](err) || refused(err)):
				return
			}
			if backoff.Lasted(began); !at.wait(t.ctx, &backoff) {
				return
			}
		}
	}()
	<-opening.Done()
}

// Close implements [Transport].
func (t *streamable) Close() error {
	open := t.ctx.Err() == nil
	t.end(errors.New("the connection was closed"))
	if header := t.sessionHeader(); open && header.Get(HeaderSession) != "" {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if response, err := t.do(ctx, http.MethodDelete, t.url, header, nil); err == nil {
			response.Body.Close()
		}
	}
	return nil
}
