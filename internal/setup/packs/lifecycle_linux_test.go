package packs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

const memory = "@modelcontextprotocol/server-memory"

func absent(t *testing.T, h *testenv.Home, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(filepath.Join(h.Dir, pattern)); found != nil {
			t.Errorf("%v should not exist", found)
		}
	}
}

func TestAddConfinesAnyPackageAndUnwrapRemovesIt(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.publish("@acme/small", "1.0.0", "", map[string]any{"scripts": map[string]string{"postinstall": "touch script-ran"}})
	r.Env = append(r.Env, "ACME_KEY=a-made-up-credential", "OTHER=another-made-up-value")
	const cursor = "{\r\n  // mine\r\n  \"mcpServers\": {}\r\n}\r\n"
	r.Write(".cursor/mcp.json", cursor)
	r.Write("project/.npmrc", "registry=http://127.0.0.1:1\n") // A project's settings are not trusted.
	decoy := r.Write("decoy.txt", "decoy")
	add := func(client string, more ...string) string {
		return r.Warden(append([]string{"add", "@acme/small", "to", client, "--allow-env", "ACME_KEY"}, more...)...)
	}
	add("cursor", "--dry-run")
	absent(t, r.Home, ".local/share", ".config")
	shown := add("cursor", "--yes") + add("claude-desktop", "--yes")
	testenv.Contains(t, shown, "@acme/small@1.0.0", "offers 4 tools", "Claude Desktop passes on no variables")
	testenv.Contains(t, add("cursor", "--yes"), "Nothing to change")
	absent(t, r.Home, "ran-*", ".local/share/warden/runtimes/npm/*/*/node_modules/@acme/small/script-ran")
	if all := shown + r.Read(".cursor/mcp.json") + r.Read(".config/Claude/claude_desktop_config.json") + r.Read(".config/warden/config.json") +
		r.Read(".config/warden/locks/small.lock"); strings.Contains(all, "a-made-up") {
		t.Errorf("a credential was written down:\n%s", all)
	}

	testenv.Contains(t, r.Warden("unwrap", "--client", "cursor", "--server", "small", "--yes"), "remove the server small")
	if got := r.Read(".cursor/mcp.json"); got != cursor {
		t.Errorf("unwrap left %q", got)
	}
	c := mcptest.Serve(t, r.Home, mcptest.Legacy, "serve", "--server", "small") // The other client still has it.
	mcptest.Fails(t, c.Call("read", fmt.Sprintf(`{"path":%q}`, decoy)))
	mcptest.Succeeds(t, c.Call("env", `{"name":"OTHER"}`), "undefined")
	if got := mcptest.Text(c.Call("env", `{"name":"ACME_KEY"}`)); got == "undefined" || got == "" {
		t.Errorf("its own variable is %q", got)
	}
	r.Warden("uninstall", "--yes")
	absent(t, r.Home, ".config/Claude", ".config/warden/policies/small.yaml", ".config/warden/locks/small.lock")
}

func TestAddRegistersNothingThatFails(t *testing.T) {
	t.Parallel()
	r, elsewhere := newRegistry(t), newRegistry(t)
	elsewhere.publish("dep", "1.0.0", "", nil)
	r.publish("reaching", "1.0.0", "", map[string]any{"dependencies": map[string]string{"dep": elsewhere.url + "/dep/-/1.0.0.tgz"}})
	r.publish("broken", "1.0.0", "console.error('needs a folder'); process.exit(3);", nil)
	refuses(t, r.Home, 1, "installing reaching@1.0.0", "add", "reaching@1.0.0", "--yes")
	testenv.Contains(t, r.Warden("logs"), "BLOCKED")
	refuses(t, r.Home, 1, "needs a folder", "add", "broken@1.0.0", "--yes")
	refuses(t, r.Home, 1, "looking up missing", "add", "missing", "--yes")
	absent(t, r.Home, ".config/warden/config.json", ".config/warden/policies", ".local/share/warden/runtimes/npm/reaching/1*")
}

func TestSetupFreezesAndOneSignatureUpdates(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	ledgertest.Enrol(t, r.Home)
	direct := func(spec, text string) string {
		c := mcptest.Start(t, r.Command("env", "npx", "-y", spec), mcptest.Legacy, "{}")
		defer c.Close()
		if text == "" {
			return ""
		}
		return mcptest.Text(c.Call("remember", fmt.Sprintf(`{"text":%q}`, text)))
	}
	for _, name := range []string{memory, "plain"} {
		r.publish(name, "1.0.0", "", nil)
	}
	direct(memory, "before;")
	direct("plain@latest", "")
	for _, name := range []string{memory, "plain"} {
		r.publish(name, "2.0.0", "", nil)
	}
	own := `{"mcpServers": {"mem": {"command": "npx", "args": ["-y", "` + memory + `"]}, "plain": {"command": "npx", "args": ["-y", "plain@latest"]}}}`
	r.Write(".cursor/mcp.json", own)
	testenv.Contains(t, r.Warden("setup", "--yes"), "mem: sandboxed, pinned and scanned, frozen at 1.0.0", "plain: pinned and scanned, frozen at 1.0.0; not sandboxed")
	testenv.Contains(t, r.Warden("call", "mem", "remember", `{"text":"during;"}`), "before;during;")

	shown := r.Warden("update")
	testenv.Contains(t, shown, "mem: 1.0.0 to 2.0.0", "+ npx -y plain@2.0.0", "changed tools/version", "warden approve G-")
	absent(t, r.Home, "ran-2.0.0") // What is not approved has run only in a sandbox.
	testenv.Contains(t, r.Warden("call", "mem", "version"), "version 1.0.0")
	if signed := ledgertest.Approve(t, r.Home, strings.TrimSpace(shown[strings.LastIndex(shown, "G-"):])); strings.Count(strings.ToLower(signed), "passphrase: ") != 1 {
		t.Errorf("not one signature:\n%s", signed)
	}
	testenv.Contains(t, r.Warden("call", "mem", "version")+r.Warden("call", "plain", "version"), "version 2.0.0\nversion 2.0.0")
	testenv.Contains(t, r.Warden("call", "mem", "remember", `{"text":"updated;"}`), "before;during;updated;")

	if r.Warden("uninstall", "--yes"); r.Read(".cursor/mcp.json") != own {
		t.Errorf("uninstall left %s", r.Read(".cursor/mcp.json"))
	}
	kept, _ := filepath.Glob(filepath.Join(r.Dir, ".npm/_npx/*/node_modules", memory, "dist/memory.jsonl"))
	if data, _ := os.ReadFile(kept[0]); string(data) != "before;during;updated;" {
		t.Errorf("the server went back with %q", data)
	}
}

