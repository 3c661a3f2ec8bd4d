package rules

import (
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"

	"warden/internal/config"
	"warden/internal/hook/shell"
)

// ownFiles returns what belongs to Warden.
func (j *judge) ownFiles() []string {
	if j.guarded == nil {
		self, _ := os.Executable()
		for _, name := range []string{config.Dir(), config.StateDir(), config.RegistryPath(), j.home + "/.warden", config.DataDir(), self, os.Getenv("WARDEN_LEDGER")} {
			if filepath.IsAbs(name) {
				j.guarded = append(j.guarded, filepath.ToSlash(name), j.real(filepath.ToSlash(name), true))
			}
		}
	}
	return j.guarded
}

// registrations returns the files that hold the user's hooks and the rules compiled for each assistant.
func (j *judge) registrations() []string {
	moved := func(variable, below, usual string) string {
		if dir := os.Getenv(variable); dir != "" {
			return filepath.ToSlash(dir) + below
		}
		return j.home + usual
	}
	claude, codex, gemini := moved("CLAUDE_CONFIG_DIR", "", "/.claude"), moved("CODEX_HOME", "", "/.codex"), moved("GEMINI_CLI_HOME", "/.gemini", "/.gemini")
	return []string{
		claude + "/settings.json", claude + "/settings.local.json", codex + "/hooks.json", codex + "/config.toml", codex + "/rules/warden.rules",
		gemini + "/settings.json", gemini + "/policies/warden.toml", "/etc/claude-code/managed-settings.json", "/etc/gemini-cli/settings.json",
	}
}

const (
	projectSettings = "*/.claude/settings.json|*/.claude/settings.local.json|*/.codex/config.toml|*/.codex/hooks.json|*/.gemini/settings.json"
	serverLists     = "*/.mcp.json|*/.claude.json|*/.cursor/mcp.json|*/.vscode/mcp.json|*/user/mcp.json|*/mcp_config.json|*/claude_desktop_config.json|*/opencode.json*|*/.zed/settings.json|*/zed/settings.json"
)

