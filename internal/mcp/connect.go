package mcp

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// How long silence after server/discover may last before the server counts as legacy.
// Over HTTP a legacy server answers with a status, so silence is more likely a cold start.
const (
	discoverWait       = 3 * time.Second
	remoteDiscoverWait = 20 * time.Second
)

// An Endpoint says how to reach a server: by starting Argv, or at URL.
type Endpoint struct {
	Argv   []string
	Env    []string // the whole environment; nil for Warden's own
	Dir    string
	Stderr io.Writer     // also gets the server's stderr
	Grace  time.Duration // how long it gets at each step of being stopped; 1 s if 0
	Framed bool          // write Content-Length headers

	URL     string
	Name    string // by which a person signs in
	Headers map[string]string
	SSE     bool // go straight to HTTP+SSE

	Limit int // the largest message; MaxMessage if 0
}

// Remote returns the endpoint of a server that has a URL.
func Remote(name string, s config.Server) Endpoint {
	return Endpoint{Name: name, URL: s.URL, Headers: s.Headers, SSE: s.Type == "sse"}
}

// Options say how to behave towards a server.
type Options struct {
	// Capabilities are declared to the server; "" means [Capabilities].
	Capabilities string
	// Legacy opens with initialize, for a server that is known or required to speak it.
	Legacy bool
	// Ask answers the server's requests. If nil, there are no roots and all else is refused.
	Ask func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error)
	// Notified gets the server's notifications in order. It must not wait for the server.
	Notified func(method string, params jsontext.Value)
	// Interrupted, if set, is called when notifications may have been missed.
	Interrupted func()
	// Warn, if set, is told of a tool that is left out.
	Warn func(message string)
}

// Info is what a server says about itself in the handshake.
type Info struct {
	Protocol     string         `json:"protocol"`
	Server       jsontext.Value `json:"serverInfo,omitzero"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
	Instructions string         `json:"instructions,omitempty"`
}

// Has reports whether the server declares a capability, given as a gjson path.
func (i Info) Has(capability string) bool {
	declared := gjson.GetBytes(i.Capabilities, capability)
	return declared.IsObject() || declared.Bool()
}

// A StartError reports that a server did not complete the handshake.
type StartError struct {
	Err    error
	Stderr string // its last lines, not masked
}

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Connect reaches a server and finds out its era. Ctx bounds the handshake
// only; the caller ends the connection with [Client.Close].
func Connect(ctx context.Context, e Endpoint, opts Options) (*Client, error) {
	if e.URL != "" {
		return connectRemote(ctx, e, opts)
	}
	stderr := &tail{}
	for {
		t, err := startProcess(e, stderr)
		if err != nil {
			return nil, &StartError{Err: err}
		}
		c := newClient(t, opts, stderr)
		if err = c.handshake(ctx, discoverWait); err == nil {
			return c, nil
		}
		_ = c.Close()
		// Some legacy servers quit at a first message that is not initialize.
		if !is[*ExitError](err) || opts.Legacy {
			return nil, &StartError{Err: err, Stderr: stderr.String()}
		}
		opts.Legacy, stderr = true, &tail{}
	}
}

func (c *Client) handshake(ctx context.Context, silence time.Duration) error {
	if !c.opts.Legacy {
		probe, cancel := context.WithTimeout(ctx, patience(ctx, silence))
		defer cancel()
		err := c.discover(probe)
		if HasCode(err, CodeUnsupportedVersion) { // Perhaps from one old instance among several.
			err = c.discover(probe)
		}
		if err == nil || conclusive(err) || ctx.Err() != nil {
			return err
		}
	}
	err := c.initialize(ctx)
	// A modern server refuses initialize. It may have been too slow for the probe, or been upgraded.
	if refused(err) {
		if last := c.discover(ctx); last == nil || c.Err() == nil && conclusive(last) {
			return last
		}
	}
	return err
}

// patience leaves at least half of a short deadline for initialize.
func patience(ctx context.Context, limit time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(limit, time.Until(deadline)/2)
	}
	return limit
}

func (c *Client) discover(ctx context.Context) error {
	result, err := c.peer.request(ctx, Message{Method: discover, Params: c.withEra(nil, Caller{})}, nil)
	if err != nil {
		return err
	}
	versions := gjson.GetBytes(result, "supportedVersions").Array()
	if !slices.ContainsFunc(versions, func(v gjson.Result) bool { return v.Str == ModernVersion }) {
		return fmt.Errorf("the server does not speak protocol %s", ModernVersion)
	}
	c.Info = Info{ModernVersion, Get(result, metaServerInfo), Get(result, "capabilities"), GetString(result, "instructions")}
	return nil
}

func (c *Client) initialize(ctx context.Context) error {
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":%s,"clientInfo":%s}`, LegacyVersion, c.opts.Capabilities, Self())
	result, err := c.peer.request(ctx, Message{Method: initialize, Params: params}, nil)
	if err != nil {
		return err
	}
	version := GetString(result, "protocolVersion")
	if !slices.Contains(legacyVersions, version) && version != "2024-10-07" { // A draft that early SDKs still name.
		return fmt.Errorf("the server answered with protocol version %.20q, which Warden does not speak", version)
	}
	c.Info = Info{version, Get(result, "serverInfo"), Get(result, "capabilities"), GetString(result, "instructions")}
	return c.peer.transport.Send(ctx, &Message{Method: initialized})
}
