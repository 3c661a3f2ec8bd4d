package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/gateway"
	"warden/internal/guard"
	"warden/internal/ledger/gate"
	"warden/internal/plain"
)

// SessionStarted does what falls due when an assistant starts in dir. It returns
// at most one line for the person, and always-on skills for the model. Nothing
// that goes wrong here stops the session.
func SessionStarted(ctx context.Context, c clients.Client, dir string) (notice, alwaysOn string) {
	var news []string
	if err := recompile(c); err != nil {
		news = append(news, "its rules could not be compiled (warden compile)")
	}
	if names := appeared(c, dir); len(names) > 0 {
		news = append(news, fmt.Sprintf("unguarded MCP %s: %s (warden setup)", plural(len(names), "server", "servers"), plain.Clip(strings.Join(names, ", "), 120)))
	}
	_ = withPath(dir, func(path *guard.Path) {
		for _, f := range loaded(c) {
			if f.pinned() && ctx.Err() == nil {
				_ = f.check(ctx, path) // A change shows as a gate.
			}
		}
		if gates, _ := gate.Summaries(ctx, path.Ledger); len(gates) > 0 {
			news = append(news, fmt.Sprintf("%d %s for you (warden gates)", len(gates), plural(len(gates), "gate waits", "gates wait")))
		}
		alwaysOn = gateway.AlwaysOn(path, instructionsKept(c))
	})
	if len(news) > 0 {
		notice = plain.Line("Warden: " + strings.Join(news, "; "))
	}
	return notice, alwaysOn
}

// instructionsKept returns how many characters of a server's instructions are sure to reach the model.
func instructionsKept(c clients.Client) int {
	switch c.ID {
	case clients.ClaudeCode:
		return 2048
	case clients.Codex:
		return 250
	}
	return 1 << 20
}

// known lists, by client, the unguarded servers that the user has been told about.
type known struct {
	Version int                 `json:"version"`
	Servers map[string][]string `json:"servers"`
}

func knownPath() string { return filepath.Join(config.StateDir(), "known-servers.json") }

func loadKnown() known {
	data, _ := config.ReadText(knownPath()) // It only decides about a notice.
	k := known{Version: 1, Servers: decode[known](data).Servers}
	if k.Servers == nil {
		k.Servers = map[string][]string{}
	}
	return k
}

// unguarded returns the entries that a client starts without Warden.
func unguarded(c clients.Client, dir string) ([]clients.Entry, error) {
	entries, err := c.Servers(dir)
	return slices.DeleteFunc(entries, func(e clients.Entry) bool { return e.IsWarden() || e.Disabled }), err
}

func identity(e clients.Entry) string { return filepath.Join(e.Source.Dir, e.Name) }

// Acknowledge notes the servers that are unguarded now, so that only later ones are news.
func Acknowledge(dir string, cs ...clients.Client) error {
	k := loadKnown()
	before := edit.Value(k)
	for _, c := range cs {
		entries, _ := unguarded(c, dir)
		// Those of other projects' own files are out of sight from here.
		told := slices.DeleteFunc(k.Servers[c.ID], func(id string) bool { return !filepath.IsAbs(id) })
		for _, e := range entries {
			told = append(told, identity(e))
		}
		slices.Sort(told)
		k.Servers[c.ID] = slices.Compact(told)
	}
	if after := edit.Value(k); !edit.Same(before, after) {
		return durable.WriteCache(knownPath(), after)
	}
	return nil
}

// appeared names the unguarded servers that are news to the user in dir.
func appeared(c clients.Client, dir string) (names []string) {
	k := loadKnown()
	entries, _ := unguarded(c, dir)
	for _, e := range entries {
		if slices.Contains(k.Servers[c.ID], identity(e)) || e.Source.Dir != "" && !config.Within(e.Source.Dir, dir) {
			continue
		}
		// Setup cannot protect a project's own, so once is enough for that.
		if names = append(names, e.Name); e.Source.Scope == clients.Project {
			k.Servers[c.ID] = append(k.Servers[c.ID], identity(e))
			_ = durable.WriteCache(knownPath(), edit.Value(k))
		}
	}
	return names
}
