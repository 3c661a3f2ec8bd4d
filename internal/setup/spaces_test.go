package setup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"warden/internal/testenv"
)

func TestHooksRunFromAPathWithSpacesAndQuotes(t *testing.T) {
	h := usersHome(t)
	h.Env = append(h.Env, "XDG_STATE_HOME="+filepath.Join(h.Dir, "Ann's Application Support"))
	for client, file := range map[string]string{"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"} {
		// A copy in a temporary folder, so that Warden moves itself into the folder above.
		copied := filepath.Join(t.TempDir(), "warden")
		program, _ := os.ReadFile(testenv.Binary(t))
		if err := os.WriteFile(copied, program, 0o755); err != nil {
			t.Fatal(err)
		}
		if out, err := h.Command(copied, "install", client, "--yes").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		settings := jsonc.ToJSON([]byte(h.Read(file)))
		command := gjson.GetBytes(settings, "hooks.[PreToolUse,BeforeTool].0.0.hooks.0.command").Str
		hook := h.Command("/bin/sh", "-c", command)
		hook.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{}}`)
		if out, err := hook.CombinedOutput(); err != nil || !strings.Contains(command, "Application Support") {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
}
