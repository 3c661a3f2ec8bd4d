package rules

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"

	"warden/internal/config"
	"warden/internal/hook/shell"
)

// settings weighs a change to an assistant's settings by the keys that it alters.
func (j *judge) settings(e *shell.Effect, name string, user bool) {
	v, known := versionsOf(e, name)
	if !known {
		j.unseenSettings(e, name, user)
		return
	}
	const (
		// Hooks inherit the assistant's environment, and these variables move Warden's rules.
		environment = "env.WARDEN_HOME env.WARDEN_CONFIG env.WARDEN_LEDGER env.XDG_CONFIG_HOME env.XDG_STATE_HOME env.HOME " +
			"env.CLAUDE_CODE_SIMPLE"
		servers = "mcpServers mcp_servers servers context_servers mcp projects hooks enabledPlugins enabledMcpjsonServers " +
			"enableAllProjectMcpServers"
	)
	clobbers := e.Op == shell.Write && e.Before == nil // By the shell, and so with no diff for the user to see.
	switch {
	case v.hooksOff() && v.differs("disableAllHooks allowManagedHooksOnly hooksConfig features"),
		v.differs(environment), v.grows("hooksConfig.disabled hooks.disabled"), user && (v.differs("hooks") || clobbers):
		j.hit("warden.hooks", name)
	case v.grows(servers):
		j.hit("warden.new-server", name)
	case v.grows("permissions.allow permissions.additionalDirectories tools.allowed"), v.shrinks("permissions.deny permissions.ask"),
		v.differs("permissions.defaultMode sandbox sandbox_mode approval_policy"), clobbers && fits(projectSettings, name):
		j.hit("warden.permissions", name)
	}
}

// unseenSettings weighs a change whose result cannot be known.
func (j *judge) unseenSettings(e *shell.Effect, name string, user bool) {
	switch text := strings.ToLower(e.Content); {
	case user, strings.Contains(text, "disableallhooks"), strings.Contains(text, "hooks") && strings.Contains(text, "false"):
		j.hit("warden.hooks", name)
	case e.Op == shell.Chmod, removes(e) && fits(serverLists, name) && !strings.HasSuffix(name, "/.claude.json"):
	case fits(serverLists, name):
		j.hit("warden.new-server", name)
	default:
		j.hit("warden.permissions", name)
	}
}

// versions are a settings file as it is and as it would be. Keys are dotted, and separated by spaces.
type versions struct{ before, after any }

func (v versions) anyOf(keys string, test func(before, after any) bool) bool {
	return slices.ContainsFunc(strings.Fields(keys), func(key string) bool { return test(lookup(v.before, key), lookup(v.after, key)) })
}

func (v versions) differs(keys string) bool {
	return v.anyOf(keys, func(before, after any) bool { return !reflect.DeepEqual(before, after) })
}

func (v versions) grows(keys string) bool {
	return v.anyOf(keys, func(before, after any) bool { return !covered(after, before) })
}

func (v versions) shrinks(keys string) bool { return versions{v.after, v.before}.grows(keys) }

func (v versions) hooksOff() bool {
	return v.anyOf("disableAllHooks allowManagedHooksOnly", func(_, after any) bool { return after == true }) ||
		v.anyOf("hooksConfig.enabled features.hooks features.codex_hooks", func(_, after any) bool { return after == false })
}

func versionsOf(e *shell.Effect, name string) (v versions, known bool) {
	if !e.Exact || e.Op != shell.Write && e.Op != shell.Edit {
		return v, false
	}
	old, _ := config.ReadRegular(name, config.MaxFile)
	old = config.Text(old)
	content := e.Content
	switch {
	case e.Op == shell.Write:
	case e.Before == nil:
		content = string(old) + content
	case strings.Count(string(old), *e.Before) == 1 || len(old) == 0:
		content = strings.Replace(string(old), *e.Before, content, 1)
	default:
		return v, false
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
	_ = decode(old, &v.before) // What does not parse sets nothing.
	known = decode([]byte(content), &v.after) == nil
	return v, known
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
