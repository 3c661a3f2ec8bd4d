// Package clients knows where each MCP client keeps its servers, and how it spells them.
//
// Claude Code, Codex and Gemini CLI are tested for real. The other rows follow
// their documentation.
package clients

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"warden/internal/config"
)

// The ids of the three assistants that have hooks.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex-cli"
	Gemini     = "gemini-cli"
)

// openCode is the id of the client whose entries differ most from the others'.
const openCode = "opencode"

// A Client is a program that starts MCP servers.
type Client struct {
	ID, Name string
	Aliases  []string
	// Program is its command, if it has one that a shell finds.
	Program string
	// ToolSearch is true if it keeps tool definitions out of the context by itself.
	ToolSearch bool

	key     string // of its object of servers
	dialect dialect
	folder  func() string // its settings in the user's home
	user    []string      // files in that folder
	project []string      // files in a project
}

// A dialect says how a client spells an entry.
type dialect struct {
	variable string // how it refers to the variable NAME, or "" if it cannot
	url      string // the key of an address
	typed    bool   // entries carry a "type"
}

// All returns the table of clients.
func All() []Client {
	return []Client{
		{ID: ClaudeCode, Name: "Claude Code", Aliases: []string{"claude"}, Program: "claude", ToolSearch: true,
			key: "mcpServers", dialect: dialect{"${NAME}", "url", true},
			folder: moved("CLAUDE_CONFIG_DIR", ".claude"), project: []string{".mcp.json"}},
		{ID: Codex, Name: "Codex", Aliases: []string{"codex"}, Program: "codex", ToolSearch: true,
			key: "mcp_servers", dialect: dialect{"", "url", false},
			folder: moved("CODEX_HOME", ".codex"), user: []string{"config.toml"}, project: []string{".codex/config.toml"}},
		{ID: Gemini, Name: "Gemini CLI", Aliases: []string{"gemini"}, Program: "gemini",
			key: "mcpServers", dialect: dialect{"${NAME}", "url", false},
			folder: below(moved("GEMINI_CLI_HOME"), ".gemini"), user: []string{"settings.json"}, project: []string{".gemini/settings.json"}},
		{ID: "claude-desktop", Name: "Claude Desktop",
			key: "mcpServers", dialect: dialect{"", "url", false},
			folder: claudeDesktop, user: []string{"claude_desktop_config.json"}},
		{ID: "cursor", Name: "Cursor",
			key: "mcpServers", dialect: dialect{"${env:NAME}", "url", false},
			folder: below(config.Home, ".cursor"), user: []string{"mcp.json"}, project: []string{".cursor/mcp.json"}},
		{ID: "vscode", Name: "VS Code", Aliases: []string{"vs-code", "code"},
			key: "servers", dialect: dialect{"${env:NAME}", "url", true},
			folder: below(applications, "Code", "User"), user: []string{"mcp.json"}, project: []string{".vscode/mcp.json"}},
		{ID: "windsurf", Name: "Windsurf", Aliases: []string{"cascade"},
			key: "mcpServers", dialect: dialect{"${env:NAME}", "serverUrl", false},
			folder: below(config.Home, ".codeium", "windsurf"), user: []string{"mcp_config.json"}},
		{ID: "devin", Name: "Devin Desktop", Aliases: []string{"devin-desktop"},
			key: "mcpServers", dialect: dialect{"", "url", false},
			folder: below(dotConfig, "devin"), user: []string{"mcp_config.json"}, project: []string{".devin/mcp_config.json"}},
		{ID: "cline", Name: "Cline",
			key: "mcpServers", dialect: dialect{"${env:NAME}", "url", false},
			folder: below(applications, "Code", "User", "globalStorage", "saoudrizwan.claude-dev", "settings"), user: []string{"cline_mcp_settings.json"}},
		{ID: "zed", Name: "Zed",
			key: "context_servers", dialect: dialect{"", "url", false},
			folder: below(dotConfig, "zed"), user: []string{"settings.json"}, project: []string{".zed/settings.json"}},
		{ID: openCode, Name: "OpenCode", Program: "opencode",
			key: "mcp", dialect: dialect{"{env:NAME}", "url", true},
			folder: openCodeFolder, user: []string{"opencode.json", "opencode.jsonc"},
			project: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}},
	}
}

// Assistants returns the clients that have hooks.
func Assistants() []Client { return All()[:3] }

// Find returns a client by its id or an alias.
func Find(name string) (Client, error) {
	var ids []string
	for _, c := range All() {
		if strings.EqualFold(c.ID, name) || slices.Contains(c.Aliases, strings.ToLower(name)) {
			return c, nil
		}
		ids = append(ids, c.ID)
	}
	return Client{}, config.Invalid("unknown client %q; the choices are %s", name, strings.Join(ids, ", "))
}

// Path returns a file in the client's folder of the user's home, or without names that folder.
func (c Client) Path(names ...string) string { return below(c.folder, names...)() }

func moved(variable string, underHome ...string) func() string {
	return func() string {
		if dir := os.Getenv(variable); dir != "" {
			return config.Absolute(dir)
		}
		return below(config.Home, underHome...)()
	}
}

func below(folder func() string, names ...string) func() string {
	return func() string { return filepath.Join(folder(), filepath.Join(names...)) }
}

// applications is where desktop programs keep their settings.
func applications() string {
	if dir, err := os.UserConfigDir(); err == nil {
		return dir
	}
	return filepath.Join(config.Home(), ".config")
}

// dotConfig is for programs that use ~/.config on macOS too.
func dotConfig() string {
	if runtime.GOOS == "windows" {
		return applications()
	}
	return moved("XDG_CONFIG_HOME", ".config")()
}

func openCodeFolder() string {
	return cmp.Or(os.Getenv("OPENCODE_CONFIG_DIR"), filepath.Join(moved("XDG_CONFIG_HOME", ".config")(), "opencode"))
}

func claudeDesktop() string {
	if local := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && local != "" {
		// An install from the store reads its own copy of the roaming folder.
		if found, _ := filepath.Glob(filepath.Join(local, "Packages", "Claude_*", "LocalCache", "Roaming", "Claude")); len(found) > 0 {
			return found[0]
		}
	}
	return filepath.Join(applications(), "Claude")
}

// Variables lists the environment variables that move a client's files.
func Variables() []string {
	return []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PLUGIN_CACHE_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "APPDATA", "LOCALAPPDATA"}
}
