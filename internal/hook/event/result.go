package event

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A Result is what a finished call gave back.
type Result struct {
	Text     string       // both streams of a command, a file's content, or the text blocks of an MCP result
	Failed   bool         // false where the assistant does not tell
	ExitCode int          // of a command; -1 where the assistant does not tell, as Codex never does
	Raw      gjson.Result // tool_response
}

// Result returns the outcome of the call in an [AfterTool] event.
func (e *Event) Result() Result {
	r := Result{ExitCode: -1, Raw: e.Raw.Get("tool_response")}
	switch {
	case e.Name == "PostToolUseFailure":
		r.Text, r.Failed = e.Raw.Get("error").Str, true
		first, rest, _ := strings.Cut(r.Text, "\n")
		if code, err := strconv.Atoi(strings.TrimPrefix(first, "Exit code ")); err == nil {
			r.Text, r.ExitCode = rest, code
		}
	case e.Host == Gemini:
		r.Text, r.Failed = text(r.Raw.Get("llmContent")), r.Raw.Get("error").IsObject()
		if inner, ok := strings.CutPrefix(r.Text, "<untrusted_context>\n"); ok {
			r.Text = strings.TrimSuffix(inner, "\n</untrusted_context>")
		}
		if e.Call.Tool == Shell {
			r.Text, r.ExitCode = geminiShell(r.Text)
			r.Failed = r.Failed || r.ExitCode != 0
		}
	case e.Call.Tool == Shell && r.Raw.IsObject():
		r.Text, r.ExitCode = r.Raw.Get("stdout").Str, 0
		if stderr := r.Raw.Get("stderr").Str; stderr != "" {
			r.Text += "\n" + stderr
		}
	default:
		r.Text = text(r.Raw)
	}
	return r
}

// geminiShell takes off the lines that Gemini puts around a command's output.
func geminiShell(report string) (output string, code int) {
	output = strings.TrimPrefix(report, "Output: ")
	cutLast := func(label string) (value string) {
		if at := strings.LastIndexByte(output, '\n'); at >= 0 && strings.HasPrefix(output[at+1:], label) {
			output, value = output[:at], output[at+1+len(label):]
		}
		return value
	}
	cutLast("Process Group PGID: ")
	ended := output
	background := cutLast("Background PIDs: ")
	signal, _ := strconv.Atoi(cutLast("Signal: "))
	code, _ = strconv.Atoi(cutLast("Exit Code: "))
	if code == 0 && signal != 0 {
		code = 128 + signal // as a shell reports it
	}
	if background != "" { // The model needs them to end those processes.
		return ended, code
	}
	return output, code
}

// text gathers what a model would read in a response, whichever shape the tool gave it.
func text(v gjson.Result) string {
	if v.IsArray() {
		var parts []string
		for _, block := range v.ForEach {
			if part := text(block); part != "" {
				parts = append(parts, part)
			}
		}
		return strings.Join(parts, "\n")
	}
	if v.IsObject() {
		for key := range strings.FieldsSeq("text file resource result results stdout output content contents snippet structuredContent.@tostr") {
			if found := text(v.Get(key)); found != "" {
				return found
			}
		}
	}
	return v.Str
}
