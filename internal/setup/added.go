package setup

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/guard"
	"warden/internal/plain"
	"warden/internal/setup/packs"
)

const addKind = "add"

// added is the record of a server that was added to a client.
type added struct {
	Name  string `json:"name"`
	Scope string `json:"scope,omitempty"`
	// Policy is the digest of the policy, if the server was registered only for clients.
	Policy string `json:"policy,omitempty"`
}

// Plans returns the changes to Warden's own files, and those to the client's.
func (a *Addition) Plans() (own, client *edit.Plan, err error) {
	own, client = &edit.Plan{Kind: addKind}, &edit.Plan{Kind: addKind}
	own.Write(a.Policy.Path, a.text, 0o600) // The sandbox is in place before an entry leads to it.
	if a.PolicyFile != "" && !durable.Exists(a.PolicyFile) {
		own.Write(config.Absolute(a.PolicyFile), a.text, 0o600)
	}
	r, err := OpenRegistry(own)
	if err != nil {
		return nil, nil, err
	}
	record := added{Name: a.Entry.Name, Scope: a.Entry.Scope}
	held, taken := r.In(record.Scope)[record.Name]
	switch {
	case taken && !a.same(held):
		return nil, nil, config.Invalid("another server is registered as %s; choose a name with --name, or run `warden remove %s` first", record.Name, plain.ShellWord(record.Name))
	case taken:
		a.lock = nil
		if others := record.others(); len(others) > 0 {
			record = others[0]
		}
	default:
		r.Put(a.Entry)
		own.Say("Register %s as %s, pinned and in a sandbox", a.runtime.Release, record.Name)
		record.Policy = a.Policy.Digest
	}
	if a.Target.Client != "" {
		client.Data = edit.Value(record)
		err = a.planEntry(client)
	}
	return own, client, cmp.Or(err, own.Err(), client.Err())
}

// same reports whether a registered server is this one, at whatever version.
func (a *Addition) same(held config.Server) bool {
	l, known := packs.Parse(held)
	return !l.Runner && (known && l.Name == a.Pack.Name && slices.Equal(l.Args(), a.args) || sameServer(held, a.Entry.Server)) && maps.Equal(held.Env, a.Entry.Env)
}

func (a *Addition) planEntry(p *edit.Plan) error {
	binary, err := Binary(p)
	if err != nil {
		return err
	}
	f, err := p.Open(a.source.Path)
	if err != nil {
		return err
	}
	c, source := a.source.Client, a.source.In(f.Doc())
	key := append(slices.Clone(source.Key), a.Entry.Name)
	if raw := f.Get(key...); raw != nil && source.Entry(a.Entry.Name, raw).Protected() == a.Entry.Name {
		return nil
	} else if raw != nil {
		return config.Invalid("%s already has a server named %s; choose a name with --name, or protect that one with `warden setup`", c.Name, a.Entry.Name)
	}
	entry := launcher(binary, "serve", "--server", a.Entry.Name)
	if c.PassesVariables() { // Any other would need the values written down.
		entry = forwarding(c, entry, a.Entry.Server)
	}
	f.Set(c.Spell(entry), key...)
	p.Subject = subject(source.Path, key)
	p.Say("%s: add the server %s", c.Name, a.Entry.Name)
	return nil
}

// Apply carries out the plans. Only the client's is to be undone by `warden uninstall`.
func (a *Addition) Apply(own, client *edit.Plan) error {
	if a.lock != nil {
		if err := durable.WriteFile(config.LockPath(a.Entry.Scope, a.Entry.Name), a.lock, 0o600); err != nil {
			return err
		}
	}
	if err := settle(own); err != nil {
		return err
	}
	_, err := client.Apply()
	return err
}

// Advice says where the server's credentials have to be set.
func (a *Addition) Advice() string {
	names := strings.Join(a.Credentials(), ", ")
	switch {
	case names == "":
		return ""
	case a.Target.Client != "" && !a.source.Client.PassesVariables():
		return fmt.Sprintf("%s passes on no variables: put %s in the \"env\" of %s in %s.", a.source.Client.Name, names, a.Entry.Name, Short(a.source.Path))
	}
	return "Set " + names + " in the environment that your assistant starts in. Warden does not store the values."
}

// others returns the records of the same server in other clients.
func (r added) others() (records []added) {
	all, _ := edit.Manifests()
	for _, m := range all {
		if other := decode[added](m.Data); m.Kind == addKind && other.Name == r.Name && other.Scope == r.Scope {
			records = append(records, other)
		}
	}
	return records
}

// unregisterAdded follows the undoing of a plan. It removes a server that was
// added for clients, once the last of them has given it up. Its data stays.
func unregisterAdded(m *edit.Manifest) error {
	r := decode[added](m.Data)
	if m.Kind != addKind || r.Policy == "" || len(r.others()) > 0 {
		return nil
	}
	err := config.Update(func(registry *config.Registry) error {
		delete(registry.In(r.Scope), r.Name)
		return nil
	})
	if err != nil {
		return err
	}
	guard.Forget(config.Entry{Name: r.Name, Scope: r.Scope})
	if p, err := config.LoadPolicy(config.PolicyPath(r.Scope, r.Name)); err == nil && p.Digest == r.Policy {
		return os.Remove(p.Path)
	}
	return nil
}
