// Package oauth signs a person in to remote servers and keeps the tokens fresh.
//
// A login belongs to one server's URL and to the issuer that granted it: its
// access token goes to that server only, its refresh token and client secret to
// that issuer only. It is kept in a private file, which any program of the same user can read.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"warden/internal/config"
	"warden/internal/durable"
)

// recordVersion is the format of a login's file.
const recordVersion = 1

// A record is a login as it is stored.
type record struct {
	Version int `json:"v"`
	// Challenge is the server's latest refusal, which says what the next login has to ask for.
	Challenge Challenge `json:"challenge,omitzero"`

	Issuer   string   `json:"issuer,omitempty"`
	Resource string   `json:"resource,omitempty"`
	Client   Client   `json:"client,omitzero"`
	Scopes   []string `json:"scopes,omitempty"`

	TokenURL  string           `json:"token_url,omitempty"`
	AuthStyle oauth2.AuthStyle `json:"auth_style,omitzero"`
	Access    string           `json:"access_token,omitempty"`
	Refresh   string           `json:"refresh_token,omitempty"`
	Expires   time.Time        `json:"expires,omitzero"`
	RenewAt   time.Time        `json:"renew_at,omitzero"`
}

// A Client is how Warden is known to an issuer.
type Client struct {
	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"`
	// Own is set if a person registered it, so that it serves later logins too.
	Own  bool `json:"own,omitzero"`
	Port int  `json:"port,omitzero"` // of its redirect URL, if that is fixed
}

func (r *record) take(token *oauth2.Token) {
	r.Access, r.Refresh, r.Expires, r.RenewAt = token.AccessToken, token.RefreshToken, token.Expiry, time.Time{}
	if !token.Expiry.IsZero() {
		r.RenewAt = token.Expiry.Add(-min(time.Minute, time.Until(token.Expiry)/4))
	}
}

// due reports whether the token can and should be renewed.
func (r *record) due(refused string) bool {
	return r.Refresh != "" && (r.Access == refused || !r.RenewAt.IsZero() && time.Now().After(r.RenewAt))
}

// A Login is the stored authorization for one server, if there is any. It follows
// its file, so it sees what other processes do. A nil Login has no token.
type Login struct {
	server, path string

	mu     sync.Mutex
	stamp  durable.Stamp
	record record
}

// For returns the login for a server's URL.
func For(server string) *Login {
	sum := sha256.Sum256([]byte(server))
	return &Login{server: server, path: filepath.Join(config.StateDir(), "logins", hex.EncodeToString(sum[:16])+".json")}
}

func (l *Login) read() (r record, err error) {
	data, err := config.ReadText(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil && (json.Unmarshal(data, &r) != nil || r.Version != recordVersion) {
		return record{}, fmt.Errorf("the login in %s cannot be read; `warden login` replaces it", l.path)
	}
	return r, err
}

func (l *Login) write(r record) error {
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return durable.WriteFile(l.path, data, 0o600)
}

// Token returns the access token, or "". It is renewed first if it is about to expire or is the refused one.
func (l *Login) Token(ctx context.Context, refused string) (_ string, err error) {
	if l == nil {
		return "", nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if stamp := durable.StampOf(l.path); stamp != l.stamp {
		if l.record, err = l.read(); err != nil {
			return "", err
		}
		l.stamp = stamp
	}
	if l.record.due(refused) {
		err = l.renew(ctx, refused)
	}
	// While the issuer is out of reach, a token that is still good stays in use.
	if err != nil && l.record.Access != refused && time.Now().Before(l.record.Expires) {
		l.record.RenewAt, err = time.Now().Add(5*time.Second), nil
	}
	return l.record.Access, err
}

// renew holds the file's lock throughout: a refresh token may work only once, and using it twice can end the login.
func (l *Login) renew(ctx context.Context, refused string) error {
	unlock, err := durable.Lock(l.path)
	if err != nil {
		return err
	}
	defer unlock()
	if l.record, err = l.read(); err != nil || !l.record.due(refused) {
		return err
	}
	r := &l.record
	// Not to be cancelled, or the new refresh token could be lost on its way.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, newClient(http.DefaultTransport))
	// Unlike oauth2's own refresh, this can name the resource, as MCP requires.
	token, err := (&clientcredentials.Config{
		ClientID: r.Client.ID, ClientSecret: r.Client.Secret, TokenURL: r.TokenURL, AuthStyle: r.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.Refresh}, "resource": {r.Resource}},
	}).Token(ctx)
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		r.take(token)
	case !answered:
		return fmt.Errorf("renewing the login: %w", err)
	case !isFinal(refusal):
		return fmt.Errorf("renewing the login: the issuer answered HTTP %d", refusal.Response.StatusCode)
	default: // The login is over; the server's next refusal sends a person to make another.
		r.Refresh = ""
	}
	return l.write(*r)
}

// isFinal tells an issuer's own refusal from a failure that may pass, such as the page of a proxy in front of it.
func isFinal(refusal *oauth2.RetrieveError) bool {
	status := refusal.Response.StatusCode
	return status == http.StatusBadRequest || status == http.StatusUnauthorized ||
		refusal.ErrorCode != "" && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
}

// Remember keeps a server's refusal for the next login, which may not be able to provoke the same.
func (l *Login) Remember(c Challenge) {
	unlock, err := durable.Lock(l.path)
	if err != nil {
		return
	}
	defer unlock()
	if r, err := l.read(); err == nil && r.Challenge != c {
		r.Challenge = c
		_ = l.write(r)
	}
}

// ChangedSince reports whether a person may have signed in since then.
func (l *Login) ChangedSince(then time.Time) bool {
	info, err := os.Stat(l.path)
	return err == nil && info.ModTime().After(then)
}

// Forget removes the login, and reports whether it had a token.
func (l *Login) Forget() (had bool, err error) {
	if durable.StampOf(l.path) == (durable.Stamp{}) {
		return false, nil
	}
	unlock, err := durable.Lock(l.path)
	if err != nil {
		return false, err
	}
	defer unlock()
	r, _ := l.read()
	return r.Access != "", os.Remove(l.path)
}
