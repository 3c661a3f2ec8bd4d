package httpserve

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/durable"
)

// tokensVersion is the format of the file of tokens.
const tokensVersion = 1

// A Token admits one agent. Only its digest is stored.
type Token struct {
	Agent   string    `json:"agent"`
	Digest  string    `json:"sha256"`
	Created time.Time `json:"created"`
}

type tokenFile struct {
	Version int     `json:"v"`
	Tokens  []Token `json:"tokens"`
}

func tokensPath() string { return filepath.Join(config.StateDir(), "tokens.json") }

func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Tokens returns the tokens in force.
func Tokens() ([]Token, error) {
	data, err := config.ReadText(tokensPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file tokenFile
	if err := config.DecodeJSON(tokensPath(), data, &file); err != nil {
		return nil, err
	}
	if file.Version != tokensVersion {
		return nil, config.Invalid("%s is in format %d, which this Warden does not know", tokensPath(), file.Version)
	}
	return file.Tokens, nil
}

// Issue makes an agent's token and returns it, for the only time.
func Issue(agent string) (secret string, err error) {
	unfit := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
	}
	if agent == "" || len(agent) > 64 || strings.ContainsFunc(agent, unfit) {
		return "", config.Invalid("an agent's name is up to 64 letters, digits, dots, dashes and underscores")
	}
	secret = "wdn_" + rand.Text() + rand.Text()
	return secret, update(agent, func(tokens []Token, at int) ([]Token, error) {
		if at >= 0 {
			return nil, config.Invalid("%s has a token already; `warden tokens revoke %[1]s` ends it", agent)
		}
		return append(tokens, Token{agent, digest(secret), time.Now().UTC().Truncate(time.Second)}), nil
	})
}

// Revoke ends an agent's token, in running gateways too.
func Revoke(agent string) error {
	return update(agent, func(tokens []Token, at int) ([]Token, error) {
		if at < 0 {
			return nil, config.Invalid("no agent named %q has a token", agent)
		}
		return slices.Delete(tokens, at, at+1), nil
	})
}

func update(agent string, change func(tokens []Token, at int) ([]Token, error)) error {
	unlock, err := durable.Lock(tokensPath())
	if err != nil {
		return err
	}
	defer unlock()
	tokens, err := Tokens()
	if err != nil {
		return err
	}
	if tokens, err = change(tokens, slices.IndexFunc(tokens, func(t Token) bool { return t.Agent == agent })); err != nil {
		return err
	}
	data, err := json.Marshal(tokenFile{tokensVersion, tokens}, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return durable.WriteFile(tokensPath(), append(data, '\n'), 0o600)
}
