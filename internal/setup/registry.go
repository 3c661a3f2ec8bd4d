package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
)

// A Registry is Warden's registry as a plan changes it.
type Registry struct {
	*config.Registry
	File *edit.File
}

// OpenRegistry adds the registry to a plan. Opening it before the clients' files
// means that a server is registered before it leaves them.
func OpenRegistry(p *edit.Plan) (*Registry, error) {
	r, err := config.Load()
	if err != nil {
		return nil, err
	}
	f, err := p.Open(config.RegistryPath())
	return &Registry{r, f}, err
}

// RegistryKey returns a server's place in the registry file.
func RegistryKey(scope, name string) []string {
	if scope == "" {
		return []string{"mcp_servers", name}
	}
	return []string{"projects", scope, "mcp_servers", name}
}

// Put plans that the registry holds e.
func (r *Registry) Put(e config.Entry) {
	if old, ok := r.In(e.Scope)[e.Name]; ok && edit.Same(edit.Value(old), edit.Value(e.Server)) {
		return
	}
	r.Versioned().Set(e.Server, RegistryKey(e.Scope, e.Name)...)
	r.In(e.Scope)[e.Name] = e.Server
}

// Versioned returns the file, about to be changed.
func (r *Registry) Versioned() *edit.File {
	if r.File.Get() == nil {
		r.File.Set(1, "version")
	}
	return r.File
}

// ScopeOf returns the registry scope of a client's entry.
func ScopeOf(e clients.Entry) string {
	if e.Source.Dir == "" {
		return ""
	}
	return config.Project(e.Source.Dir)
}

// reach returns only what says which server s is.
func reach(s config.Server) config.Server {
	return config.Server{Command: s.Command, Args: s.Args, Env: s.Env, Cwd: s.Cwd, URL: s.URL, Type: s.Type, Headers: s.Headers}
}

func sameServer(a, b config.Server) bool {
	return edit.Same(edit.Value(reach(a)), edit.Value(reach(b)))
}

// NameFor returns the name under which a client's entry belongs in the registry:
// its own, unless another server has that. A project's server may hide a user's
// of the same name only where mayHide says so.
func NameFor(r *config.Registry, e clients.Entry, mayHide func(name string) bool) (name string, registered bool) {
	scope, client := ScopeOf(e), strings.TrimSuffix(e.Source.Client.ID, "-cli")
	for n := 0; ; n++ {
		switch name = e.Name; {
		case n == 1:
			name += "-" + client
		case n > 1:
			name += fmt.Sprintf("-%s-%d", client, n)
		}
		held, taken := r.In(scope)[name]
		_, clash := r.Servers[name]
		if scope == "" {
			clash = slices.ContainsFunc(slices.Collect(maps.Values(r.Projects)), func(s config.Scope) bool {
				_, has := s.Servers[name]
				return has
			})
		}
		if (!taken || sameServer(held, e.Server)) && (!clash || mayHide(name)) {
			return name, taken
		}
	}
}

func decode[T any](raw []byte) (v T) {
	_ = json.Unmarshal(raw, &v) // For Warden's own records, in which absent means empty.
	return v
}
