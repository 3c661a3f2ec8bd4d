package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"warden/internal/config"
)

// A Challenge is a server's demand for authorization.
type Challenge struct {
	Status int    `json:"status"`
	Header string `json:"header,omitempty"` // WWW-Authenticate
}

// ChallengeOf returns the challenge in a response, if signing in could meet it.
func ChallengeOf(response *http.Response) (_ Challenge, ok bool) {
	c := Challenge{response.StatusCode, strings.Join(response.Header["Www-Authenticate"], ", ")}
	return c, c.Status == http.StatusUnauthorized || c.Status == http.StatusForbidden && strings.Contains(c.Header, "insufficient_scope")
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" {
			return cmp.Or(u.Port(), "443")
		}
		return cmp.Or(u.Port(), "80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// Loopback reports whether a host, given without its port, is this machine.
func Loopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func confidential(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && Loopback(u.Hostname())
}

// newClient returns a client for an issuer. Only metadata, which is fetched without credentials, may move to another origin.
func newClient(t http.RoundTripper) *http.Client {
	return &http.Client{Transport: t, Timeout: 20 * time.Second, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 5 || via[0].Method != http.MethodGet && !SameOrigin(next.URL, via[0].URL) {
			return errors.New("credentials do not follow a redirect to another origin")
		}
		return nil
	}}
}

// maxMetadata is the size limit of a document that describes a server or an issuer.
const maxMetadata = 1 << 20

// A discovery carries the requests of a login, whose URLs the server chooses. It
// notes what the issuer says of itself, which the SDK acts on but does not tell.
type discovery struct {
	inside bool // the server is on a private network itself
	issuer metadata
	// registration is made to ask for a secret if the issuer takes no client without one.
	registration *oauthex.ClientRegistrationMetadata
}

type metadata struct {
	Name        string   `json:"issuer"`
	TokenURL    string   `json:"token_endpoint"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	NamesItself bool     `json:"authorization_response_iss_parameter_supported"`
}

func (d *discovery) RoundTrip(request *http.Request) (*http.Response, error) {
	if !confidential(request.URL) {
		return nil, fmt.Errorf("%s is not reached over https", request.URL.Host)
	}
	if !d.inside && private(request.Context(), request.URL.Hostname()) {
		return nil, fmt.Errorf("a public server may not send Warden to the private address %s", request.URL.Host)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || request.Method != http.MethodGet {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadata+1))
	if err != nil {
		return nil, err
	} else if len(body) > maxMetadata {
		return nil, fmt.Errorf("the metadata at %s is %w", request.URL.Host, config.TooLarge(maxMetadata))
	}
	if response.StatusCode == http.StatusOK {
		d.note(request, body)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// note believes a document about an issuer only if it was asked for at that issuer: a server's own may claim anything.
func (d *discovery) note(request *http.Request, body []byte) {
	for request.Response != nil { // It has been redirected.
		request = request.Response.Request
	}
	var m metadata
	if json.Unmarshal(body, &m, jsontext.AllowDuplicateNames(true)) != nil || m.TokenURL == "" {
		return
	}
	if name, err := url.Parse(m.Name); err != nil || !SameOrigin(name, request.URL) {
		return
	}
	if d.issuer = m; slices.Contains(m.AuthMethods, "none") {
		return
	}
	for _, method := range []string{"client_secret_basic", "client_secret_post"} {
		if slices.Contains(m.AuthMethods, method) {
			d.registration.TokenEndpointAuthMethod = method
		}
	}
}

// refusal returns the error that an issuer's answer holds, or nil. Its words are shown only if they are that issuer's.
func (m metadata) refusal(answer url.Values) error {
	switch {
	case !answer.Has("error"):
		return nil
	case (m.NamesItself || answer.Has("iss")) && answer.Get("iss") != m.Name:
		return errors.New("the answer is not from the issuer that was asked")
	}
	return fmt.Errorf("the issuer refused: %.60q %.200q", answer.Get("error"), answer.Get("error_description"))
}

func private(ctx context.Context, host string) bool {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // Behind a proxy there may be none.
	return slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !ip.Unmap().IsGlobalUnicast() || ip.Unmap().IsPrivate() })
}
