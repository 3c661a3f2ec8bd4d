package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/durable"
)

// registryVersion is the format that this build writes. A file without one is version 1.
const registryVersion = 1

// A Registry lists the servers and skills behind Warden.
type Registry struct {
	Version  int               `json:"version"`
	Servers  map[string]Server `json:"mcp_servers"`
	Projects map[string]Scope  `json:"projects,omitempty"` // by the project's folder

	SkillDirs  []string         `json:"skill_dirs"`
	Migrations []jsontext.Value `json:"migrations"` // manifests, each with an "id"
	Routing    Routing          `json:"routing"`
	AutoStart  []string         `json:"auto_start"`

	// Ledger is another file, or a PostgreSQL URL.
	Ledger string `json:"ledger,omitempty"`
	// AdminApproval is "host" if the assistant's own prompt stands in for a gate.
	AdminApproval string `json:"admin_approval,omitempty"`

	Unknown jsontext.Value `json:",embed"`
}

// A Scope holds the servers of one project. They hide the user's servers of the same name.
type Scope struct {
	Servers map[string]Server `json:"mcp_servers"`
	Unknown jsontext.Value    `json:",embed"`
}

// Load reads the registry. A missing or empty file is an empty registry.
func Load() (*Registry, error) {
	path := RegistryPath()
	r := &Registry{}
	data, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) > 0 {
		if err := DecodeJSON(path, data, r); err != nil {
			return nil, err
		}
	}
	if err := r.validate(); err != nil {
		return nil, &InputError{File: path, Err: err}
	}
	return r, nil
}

// Update applies change to the registry under its lock, and saves the result
// unless change fails.
func Update(change func(*Registry) error) error {
	path := RegistryPath()
	unlock, err := durable.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	r, err := Load()
	if err != nil {
		return err
	}
	if err := change(r); err != nil {
		return err
	}
	if err := r.validate(); err != nil {
		return &InputError{Err: err}
	}
	r.Version = registryVersion
	data, err := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(data, '\n'), 0o600)
}

// validate leaves servers to [Entry.Validate], so that one bad entry harms no other.
func (r *Registry) validate() error {
	if r.Version > registryVersion {
		return fmt.Errorf("version %d was written by a newer Warden; this one reads version %d", r.Version, registryVersion)
	}
	if !slices.Contains([]string{"", "gate", "host"}, r.AdminApproval) {
		return fmt.Errorf(`admin_approval is %q; it must be "gate" or "host"`, r.AdminApproval)
	}
	return r.Routing.Validate()
}

// Entries returns the servers that a project sees, sorted by name.
func (r *Registry) Entries(project string) []Entry {
	names := slices.Collect(maps.Keys(r.Servers))
	names = slices.AppendSeq(names, maps.Keys(r.Projects[project].Servers))
	slices.Sort(names)
	entries := make([]Entry, 0, len(names))
	for _, name := range slices.Compact(names) {
		entry, _ := r.Find(project, name)
		entries = append(entries, entry)
	}
	return entries
}

// All returns every server: the user's, then each project's.
func (r *Registry) All() (all []Entry) {
	add := func(scope string, servers map[string]Server) {
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			all = append(all, Entry{Name: name, Scope: scope, Server: servers[name]})
		}
	}
	add("", r.Servers)
	for _, scope := range slices.Sorted(maps.Keys(r.Projects)) {
		add(scope, r.Projects[scope].Servers)
	}
	return all
}

// Find returns the server that a project knows by name.
func (r *Registry) Find(project, name string) (Entry, bool) {
	if s, ok := r.Projects[project].Servers[name]; ok {
		return Entry{Name: name, Scope: project, Server: s}, true
	}
	s, ok := r.Servers[name]
	return Entry{Name: name, Server: s}, ok
}

// In returns the servers of one scope, a project or "" for the user's, ready to be changed.
func (r *Registry) In(scope string) map[string]Server {
	if scope == "" {
		if r.Servers == nil {
			r.Servers = map[string]Server{}
		}
		return r.Servers
	}
	if r.Projects == nil {
		r.Projects = map[string]Scope{}
	}
	s := r.Projects[scope]
	if s.Servers == nil {
		s.Servers = map[string]Server{}
		r.Projects[scope] = s
	}
	return s.Servers
}

// Add registers a server. A name that is taken in that scope is an error.
func (r *Registry) Add(e Entry) error {
	if err := e.Validate(); err != nil {
		return &InputError{Err: err}
	}
	servers := r.In(e.Scope)
	if _, taken := servers[e.Name]; taken {
		return Invalid("a server named %q is already registered; run `warden remove %s` first", e.Name, e.Name)
	}
	servers[e.Name] = e.Server
	return nil
}
