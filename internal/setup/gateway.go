package setup

import (
	"slices"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
)

// GatewayKind is the kind of plan that gives a client the five tools. Its subject is the client.
const GatewayKind = "five-tools"

// Gateway returns the user's entry that starts Warden's five tools.
func Gateway(entries []clients.Entry) (clients.Entry, bool) {
	for _, e := range entries {
		if args, is := e.Warden(); is && !e.Disabled && e.Source.Scope == clients.User && (len(args) == 0 || slices.Equal(args, []string{"serve"})) {
			return e, true
		}
	}
	return clients.Entry{}, false
}

// PlanGateway plans that a client has the five tools, and passes them the variables that servers refer to.
// Entries are the client's.
func PlanGateway(c clients.Client, entries []clients.Entry, servers []config.Server) (*edit.Plan, error) {
	p := &edit.Plan{Kind: GatewayKind, Subject: c.ID}
	if e, ok := Gateway(entries); ok {
		f, err := p.Open(e.Source.Path)
		if err != nil {
			return nil, err
		}
		if raw, _ := edit.Merge(e.Reaching(e.Server), e.Reaching(forwarding(c, e.Server, servers...)), e.Raw); !edit.Same(raw, e.Raw) {
			f.Replace(e.Raw, raw, e.Key()...)
			p.Say("%s: pass %s the variables that its servers need", c.Name, e.Name)
		}
		return p, nil
	}
	return p, addGateway(p, c, entries, servers)
}

func addGateway(p *edit.Plan, c clients.Client, entries []clients.Entry, servers []config.Server) error {
	binary, err := Binary(p)
	if err != nil {
		return err
	}
	source, err := c.Source(clients.User, "")
	if err != nil {
		return err
	}
	f, err := p.Open(source.Path)
	if err != nil {
		return err
	}
	name := config.Builtin
	for slices.ContainsFunc(entries, func(e clients.Entry) bool { return e.Name == name && e.Source.Scope != clients.Project }) {
		name += "-gateway"
	}
	f.Set(c.Spell(forwarding(c, launcher(binary, "serve"), servers...)), append(source.In(f.Doc()).Key, name)...)
	if c.ID == clients.Gemini && len(edit.Elements(f.Get("mcp", "allowed"))) > 0 {
		f.Append(name, "mcp", "allowed")
	}
	p.Say("%s: add the server %s, with its five tools", c.Name, name)
	r, err := config.Load()
	if err != nil {
		return err
	}
	var earlier []place
	for _, e := range r.All() {
		earlier = append(earlier, place{e.Scope, e.Name})
	}
	if len(earlier) > 0 {
		p.Say("%s: through those it also reaches the servers that are registered already (%d)", c.Name, len(earlier))
	}
	p.Data = edit.Value(earlier)
	return p.Err()
}

// A place identifies a registered server.
type place struct {
	Scope string `json:"scope"`
	Name  string `json:"name"`
}

// AddedBehind returns the servers that have been registered since one of the
// manifests gave a client the five tools, and that came from no client.
func AddedBehind(r *config.Registry, client string, manifests []*edit.Manifest) []config.Entry {
	i := slices.IndexFunc(manifests, func(m *edit.Manifest) bool { return m.Kind == GatewayKind && m.Subject == client && m.Data != nil })
	if i < 0 {
		return nil
	}
	explained := decode[[]place](manifests[i].Data)
	for _, m := range manifests {
		for _, loan := range loansOf(m) {
			explained = append(explained, place{loan.As.Scope, loan.As.Name})
		}
	}
	return slices.DeleteFunc(r.All(), func(e config.Entry) bool { return slices.Contains(explained, place{e.Scope, e.Name}) })
}
