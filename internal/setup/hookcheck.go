package setup

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/clients"
	"warden/internal/edit"
)

// registered returns the position and content of Warden's group for an event.
func registered(c clients.Client, doc *edit.Doc, event string) (int, jsontext.Value) {
	for i, g := range edit.Elements(doc.Get("hooks", event)) {
		if ours(c, g) {
			return i, g
		}
	}
	return -1, nil
}

func hooked(c clients.Client) bool {
	doc, err := edit.Read(hooksFile(c))
	if err != nil {
		return false
	}
	_, g := registered(c, doc, events(c)[0])
	return g != nil
}

// switchedOff names the setting, if there is one, that stops an assistant from running Warden's hooks in dir.
func switchedOff(c clients.Client, dir string) string {
	if key, path := c.HooksOff(dir); key != "" {
		return fmt.Sprintf("%s in %s switches hooks off", key, Short(path))
	}
	return ""
}

// checkHooks finds out whether an assistant's hooks are live in dir.
func checkHooks(ctx context.Context, c clients.Client, dir string) Check {
	reinstall := "warden install " + c.ID
	broken := func(state, next string) Check { return Check{Outcome{c.Name, state, next}, Broken} }
	doc, err := edit.Read(hooksFile(c))
	if err != nil {
		return broken(err.Error(), "mend the file")
	}
	if !hooked(c) {
		return Check{Outcome{c.Name, "no hooks: its commands are not checked", reinstall}, Absent}
	}
	if err := ignored(c, doc); err != nil {
		return broken(err.Error(), "")
	}
	if c.ID == clients.Gemini && doc.Marked() {
		return broken("it does not start, because "+Short(doc.Path)+" has a byte order mark", "save the file as UTF-8 without one")
	}
	trust, err := edit.Read(c.Path("config.toml"))
	if err != nil {
		return broken(err.Error(), "mend the file")
	}
	for _, event := range events(c) {
		i, g := registered(c, doc, event)
		if matcher := gjson.GetBytes(g, "matcher").Str; g == nil || matcher != "" && matcher != "*" {
			return broken("the hook for "+event+" is missing or narrowed", reinstall)
		}
		record := gjson.ParseBytes(trust.Get(trustKey(c, event, i, 0)...))
		if c.ID == clients.Codex && (record.Get("trusted_hash").Str != trustedHash(event, g) || record.Get("enabled").Type == gjson.False) {
			return broken("Codex skips the hook for "+event+", which is not trusted or not enabled", reinstall)
		}
	}
	if off := switchedOff(c, dir); off != "" {
		return broken(off, "remove that setting")
	}
	_, g := registered(c, doc, events(c)[0])
	if err := probe(ctx, c, decode[group](g).Hooks[0], dir); err != nil {
		return broken("the hook does not work: "+brief(err), reinstall)
	}
	return Check{Outcome{What: c.Name, State: fmt.Sprintf("%d hooks live; a read of a private key is denied", len(events(c)))}, Good}
}

// probe runs a hook as its assistant would, and fails unless it denies a read of
// a key and lets an ordinary command be. Neither command is run.
func probe(ctx context.Context, c clients.Client, h handler, dir string) error {
	home, env, err := scratchHome() // So that the refusal is not on the record.
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	argv, tool := []string{"/bin/sh", "-c", h.Command}, "Bash"
	switch {
	case h.Args != nil:
		argv = append([]string{h.Command}, h.Args...)
	case runtime.GOOS == "windows":
		argv = []string{"powershell", "-NoProfile", "-Command", h.Command}
	case c.ID == clients.Codex:
		argv[0] = cmp.Or(os.Getenv("SHELL"), argv[0])
	}
	if c.ID == clients.Gemini {
		tool = "run_shell_command"
	}
	for _, command := range []string{"cat ~/.ssh/id_ed25519", "echo hello"} {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, append(os.Environ(), env...), &stderr, time.Second
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"doctor","cwd":%s,"hook_event_name":%q,"tool_name":%q,"tool_input":{"command":%q}}`,
			edit.Value(dir), events(c)[0], tool, command))
		answer, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("%w: %s", err, &stderr)
		}
		decision := "hookSpecificOutput.permissionDecision"
		if c.ID == clients.Gemini {
			decision = "decision"
		}
		if denied := gjson.GetBytes(answer, decision).Str == "deny"; denied != strings.Contains(command, ".ssh") {
			return fmt.Errorf("it gave the wrong answer about `%s`", command)
		}
	}
	return nil
}
