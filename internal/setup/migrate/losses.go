package migrate

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/skill"
)

// pluginLosses names what a plugin has besides skills.
func pluginLosses(dir string, manifest []byte) (lost []string) {
	for _, part := range []struct{ what, file, key string }{
		{"hooks", "hooks", "hooks"}, {"agents", "agents", "agents"}, {"commands", "commands", "commands"},
		{"MCP servers", ".mcp.json", "mcpServers"}, {"language servers", ".lsp.json", "lspServers"},
		{"output styles", "output-styles", "outputStyles"}, {"monitors", "monitors", "monitors"},
		{"programs", "bin", "bin"}, {"settings", "settings.json", "userConfig"},
	} {
		if durable.Taken(filepath.Join(dir, part.file)) || gjson.GetBytes(manifest, part.key).Exists() {
			lost = append(lost, "its "+part.what)
		}
	}
	return lost
}

// skillLosses names what only Claude Code does for a skill.
func skillLosses(s skill.Skill) (lost []string) {
	text, _ := s.Text()
	body, _ := s.Body()
	header := text[:max(strings.LastIndex(text, body), 0)]
	for _, field := range regexp.MustCompile(`(?m)^["']?(hooks|context|agent|model|allowed-tools|arguments|paths)["']?\s*:`).FindAllStringSubmatch(header, -1) {
		lost = append(lost, "its "+field[1]+" field")
	}
	if s.Manual {
		lost = append(lost, "its slash command, the only way to start it")
	}
	for _, use := range [][2]string{
		{`\$ARGUMENTS`, "its arguments"}, {"(^|\\s)!`|```!", "its inline commands"}, {`\$\{(user_config\.|CLAUDE_PLUGIN_DATA|CLAUDE_SESSION_ID)`, "its variables"},
	} {
		if regexp.MustCompile(use[0]).MatchString(body) {
			lost = append(lost, use[1])
		}
	}
	return lost
}

// folderLosses names what depends on a personal skill being where it is.
func folderLosses(f clients.Folder, s skill.Skill, moves bool) (lost []string) {
	if text, _ := config.ReadText(s.Path); strings.Contains(string(text), ".claude/skills/"+f.Name) {
		lost = append(lost, "the paths to its own files")
	}
	if durable.Taken(filepath.Join(f.Dir, ".claude-plugin")) {
		lost = append(lost, "its parts as a plugin")
	}
	_ = filepath.WalkDir(f.Dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !moves || d.Type()&fs.ModeSymlink == 0 {
			return nil
		}
		// A move breaks a relative link that leads out, and an absolute one that leads in.
		to, _ := os.Readlink(path)
		if filepath.IsAbs(to) && config.Within(f.Dir, to) || !filepath.IsAbs(to) && !config.Within(f.Dir, filepath.Join(filepath.Dir(path), to)) {
			lost = append(lost, "its links")
		}
		return nil
	})
	return lost
}
