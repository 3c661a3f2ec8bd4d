package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Builtin is the server name of the tools that Warden provides itself.
const Builtin = "warden"

// A Server says how to reach one MCP server: by Command or at URL.
type Server struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`

	URL     string            `json:"url,omitempty"`
	Type    string            `json:"type,omitempty"` // "sse" skips the attempt at Streamable HTTP
	Headers map[string]string `json:"headers,omitempty"`

	StartTimeout Seconds `json:"start_timeout_s,omitzero"` // 30 if unset
	CallTimeout  Seconds `json:"call_timeout_s,omitzero"`  // none if unset
	IdleTimeout  Seconds `json:"idle_timeout_s,omitzero"`  // never stopped if unset

	// Tool names or globs. A nil allow list allows all, an empty one none; deny wins.
	AllowTools []string `json:"allow_tools,omitzero"`
	DenyTools  []string `json:"deny_tools,omitempty"`
	// AskTools need a person's approval for each call through the five tools.
	AskTools []string `json:"ask_tools,omitempty"`

	Unknown jsontext.Value `json:",embed"`
}

// Argv returns the server's command line.
func (s Server) Argv() []string { return append([]string{s.Command}, s.Args...) }

// Launching returns s with another command line.
func (s Server) Launching(argv []string) Server {
	s.Command, s.Args = argv[0], argv[1:]
	return s
}

// WithEnv returns s with more variables. It leaves the map of s as it is.
func (s Server) WithEnv(env map[string]string) Server {
	if len(env) > 0 {
		merged := make(map[string]string, len(s.Env)+len(env))
		maps.Copy(merged, s.Env)
		maps.Copy(merged, env)
		s.Env = merged
	}
	return s
}

// Seconds is a duration as the registry spells it.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// An Entry is a registered server with its name.
type Entry struct {
	Name  string `json:"name"`
	Scope string `json:"scope,omitempty"` // its project, or "" for a user's server
	Server
}

// Validate reports why the entry cannot be used.
func (e Entry) Validate() error {
	if err := ValidName(e.Name); err != nil {
		return err
	}
	if err := e.validate(); err != nil {
		return fmt.Errorf("server %q: %w", e.Name, err)
	}
	return nil
}

func (s Server) validate() error {
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New("it needs either a command or a url")
	case s.StartTimeout < 0 || s.CallTimeout < 0 || s.IdleTimeout < 0:
		return errors.New("a timeout cannot be negative")
	case s.URL != "" && !strings.Contains(s.URL, "${"):
		if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("its url must start with http:// or https://")
		}
	}
	for _, glob := range slices.Concat(s.AllowTools, s.DenyTools, s.AskTools) {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("tool pattern %q: %w", glob, err)
		}
	}
	return nil
}

// ValidName reports why name cannot be a server's. It becomes a file name on any system.
func ValidName(name string) error {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|`, r) }
	switch {
	case name == Builtin:
		return fmt.Errorf("the server name %q is reserved for Warden's own tools", name)
	case name == "" || len(name) > 128 || name[0] == '.' || name[0] == '-' || strings.ContainsFunc(name, unfit):
		return fmt.Errorf(`%q is not a usable server name: use up to 128 characters, none of /\:*?"<>| and no leading dot or dash`, name)
	}
	return nil
}

// ParseHeaders reads HTTP headers given as "Name=value" or "Name: value". An
// error does not repeat the word, which may be a secret.
func ParseHeaders(words []string) (map[string]string, error) {
	headers := map[string]string{}
	for i, word := range words {
		at := strings.IndexAny(word, "=:")
		if at < 1 || strings.Contains(strings.TrimSpace(word[:at]), " ") {
			return nil, Invalid("header %d is not of the form Name=value or 'Name: value'", i+1)
		}
		headers[strings.TrimSpace(word[:at])] = strings.TrimSpace(word[at+1:])
	}
	return headers, nil
}
