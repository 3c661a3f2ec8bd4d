package event

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/sjson"
)

// A Verdict is what Warden says about a call. None of them allows it: that stays with the assistant.
type Verdict uint8

// The verdicts, from mildest to strictest.
const (
	Silent Verdict = iota
	Advise
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"silent", "advise", "ask", "deny"}[v] }

// MarshalText gives a verdict its name in JSON.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// An Answer is the reply to one event. The zero value says nothing.
type Answer struct {
	Verdict Verdict // Ask and Deny count only before a tool runs
	Reason  string  // of an Ask or Deny
	Context string  // for the model; it has system rank, so it never quotes a tool's output
	Notice  string  // for the person; the model does not see it

	Command   string // before a shell call on Claude: run this instead
	Output    string // after a call: show the model this text instead
	RawOutput string // after a call on Claude: the same as JSON, in the tool's own shape
	// OutputFile is read in the output's place, on Gemini, which then shows no error.
	OutputFile string
}

// Advise adds a line of context.
func (a *Answer) Advise(text string) {
	a.Context = strings.TrimSpace(a.Context + "\n" + text)
}

// TakesContext reports whether context in the answer to e reaches the model.
func (e *Event) TakesContext() bool {
	return e.Kind == SessionStart || e.Kind == Prompt || e.Kind == AfterTool || e.Kind == BeforeTool && e.Host != Gemini
}

// TakesOutput reports whether the output of this finished call can be replaced.
// Codex then drops its exit code, and Gemini marks the text as an error.
func (e *Event) TakesOutput() bool {
	// In Codex's code mode, a replacement is thrown at the model's script.
	codeMode := e.Host == Codex && strings.HasPrefix(e.Call.ID, "exec-")
	return e.Kind == AfterTool && e.Name != "PostToolUseFailure" && !codeMode
}

// Codex ignores a refusal that has a key it does not know, so every field is left out when empty.
type reply struct {
	Decision string   `json:"decision,omitzero"`
	Reason   string   `json:"reason,omitzero"`
	Notice   string   `json:"systemMessage,omitzero"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event      string         `json:"hookEventName"`
	Decision   string         `json:"permissionDecision,omitzero"`
	Reason     string         `json:"permissionDecisionReason,omitzero"`
	Context    string         `json:"additionalContext,omitzero"`
	Input      jsontext.Value `json:"updatedInput,omitzero"`
	Output     jsontext.Value `json:"updatedToolOutput,omitzero"`
	GeminiTail jsontext.Value `json:"tailToolCallRequest,omitzero"`
}

// Render returns the answer in the dialect of e's assistant, or nothing if there
// is nothing that the assistant would take.
func (a Answer) Render(e *Event) ([]byte, error) {
	r := reply{Notice: a.Notice}
	if e.TakesContext() {
		r.Specific.Context = a.Context
	}
	var err error
	switch {
	case e.Kind == BeforeTool && a.Verdict >= Ask:
		r.stop(e.Host, a)
	case e.Kind == BeforeTool && a.Command != "" && e.Host == Claude:
		// The new input replaces the old one whole, so the other arguments are carried over.
		r.Specific.Input, err = sjson.SetBytes([]byte(e.Call.Input.Raw), "command", a.Command)
	case cmp.Or(a.Output, a.RawOutput) != "" && e.TakesOutput():
		err = r.replace(e, a)
	case a.OutputFile != "":
		r.Specific.GeminiTail, err = sjson.SetBytes([]byte(`{"name":"read_file"}`), "args.file_path", a.OutputFile)
	}
	if s := r.Specific; s.Decision+s.Context != "" || len(s.Input)+len(s.Output)+len(s.GeminiTail) > 0 {
		r.Specific.Event = e.Name
	} else if err != nil || r.Decision+r.Notice == "" {
		return nil, err
	}
	return json.Marshal(r, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (r *reply) stop(host Host, a Answer) {
	switch host {
	case Gemini:
		r.Decision, r.Reason = a.Verdict.String(), a.Reason
		if a.Verdict == Ask { // This is the text that its confirmation shows.
			r.Notice = a.Reason
		}
	case Codex: // It takes "ask" for no answer, and runs the call.
		r.Specific.Decision, r.Specific.Reason = Deny.String(), a.Reason
	default:
		r.Specific.Decision, r.Specific.Reason = a.Verdict.String(), a.Reason
	}
}

func (r *reply) replace(e *Event, a Answer) (err error) {
	switch {
	case e.Host != Claude: // Gemini drops context that comes with a block, so it joins the text.
		r.Decision, r.Reason = "block", strings.TrimSpace(cmp.Or(a.Output, a.RawOutput)+"\n\n"+a.Context)
		r.Specific.Context = ""
	case a.RawOutput != "":
		r.Specific.Output = jsontext.Value(a.RawOutput)
	case e.Call.Tool == Shell:
		r.Specific.Output, err = sjson.SetBytes([]byte(`{"stderr":"","interrupted":false}`), "stdout", a.Output)
	default:
		r.Specific.Output, err = json.Marshal(a.Output, jsontext.AllowInvalidUTF8(true))
	}
	return err
}
