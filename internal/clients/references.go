package clients

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/edit"
)

// A Reference is a hook's matcher, or the text of a subagent or a slash command.
// These know a tool by its full name, so they miss one that is called through another.
type Reference struct {
	What, Path string
	text       string
}

// References returns those of the user, and those of some projects.
func (c Client) References(dirs []string) (all []Reference) {
	if c.Program == "" {
		return nil
	}
	settings, folders := c.settingsFiles(""), []string{c.Path()}
	for _, dir := range dirs {
		settings, folders = append(settings, c.settingsFiles(dir)...), append(folders, filepath.Join(dir, "."+c.Program))
	}
	for _, folder := range folders {
		if c.ID == Codex {
			settings = append(settings, filepath.Join(folder, "hooks.json"))
		}
		for _, kind := range [][2]string{{"a subagent", "agents"}, {"a slash command", "commands"}} {
			paths, _ := filepath.Glob(filepath.Join(folder, kind[1], "*.md"))
			deeper, _ := filepath.Glob(filepath.Join(folder, kind[1], "*", "*.md"))
			for _, path := range append(paths, deeper...) {
				// What cannot be read refers to nothing.
				if raw, _ := config.ReadRegular(path, config.MaxFile); bytes.Contains(config.Text(raw), []byte("mcp_")) {
					all = append(all, Reference{kind[0], path, string(config.Text(raw))})
				}
			}
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(settings))) {
		if doc, err := edit.Read(path); err == nil && doc.Get("hooks") != nil {
			all = append(all, Reference{"a hook", path, gjson.GetBytes(doc.Get("hooks"), "@values.#.#.matcher").Raw})
		}
	}
	return all
}

// NamedIn returns the first reference to the entry's tools, or to some tools of every server.
func (e Entry) NamedIn(references []Reference) (Reference, bool) {
	name := regexp.QuoteMeta(config.FlatName(e.Name))
	pattern := `mcp__(\(([\w-]+\|)*)?` + name + `(__|[^\w-]|$)|mcp__\.[*+]__\(?\w`
	if e.Source.Client.ID == Gemini {
		pattern = `mcp_` + name + `_|mcp_\.[*+]_\(?\w`
	}
	means := regexp.MustCompile(pattern)
	i := slices.IndexFunc(references, func(r Reference) bool { return means.MatchString(r.text) })
	if i < 0 {
		return Reference{}, false
	}
	return references[i], true
}
