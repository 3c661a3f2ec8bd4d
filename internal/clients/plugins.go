package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/semver"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
)

// A Folder is a skill, plugin or extension that an assistant loads.
type Folder struct {
	Name string // of a plugin, PLUGIN@MARKETPLACE
	Dir  string
}

// Folders returns the visible folders inside one of the client's own, such as "skills".
func (c Client) Folders(name string) []Folder {
	var all []Folder
	entries, _ := os.ReadDir(c.Path(name))
	for _, entry := range entries {
		dir := c.Path(name, entry.Name())
		if info, err := os.Stat(dir); err == nil && info.IsDir() && entry.Name()[0] != '.' {
			all = append(all, Folder{entry.Name(), dir})
		}
	}
	return all
}

// Plugins returns the plugins that the user has enabled in Claude Code, each at the version in use.
func (c Client) Plugins() ([]Folder, error) {
	if c.ID != ClaudeCode {
		return nil, nil
	}
	settings, err := edit.Read(c.Path("settings.json"))
	if err != nil {
		return nil, err
	}
	root := c.Path("plugins")
	if dir := os.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"); dir != "" {
		root = config.Absolute(dir)
	}
	var all []Folder
	for key, enabled := range edit.Members(settings.Get("enabledPlugins")) {
		plugin, market, _ := strings.Cut(key, "@")
		if dir := versionInUse(root, market, plugin); enabled.Kind() == 't' && dir != "" && filepath.IsLocal(filepath.Join(market, plugin)) {
			all = append(all, Folder{key, dir})
		}
	}
	return all, nil
}

// versionInUse returns the cached folder that Claude Code has installed, else the newest, else "".
func versionInUse(root, market, plugin string) string {
	dir := filepath.Join(root, "cache", market, plugin)
	entries, _ := os.ReadDir(dir)
	var versions []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			versions = append(versions, entry.Name())
		}
	}
	if len(versions) == 0 {
		return ""
	}
	installed, _ := config.ReadText(filepath.Join(root, "installed_plugins.json"))
	for _, record := range gjson.GetBytes(installed, "plugins."+gjson.Escape(plugin+"@"+market)).Array() {
		for _, version := range []string{filepath.Base(record.Get("installPath").Str), record.Get("version").Str} {
			if slices.Contains(versions, version) {
				return filepath.Join(dir, version)
			}
		}
	}
	slices.SortStableFunc(versions, func(a, b string) int { return semver.Compare("v"+a, "v"+b) })
	return filepath.Join(dir, versions[len(versions)-1])
}

// FollowUpdates returns a folder in Claude Code's plugin cache as it is in the
// version now installed, since older versions get deleted. Any other folder stays as it is.
func FollowUpdates(dir string) string {
	// ROOT/cache/MARKETPLACE/PLUGIN/VERSION/...
	parts := strings.Split(dir, string(filepath.Separator))
	for i := len(parts) - 4; i > 0; i-- {
		root := strings.Join(parts[:i], string(filepath.Separator))
		if parts[i] != "cache" || parts[i-1] != "plugins" && !durable.Exists(filepath.Join(root, "installed_plugins.json")) {
			continue
		}
		if current := versionInUse(root, parts[i+1], parts[i+2]); current != "" {
			return filepath.Join(current, filepath.Join(parts[i+4:]...))
		}
	}
	return dir
}
