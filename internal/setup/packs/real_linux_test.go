package packs_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warden/internal/setup/packs"
	"warden/internal/testenv"
	"warden/internal/testenv/assistant"
	"warden/internal/testenv/mcptest"
)

// offline gives a home a resolver that knows no name and a proxy that reaches no host. It returns the hosts asked for.
func offline(t *testing.T, h *testenv.Home) <-chan string {
	asked := make(chan string, 100)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case asked <- r.Host:
		default:
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	dns, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { proxy.Close(); _ = dns.Close() })
	go func() {
		query := make([]byte, 1500)
		for n, from, err := dns.ReadFrom(query); err == nil; n, from, err = dns.ReadFrom(query) {
			query[2], query[3] = 0x81, 0x83 // An answer: no such name.
			_, _ = dns.WriteTo(query[:n], from)
		}
	}()
	h.Env = append(h.Env, "ALL_PROXY="+proxy.URL, "WARDEN_DNS="+dns.LocalAddr().String())
	return asked
}

func TestEveryNPMPackWorksInItsSandbox(t *testing.T) {
	t.Parallel()
	calls := map[string][3]string{ // tool, arguments, and what a server without a host answers
		"filesystem":          {"read_text_file", `{"path":"note.txt"}`, "a note"},
		"memory":              {"create_entities", `{"entities":[{"name":"kept","entityType":"t","observations":[]}]}`, "kept"},
		"sequential-thinking": {"sequentialthinking", `{"thought":"t","nextThoughtNeeded":false,"thoughtNumber":1,"totalThoughts":1}`, "thoughtNumber"},
		"github-npm":          {"search_repositories", `{"query":"q"}`},
		"brave":               {"brave_web_search", `{"query":"q"}`},
		"context7":            {"resolve-library-id", `{"query":"q","libraryName":"l"}`},
		"slack":               {"slack_list_channels", `{}`},
		"notion":              {"API-get-self", `{}`},
	}
	for _, p := range slices.DeleteFunc(packs.All(), func(p packs.Pack) bool { return p.Kind != packs.NPM }) {
		t.Run(p.ID, func(t *testing.T) {
			t.Parallel()
			h, call := testenv.NewHome(t), calls[p.ID]
			asked := offline(t, h)
			h.Write("project/note.txt", "a note")
			testenv.Contains(t, h.Warden("add", p.ID, "--runtime", testenv.Tool(t, "packs"), "--yes"), "Register "+p.String()+" as "+p.ID)
			for _, name := range p.Env {
				h.Env = append(h.Env, name+"=a-made-up-credential")
			}
			c := mcptest.Serve(t, h, mcptest.Legacy, "serve", "--server", p.ID)
			testenv.Contains(t, c.Request("tools/list", "{}").Get("result.tools.#.name").Raw, call[0])
			answer := c.Call(call[0], call[1])
			if len(p.Hosts) == 0 {
				mcptest.Succeeds(t, answer, call[2])
			} else if len(asked) == 0 || <-asked != p.Hosts[0] {
				t.Errorf("it did not connect to %s: %s", p.Hosts[0], answer)
			}
			log := h.Warden("logs")
			if testenv.Contains(t, log, "sandbox start"); strings.Contains(log, "BLOCKED") {
				t.Errorf("the pack lacks a grant:\n%s", log)
			}
		})
	}
}

func TestAddedFilesystemOnlyReads(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	docs, out := filepath.Dir(h.Write("docs/a.txt", "a")), filepath.Dir(h.Write("out/b.txt", "b"))
	h.Warden("add", "filesystem", "--runtime", testenv.Tool(t, "packs"), "--allow-write", out, "--yes", "--", docs)
	c := mcptest.Serve(t, h, mcptest.Modern, "serve", "--server", "filesystem")
	mcptest.Fails(t, c.Call("write_file", fmt.Sprintf(`{"path":"%s/new","content":"x"}`, docs)), "read-only")
	mcptest.Succeeds(t, c.Call("write_file", fmt.Sprintf(`{"path":"%s/new","content":"x"}`, out)))
}

// Claude Code offers its project as a root, for which this server would give up the folder that its sandbox has.
func TestSetupConfinesTheFilesystemServerForARealAssistant(t *testing.T) {
	t.Parallel()
	h, server := testenv.NewHome(t), testenv.Tool(t, "packs/node_modules/.bin/mcp-server-filesystem")
	note := h.Write("notes/a.txt", "a note")
	h.Write(".claude.json", fmt.Sprintf(`{"mcpServers": {"fs": {"command": %q, "args": ["~/notes"]},
		"all": {"command": %[1]q, "args": ["~"]}, "here": {"command": %[1]q, "args": ["."]}}}`, server))
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["mcp__fs"]}}`)
	testenv.Contains(t, h.Warden("setup", "--yes"), "fs: sandboxed", "holds your whole home folder", `its folder "." is not the same`)
	steps := assistant.Claude.Run(t, h, assistant.Script{Calls: []assistant.Call{
		assistant.MCP("fs", "read_text_file", map[string]string{"path": note}),
		assistant.MCP("fs", "write_file", map[string]string{"path": note + ".new", "content": "written"}),
	}}).Steps
	testenv.Contains(t, steps[0].Result+h.Read("notes/a.txt.new"), "a note", "written")
}

func TestGeneratedPolicyRunsThePack(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	generate := []string{"packs", "generate", "filesystem", "--runtime", testenv.Tool(t, "packs"), "--output", "fs.yaml", "--path"}
	refuses(t, h, 2, "whole home folder", append(generate, h.Dir)...)
	refuses(t, h, 2, "whole home folder", append(generate, "/")...)
	h.Warden(append(generate, filepath.Dir(h.Write("docs/a.txt", "a note")))...)
	refuses(t, h, 2, "is not overwritten", append(generate, ".")...)
	testenv.Contains(t, h.Read("project/fs.yaml.pack.json"), "policy_sha256")
	c := mcptest.Serve(t, h, mcptest.Legacy, "run", "--policy", "fs.yaml")
	mcptest.Succeeds(t, c.Call("read_text_file", `{"path":"~/docs/a.txt"}`), "a note")
}

func TestInstalledProgramsMatchTheirPacks(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	refuses(t, h, 1, "put it on your PATH", "add", "github", "--yes")
	// A stand-in under the real program's name.
	script := h.Write("bin/github-mcp-server", strings.Replace(fmt.Sprintf(serverSource, h.Dir), "require('../package.json')", "{version: process.argv[2]}", 1))
	_ = os.Chmod(script, 0o755)
	h.Env = append(h.Env, "PATH="+filepath.Dir(script)+":"+testenv.Path())
	testenv.Contains(t, h.Warden("add", "github", "--yes"), "api.github.com:443")
	testenv.Contains(t, h.Warden("call", "github", "version"), "version stdio")
	h.Write(".cursor/mcp.json", `{"mcpServers": {"hub": {"command": "github-mcp-server", "args": ["stdio"]},
		"company": {"command": "github-mcp-server", "args": ["stdio", "--gh-host=https://git.example.test"]}}}`)
	testenv.Contains(t, h.Warden("setup", "--yes"), "hub: sandboxed", "not sandboxed: --gh-host takes it")
}