func TestPNPMIsFrozenAtWhatItLastRan(t *testing.T) {
	t.Parallel()
	r, pnpm := newRegistry(t), testenv.Tool(t, "pnpm/node_modules/.bin/pnpm")
	r.publish("@acme/small", "1.0.0", "", nil)
	c := mcptest.Start(t, r.Command(pnpm, "--silent", "dlx", "@acme/small"), mcptest.Legacy, "{}")
	c.Close()
	r.publish("@acme/small", "2.0.0", "", nil)
	r.Write(".cursor/mcp.json", fmt.Sprintf(`{"mcpServers": {"small": {"command": %q, "args": ["--silent", "dlx", "@acme/small"]}}}`, pnpm))
	testenv.Contains(t, r.Warden("setup", "--yes"), "small: pinned and scanned, frozen at 1.0.0")
	absent(t, r.Home, "ran-2.0.0")
}

func TestWhatCannotBeConfinedOrMovedKeepsWorking(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.publish(memory, "1.0.0", fmt.Sprintf("require('fs').readFileSync(%q);", r.Write("settings.txt", "needed")), nil)
	r.publish("hoarder", "1.0.0", "", nil)
	c := mcptest.Start(t, r.Command("env", "npx", "-y", "hoarder"), mcptest.Legacy, "{}")
	c.Call("remember", `{"text":"kept inside;"}`)
	c.Close()
	r.Write(".cursor/mcp.json", `{"mcpServers": {"mem": {"command": "npx", "args": ["-y", "`+memory+`@1.0.0"]}, "hoarder": {"command": "npx", "args": ["-y", "hoarder"]}}}`)
	testenv.Contains(t, r.Warden("setup", "--yes"), "mem: pinned and scanned; not sandboxed: ", "not frozen (it keeps data among its own files")
	testenv.Contains(t, r.Warden("call", "hoarder", "remember", `{"text":"still"}`), "kept inside;still")
	absent(t, r.Home, ".config/warden/policies/*")
}

// uvStandIn answers as uv's documentation says that it does. Its "environments" hold the small server.
const uvStandIn = `#!/bin/sh
echo "$*" >>"$HOME/uv.log"
for last; do :; done
case "$*" in
"tool run"*--offline*) echo 1.0 ;;
"pip compile"*) echo "$(cat)==1.1" ;;
venv*) mkdir -p "$last/bin" ;;
"pip install"*) cp "$HOME/small.js" "$6/bin/${last%==*}" && chmod +x "$6/bin/${last%==*}" && echo "{\"version\": \"${last#*==}\"}" >"$6/package.json" ;;
*) mkdir -p "$HOME/env/bin" && cp "$HOME/small.js" "$HOME/env/bin/s.js" && echo "{\"version\": \"${1#*@}\"}" >"$HOME/env/package.json" && exec node "$HOME/env/bin/s.js" ;;
esac
`

func TestPythonLaunchers(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	ledgertest.Enrol(t, h)
	h.Write("small.js", fmt.Sprintf(serverSource, h.Dir))
	for _, name := range []string{"uv", "uvx"} {
		_ = os.Chmod(h.Write("bin/"+name, uvStandIn), 0o755)
	}
	h.Env = append(h.Env, "PATH="+filepath.Join(h.Dir, "bin")+":"+testenv.Path())
	h.Write(".cursor/mcp.json", fmt.Sprintf(`{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]},
		"git": {"command": "uvx", "args": ["mcp-server-git", "--repository", %q]}}}`, h.Project))
	testenv.Contains(t, h.Warden("setup", "--yes"), "git: sandboxed, pinned and scanned, frozen at 1.0", "time: pinned and scanned, frozen at 1.0")
	testenv.Contains(t, h.Read(".config/warden/policies/git.yaml"), "write:\n    - "+h.Project)
	testenv.Contains(t, ledgertest.Person(t, h, "update"), "+ uvx mcp-server-time@1.1", " approved\n")
	testenv.Contains(t, h.Warden("call", "git", "version")+h.Warden("update"), "version 1.1", "Nothing to update")
	testenv.Contains(t, h.Read("uv.log"), "pip install --quiet --only-binary=:all:")
}
