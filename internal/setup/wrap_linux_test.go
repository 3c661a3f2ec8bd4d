package setup_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/clients"
	"warden/internal/testenv"
)

func TestWrapAndUnwrapInEveryClient(t *testing.T) {
	const usual = "\ufeff{\r\n  // mine\r\n  %q: {\r\n    \"s\": {\"command\": \"cat\", \"args\": [\"granted\", \"../decoy\"], \"other\": 1},\r\n  }\r\n}\r\n"
	for _, c := range clients.All() {
		t.Run(c.ID, func(t *testing.T) {
			h := testenv.Enter(t)
			source, _ := c.Source(clients.User, "")
			file, _ := filepath.Rel(h.Dir, source.Path)
			before := fmt.Sprintf(usual, source.Key[0])
			switch c.ID {
			case clients.Codex:
				before = "# mine\n[mcp_servers.s]\ncommand = 'cat' # why\nargs = ['granted', '../decoy']\n"
			case "opencode":
				before = strings.Replace(before, `"cat", "args": [`, `["cat", `, 1)
			}
			h.Write(file, before)
			h.Write("decoy", "private")
			h.Write("project/granted", "public")
			h.Write("project/p.yaml", "filesystem: {read: [granted]}\n")
			do := func(command string, more ...string) string {
				return h.Warden(append([]string{command, "--client", c.ID, "--server", "s"}, more...)...)
			}
			wrap := []string{"--policy", "p.yaml", "--warden-bin", testenv.Binary(t), "--yes"}
			if do("wrap", append(wrap, "--dry-run")...); h.Read(file) != before {
				t.Fatal("a dry run wrote")
			}
			do("wrap", wrap...)
			testenv.Contains(t, do("wrap", wrap...)+h.Read(file), "Nothing to change", "mine")
			entries, _ := c.Servers("")
			if out, _ := h.Command(entries[0].Server.Command, entries[0].Server.Args...).Output(); string(out) != "public" {
				t.Errorf("the wrapped command printed %q", out)
			}
			h.Write("project/p.yaml", "filesystem: {read: []}\n")
			testenv.Contains(t, h.Warden("inventory", "--client", c.ID), `"state":"policy drift"`)
			do("wrap", wrap...)
			testenv.Contains(t, h.Warden("inventory", "--client", c.ID), `"state":"wrapped"`)
			if do("unwrap", "--yes"); h.Read(file) != before {
				t.Errorf("unwrap left:\n%s", h.Read(file))
			}
		})
	}
}
