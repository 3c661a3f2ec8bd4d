// Package foreign puts the servers of somebody else's gateway in sandboxes.
//
// It reads a client's JSON or TOML, and YAML with a list of upstreams or a map of
// backends. It never changes that file, and it neither pins nor scans.
package foreign

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/setup"
	"warden/internal/setup/packs"
)

// A Config is a gateway's file, and the folder of its servers' policies.
type Config struct {
	Path, Policies string
	// Servers have a Command, unless they are remote.
	Servers []config.Entry

	// prefixed returns the file's text with words before the commands of the named servers.
	prefixed func(words map[string][]string) ([]byte, error)
}

// Read returns the gateway that a file describes.
func Read(path, policies string) (*Config, error) {
	c := &Config{Path: path, Policies: policies}
	read := c.readEntries
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".yaml" || ext == ".yml" {
		read = c.readYAML
	}
	if err := read(); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, s := range c.Servers {
		err := config.ValidName(s.Name) // It names a policy file.
		if seen[s.Name] {
			err = fmt.Errorf("two servers are named %s", s.Name)
		}
		if seen[s.Name] = true; err != nil && s.Name != config.Builtin {
			return nil, &config.InputError{File: path, Err: err}
		}
	}
	return c, nil
}

func (c *Config) readEntries() error {
	source, doc, err := clients.Identify(c.Path, config.Checkout("."))
	if err != nil {
		return err
	}
	entries, err := source.Entries(doc)
	for _, e := range entries {
		c.Servers = append(c.Servers, config.Entry{Name: e.Name, Server: e.Server})
	}
	c.prefixed = func(words map[string][]string) ([]byte, error) {
		p := &edit.Plan{}
		f, err := p.Open(c.Path)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if prefix := words[e.Name]; prefix != nil {
				f.Set(e.Launching(slices.Concat(prefix, e.Argv())), e.Key()...)
			}
		}
		text, err := f.Doc().Bytes()
		return text, errors.Join(err, p.Err())
	}
	return err
}

// Policy returns the file of a server's policy.
func (c *Config) Policy(name string) string {
	return filepath.Join(config.Absolute(c.Policies), name+".yaml")
}

// Describe says what kind a server is, and what policy it has.
func (c *Config) Describe(s config.Entry) (kind, policy string) {
	switch {
	case s.Command == "" && s.URL != "":
		return "remote", "-"
	case s.Command == "":
		return "no command", "-"
	case c.Policies == "":
		return "stdio", "-"
	}
	switch _, err := config.LoadPolicy(c.Policy(s.Name)); {
	case errors.Is(err, fs.ErrNotExist):
		return "stdio", "missing"
	case err != nil:
		return "stdio", "invalid: " + err.Error()
	}
	return "stdio", c.Policy(s.Name)
}

// Init writes a policy that grants a local server only the variables that its entry sets, unless it has one.
func (c *Config) Init(s config.Entry) (written bool, err error) {
	path := c.Policy(s.Name)
	if durable.Taken(path) {
		return false, nil
	}
	text, err := packs.Sandbox{Env: slices.Sorted(maps.Keys(s.Env))}.Policy(path)
	if err == nil {
		err = durable.WriteFile(path, text, 0o600)
	}
	return err == nil, err
}

func (c *Config) policyOf(name string) (*config.Policy, error) {
	policy, err := config.LoadPolicy(c.Policy(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = config.Invalid("%s has no policy at %s; 'warden gateway init' writes one", name, c.Policy(name))
	}
	return policy, err
}

// Wrapped returns the gateway's file with each local server started through `warden run`.
func (c *Config) Wrapped(binary, backend string) ([]byte, error) {
	words := map[string][]string{}
	for _, s := range c.Servers {
		if _, _, wrapped := setup.Wrapped(s.Argv()); wrapped || s.Command == "" {
			continue
		}
		policy, err := c.policyOf(s.Name)
		if err != nil {
			return nil, err
		}
		words[s.Name] = []string{binary, "run", "--policy", policy.Path, "--backend", backend, "--"}
	}
	return c.prefixed(words)
}

// A Launch is what it takes to start one server.
type Launch struct {
	Policy        *config.Policy
	Argv, Environ []string
	Dir           string
}

// Launch returns how to start a local server. Variables that are set win over those of its entry.
func (c *Config) Launch(name string) (l Launch, err error) {
	i := slices.IndexFunc(c.Servers, func(s config.Entry) bool { return s.Name == name })
	if i < 0 {
		return l, config.Invalid("%s has no server named %q; 'warden gateway list' shows those that it has", c.Path, name)
	}
	s := c.Servers[i].Server
	if s.Command == "" {
		return l, config.Invalid("%s is remote or has no command, so there is no process to sandbox", name)
	}
	if l.Policy, err = c.policyOf(name); err != nil {
		return l, err
	}
	s.Env = maps.Clone(s.Env)
	maps.DeleteFunc(s.Env, func(name, _ string) bool { _, set := os.LookupEnv(name); return set })
	s, unset := s.Expanded()
	if unset != "" {
		return l, config.Invalid("%s needs variables that are %s", name, unset)
	}
	_, l.Argv, _ = setup.Wrapped(s.Argv())
	l.Environ, l.Dir = os.Environ(), s.Cwd
	for name, value := range s.Env {
		l.Environ = append(l.Environ, name+"="+value)
	}
	return l, nil
}
