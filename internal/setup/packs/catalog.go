// Package packs knows what some popular servers need, and how to install a
// release of any server from npm or a Python index without running its code.
//
// A pack's grants were read from the source of one version. They are applied to
// other versions too, where the worst outcome is a blocked call, which is logged.
package packs

import (
	"fmt"
	"slices"
	"strings"

	"warden/internal/config"
)

// A Kind says where a release comes from.
type Kind string

// The kinds of release.
const (
	NPM    Kind = "npm"
	Python Kind = "python"
	Binary Kind = "binary" // the user installs it
)

// A Release is one version of a package.
type Release struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"artifact"`
	Version string `json:"version"` // until it is resolved, it may be empty, a tag or a range
}

func (r Release) String() string { return strings.TrimSuffix(r.Name+"@"+r.Version, "@") }

// The ways in which a server uses the folder that it is given.
const (
	Reads  = "read"
	Writes = "write"
)

// A Pack is what one server needs. The zero grants are those of a server that is not known.
type Pack struct {
	ID       string `json:"id"`
	Title    string `json:"name"`
	Category string `json:"category"`
	Upstream string `json:"upstream"`
	Release  `json:",embed"`
	PathMode string   `json:"pathMode"` // [Reads], [Writes] or ""
	Hosts    []string `json:"hosts"`
	Env      []string `json:"env"`      // its credentials
	Settings []string `json:"settings"` // other variables that it reads
	Note     string   `json:"note"`

	args       []string // that make it speak over stdio
	folderFlag []string // the flags that name its folder; without any, each argument is one
	dataVar    string   // names the one file that it keeps
	readsHome  []string // settings that it reads in the home folder
	files      []string // variables and flags that name a file to read
	elsewhere  []string // variables and flags that take it to other hosts or files
}

// All returns the catalog.
func All() []Pack {
	const (
		servers  = "https://github.com/modelcontextprotocol/servers"
		archived = "https://github.com/modelcontextprotocol/servers-archived"
	)
	return []Pack{
		{ID: "filesystem", Title: "Filesystem", Category: "files", Upstream: servers,
			Release:  Release{NPM, "@modelcontextprotocol/server-filesystem", "2026.8.31"},
			PathMode: Reads, Settings: []string{"HOME"},
			Note: "Its tools that write work only in folders given with --allow-write."},
		{ID: "git", Title: "Git", Category: "code", Upstream: servers,
			Release:  Release{Python, "mcp-server-git", "2026.8.18"},
			PathMode: Reads, Settings: []string{"HOME"},
			folderFlag: []string{"--repository", "-r"}, readsHome: []string{".gitconfig", ".config/git/config", ".config/git/ignore"},
			Note: "It needs git, and uv to install it. Committing takes --allow-write on the repository."},
		{ID: "memory", Title: "Memory", Category: "knowledge", Upstream: servers,
			Release:  Release{NPM, "@modelcontextprotocol/server-memory", "2026.8.31"},
			PathMode: Writes, Settings: []string{"MEMORY_FILE_PATH"}, dataVar: "MEMORY_FILE_PATH",
			Note: "It keeps its data in Warden's data folder, unless --data names another."},
		{ID: "sequential-thinking", Title: "Sequential Thinking", Category: "knowledge", Upstream: servers,
			Release:  Release{NPM, "@modelcontextprotocol/server-sequential-thinking", "2026.8.31"},
			Settings: []string{"DISABLE_THOUGHT_LOGGING"}},
		{ID: "github", Title: "GitHub", Category: "code", Upstream: "https://github.com/github/github-mcp-server",
			Release: Release{Binary, "github-mcp-server", "1.12.2"}, args: []string{"stdio"},
			Hosts: []string{"api.github.com:443", "uploads.github.com:443", "raw.githubusercontent.com:443"},
			Env:   []string{"GITHUB_PERSONAL_ACCESS_TOKEN"}, Settings: []string{"GITHUB_TOOLSETS", "GITHUB_TOOLS", "GITHUB_EXCLUDE_TOOLS", "GITHUB_READ_ONLY", "GITHUB_LOCKDOWN_MODE"},
			elsewhere: []string{"GITHUB_HOST", "--gh-host", "--log-file"},
			Note:      "Install the program yourself. The logs of workflow jobs come from other hosts, which are not granted."},
		{ID: "github-npm", Title: "GitHub (archived)", Category: "code", Upstream: archived,
			Release: Release{NPM, "@modelcontextprotocol/server-github", "2025.4.8"},
			Hosts:   []string{"api.github.com:443"}, Env: []string{"GITHUB_PERSONAL_ACCESS_TOKEN"},
			Note: "It is no longer maintained; the github pack is its successor."},
		{ID: "brave", Title: "Brave Search", Category: "search", Upstream: "https://github.com/brave/brave-search-mcp-server",
			Release: Release{NPM, "@brave/brave-search-mcp-server", "2.1.4"},
			Hosts:   []string{"api.search.brave.com:443"}, Env: []string{"BRAVE_API_KEY"},
			Settings: []string{"BRAVE_API_KEY_FILE", "BRAVE_MCP_ENABLED_TOOLS", "BRAVE_MCP_DISABLED_TOOLS", "BRAVE_MCP_LOG_LEVEL"},
			files:    []string{"BRAVE_API_KEY_FILE", "--brave-api-key-file"},
			Note:     "It cannot read a .env file in the project."},
		{ID: "context7", Title: "Context7", Category: "search", Upstream: "https://github.com/upstash/context7",
			Release: Release{NPM, "@upstash/context7-mcp", "4.1.1"},
			Hosts:   []string{"context7.com:443"}, Env: []string{"CONTEXT7_API_KEY"},
			elsewhere: []string{"CONTEXT7_API_URL"},
			Note:      "It also works without a key, at a lower rate."},
		{ID: "slack", Title: "Slack (archived)", Category: "work", Upstream: archived,
			Release: Release{NPM, "@modelcontextprotocol/server-slack", "2025.4.25"},
			Hosts:   []string{"slack.com:443"}, Env: []string{"SLACK_BOT_TOKEN", "SLACK_TEAM_ID"}, Settings: []string{"SLACK_CHANNEL_IDS"},
			Note: "It is no longer maintained."},
		{ID: "notion", Title: "Notion", Category: "work", Upstream: "https://github.com/makenotion/notion-mcp-server",
			Release: Release{NPM, "@notionhq/notion-mcp-server", "2.5.2"},
			Hosts:   []string{"api.notion.com:443"}, Env: []string{"NOTION_TOKEN"}, Settings: []string{"OPENAPI_MCP_HEADERS"},
			elsewhere: []string{"BASE_URL"}},
	}
}

// TakesFolders reports whether each of the server's arguments is a folder.
func (p Pack) TakesFolders() bool { return p.PathMode == Reads && p.folderFlag == nil }

// NotInstalled says where to get the program of a [Binary] pack.
func (p Pack) NotInstalled() error {
	return fmt.Errorf("%s is a program that Warden does not install: get it from %s, and put it on your PATH", p.Name, p.Upstream)
}

// Find returns a pack by its id.
func Find(id string) (Pack, error) {
	var ids []string
	for _, p := range All() {
		if p.ID == id {
			return p, nil
		}
		ids = append(ids, p.ID)
	}
	return Pack{}, config.Invalid("no pack is named %q; there are: %s", id, strings.Join(ids, ", "))
}

// For returns the pack of a release, at that release's version. One that is not known has no ID and grants nothing.
func For(r Release) Pack {
	all, p := All(), Pack{}
	if i := slices.IndexFunc(all, func(p Pack) bool { return p.Kind == r.Kind && p.Name == r.Name }); i >= 0 {
		p = all[i]
	}
	p.Release = r
	return p
}

// Named returns the pack that a word stands for: an id, or an npm package with an optional @version.
func Named(word string) (Pack, error) {
	r, ok := parseRelease(NPM, word)
	if !ok {
		return Pack{}, config.Invalid("%q is neither a pack nor an npm package such as @scope/name@1.2.3; 'warden packs list' shows the packs", word)
	}
	for _, p := range All() {
		if p.ID == r.Name || p.Name == r.Name {
			if r.Version != "" {
				p.Version = r.Version
			}
			return p, nil
		}
	}
	return For(r), nil
}
