package migrate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/guard"
	"warden/internal/mcp"
	"warden/internal/setup"
)

// ErrUnknown reports an id that names no migration.
var ErrUnknown = errors.New("there is no migration with that id; `warden list` shows those there are")

// A Restoration is the reversal of one migration.
type Restoration struct {
	// Summary is what it undoes.
	Summary []string

	manifest *edit.Manifest
	plan     *edit.Plan // or else the reversal of a manifest in the original's format
	servers  []string   // that the plan unregisters
}

// PlanRestore finds a migration, and changes nothing.
func PlanRestore(id string) (*Restoration, error) {
	manifests, err := edit.Manifests()
	if err != nil {
		return nil, err
	}
	for _, m := range manifests {
		if m.Kind == "migrate" && m.ID == id {
			return &Restoration{Summary: m.Summary, manifest: m}, nil
		}
	}
	p := &edit.Plan{Kind: "restore"}
	r, err := config.Load()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(r.Migrations, func(raw jsontext.Value) bool { return mcp.GetString(raw, "id") == id })
	switch {
	case i < 0:
		return nil, ErrUnknown
	case mcp.Get(r.Migrations[i], "claude_actions") == nil:
		return nil, fmt.Errorf("the manifest of migration %s is not in %s, so it cannot be restored from here", id, config.StateDir())
	}
	var old legacy
	if err := config.DecodeJSON(config.RegistryPath(), r.Migrations[i], &old); err != nil {
		return nil, err
	}
	if err := old.reverse(p, r.Migrations[i]); err != nil {
		return nil, err
	}
	return &Restoration{Summary: p.Summary, plan: p, servers: old.Registered.Servers}, nil
}

// Run restores. It returns a line for each thing that is not as it was before the migration.
func (r *Restoration) Run() (notes []string, err error) {
	if r.manifest != nil {
		if notes, err = setup.HandBack(r.manifest); err != nil {
			return notes, err
		}
		return notes, dropGateway(r.manifest.Subject)
	}
	m, err := r.plan.Apply()
	if err != nil {
		return nil, err
	}
	for _, name := range r.servers {
		guard.Forget(config.Entry{Name: name})
	}
	return nil, m.Forget()
}

// dropGateway takes the five tools out of a client again, once nothing is left behind them.
func dropGateway(client string) error {
	manifests, err := edit.Manifests()
	if err != nil || slices.ContainsFunc(manifests, func(m *edit.Manifest) bool { return m.Kind == "migrate" && m.Subject == client }) {
		return err
	}
	if r, err := config.Load(); err != nil || len(setup.AddedBehind(r, client, manifests)) > 0 {
		return err
	}
	for _, m := range slices.Backward(manifests) {
		if m.Kind == setup.GatewayKind && m.Subject == client {
			// Other entries may have come to rely on the copy of Warden that it made.
			m.Files = slices.DeleteFunc(m.Files, func(f *edit.File) bool { return f.Whole })
			if _, err := m.Undo(); err != nil {
				return err
			}
		}
	}
	return nil
}
