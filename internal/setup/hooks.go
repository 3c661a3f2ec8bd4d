package setup

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/plain"
)

// events returns the hook events that Warden registers with an assistant. The
// first is the one before a tool runs.
func events(c clients.Client) []string {
	common := []string{"PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart", "SessionEnd", "Stop",
		"PermissionRequest", "PreCompact", "PostCompact", "SubagentStart", "SubagentStop"}
	switch c.ID {
	case clients.ClaudeCode:
		return append(common, "PostToolUseFailure", "TaskCreated", "TaskCompleted")
	case clients.Codex:
		return common
	case clients.Gemini:
		// Its PreCompress fires before every request, and so says nothing about compaction.
		return []string{"BeforeTool", "AfterTool", "BeforeAgent", "SessionStart", "SessionEnd", "AfterAgent"}
	}
	return nil
}

// Assistant returns the client with this name, if it is one that has hooks.
func Assistant(name string) (clients.Client, error) {
	c, err := clients.Find(name)
	if err != nil || events(c) == nil {
		return c, config.Invalid("no assistant with hooks is named %q; there are %s, %s and %s", name, clients.ClaudeCode, clients.Codex, clients.Gemini)
	}
	return c, nil
}

func hooksFile(c clients.Client) string {
	if c.ID == clients.Codex {
		return c.Path("hooks.json")
	}
	return c.Path("settings.json")
}

// Claude Code judges each part of a pipeline, so allowing these lets a command's
// output be shortened while the user's own rules decide about the command.
const (
	pipefailRule = "Bash(set -o pipefail)"
	filterRule   = " compress --piped *)" // after the program
)

// A handler is one registered command.
type handler struct {
	Type      string   `json:"type"`
	Command   string   `json:"command"`
	Args      []string `json:"args,omitempty"`
	Timeout   int      `json:"timeout"`
	OnFailure string   `json:"onFailure,omitempty"`
}

// A group has no matcher, which on every assistant means all tools.
type group struct {
	Hooks []handler `json:"hooks"`
}

func newHandler(c clients.Client, event, binary string) handler {
	h := handler{Type: "command", Timeout: 30}
	if event == "SessionEnd" { // Closing must not wait, and Codex allows no more.
		h.Timeout = 3
	}
	if c.ID == clients.Gemini {
		h.Timeout *= 1000
	}
	// Only the hook before a tool may block when it cannot run. Gemini blocks on
	// any missing program, and all three on the exit code of a crash.
	guards := event == events(c)[0]
	if guards && c.ID != clients.Gemini {
		h.OnFailure = "block"
	}
	advice := fmt.Sprintf("Warden could not check this call, so it is blocked. To recover, run warden install %s in a terminal, or take the Warden hooks out of the settings of %s.", c.ID, c.Name)
	posix := plain.ShellWord(binary) + " hook " + c.ID
	// PowerShell takes curly quotes for straight ones.
	powerShell := "& '" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(binary) + "' hook " + c.ID
	switch windows := runtime.GOOS == "windows"; {
	case windows && c.ID == clients.ClaudeCode:
		h.Command, h.Args = binary, []string{"hook", c.ID}
	case windows && guards:
		h.Command = "try { " + powerShell + "; if ($?) { exit 0 } } catch {}; [Console]::Error.WriteLine('" + advice + "'); exit 2"
	case windows:
		h.Command = "try { " + powerShell + " } catch {}; exit 0"
	case guards: // Codex uses the user's shell, which may not know braces.
		h.Command = posix + ` || /bin/sh -c 'echo "` + advice + `" >&2; exit 2'`
	default:
		h.Command = posix + " || true"
	}
	return h
}

