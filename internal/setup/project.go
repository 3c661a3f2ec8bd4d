package setup

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/edit"
)

// Project plans Warden's folder in the checkout that holds dir, and returns the
// MCP configuration that gives an agent the constitution's four tools there.
func Project(p *edit.Plan, dir string) (jsontext.Value, error) {
	binary, err := Binary(p)
	if err != nil {
		return nil, err
	}
	root := config.Checkout(dir)
	configuration, ignore := filepath.Join(root, ".warden", "mcp.json"), filepath.Join(root, ".gitignore")
	// Nothing is asked first, and a checkout may have come with links to any file of the user's.
	for _, path := range []string{filepath.Dir(configuration), configuration, ignore} {
		if _, err := os.Readlink(path); err == nil {
			return nil, &config.InputError{File: path, Err: errors.New("it is a link, which init does not follow; replace it with what it points at")}
		}
	}
	server := launcher(binary, "serve", "--tools", "constitution")
	server.Cwd = root
	f, err := p.Open(configuration)
	if err != nil {
		return nil, err
	}
	// What the user has added to the entry, such as WARDEN_AGENT, stays.
	f.Set(server.Command, "mcpServers", config.Builtin, "command")
	f.Set(server.Args, "mcpServers", config.Builtin, "args")
	f.Set(server.Cwd, "mcpServers", config.Builtin, "cwd")
	for _, name := range Variables() {
		if value, set := server.Env[name]; set {
			f.Set(value, "mcpServers", config.Builtin, "env", name)
		}
	}
	// The rest of the folder, such as rules.toml, is meant to be committed.
	p.Line(ignore, ".warden/mcp.json")
	return f.Get(), nil
}
