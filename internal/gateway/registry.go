package gateway

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/gateway/catalog"
	"warden/internal/guard"
	"warden/internal/mcp"
	"warden/internal/sandbox"
)

// A List is what is registered, by name only: entries may hold secrets.
type List struct {
	Servers    []string `json:"mcp_servers"`
	SkillDirs  []string `json:"skill_dirs"`
	Migrations []string `json:"migrations"`
	AutoStart  []string `json:"auto_start"`
	// Unconfined are the local servers that run without a sandbox.
	Unconfined []string `json:"unconfined,omitempty"`
}

// Listing returns what a project sees of the registry.
func Listing(r *config.Registry, project string) List {
	l := List{SkillDirs: r.SkillDirs, AutoStart: r.AutoStart}
	for _, e := range r.Entries(project) {
		l.Servers = append(l.Servers, e.Name)
		if confined, _ := sandbox.Confined(config.PolicyPath(e.Scope, e.Name)); !confined && e.URL == "" {
			l.Unconfined = append(l.Unconfined, e.Name)
		}
	}
	for _, manifest := range r.Migrations {
		l.Migrations = append(l.Migrations, mcp.GetString(manifest, "id"))
	}
	return l
}

// Find returns the server that a project knows by name.
func Find(project, name string) (config.Entry, error) {
	r, err := config.Load()
	if err != nil {
		return config.Entry{}, err
	}
	entry, ok := r.Find(project, name)
	if !ok {
		return entry, unknown("server", name, Listing(r, project).Servers)
	}
	return entry, nil
}

// Register adds a person's server. Its paths are made absolute, since it will be started from other folders.
// The warning is for a command that is not there yet.
func Register(e *config.Entry) (warning string, err error) {
	literal := func(s string) bool { return s != "" && !strings.Contains(s, "${") }
	if literal(e.Cwd) {
		e.Cwd = config.Absolute(e.Cwd)
	} else if literal(e.Command) && filepath.Base(e.Command) != e.Command {
		e.Command = config.Absolute(e.Command)
	}
	if _, err := exec.LookPath(e.Command); err != nil && literal(e.Command) && e.Cwd == "" {
		warning = fmt.Sprintf("%s cannot be started from here: %v", e.Name, err)
	}
	return warning, config.Update(func(r *config.Registry) error { return r.Add(*e) })
}

// Remove unregisters a server or a skill folder. Kind is "mcp", "skill", or "" for whichever has that name.
func Remove(project, kind, name string) (removed string, err error) {
	var entry config.Entry
	err = config.Update(func(r *config.Registry) error {
		if found, ok := r.Find(project, name); ok && kind != "skill" {
			entry, removed = found, "server "+name
			delete(r.In(entry.Scope), name)
			return nil
		}
		wanted, _ := SkillDir(name) // The folder may be gone.
		for i, dir := range catalog.SkillDirs(r) {
			if kind != "mcp" && (r.SkillDirs[i] == name || dir == wanted.SkillDir || dir == config.Absolute(name)) {
				removed, r.SkillDirs = "skill folder "+dir, slices.Delete(r.SkillDirs, i, i+1)
				return nil
			}
		}
		return unknown("server or skill folder", name, append(Listing(r, project).Servers, r.SkillDirs...))
	})
	if err == nil && entry.Name != "" {
		guard.Forget(entry)
	}
	return removed, err
}
