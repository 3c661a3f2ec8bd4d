package migrate

import (
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/setup"
	"warden/internal/skill"
)

// legacy is a manifest as the original wrote it.
type legacy struct {
	record  `json:",embed"`
	Actions []struct {
		Type  string         `json:"type"`
		Key   string         `json:"key"`
		Prev  jsontext.Value `json:"prev"`
		Name  string         `json:"name"`
		Scope string         `json:"scope"`
		Value jsontext.Value `json:"value"`
		From  string         `json:"from"`
		To    string         `json:"to"`
	} `json:"claude_actions"`
}

func (old legacy) reverse(p *edit.Plan, raw jsontext.Value) error {
	claude, _ := clients.Find(clients.ClaudeCode)
	var moved []string
	for _, a := range slices.Backward(old.Actions) {
		switch a.Type {
		case "disable_plugin":
			f, err := p.Open(claude.Path("settings.json"))
			if err != nil {
				return err
			}
			if a.Prev.Kind() == 'n' {
				a.Prev = nil
			}
			f.Set(a.Prev, "enabledPlugins", a.Key)
			p.Say("%s: switch off the plugin %s", claude.Name, a.Key)
		case "remove_mcp_server":
			source, _ := claude.Source(clients.Local, a.Scope)
			if a.Scope == clients.User {
				source, _ = claude.Source(clients.User, "")
			}
			f, err := p.Open(source.Path)
			if err != nil {
				return err
			}
			if key := append(source.Key, a.Name); f.Get(key...) == nil { // One added since is the newer.
				f.Set(a.Value, key...)
			}
			p.Say("%s: hide the server %s", claude.Name, a.Name)
		case "move_personal_skill":
			if durable.Taken(a.To) {
				p.Move(a.To, a.From)
				moved = append(moved, a.To)
			}
			p.Say("%s: hide the skill %s", claude.Name, a.Name)
		default:
			return config.Invalid("migration %s has an action of the unknown type %q", old.ID, a.Type)
		}
	}
	registry, err := p.Open(config.RegistryPath())
	if err != nil {
		return err
	}
	for _, name := range old.Registered.Servers {
		registry.Set(nil, setup.RegistryKey("", name)...)
	}
	for _, dir := range old.Registered.SkillDirs {
		if !sharedWithOthers(dir, moved) {
			registry.Remove(dir, "skill_dirs")
		}
	}
	registry.Remove(raw, "migrations")
	return p.Err()
}

// sharedWithOthers reports whether dir, which skills are moving out of, still holds those of another migration.
func sharedWithOthers(dir string, moved []string) bool {
	if _, err := os.Stat(dir); err != nil || !slices.ContainsFunc(moved, func(to string) bool { return config.Within(dir, to) }) {
		return false
	}
	skills, _ := skill.Discover([]string{dir})
	return slices.ContainsFunc(skills, func(s skill.Skill) bool {
		return !slices.ContainsFunc(moved, func(to string) bool { return config.Within(to, s.Dir) })
	})
}
