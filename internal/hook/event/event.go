// Package event translates between the assistants' hook dialects and one neutral form.
//
// [Decode] reads what an assistant sends and [Answer.Render] writes what it
// will obey. An answer can refuse, ask or add text; it has no way to grant.
package event

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A Host is an assistant, by the name that commands take.
type Host string

// The assistants.
const (
	Claude Host = "claude-code"
	Codex  Host = "codex-cli"
	Gemini Host = "gemini-cli"
)

// Hosts lists the assistants.
func Hosts() []Host { return []Host{Claude, Codex, Gemini} }

// ParseHost returns the assistant with this name.
func ParseHost(name string) (Host, error) {
	if !slices.Contains(Hosts(), Host(name)) {
		return "", fmt.Errorf("no assistant is named %q; there are: %s, %s, %s", name, Claude, Codex, Gemini)
	}
	return Host(name), nil
}

// A Kind is the moment at which an event fires.
type Kind uint8

// The kinds of event.
const (
	Other Kind = iota // Warden has nothing to do at it
	SessionStart
	Prompt
	BeforeTool
	AfterTool
	Permission
	SessionEnd
)

// An Event is one call of the hook.
type Event struct {
	Host       Host
	Kind       Kind
	Name       string // the assistant's own name for it
	Session    string
	Agent      string // the subagent, where the assistant tells
	Transcript string
	Dir        string // where the call runs
	Source     string // of a session's start: startup, resume or compact
	Prompt     string
	Call       Call         // on tool and permission events
	Raw        gjson.Result // the whole payload
}

// Decode reads one payload.
func Decode(host Host, payload string) (*Event, error) {
	payload = strings.TrimPrefix(payload, "\ufeff") // PowerShell's pipes add one.
	// This check, unlike gjson's own, has a limit on nesting.
	if !jsontext.Value(payload).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("the event is not valid JSON")
	}
	e := &Event{Host: host, Raw: gjson.Parse(payload)}
	var mcpContext gjson.Result
	for key, value := range e.Raw.ForEach {
		switch key.Str {
		case "hook_event_name":
			e.Name = value.Str
		case "session_id":
			e.Session = value.Str
		case "agent_id":
			e.Agent = value.Str
		case "transcript_path":
			e.Transcript = value.Str
		case "cwd":
			e.Dir = value.Str
		case "source":
			e.Source = value.Str
		case "prompt":
			e.Prompt = value.Str
		case "tool_use_id":
			e.Call.ID = value.Str
		case "tool_name":
			e.Call.Name = value.Str
		case "tool_input":
			e.Call.Input = value
		case "mcp_context":
			mcpContext = value
		}
	}
	if e.Name == "" {
		return nil, errors.New("the event has no hook_event_name")
	}
	e.Kind = kindOf(e.Name)
	e.Call.classify(mcpContext)
	if dir := e.Call.Input.Get("dir_path").Str; dir != "" && e.Call.Tool == Shell {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(e.Dir, dir)
		}
		e.Dir = dir
	}
	return e, nil
}

func kindOf(name string) Kind {
	switch name {
	case "SessionStart":
		return SessionStart
	case "UserPromptSubmit", "BeforeAgent":
		return Prompt
	case "PreToolUse", "BeforeTool":
		return BeforeTool
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return AfterTool
	case "PermissionRequest":
		return Permission
	case "SessionEnd":
		return SessionEnd
	}
	return Other
}

// Guess returns the event that a payload which cannot be decoded seems to be.
// In doubt it is the one before a tool, where a failure has to refuse.
func Guess(host Host, payload string) *Event {
	e := &Event{Host: host, Name: gjson.Get(payload, "hook_event_name").Str}
	if e.Name == "" {
		e.Name = "PreToolUse"
	}
	e.Kind = kindOf(e.Name)
	return e
}
