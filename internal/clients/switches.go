package clients

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// mark notes in an entry that the settings switch it off, or that it would mean
// something else to them with another command line.
func (s *Settings) mark(e *Entry) {
	files, _ := s.in(e.Source.Dir) // Permissions reports it.
	e.Disabled = e.Disabled || s.bars(*e, files)
	if slices.ContainsFunc(listed(files, "allowedMcpServers"), func(rule gjson.Result) bool { return !rule.Get("serverName").Exists() }) {
		e.block("allowedMcpServers admits servers by their command or address, which would change")
	}
}

// markMerged is for the clients that merge a project's entry into the user's, where others replace it.
func markMerged(entries []Entry) {
	for _, project := range entries {
		for i, e := range entries {
			if e.Name == project.Name && e.Source.Scope == User && project.Source.Scope == Project {
				entries[i].block(project.Source.Path + " changes it for that project")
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

// bars reports whether files keep the client from starting one of its entries.
func (s *Settings) bars(e Entry, files []settingsFile) bool {
	switch e.Source.Client.ID {
	case Gemini:
		omits := func(f settingsFile) bool {
			only := f.Get("mcp.allowed").Array()
			return len(only) > 0 && !lists(only, e.Name)
		}
		// `gemini mcp disable` writes this file. One that cannot be read switches every server off.
		toggles := s.file(s.client.Path("mcp-server-enablement.json"))
		return toggles.err != nil || toggles.Get(gjson.Escape(strings.ToLower(e.Name))+".enabled").Type == gjson.False ||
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

// HooksOff returns the setting and its file, if there is one, that stops an assistant from running Warden's hooks in dir.
func (c Client) HooksOff(dir string) (key, path string) {
	settings := c.Settings()
	for _, path := range c.settingsFiles(dir) {
		f := settings.file(path)
		for _, off := range []struct {
			key   string
			value gjson.Type
		}{{"disableAllHooks", gjson.True}, {"allowManagedHooksOnly", gjson.True}, {"features.hooks", gjson.False}, {"hooksConfig.enabled", gjson.False}} {
			if f.Get(off.key).Type == off.value {
				return off.key, path
			}
		}
		if strings.Contains(f.Get("hooksConfig.disabled").Raw, " hook "+c.ID) {
			return "hooksConfig.disabled", path
		}
	}
	return "", ""
}
