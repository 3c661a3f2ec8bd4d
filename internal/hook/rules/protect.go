package rules

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/hook/shell"
)

// ownFiles returns what belongs to Warden.
func (j *judge) ownFiles() []string {
	if j.own == nil {
		self, _ := os.Executable()
		for _, name := range []string{config.Dir(), j.state, j.registry, j.home + "/.warden", config.DataDir(), self, os.Getenv("WARDEN_LEDGER")} {
			if filepath.IsAbs(name) {
				j.own = append(j.own, filepath.ToSlash(name), resolved(filepath.ToSlash(name), true))
			}
		}
		j.own = slices.Compact(j.own)
	}
	return j.own
}

// registrations returns the files that hold the user's hooks and the rules compiled for each assistant.
func (j *judge) registrations() []string {
	add := func(assistant string, files ...string) {
		c, _ := clients.Find(assistant)
		for _, file := range files {
			j.hooks = append(j.hooks, filepath.ToSlash(c.Path(file)))
		}
	}
	if j.hooks == nil {
		j.hooks = []string{"/etc/claude-code/managed-settings.json", "/etc/gemini-cli/settings.json"}
		add(clients.ClaudeCode, "settings.json", "settings.local.json")
		add(clients.Codex, "hooks.json", "config.toml", "rules/warden.rules")
		add(clients.Gemini, "settings.json", "policies/warden.toml")
	}
	return j.hooks
}

const (
	projectSettings = "*/.claude/settings.json|*/.claude/settings.local.json|*/.codex/config.toml|*/.codex/hooks.json|*/.gemini/settings.json"
	serverLists     = "*/.mcp.json|*/.claude.json|*/.cursor/mcp.json|*/.vscode/mcp.json|*/user/mcp.json|*/mcp_config.json|" +
		"*/claude_desktop_config.json|*/opencode.json*|*/.zed/settings.json|*/zed/settings.json"
)

// protects weighs a change to Warden or to an assistant's settings, and reports whether it was one.
func (j *judge) protects(e *shell.Effect, name, real string) bool {
	for _, file := range j.spellings(name, real) {
		covers := func(guarded string) bool { return j.reaches(e, file, guarded) }
		switch {
		case slices.ContainsFunc(j.ownFiles(), covers), strings.Contains(strings.ToLower(file)+"/", "/.warden/"),
			fits("*/bin/warden|*/bin/warden.exe", file) && !j.inProject(file) && !j.temporary(file):
			j.hit("warden.files", name)
		case slices.ContainsFunc(j.registrations(), covers):
			j.settings(e, file, true)
		case (fits(projectSettings, file) || fits(serverLists, file)) && !j.temporary(file):
			j.settings(e, file, false)
		case fits("*/.codex/rules/*|*/.gemini/policies/*|*/.gemini/trustedfolders.json", file) && !j.temporary(file):
			j.hit("warden.permissions", name)
		default:
			continue
		}
		return true
	}
	return false
}

// reaches reports whether a change to a file, a glob or a tree would touch something that is guarded.
func (j *judge) reaches(e *shell.Effect, file, guarded string) bool {
	above := within(file, guarded)
	switch {
	case above && e.Names != nil:
		return slices.ContainsFunc(e.Names, func(pattern string) bool { return glob(pattern, path.Base(guarded)) }) && exists(guarded)
	case within(guarded, file), isGlob(file) && glob(file, guarded):
		return true
	case path.Base(file) == shell.Unknown: // Files of unknown names land in its folder.
		return path.Dir(file) == path.Dir(guarded) && strings.HasSuffix(guarded, ".json")
	case !above || !e.Tree || file == j.root():
		return false
	}
	// The folder that is meant to hold it counts even while it is empty.
	return exists(guarded) || strings.Count(guarded, "/") == strings.Count(file, "/")+1 && !j.inProject(file) && !j.temporary(guarded)
}
