package clients

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/edit"
)

// applySettings marks the entries that the client's other files switch off, or
// that would mean something else to them with another command line.
func (c Client) applySettings(entries []Entry) {
	read := map[string][]settingsFile{}
	for i := range entries {
		e := &entries[i]
		files, ok := read[e.Source.Dir]
		if !ok {
			files, _ = c.settings(e.Source.Dir) // Permissions reports it.
			read[e.Source.Dir] = files
		}
		e.Disabled = e.Disabled || e.barred(files)
		if slices.ContainsFunc(listed(files, "allowedMcpServers"), func(rule gjson.Result) bool { return !rule.Get("serverName").Exists() }) {
			e.block("allowedMcpServers admits servers by their command or address, which would change")
		}
		// These two merge a project's entry into the user's, where others replace it.
		if (c.ID == Codex || c.ID == "opencode") && e.Source.Scope == User {
			for _, other := range entries {
				if other.Name == e.Name && other.Source.Scope == Project {
					e.block(other.Source.Path + " changes it for that project")
				}
			}
		}
	}
}

// listed returns the elements of one list in all the files.
func listed(files []settingsFile, path string) (all []gjson.Result) {
	for _, f := range files {
		all = append(all, f.Get(path).Array()...)
	}
	return all
}

// lists reports whether one of Gemini's lists of servers has a name.
func lists(names []gjson.Result, name string) bool {
	return slices.ContainsFunc(names, func(other gjson.Result) bool { return strings.EqualFold(strings.TrimSpace(other.Str), name) })
}

// barred reports whether settings keep the client from starting the entry.
func (e Entry) barred(files []settingsFile) bool {
	switch c := e.Source.Client; c.ID {
	case Gemini:
		omits := func(f settingsFile) bool {
			only := f.Get("mcp.allowed").Array()
			return len(only) > 0 && !lists(only, e.Name)
		}
		// `gemini mcp disable` writes this file. One that cannot be read switches every server off.
		toggles, err := edit.Read(c.Path("mcp-server-enablement.json"))
		return err != nil || toggles.Get(strings.ToLower(e.Name), "enabled").Kind() == 'f' ||
			lists(listed(files, "mcp.excluded"), e.Name) || slices.ContainsFunc(files, omits)
	case ClaudeCode:
		limited := slices.ContainsFunc(files, func(f settingsFile) bool { return f.Get("allowedMcpServers").IsArray() })
		return slices.ContainsFunc(listed(files, "deniedMcpServers"), e.fits) ||
			limited && !slices.ContainsFunc(listed(files, "allowedMcpServers"), e.fits)
	}
	return false
}

// fits reports whether an element of Claude Code's lists of servers means the entry.
func (e Entry) fits(rule gjson.Result) bool {
	s, _ := e.Server.Expanded()
	if pattern, _ := config.Expand(strings.ToLower(rule.Get("serverUrl").Str)); pattern != "" {
		return s.URL != "" && config.MatchTool([]string{pattern, strings.TrimSuffix(pattern, "/") + "/*"}, strings.ToLower(s.URL))
	}
	return rule.Get("serverName").Str == e.Name ||
		slices.EqualFunc(rule.Get("serverCommand").Array(), s.Argv(), func(word gjson.Result, arg string) bool {
			expanded, _ := config.Expand(word.Str)
			return expanded == arg
		})
}
