//go:build linux

package limits

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"warden/internal/testenv"
)

// numberedEntries returns count texts, each made from format and its number, joined by separator.
func numberedEntries(format, separator string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func TestFilesOfAssistantsAndGateways(t *testing.T) {
	t.Parallel()
	const cursor, codex, yaml = ".cursor/mcp.json", ".codex/config.toml", "project/gateway.yaml"
	commands := map[string][]string{
		cursor: {"migrate", "--from", "cursor", "--all"}, codex: {"migrate", "--from", "codex", "--all"},
		yaml: {"gateway", "list", "--config", "gateway.yaml"}, ".config/warden/config.json": {"list"},
	}
	servers := func(count int) string {
		return `{"mcpServers": {` + numberedEntries(`"s%d": {"command": "x"}`, ",", count) + `}}`
	}
	for _, c := range []struct {
		name, file, content string
		size                int64  // to which the file is padded, without taking room
		why                 string // "" if it is within the limits
	}{
		{"registry", ".config/warden/config.json", "{", 64*mib + 1, "limit of 64 MiB"},
		{"JSON", cursor, "{", 64*mib + 1, "limit of 64 MiB"},
		{"nested JSON", cursor, `/**/{"a":` + strings.Repeat("[", 8*mib), 0, "exceeded max depth"},
		{"long history", cursor, `{"history": [` + strings.Repeat(`"an earlier prompt",`, 400_000) + `""], ` + servers(100)[1:], 0, ""},
		{"too many servers", cursor, servers(1001), 0, "limit of 1000 servers"},
		{"many servers", cursor, servers(1000), 0, ""},
		{"entry", cursor, `{"mcpServers": {"s": {"command": "` + strings.Repeat("x", 256<<10) + `"}}}`, 0, "limit of 256 KiB"},
		{"unclosed variables", cursor, `{"mcpServers": {"s": {"command": "` + strings.Repeat("${ $a", 50_000) + `"}}}`, 0, ""},
		{"TOML", codex, "#", mib + 1, "limit of 1 MiB"},
		{"nested TOML", codex, "a = " + strings.Repeat("[", 500_000), 0, "levels deep"},
		{"dotted TOML", codex, "[a" + strings.Repeat(".a", 100) + "]", 0, "at most 100 deep"},
		{"too many keys", codex, "a = {" + numberedEntries("k%d = 1", ",", 80_000) + "}", 0, "limit of 10000 keys"},
		{"many tables", codex, numberedEntries("[projects.p%d]\ntrust_level = 'trusted'", "\n", 3_000) + "\n[mcp_servers.s]\ncommand = 'x'\n", 0, ""},
		{"YAML", yaml, "#", 256<<10 + 1, "limit of 256 KiB"},
		{"many keys", yaml, "backends:\n" + numberedEntries("  s%d: {}", "\n", 10_000), 0, ""},
		{"aliases", yaml, "a0: &a0 [x, x]\n" + func() (text string) {
			for i := range 60 {
				text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
			}
			return text
		}(), 0, "aliases"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := testenv.NewHome(t)
			if path := h.Write(c.file, c.content); c.size > 0 {
				if err := os.Truncate(path, c.size); err != nil {
					t.Fatal(err)
				}
			}
			code := 2
			if c.why == "" {
				code = 0
			}
			refused(t, run(t, h, 256, nil, commands[c.file]...), code, c.why)
		})
	}
}