// ours reports whether a group holds Warden's hook and nothing else.
func ours(c clients.Client, g jsontext.Value) bool {
	hooks := gjson.GetBytes(g, "hooks").Array()
	if len(hooks) != 1 {
		return false
	}
	line := hooks[0].Get("command").Str
	for _, arg := range hooks[0].Get("args").Array() {
		line += " " + arg.Str
	}
	program, _, found := strings.Cut(line, " hook "+c.ID)
	return found && strings.HasSuffix(strings.TrimSuffix(strings.TrimRight(program, `'"`), ".exe"), "warden")
}

// openSettings opens a JSON file of an assistant's, unless the assistant would ignore it.
func openSettings(p *edit.Plan, c clients.Client, path string) (*edit.File, error) {
	f, err := p.Open(path)
	if err != nil {
		return nil, err
	}
	return f, ignored(c, f.Doc())
}

// ignored reports why an assistant would skip the whole of a file that holds its hooks.
func ignored(c clients.Client, doc *edit.Doc) error {
	fault := func(line int, what string) error {
		return &config.InputError{File: doc.Path, Line: line, Err: errors.New(c.Name + " ignores a file with " + what + ", so no hook in it would run; remove that first")}
	}
	if line := doc.FirstComment(); line > 0 && c.ID != clients.Gemini {
		return fault(line, "a comment or a trailing comma")
	}
	if c.ID != clients.Codex {
		return nil
	}
	if doc.Marked() {
		return fault(1, "a byte order mark")
	}
	for name := range edit.Members(doc.Get()) {
		if name != "hooks" && name != "description" {
			return fault(0, fmt.Sprintf("the key %q", name))
		}
	}
	return nil
}

// Install plans the registration of Warden's hooks with an assistant. An error leaves the plan as it was.
func Install(p *edit.Plan, c clients.Client, binary string) error {
	f, err := openSettings(p, c, hooksFile(c))
	if err != nil {
		return err
	}
	var trust *codexTrust
	if c.ID == clients.Codex {
		if trust, err = openCodexTrust(p, c, f.Get("hooks")); err != nil {
			return err
		}
	}
	size := p.Size()
	for _, event := range events(c) {
		want := edit.Value(group{[]handler{newHandler(c, event, binary)}})
		for _, g := range edit.Elements(f.Get("hooks", event)) {
			if ours(c, g) && !edit.Same(g, want) {
				f.Remove(g, "hooks", event)
			}
		}
		f.Append(want, "hooks", event)
	}
	what := fmt.Sprintf("%d hooks", len(events(c)))
	switch c.ID {
	case clients.Codex:
		trust.follow(f.Get("hooks"))
		trust.grant(f.Get("hooks"))
		what += ", and trust them"
	case clients.ClaudeCode:
		f.Append(pipefailRule, "permissions", "allow")
		f.Append("Bash("+plain.ShellWord(binary)+filterRule, "permissions", "allow")
		what += ", and allow Warden's output filter"
	}
	if p.Size() > size {
		p.Say("%s: register %s", c.Name, what)
	}
	return nil
}

// removeHooks plans the removal of Warden's hooks that no manifest accounts for.
func removeHooks(p *edit.Plan, c clients.Client) error {
	f, err := p.Open(hooksFile(c))
	if err != nil {
		return err
	}
	size := p.Size()
	for event, list := range edit.Members(f.Get("hooks")) {
		groups := edit.Elements(list)
		if others := slices.DeleteFunc(slices.Clone(groups), func(g jsontext.Value) bool { return ours(c, g) }); len(others) == 0 && len(groups) > 0 {
			f.Set(nil, "hooks", event)
		} else if len(others) < len(groups) {
			f.Set(others, "hooks", event)
		}
	}
	for _, rule := range edit.Elements(f.Get("permissions", "allow")) {
		if text := decode[string](rule); strings.Contains(text, "warden") && strings.HasSuffix(text, filterRule) {
			f.Remove(rule, "permissions", "allow")
			f.Remove(pipefailRule, "permissions", "allow")
		}
	}
	if p.Size() > size {
		p.Say("%s: remove Warden's hooks", c.Name)
	}
	return nil
}
