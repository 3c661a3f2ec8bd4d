package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"warden/internal/config"
	"warden/internal/mcp/oauth"
	"warden/internal/plain"
)

var web = sync.OnceValue(func() *http.Client {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 256
	return &http.Client{Transport: t, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		case !oauth.SameOrigin(next.URL, via[0].URL): // Any header may be a credential, and so may the body.
			return fmt.Errorf("it redirects to %s://%s, where nothing is sent unless that is the registered URL", next.URL.Scheme, next.URL.Host)
		case next.Method != via[0].Method || len(via) > 5:
			return fmt.Errorf("it redirects to %.200s in a way that cannot be followed", next.URL.EscapedPath())
		}
		return nil
	}}
})

// A remote is what the two transports over HTTP share.
type remote struct {
	url     *url.URL
	name    string
	headers http.Header
	login   *oauth.Login // nil if the headers authorize
	limit   int

	inbox chan *Message
	ctx   context.Context // ends with the connection
	end   context.CancelCauseFunc
}

func newRemote(e Endpoint) (*remote, error) {
	u, err := url.Parse(e.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("its url must start with http:// or https://")
	}
	r := &remote{url: u, name: cmp.Or(e.Name, "URL"), limit: cmp.Or(e.Limit, MaxMessage), inbox: make(chan *Message)}
	r.headers = http.Header{"User-Agent": {"warden/" + config.Version}}
	for name, value := range e.Headers {
		r.headers.Set(name, strings.TrimSpace(value))
	}
	if r.headers.Get("Authorization") == "" && u.User == nil {
		r.login = oauth.For(e.URL)
	}
	r.ctx, r.end = context.WithCancelCause(context.Background())
	return r, nil
}

// connectRemote tries Streamable HTTP, and then HTTP+SSE.
func connectRemote(ctx context.Context, e Endpoint, opts Options) (*Client, error) {
	r, err := newRemote(e)
	if err != nil {
		return nil, &StartError{Err: err}
	}
	var t Transport = &streamable{remote: r, warn: opts.Warn}
	if e.SSE {
		opts.Legacy = true
		if t, err = openSSE(ctx, r); err != nil {
			return nil, &StartError{Err: err}
		}
	}
	c := newClient(t, opts, &tail{})
	if err = c.handshake(ctx, remoteDiscoverWait); err == nil {
		return c, nil
	}
	_ = c.Close()
	if !e.SSE && refused(err) {
		e.SSE = true
		// A GET that has no answer tells nothing, and the first refusal does.
		probe, cancel := context.WithTimeout(ctx, 2*discoverWait)
		defer cancel()
		if c, last := connectRemote(probe, e, opts); last == nil || !refused(last) && probe.Err() == nil {
			return c, last
		}
	}
	return nil, &StartError{Err: err}
}

// SignIn signs a person in to a remote server, and returns who issued the login.
func SignIn(ctx context.Context, e Endpoint, s oauth.SignIn) (issuer string, err error) {
	r, err := newRemote(e)
	if err != nil {
		return "", err
	}
	if r.login == nil {
		return "", config.Invalid("the server is configured with credentials of its own; remove them to sign in instead")
	}
	// A refusal says where to sign in, and is remembered. A server may also refuse only later, or have done so earlier.
	probe, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	c, err := Connect(probe, e, Options{})
	if err == nil {
		_, _ = c.Request(probe, "tools/list", nil)
		_ = c.Close()
	} else if is[*UnsentError](err) {
		return "", err
	}
	return r.login.SignIn(ctx, s)
}

// do makes an HTTP request with the server's credentials, which it renews once if they are refused.
func (r *remote) do(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	for name, values := range r.headers {
		if header[name] == nil {
			header[name] = values
		}
	}
	for refused, again := "", false; ; again = true {
		token, err := r.login.Token(ctx, refused)
		if err != nil {
			return nil, &UnsentError{err}
		}
		request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		if request.Header = header; token != "" {
			request.Header = header.Clone()
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := web().Do(request)
		if err != nil {
			return nil, unreached(err)
		}
		challenge, challenged := oauth.ChallengeOf(response)
		if !challenged {
			return response, nil
		}
		response.Body.Close()
		if refused = token; again || token == "" || challenge.Status != http.StatusUnauthorized {
			return nil, r.unauthorized(challenge)
		}
	}
}

func (r *remote) unauthorized(challenge oauth.Challenge) error {
	if r.login == nil {
		return &LoginError{challenge, "it does not accept the credentials that it is configured with"}
	}
	r.login.Remember(challenge)
	return &LoginError{challenge, fmt.Sprintf("a person has to sign in with `warden login %s`", plain.ShellWord(r.name))}
}

// stream opens an event stream with GET.
func (r *remote) stream(ctx context.Context, header http.Header) (io.ReadCloser, error) {
	header.Set("Accept", eventStream)
	response, err := r.do(ctx, http.MethodGet, r.url, header, nil)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !isEventStream(response) {
		response.Body.Close()
		return nil, &StatusError{response.StatusCode}
	}
	return response.Body, nil
}

const eventStream = "text/event-stream"

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), eventStream)
}

func (r *remote) deliver(m *Message) {
	select {
	case r.inbox <- m:
	case <-r.ctx.Done():
	}
}

// Receive implements [Transport].
func (r *remote) Receive() (*Message, error) {
	select {
	case m := <-r.inbox:
		return m, nil
	case <-r.ctx.Done():
		return nil, context.Cause(r.ctx)
	}
}

// forgotten ends a session that the server no longer knows, as after a restart.
func (r *remote) forgotten() error {
	err := errors.New("the server has ended the session")
	r.end(err)
	return &UnsentError{err}
}

func (r *remote) takeAll(event string, data []byte) bool {
	if cmp.Or(event, "message") == "message" {
		for _, m := range ParseAll(data) {
			r.deliver(m)
		}
	}
	return true
}
