package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/setup"
)

func (m *Migration) hideServers() (err error) {
	switchedOff := m.Client.Projects()
	projects := append(slices.Sorted(maps.Keys(switchedOff)), m.request.Dir)
	references, configured := m.Client.References(projects), m.Client.WithSettings(projects)
	m.inPlace = m.startedInPlace()
	gateway, has := setup.Gateway(m.entries)
	if !has { // Rules may be waiting for it.
		gateway = clients.Entry{Name: config.Builtin, Source: clients.Source{Client: m.Client}}
	}
	if m.gateway, err = m.settings.Permissions(gateway, m.request.Dir); err != nil {
		return err
	}
	var found []string
	for _, e := range m.entries {
		if found = append(found, e.Name); !m.request.Servers.has(e.Name) {
			continue
		}
		rules, err := m.settings.Everywhere(e, configured)
		if err != nil {
			return err
		}
		if e.IsWarden() && e.Name == config.Builtin && !m.request.Servers.named(e.Name) {
			continue
		}
		why, losing := m.obstacle(e, switchedOff), ""
		if r, named := e.NamedIn(references); named && why == "" {
			losing = fmt.Sprintf("%s in %s names its tools, and would no longer apply to them", r.What, setup.Short(r.Path))
			if !m.request.Servers.named(e.Name) {
				why = losing + "; name it with --mcp to hide it anyway"
			}
		}
		if why != "" {
			m.leave("server", setup.Label(e), why)
		} else if err := m.hide(e, rules, losing); err != nil {
			return err
		}
	}
	m.leaveUnknown("server", m.request.Servers, found)
	return nil
}

// obstacle says why an entry cannot be hidden.
func (m *Migration) obstacle(e clients.Entry, switchedOff map[string][]string) string {
	_, known := m.registry.Find(setup.ScopeOf(e), e.Protected())
	switch {
	case e.IsWarden() && !known:
		return "it starts Warden itself"
	case e.Source.Scope == clients.Project:
		return "it is in " + setup.Short(e.Source.Path) + ", which belongs to the project"
	case e.Disabled:
		return "it is switched off"
	case m.Client.ID == clients.ClaudeCode && config.MatchTool(m.gateway.Deny, "call_tool"):
		return "Claude Code's settings do not admit Warden's call_tool"
	}
	for _, dir := range slices.Sorted(maps.Keys(switchedOff)) {
		if slices.Contains(switchedOff[dir], e.Name) && (e.Source.Dir == "" || e.Source.Dir == dir) {
			return "it is switched off in " + setup.Short(dir) + ", where Warden would switch it on"
		}
	}
	return e.Obstacle
}

func (m *Migration) hide(e clients.Entry, rules clients.Permissions, losing string) error {
	as, registered := m.registry.Find(setup.ScopeOf(e), e.Protected())
	if !registered {
		as = config.Entry{Scope: setup.ScopeOf(e), Server: e.Server}
		if as.Name, registered = setup.NameFor(m.registry.Registry, e, func(name string) bool { return m.inPlace[name] == nil }); registered {
			as.Server = m.registry.In(as.Scope)[as.Name]
		}
	}
	if e.Protected() != "" { // The entry is about to go, and may hold the only copy of a token.
		as.Server = as.WithEnv(setup.OwnVariables(e))
	}
	limits, err := m.restrict(&as, e, rules)
	if err != nil {
		return err
	}
	if losing != "" {
		limits += "; " + losing
	}
	if !registered && as.URL != "" && len(as.Headers) == 0 { // A client's own sign-in does not come along.
		limits += "; if it needs you to sign in: warden login " + as.Name
	}
	m.registry.Put(as)
	m.hidden = append(m.hidden, as)
	f, err := m.Plan.Open(e.Source.Path)
	if err != nil {
		return err
	}
	f.Replace(e.Raw, nil, e.Key()...)
	if m.loans = append(m.loans, setup.NewLoan(e, as)); !registered {
		m.record.Registered.Servers = append(m.record.Registered.Servers, as.Name)
	}
	if as.Name != e.Name {
		limits = fmt.Sprintf(" as %s, since another server has its name%s", as.Name, limits)
	}
	m.Plan.Say("%s: hide the server %s%s", m.Client.Name, setup.Label(e), limits)
	return nil
}

// restrict carries the user's per-tool rules into the registry, and describes them.
func (m *Migration) restrict(as *config.Entry, e clients.Entry, rules clients.Permissions) (string, error) {
	// If the user has allowed call_tool, nothing prompts any more for the tools that used to.
	if config.MatchTool(m.gateway.Allow, "call_tool") {
		as.AskTools = config.AlsoAsking(as.AskTools, config.AskingExcept(rules.Allow))
	}
	denied := slices.Concat(e.Server.DenyTools, rules.Deny)
	switch {
	case slices.ContainsFunc(m.inPlace[as.Name], func(id string) bool { return id != m.Client.ID }): // Another client starts it under rules of its own.
		if e.Server.AllowTools != nil {
			as.AskTools = config.AlsoAsking(as.AskTools, config.AskingExcept(e.Server.AllowTools))
		}
		rules.Ask = append(rules.Ask, denied...)
	case e.Server.AllowTools != nil && as.AllowTools != nil:
		as.AllowTools = slices.DeleteFunc(slices.Clone(as.AllowTools), func(tool string) bool { return !e.Server.Offers(tool) })
		as.DenyTools = union(as.DenyTools, denied)
	default:
		if as.DenyTools = union(as.DenyTools, denied); e.Server.AllowTools != nil {
			as.AllowTools = e.Server.AllowTools
		}
	}
	as.AskTools = config.AlsoAsking(as.AskTools, rules.Ask)
	var said string
	if len(as.DenyTools) > 0 {
		said += "; still denied: " + strings.Join(as.DenyTools, " ")
	}
	if len(as.AskTools) > 0 {
		said += "; a gate asks for: " + strings.Join(as.AskTools, " ")
	}
	return said, as.Validate()
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// startedInPlace returns, for each registered server, the clients that start it by name.
func (m *Migration) startedInPlace() map[string][]string {
	started := map[string][]string{}
	for _, c := range clients.All() {
		entries := slices.DeleteFunc(slices.Clone(m.entries), func(e clients.Entry) bool { return e.Source.Scope == clients.Project })
		if c.ID != m.Client.ID {
			entries, _ = c.Servers("") // A file that cannot be read starts nothing.
		}
		for _, e := range entries {
			started[e.Protected()] = append(started[e.Protected()], c.ID)
		}
	}
	return started
}
