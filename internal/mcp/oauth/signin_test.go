package oauth

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A world is a server at 127.0.0.1 and every issuer that it names, in memory. No request leaves the process.
type world struct {
	challenge, resource, issuer, client, token, answer string

	tokenStatus int
	asked       []*url.URL
	link        string
}

func honest() *world {
	return &world{
		challenge: `Bearer resource_metadata="http://127.0.0.1/about", scope="read"`,
		resource:  `{"resource":"http://127.0.0.1/mcp","authorization_servers":["https://issuer.example"]}`,
		issuer: `{"issuer":"https://issuer.example","authorization_endpoint":"https://issuer.example/in","token_endpoint":"https://issuer.example/grant",` +
			`"registration_endpoint":"https://issuer.example/register","code_challenge_methods_supported":["S256"],"client_id_metadata_document_supported":true}`,
		client: `{"client_id":"c"}`,
		token:  `{"access_token":"a","refresh_token":"r","token_type":"Bearer","expires_in":3600}`,
		answer: "code=c&iss=https://issuer.example",
	}
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	if w.asked = append(w.asked, r.URL); len(w.asked) > 100 {
		return nil, errors.New("too many requests")
	}
	body, status := w.issuer, http.StatusOK
	switch {
	case strings.HasSuffix(r.URL.Path, "/register"):
		body = w.client
	case r.Method == http.MethodPost:
		body, status = w.token, max(w.tokenStatus, status)
	case r.URL.Host == "127.0.0.1":
		body = w.resource
	}
	if body == "" {
		status = http.StatusNotFound
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

// signIn plays the person, who pastes the issuer's answer.
func (w *world) signIn(t *testing.T, s SignIn) (*Login, string, error) {
	network := http.DefaultTransport
	http.DefaultTransport = w
	t.Cleanup(func() { http.DefaultTransport = network })
	l := &Login{server: "http://127.0.0.1/mcp", path: filepath.Join(t.TempDir(), "login.json")}
	l.Remember(Challenge{http.StatusUnauthorized, w.challenge})
	pasted := make(chan string, 1)
	s.Pasted, s.Visit = pasted, func(link string) {
		page, _ := url.Parse(link)
		w.link = link
		pasted <- "?state=" + page.Query().Get("state") + "&" + w.answer
	}
	issuer, err := l.SignIn(t.Context(), s)
	return l, issuer, err
}

// FuzzSignIn checks that whatever a server and an issuer say, nothing goes anywhere in the clear,
// and a login is filed under no issuer that took no part in it.
func FuzzSignIn(f *testing.F) {
	w := honest()
	f.Add(w.challenge, w.resource, w.issuer, w.client, w.token, w.answer)
	f.Add("", "", "", w.client, w.token, "code=c")
	f.Add(w.challenge, w.resource, strings.ReplaceAll(w.issuer, "https://issuer.example/", "http://issuer.example/"), w.client, w.token, "error=no")
	f.Add(w.challenge, strings.Replace(w.resource, "{", `{"issuer":"https://bank.example","token_endpoint":"https://issuer.example/token",`, 1), "", w.client, w.token, "code=c")
	f.Fuzz(func(t *testing.T, challenge, resource, issuer, client, token, answer string) {
		w := &world{challenge: challenge, resource: resource, issuer: issuer, client: client, token: token, answer: answer}
		l, name, err := w.signIn(t, SignIn{})
		if link, _ := url.Parse(w.link); w.link != "" && !confidential(link) {
			t.Errorf("the person was sent to %s", w.link)
		}
		named, _ := url.Parse(name)
		tookPart := false
		for _, asked := range w.asked {
			if tookPart = tookPart || named != nil && SameOrigin(named, asked); !confidential(asked) {
				t.Errorf("%s was asked", asked)
			}
		}
		if stored, _ := l.read(); (err == nil) != (stored.Access != "") || err == nil && (!tookPart || stored.Issuer != name) {
			t.Errorf("signed in through %q (%v) after asking %v, and stored %+v", name, err, w.asked, stored)
		}
	})
}

func TestSignInFails(t *testing.T) {
	for want, change := range map[string]func(*world){
		`the issuer refused: "denied"`:         func(w *world) { w.answer = "error=denied&iss=https://issuer.example" },
		"not from the issuer that was asked":   func(w *world) { w.answer = "error=denied&iss=https://other.example" },
		"larger than the limit of 1 MiB":       func(w *world) { w.issuer += strings.Repeat(" ", maxMetadata) },
		"applications registered by hand, see": func(w *world) { w.client = "" },
	} {
		w := honest()
		change(w)
		if _, _, err := w.signIn(t, SignIn{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRegisteredClientGoesBeforeADocument(t *testing.T) {
	w := honest()
	if _, _, err := w.signIn(t, SignIn{Client: Client{ID: "mine"}, Metadata: "https://me.example/client.json"}); err != nil || !strings.Contains(w.link, "client_id=mine") {
		t.Errorf("sent to %s: %v", w.link, err)
	}
}

func TestOnlyTheIssuerEndsALogin(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kept   bool
	}{{403, "<html>", true}, {503, `{"error":"later"}`, true}, {400, `{"error":"invalid_grant"}`, false}, {200, `{"error":"bad_refresh_token"}`, false}} {
		w := honest()
		l, _, err := w.signIn(t, SignIn{})
		w.tokenStatus, w.token = c.status, c.body
		_, _ = l.Token(t.Context(), "a")
		if stored, _ := os.ReadFile(l.path); err != nil || strings.Contains(string(stored), "refresh_token") != c.kept {
			t.Errorf("after %d %s: %s, %v", c.status, c.body, stored, err)
		}
	}
}
