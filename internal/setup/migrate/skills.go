package migrate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/gateway/catalog"
	"warden/internal/setup"
	"warden/internal/skill"
)

func (m *Migration) hideSkills() error {
	if r := m.request; !r.Plugins.All && !r.Skills.All && len(r.Plugins.Names)+len(r.Skills.Names) == 0 {
		return nil
	}
	registered, _ := skill.Discover(catalog.SkillDirs(m.registry.Registry))
	for _, s := range registered {
		m.offered = append(m.offered, s.Name)
	}
	var found []string
	for _, f := range m.Client.Folders("skills") {
		if found = append(found, f.Name); m.request.Skills.has(f.Name) {
			m.hidePersonal(f)
		}
	}
	m.leaveUnknown("skill", m.request.Skills, found)

	plugins, err := m.Client.Plugins()
	if err != nil {
		return err
	}
	found = nil
	for _, f := range plugins {
		if found = append(found, f.Name); m.request.Plugins.has(f.Name) {
			if err := m.hidePlugin(f); err != nil {
				return err
			}
		}
	}
	m.leaveUnknown("plugin", m.request.Plugins, found)
	return nil
}

// admit decides whether skills can be hidden, and returns what to say of their losses.
func (m *Migration) admit(kind, name string, named bool, skills []skill.Skill, lost []string) (losing string, ok bool) {
	for _, s := range skills {
		switch {
		case slices.Contains(m.offered, s.Name):
			m.leave(kind, name, "another skill behind the five tools is named "+s.Name)
			return "", false
		case m.settings.RestrictsSkill(s.Name, m.request.Dir):
			m.leave(kind, name, "a permission rule of yours covers "+s.Name+", and would no longer apply")
			return "", false
		}
		lost = append(lost, skillLosses(s)...)
	}
	if lost = union(lost, nil); len(lost) > 0 {
		if losing = "; it loses " + strings.Join(lost, ", "); !named {
			m.leave(kind, name, "it would lose "+strings.Join(lost, ", ")+"; name it with --"+kind+"s to hide it anyway")
			return "", false
		}
	}
	for _, s := range skills {
		m.offered = append(m.offered, s.Name)
	}
	return losing, true
}

func (m *Migration) offer(dir string) {
	m.registry.Versioned().Append(dir, "skill_dirs")
	m.record.Registered.SkillDirs = append(m.record.Registered.SkillDirs, dir)
}

func (m *Migration) hidePersonal(f clients.Folder) {
	s, err := skill.Load(f.Dir)
	home := filepath.Join(filepath.Dir(config.RegistryPath()), "skills")
	to := filepath.Join(home, f.Name)
	offered := to
	if _, notLink := os.Readlink(f.Dir); notLink == nil {
		// What a link points at stays where it is; the link, which may be relative, is only put aside.
		to = filepath.Join(home, ".links", f.Name)
		offered, _ = filepath.EvalSymlinks(f.Dir)
	}
	switch {
	case f.Name == "synced":
		m.leave("skill", f.Name, "Claude Code keeps that folder up to date itself")
	case err != nil:
		m.leave("skill", f.Name, err.Error())
	case durable.Taken(to):
		m.leave("skill", f.Name, setup.Short(to)+" exists already")
	default:
		if losing, ok := m.admit("skill", f.Name, m.request.Skills.named(f.Name), []skill.Skill{s}, folderLosses(f, s, offered == to)); ok {
			m.offer(offered)
			m.Plan.Move(f.Dir, to)
			m.Plan.Say("%s: hide the skill %s%s", m.Client.Name, f.Name, losing)
		}
	}
}

func (m *Migration) hidePlugin(f clients.Folder) error {
	manifest, _ := config.ReadText(filepath.Join(f.Dir, ".claude-plugin", "plugin.json")) // It is optional.
	var dirs []string
	for _, name := range append(gjson.GetBytes(manifest, "skills").Array(), gjson.Parse(`"skills"`)) {
		if dir := filepath.Join(f.Dir, name.Str); filepath.IsLocal(name.Str) && durable.Taken(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	skills, _ := skill.Discover(dirs)
	if len(skills) == 0 {
		m.leave("plugin", f.Name, "it has no skills to hide")
		return nil
	}
	losing, ok := m.admit("plugin", f.Name, m.request.Plugins.named(f.Name), skills, pluginLosses(f.Dir, manifest))
	if !ok {
		return nil
	}
	for _, dir := range dirs {
		m.offer(dir)
	}
	settings, err := m.Plan.Open(m.Client.Path("settings.json"))
	if err == nil {
		settings.Set(false, "enabledPlugins", f.Name)
		m.Plan.Say("%s: switch off the plugin %s, and offer its skills (%d) through Warden%s", m.Client.Name, f.Name, len(skills), losing)
	}
	return err
}
