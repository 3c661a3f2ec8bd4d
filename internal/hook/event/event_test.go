package event

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func captured(t *testing.T, name string) *Event {
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	host := map[string]Host{"claude": Claude, "codex": Codex, "gemini": Gemini}[filepath.Dir(name)]
	e, err := Decode(host, string(data))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return e
}

// A refusal is rendered before a tool and nowhere else, and an empty answer nowhere.
func TestEveryCapturedEvent(t *testing.T) {
	files, _ := filepath.Glob("testdata/*/*.json")
	if len(files) < 100 {
		t.Fatalf("only %d payloads", len(files))
	}
	for _, file := range files {
		e := captured(t, strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(file), "testdata/"), ".json"))
		refusal, _ := Answer{Verdict: Deny, Reason: "no"}.Render(e)
		if silence, _ := (Answer{}).Render(e); len(silence) > 0 || (len(refusal) > 0) != (e.Name == "PreToolUse" || e.Name == "BeforeTool") {
			t.Errorf("%s: silence is %s, a refusal %s", file, silence, refusal)
		}
	}
}

func TestResults(t *testing.T) {
	for name, want := range map[string]Result{
		"claude/PostToolUse-Bash":                    {Text: "hello"},
		"claude/PostToolUseFailure-Bash":             {Text: "out\nerr", Failed: true, ExitCode: 3},
		"claude/PostToolUse-Read":                    {Text: "one\n", ExitCode: -1},
		"claude/PostToolUse-mcp__demo__echo":         {Text: "echo: hi", ExitCode: -1},
		"codex/PostToolUse-Bash-nonzero":             {Text: "out\nerr\n", ExitCode: -1},
		"codex/PostToolUse-mcp__demo__echo":          {Text: "echo: mplain_", ExitCode: -1},
		"gemini/AfterTool-run_shell_command-nonzero": {Text: "out\nerr", Failed: true, ExitCode: 3},
		"gemini/AfterTool-mcp_demo_echo":             {Text: "echo: hi", ExitCode: -1},
	} {
		if got := captured(t, name).Result(); got.Text != want.Text || got.Failed != want.Failed || got.ExitCode != want.ExitCode {
			t.Errorf("%s: got %q, failed %v, code %d", name, got.Text, got.Failed, got.ExitCode)
		}
	}
}

func TestGeminiShellReports(t *testing.T) {
	for report, want := range map[string]Result{
		"Output: a\nSignal: 9\nProcess Group PGID: 7":                        {Text: "a", ExitCode: 137},
		"Output: a\nExit Code: 2\nBackground PIDs: 8\nProcess Group PGID: 7": {Text: "a\nExit Code: 2\nBackground PIDs: 8", ExitCode: 2},
		"Output: a\nExit Code: 2\nb\nProcess Group PGID: 7":                  {Text: "a\nExit Code: 2\nb"},
	} {
		if text, code := geminiShell(report); text != want.Text || code != want.ExitCode {
			t.Errorf("%q: got %q, code %d", report, text, code)
		}
	}
}

// Each assistant runs the call if a refusal is in another's words.
func TestDialects(t *testing.T) {
	for name, want := range map[string]string{
		"claude/PreToolUse-Bash":              `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"why"}}`,
		"codex/PreToolUse-Bash":               `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"why"}}`,
		"gemini/BeforeTool-run_shell_command": `{"decision":"ask","reason":"why","systemMessage":"why"}`,
	} {
		if got, err := (Answer{Verdict: Ask, Reason: "why"}).Render(captured(t, name)); err != nil || string(got) != want {
			t.Errorf("%s: %s %v", name, got, err)
		}
	}
}

// Whatever the payload, an answer is JSON that an assistant can read, and a call that has not run can be refused.
func FuzzPayload(f *testing.F) {
	files, _ := filepath.Glob("testdata/*/*Tool*.json")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, payload string) {
		for _, host := range Hosts() {
			e, err := Decode(host, payload)
			if err != nil {
				e = Guess(host, payload)
			}
			refusal, err := Answer{Verdict: Deny, Reason: payload}.Render(e)
			if err != nil || (e.Kind == BeforeTool) != strings.Contains(string(refusal), `ecision":"deny"`) {
				t.Fatalf("%s: the refusal is %s, %v", host, refusal, err)
			}
			reply, _ := Answer{Context: "advice", Output: e.Result().Text}.Render(e)
			if len(reply) > 0 && !jsontext.Value(reply).IsValid(jsontext.AllowDuplicateNames(true)) {
				t.Fatalf("%s: the reply is %q", host, reply)
			}
		}
	})
}
