// Package migrate hides an assistant's servers, plugins and skills behind
// Warden's five tools, and brings them back.
//
// It starts no server. What would work less well once hidden stays where it is
// unless it is asked for by name, and what would be less restricted always stays.
package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/setup"
)

// A Request says what to hide.
type Request struct {
	From    string    `json:"from,omitempty"` // a client; Claude Code if empty
	Servers Selection `json:"mcp"`
	Plugins Selection `json:"plugins"`
	Skills  Selection `json:"personal_skills"`
	Dir     string    `json:"dir"` // the project in hand
}

// A Selection is everything of a kind, or some by name. In JSON it is "all" or a list.
type Selection struct {
	All   bool
	Names []string
}

// MarshalJSON implements json.Marshaler.
func (s Selection) MarshalJSON() ([]byte, error) {
	if s.All {
		return json.Marshal("all")
	}
	return json.Marshal(s.Names)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Selection) UnmarshalJSON(data []byte) error {
	if s.All = edit.Same(data, jsontext.Value(`"all"`)); !s.All && json.Unmarshal(data, &s.Names) != nil {
		return errors.New(`a target is a list of names, or "all"`)
	}
	return nil
}

func (s Selection) named(name string) bool { return slices.Contains(s.Names, name) }

func (s Selection) has(name string) bool { return s.All || s.named(name) }

// A Migration is a request worked out.
type Migration struct {
	Client clients.Client
	// Plans are applied in order. The one that adds the five tools is apart, because migrations share them.
	Gateway, Plan *edit.Plan
	// Left names what stays where it is, and why.
	Left []string

	request  Request
	entries  []clients.Entry
	settings *clients.Settings
	registry *setup.Registry
	record   record
	loans    []setup.Loan
	hidden   []config.Entry // as they will be registered
	inPlace  map[string][]string
	gateway  clients.Permissions // the user's rules for the five tools
	offered  []string            // the names of the skills behind the five tools
}

// A record is a migration's line in the registry. The plan's manifest has the rest.
type record struct {
	ID         string    `json:"id"`
	Created    time.Time `json:"created"`
	From       string    `json:"from,omitempty"`
	Registered struct {
		Servers   []string `json:"mcp_servers"`
		SkillDirs []string `json:"skill_dirs"`
	} `json:"registered"`
}

// Plan works out a request, and changes nothing.
func Plan(request Request) (*Migration, error) {
	c, err := clients.Find(cmp.Or(request.From, clients.ClaudeCode))
	if err != nil {
		return nil, err
	}
	if c.ID != clients.ClaudeCode && len(request.Plugins.Names)+len(request.Skills.Names) > 0 {
		return nil, config.Invalid("plugins and skills come only from Claude Code")
	}
	m := &Migration{Client: c, request: request, settings: c.Settings(), Gateway: &edit.Plan{}, Plan: &edit.Plan{Kind: "migrate", Subject: c.ID}}
	if m.registry, err = setup.OpenRegistry(m.Plan); err != nil {
		return nil, err
	}
	if m.entries, err = c.Servers(request.Dir); err != nil {
		return nil, err
	}
	if err := m.hideServers(); err != nil {
		return nil, err
	}
	if c.ID == clients.ClaudeCode {
		if err := m.hideSkills(); err != nil {
			return nil, err
		}
	}
	if m.Plan.Empty() {
		return m, m.Plan.Err()
	}
	m.record.ID, m.record.Created, m.record.From = m.Plan.ID(), time.Now().UTC().Truncate(time.Second), c.ID
	m.registry.Versioned().Append(m.record, "migrations")
	m.Plan.Data = edit.Value(m.loans)
	var servers []config.Server
	for _, loan := range m.loans {
		servers = append(servers, loan.As.Server)
	}
	if m.Gateway, err = setup.PlanGateway(c, m.entries, servers); err != nil {
		return nil, err
	}
	return m, m.Plan.Err()
}

func (m *Migration) leave(kind, name, why string) {
	m.Left = append(m.Left, fmt.Sprintf("%s %s: %s", kind, name, why))
}

// leaveUnknown names what was asked for and not found.
func (m *Migration) leaveUnknown(kind string, asked Selection, found []string) {
	for _, name := range asked.Names {
		if !slices.Contains(found, name) {
			m.leave(kind, name, m.Client.Name+" has none of that name")
		}
	}
}

// Summary returns what the migration does, a line for each thing.
func (m *Migration) Summary() []string { return slices.Concat(m.Plan.Summary, m.Gateway.Summary) }

// Apply carries out the migration and returns its id.
func (m *Migration) Apply() (id string, err error) {
	if _, err := m.Gateway.Apply(); err != nil {
		return "", err
	}
	if _, err := m.Plan.Apply(); err != nil {
		return "", errors.Join(err, dropGateway(m.Client.ID))
	}
	return m.record.ID, nil
}

// Rehome makes dir the home of this process, for Warden's files as well as the assistants'.
func Rehome(dir string) error {
	dir = config.Absolute(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return config.Invalid("--home %s is not a folder", dir)
	}
	errs := []error{os.Setenv("HOME", dir), os.Setenv("USERPROFILE", dir)}
	if runtime.GOOS == "windows" { // Applications keep their settings under these, wherever the home is.
		errs = append(errs, os.Setenv("APPDATA", filepath.Join(dir, "AppData", "Roaming")), os.Setenv("LOCALAPPDATA", filepath.Join(dir, "AppData", "Local")))
	}
	for _, name := range slices.Concat(setup.Variables(), clients.Variables()) {
		// A variable that already points into that home is part of the rehearsal.
		if value := os.Getenv(name); value == "" || !config.Within(dir, config.Absolute(value)) {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	return errors.Join(errs...)
}
