package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"warden/internal/durable"
)

// A SignIn says how to sign a person in.
type SignIn struct {
	// Client is one that the person registered with the issuer. Without an ID, Warden registers itself.
	Client Client
	// Metadata is the URL of a client ID metadata document, for an issuer that takes one.
	Metadata string
	// Scopes, if set, replace those that the server asks for.
	Scopes []string
	// Visit sends the person to the issuer's page.
	Visit func(link string)
	// Pasted brings the address that the browser ended at, if that is on another machine.
	Pasted <-chan string
}

// SignIn runs the authorization code flow, stores the tokens and returns who issued them.
// It answers the challenge that was last remembered.
func (l *Login) SignIn(ctx context.Context, s SignIn) (issuer string, err error) {
	server, err := url.Parse(l.server)
	if err != nil || !confidential(server) {
		return "", errors.New("a login needs an https URL, since its token would cross the network in the clear")
	}
	server.RawQuery, server.Fragment = "", "" // Not part of the resource's name, and maybe secret.
	old, _ := l.read()
	a := &attempt{SignIn: s, old: old, found: &discovery{inside: private(ctx, server.Hostname())}}
	if err := a.run(ctx, server); err != nil {
		return "", err
	}
	unlock, err := durable.Lock(l.path)
	if err != nil {
		return "", err
	}
	defer unlock()
	return a.login.Issuer, l.write(a.login)
}

// An attempt is one run of the flow. The SDK leads it, and calls back at each step.
type attempt struct {
	SignIn
	old, login record
	found      *discovery
	listener   net.Listener
}

func (a *attempt) run(ctx context.Context, server *url.URL) (err error) {
	a.login = record{Challenge: a.old.Challenge, Client: a.Client}
	client, boundTo := &a.login.Client, ""
	if client.Own = client.ID != ""; !client.Own && a.old.Client.Own {
		*client, boundTo = a.old.Client, a.old.Issuer
		client.Port = cmp.Or(a.Client.Port, client.Port)
	}
	if a.listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(client.Port)); err != nil {
		return err
	}
	defer a.listener.Close()
	handler, err := auth.NewAuthorizationCodeHandler(a.config(boundTo))
	if err != nil {
		return err
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}, Body: http.NoBody}
	if a.old.Challenge.Header != "" {
		refusal.Header.Set("WWW-Authenticate", a.old.Challenge.Header)
	}
	if err := handler.Authorize(ctx, &http.Request{URL: server}, refusal); err != nil {
		return a.explain(err)
	}
	return nil
}

// explain keeps the first line of an error, which may quote a whole page, and says what can be done.
func (a *attempt) explain(err error) error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	switch {
	case a.found.issuer.Name == "" && a.old.Challenge.Status == 0:
		return errors.New("the server has not asked for a login, and names no issuer")
	case a.login.Resource == "" && strings.Contains(line, "regist"):
		return fmt.Errorf("%.300s\nFor an issuer that wants applications registered by hand, see `warden login --help`", line)
	}
	return fmt.Errorf("%.300s", line)
}

// config offers the ways in which Warden can be known to the issuer. A stored client is good only for the issuer that it is bound to.
func (a *attempt) config(boundTo string) *auth.AuthorizationCodeHandlerConfig {
	redirect := "http://" + a.listener.Addr().String() + "/callback"
	a.found.registration = &oauthex.ClientRegistrationMetadata{
		ClientName: "Warden", RedirectURIs: []string{redirect},
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: "none",
	}
	c := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: newClient(a.found),
		ScopeFilter: a.scopes, AuthorizationCodeFetcher: a.fetchCode, NewTokenSource: a.granted,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: a.found.registration},
	}
	// The specification puts a registered client first, and the SDK the document. One named now goes before one remembered.
	if a.Metadata != "" && a.Client.ID == "" {
		c.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: a.Metadata}
	}
	if client := a.login.Client; client.Own {
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: client.ID, Issuer: boundTo}
		if client.Secret != "" {
			c.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: client.Secret}
		}
	}
	return c
}

func (a *attempt) scopes(asked []string) []string {
	if a.Scopes != nil {
		return a.Scopes
	}
	if a.old.Issuer == a.found.issuer.Name { // Asking for more must not lose what was granted.
		asked = slices.Concat(asked, a.old.Scopes)
	}
	return slices.Compact(slices.Sorted(slices.Values(asked)))
}

func (a *attempt) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	link, err := url.Parse(args.URL)
	if err != nil || !confidential(link) {
		return nil, errors.New("the issuer's sign-in page is not an https URL")
	}
	a.login.Resource = link.Query().Get("resource")
	answer, err := a.await(ctx, link)
	if err = cmp.Or(err, a.found.issuer.refusal(answer)); err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

func (a *attempt) granted(_ context.Context, used *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	r := &a.login
	r.Client.Own = r.Client.Own && r.Client.ID == used.ClientID
	r.Client.ID, r.Client.Secret, r.Scopes = used.ClientID, used.ClientSecret, used.Scopes
	r.TokenURL, r.AuthStyle = used.Endpoint.TokenURL, used.Endpoint.AuthStyle
	if r.Issuer = a.found.issuer.Name; r.TokenURL != a.found.issuer.TokenURL { // The oldest issuers have no metadata.
		r.Issuer = strings.TrimSuffix(r.TokenURL, "/token")
	}
	r.take(token)
	return oauth2.StaticTokenSource(token), nil
}

// await sends the person to link and waits for the issuer's answer to that very request.
func (a *attempt) await(ctx context.Context, link *url.URL) (url.Values, error) {
	state, answers := link.Query().Get("state"), make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state { // Any page can make the browser come here.
			http.Error(w, "This is not the answer that Warden is waiting for.", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, "Warden has the answer. You can close this page and go back to the terminal.\n")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = callback.Serve(a.listener) }()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond) // For the page to go out.
		defer cancel()
		_ = callback.Shutdown(ctx)
	}()
	a.Visit(link.String())
	select {
	case answer := <-answers:
		return answer, nil
	case address := <-a.Pasted:
		_, query, _ := strings.Cut(strings.TrimSpace(address), "?")
		if answer, _ := url.ParseQuery(query); answer.Get("state") == state {
			return answer, nil
		}
		return nil, errors.New("that is not the address that this sign-in ended at")
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
