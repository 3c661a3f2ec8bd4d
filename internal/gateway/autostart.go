package gateway

import (
	"slices"
	"strings"
	"unicode/utf8"

	"warden/internal/config"
	"warden/internal/gateway/catalog"
	"warden/internal/guard"
	"warden/internal/skill"
)

// StopAutoStart takes a skill off the always-on list, and reports whether it was on it.
func StopAutoStart(name string) (was bool, err error) {
	err = config.Update(func(r *config.Registry) error {
		was = slices.Contains(r.AutoStart, name)
		r.AutoStart = slices.DeleteFunc(r.AutoStart, func(other string) bool { return other == name })
		return nil
	})
	return was, err
}

// AutoStartWarnings says what of the always-on skills will not reach a model.
func AutoStartWarnings(r *config.Registry) []string {
	skills, _ := skill.Discover(catalog.SkillDirs(r))
	_, warnings := skill.Instructions(instructions, r.AutoStart, skills)
	return warnings
}

// AlwaysOn returns the always-on skills if an assistant that keeps only so many
// characters of a server's instructions would cut them, and otherwise "".
func AlwaysOn(path *guard.Path, kept int) string {
	r, err := config.Load()
	if err != nil || len(r.AutoStart) == 0 {
		return ""
	}
	skills, _ := skill.Discover(catalog.SkillDirs(r))
	skills, _ = path.ApprovedSkills(slices.DeleteFunc(skills, func(s skill.Skill) bool { return !slices.Contains(r.AutoStart, s.Name) }))
	text, _ := skill.Instructions(instructions, r.AutoStart, skills)
	if utf8.RuneCountInString(text) <= kept {
		return ""
	}
	return strings.TrimSpace(strings.TrimPrefix(text, instructions))
}
