package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"warden/internal/mcp/oauth"
)

// An sse is the HTTP+SSE transport of revision 2024-11-05: one stream brings
// all that the server says, and names the URL that takes what the client says.
type sse struct {
	*remote
	endpoint *url.URL
}

// openSSE returns once the server has named its endpoint. Ctx bounds only that.
func openSSE(ctx context.Context, r *remote) (*sse, error) {
	defer context.AfterFunc(ctx, func() { r.end(context.Cause(ctx)) })()
	body, err := r.stream(r.ctx, http.Header{})
	if err != nil {
		r.end(err)
		return nil, failure(initialize, context.Cause(r.ctx))
	}
	t, named := &sse{remote: r}, make(chan struct{})
	go func() {
		defer body.Close()
		err := readEvents(body, r.limit, &cursor{}, func(event string, data []byte) bool {
			if t.endpoint != nil {
				return r.takeAll(event, data)
			}
			if event != "endpoint" {
				return true
			}
			endpoint, err := r.url.Parse(string(data))
			if err != nil || !oauth.SameOrigin(endpoint, r.url) {
				r.end(errors.New("it wants its messages sent to another origin"))
				return false
			}
			t.endpoint = endpoint
			close(named)
			return true
		})
		r.end(cmp.Or(err, errors.New("the server closed its event stream")))
	}()
	select {
	case <-named:
		return t, nil
	case <-r.ctx.Done():
		return nil, context.Cause(r.ctx)
	}
}

// Send implements [Transport].
func (t *sse) Send(ctx context.Context, m *Message) error {
	if t.ctx.Err() != nil {
		return &UnsentError{context.Cause(t.ctx)}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	response, err := t.do(ctx, http.MethodPost, t.endpoint, http.Header{"Content-Type": {"application/json"}}, m.Append(nil))
	if err != nil {
		return failure(m.Method, err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
	switch {
	case response.StatusCode == http.StatusNotFound:
		return t.forgotten()
	case response.StatusCode >= http.StatusMultipleChoices:
		return failure(m.Method, &StatusError{response.StatusCode})
	}
	return nil
}

// Close implements [Transport].
func (t *sse) Close() error {
	t.end(errors.New("the connection was closed"))
	return nil
}