// protects weighs a change to Warden or to an assistant's settings, and reports whether it was one.
func (j *judge) protects(e *shell.Effect, name, real string) bool {
	for _, file := range j.spellings(name, real) {
		// A tree takes what is in it; so does copying unknown names into a folder.
		covers := func(guarded string) bool {
			if e.Names != nil && within(file, guarded) {
				return slices.ContainsFunc(e.Names, func(pattern string) bool { return glob(pattern, path.Base(guarded)) }) && exists(guarded)
			}
			near := strings.Count(guarded, "/")-strings.Count(file, "/") == 1 && !j.inProject(file) && !j.temporary(guarded)
			return within(guarded, file) || e.Tree && within(file, guarded) && (exists(guarded) || near) && file != j.root() ||
				isGlob(file) && glob(file, guarded) || path.Base(file) == shell.Unknown && path.Dir(file) == path.Dir(guarded) && strings.HasSuffix(guarded, ".json")
		}
		switch {
		case slices.ContainsFunc(j.ownFiles(), covers), strings.Contains(strings.ToLower(file)+"/", "/.warden/"),
			fits("*/bin/warden|*/bin/warden.exe", file) && !j.inProject(file) && !j.temporary(file):
			j.hit("warden.files", name)
		case slices.ContainsFunc(j.registrations(), covers):
			j.settings(e, file, true)
		case fits(projectSettings, file) && !j.temporary(file), fits(serverLists, file) && !j.temporary(file):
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

// settings weighs a change to an assistant's settings by the keys that it alters.
func (j *judge) settings(e *shell.Effect, name string, user bool) {
	before, after, known := versions(e, name)
	if !known {
		switch text := strings.ToLower(e.Content); {
		case user, strings.Contains(text, "disableallhooks"), strings.Contains(text, "hooks") && strings.Contains(text, "false"):
			j.hit("warden.hooks", name)
		case fits(serverLists, name) && (e.Op == shell.Delete || e.Op == shell.Move) && !strings.HasSuffix(name, "/.claude.json"), e.Op == shell.Chmod:
		case fits(serverLists, name):
			j.hit("warden.new-server", name)
		default:
			j.hit("warden.permissions", name)
		}
		return
	}
	differs := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return !reflect.DeepEqual(lookup(before, key), lookup(after, key)) })
	}
	grows := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return !covered(lookup(after, key), lookup(before, key)) })
	}
	off := lookup(after, "disableAllHooks") == true || lookup(after, "allowManagedHooksOnly") == true || lookup(after, "hooksConfig.enabled") == false ||
		lookup(after, "features.hooks") == false || lookup(after, "features.codex_hooks") == false
	// Hooks inherit the assistant's environment, and these variables move Warden's rules.
	moves := differs("env.WARDEN_HOME", "env.WARDEN_CONFIG", "env.WARDEN_LEDGER", "env.XDG_CONFIG_HOME", "env.XDG_STATE_HOME", "env.HOME", "env.CLAUDE_CODE_SIMPLE")
	switch {
	case off && differs("disableAllHooks", "allowManagedHooksOnly", "hooksConfig", "features"), moves, grows("hooksConfig.disabled", "hooks.disabled"),
		user && (differs("hooks") || e.Op == shell.Write && e.Before == nil):
		j.hit("warden.hooks", name)
	case grows("mcpServers", "mcp_servers", "servers", "context_servers", "mcp", "projects", "hooks", "enabledPlugins", "enabledMcpjsonServers", "enableAllProjectMcpServers"):
		j.hit("warden.new-server", name)
	case grows("permissions.allow", "permissions.additionalDirectories", "tools.allowed") || differs("permissions.defaultMode", "sandbox", "sandbox_mode", "approval_policy") ||
		e.Op == shell.Write && e.Before == nil && fits(projectSettings, name) || !covered(lookup(before, "permissions.deny"), lookup(after, "permissions.deny")) || !covered(lookup(before, "permissions.ask"), lookup(after, "permissions.ask")):
		j.hit("warden.permissions", name)
	}
}

// versions returns a settings file as it is and as it would be, if that can be known.
func versions(e *shell.Effect, name string) (before, after any, known bool) {
	if !e.Exact || e.Op != shell.Write && e.Op != shell.Edit {
		return nil, nil, false
	}
	var old []byte
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		old, _ = config.ReadText(name)
	}
	content := e.Content
	switch {
	case e.Op == shell.Write:
	case e.Before == nil:
		content = string(old) + content
	case strings.Count(string(old), *e.Before) == 1 || len(old) == 0:
		content = strings.Replace(string(old), *e.Before, content, 1)
	default:
		return nil, nil, false
	}
	decode := func(data []byte, v *any) error {
		if strings.HasSuffix(name, ".toml") {
			return toml.Unmarshal(data, v)
		}
		// A comment makes two of the assistants ignore the whole file, hooks and all.
		if !strings.Contains(name, "/.claude/") && !strings.Contains(name, "/.codex/") {
			data = jsonc.ToJSON(data)
		}
		return json.Unmarshal(data, v)
	}
	_ = decode(old, &before) // What does not parse sets nothing.
	known = decode([]byte(content), &after) == nil
	return before, after, known
}

func lookup(v any, key string) any {
	for part := range strings.SplitSeq(key, ".") {
		table, _ := v.(map[string]any)
		v = table[part]
	}
	return v
}

// covered reports whether all the entries of a table or list are in another, unchanged.
func covered(some, all any) bool {
	switch some := some.(type) {
	case nil:
		return true
	case map[string]any:
		table, _ := all.(map[string]any)
		for key, value := range some {
			if !reflect.DeepEqual(value, table[key]) {
				return false
			}
		}
		return true
	case []any:
		list, _ := all.([]any)
		return !slices.ContainsFunc(some, func(v any) bool {
			return !slices.ContainsFunc(list, func(w any) bool { return reflect.DeepEqual(v, w) })
		})
	}
	return some == false || reflect.DeepEqual(some, all)
}
