package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/plain"
)

// A listing is a client's entry, with the user's rules for its tools.
type listing struct {
	clients.Entry
	rules clients.Permissions
}

// A candidate is one server, and the entries in clients that start it.
type candidate struct {
	config.Entry // as it will be registered
	entries      []listing
	registered   bool // the registry has it already

	// What the trial found.
	variant variant
	lock    []byte
	failure error
	refused error // why it is not in its sandbox
}

// admits reports whether an entry can be protected, and notes why if it cannot.
func (s *Setup) admits(e clients.Entry) bool {
	switch {
	case e.IsWarden():
		s.wardens = append(s.wardens, e)
	case e.Disabled || e.Source.Dir != "" && !durable.Exists(e.Source.Dir):
	case e.Source.Scope == clients.Project:
		s.gap(e, "it is in "+Short(e.Source.Path)+", which belongs to the project", "warden pin --config "+plain.ShellWord(e.Source.Path))
	case e.Obstacle != "":
		s.gap(e, e.Obstacle, wrapAdvice(e))
	case s.skips("servers") || s.skips(e.Name):
		s.gap(e, "you skipped it", "warden setup")
	default:
		return true
	}
	return false
}

// nominate adds an entry to the candidate that it starts, which may be a new one.
func (s *Setup) nominate(e listing) {
	scope := ScopeOf(e.Entry)
	name, taken := NameFor(s.names, e.Entry, func(string) bool { return false })
	if i := slices.IndexFunc(s.candidates, func(c *candidate) bool { return c.Name == name && c.Scope == scope }); i >= 0 {
		s.candidates[i].entries = append(s.candidates[i].entries, e)
		return
	}
	if !taken {
		server := reach(e.Server)
		server.StartTimeout = e.Server.StartTimeout
		s.names.In(scope)[name] = server
	}
	as := config.Entry{Name: name, Scope: scope, Server: s.names.In(scope)[name]}
	s.candidates = append(s.candidates, &candidate{Entry: as, entries: []listing{e}, registered: taken})
}

func wrapAdvice(e clients.Entry) string {
	if e.Server.Command == "" {
		return "warden doctor"
	}
	return fmt.Sprintf("warden wrap --client %s --server %s --policy FILE", e.Source.Client.ID, plain.ShellWord(e.Name))
}

// try finds the safest variant of a server that answers through Warden.
func (s *Setup) try(ctx context.Context, c *candidate) {
	dir := c.entries[0].Source.Dir
	if c.registered { // With the user's own policy, lock and login.
		_, c.failure = answers(ctx, c.Entry, dir)
		return
	}
	own, err := config.ReadFile(config.PolicyPath(c.Scope, c.Name), config.MaxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.failure = err
		return
	}
	var variants []variant
	variants, c.refused = s.variants(ctx, c.Entry)
	for _, v := range variants {
		policy := v.policy
		if own != nil { // A policy that the user has written is never replaced.
			if policy = own; v.policy != nil {
				continue
			}
		}
		e := config.Entry{Name: c.Name, Scope: c.Scope, Server: v.server}
		if _, c.lock, c.failure = rehearse(ctx, e, dir, policy); c.failure == nil {
			c.Entry, c.variant = e, v
			return
		}
		if v.policy != nil {
			c.refused = c.failure
		}
	}
}

// protect plans that each entry of the candidate starts it through Warden.
func (s *Setup) protect(p *edit.Plan, r *Registry, c *candidate, binary string) (loans []Loan, err error) {
	as := c.Entry
	for _, e := range c.entries {
		// The client goes on enforcing its own rules, except on a call through the five tools.
		if s.unprompted {
			as.AskTools = config.AlsoAsking(as.AskTools, config.AskingExcept(e.rules.Allow))
		}
		if e.Server.AllowTools != nil {
			as.AskTools = config.AlsoAsking(as.AskTools, config.AskingExcept(e.Server.AllowTools))
		}
		as.AskTools = config.AlsoAsking(as.AskTools, slices.Concat(e.rules.Ask, e.rules.Deny, e.Server.DenyTools))
	}
	r.Put(as)
	for _, e := range c.entries {
		loans = append(loans, NewLoan(e.Entry, as))
	}
	if c.failure != nil { // It is registered only so that `warden login` knows it.
		p.Say("Register %s, so that you can sign in to it", c.Name)
		return loans, nil
	}
	for _, e := range c.entries {
		f, err := p.Open(e.Source.Path)
		if err != nil {
			return nil, err
		}
		client := e.Source.Client
		// Made against the entry that was tried, so that a newer one is noticed and not lost.
		f.Replace(e.Raw, e.Reaching(forwarding(client, launcher(binary, "serve", "--server", c.Name), e.Server)), e.Key()...)
		line := fmt.Sprintf("%s: start the server %s through Warden, under the same name", client.Name, Label(e.Entry))
		if intent := s.intent(e.Server); intent != "" && !c.registered {
			line += "; " + intent
		}
		p.Say("%s", line)
	}
	return loans, nil
}

// OwnVariables returns those that the user has set in an entry that starts Warden.
func OwnVariables(e clients.Entry) map[string]string {
	env := maps.Clone(e.Server.Env)
	maps.DeleteFunc(env, func(name, value string) bool {
		return value == "${"+name+"}" || value == "${"+name+":-}" || slices.Contains(Variables(), name)
	})
	return env
}

// overriding returns those of [OwnVariables] that have no effect, because the registry sets them too.
func overriding(e clients.Entry, held config.Entry) map[string]string {
	env, passed := OwnVariables(e), clients.Needs(held.Server)
	maps.DeleteFunc(env, func(name, value string) bool {
		old, set := held.Env[name]
		return !set || old == value || slices.Contains(passed, name)
	})
	return env
}

// startsNothing reports whether the entry names its program by a path that is gone.
func startsNothing(e clients.Entry) bool {
	return filepath.IsAbs(e.Server.Command) && !durable.Exists(e.Server.Command)
}

// refresh brings an entry that already starts Warden up to date.
func refresh(p *edit.Plan, r *Registry, e clients.Entry, binary string) error {
	if e.Source.Scope == clients.Project {
		return nil
	}
	held, _ := r.Find(ScopeOf(e), e.Protected())
	if env := overriding(e, held); len(env) > 0 {
		held.Server = held.WithEnv(env)
		r.Put(held)
		p.Say("%s: take the new %s of %s into the registry", e.Source.Client.Name, strings.Join(slices.Sorted(maps.Keys(env)), ", "), Label(e))
	}
	if !startsNothing(e) || filepath.Base(e.Server.Command) != binaryName() {
		return nil
	}
	f, err := p.Open(e.Source.Path)
	if err == nil {
		f.Set(e.Launching(append([]string{binary}, e.Argv()[1:]...)), e.Key()...)
		p.Say("%s: point %s at this copy of Warden", e.Source.Client.Name, Label(e))
	}
	return err
}
