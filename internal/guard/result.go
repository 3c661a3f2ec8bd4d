package guard

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/guard/policy"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// inspect scans a server's answer, whether result or error.
func (c *call) inspect(v *View, result jsontext.Value, err error) (jsontext.Value, error) {
	answer, reply := result, &mcp.Message{Result: result}
	if err != nil {
		if !mcp.IsAnswer(err) {
			return nil, err
		}
		failure, _ := errors.AsType[*mcp.Error](err)
		answer, reply.Error = failure.Raw, failure.Raw
	}
	if found := c.rules.Load().arguments.Message(answer); len(found) > 0 {
		if refusal := c.command.enforce(c.request, c.refuse(stageResponse, found[0]), c.path.Scanner.Options().BlocksPolicy()); refusal != nil {
			return nil, refusal
		}
	}
	clean, report := c.path.Scanner.JSON(answer, scan.ParseInspection(v.inspections[c.id.Name]))
	if c.rules.Load().arguments.Waives(c.id.Name, policy.ResultRedaction) {
		clean, report = answer, unaltered(report)
	}
	if refusal := c.command.judge(c, reply, report); refusal != nil {
		return nil, refusal
	}
	if len(report.Findings) == 0 {
		return result, err
	}
	c.event.Rule, c.event.Reason = summarise(report)
	if err != nil {
		return nil, &mcp.Error{Raw: noteError(clean, report)}
	}
	return c.note(v, clean, report), nil
}

func unaltered(report scan.Report) scan.Report {
	report.Modified = false
	for i, f := range report.Findings {
		if f.Action == scan.Modified {
			report.Findings[i].Action = scan.Shadowed
		}
	}
	return report
}

// summarise says for the audit log what the scan did.
func summarise(report scan.Report) (rule, reason string) {
	if rules := report.Rules(); report.Modified && len(rules) > 0 {
		return rules[0], "result redacted: " + strings.Join(rules, ", ")
	}
	for _, f := range report.Findings {
		if f.Tier != scan.Note {
			return f.RuleID, "result flagged: " + f.RuleID
		}
	}
	return "", ""
}

// note tells the model, wherever it will look, what the scan found.
func (c *call) note(v *View, result jsontext.Value, report scan.Report) jsontext.Value {
	if report.Modified {
		result = mcp.Set(result, "_meta.warden", mcp.Marshal(struct {
			Modified bool     `json:"modified"`
			Rules    []string `json:"rules"`
		}{true, report.Rules()}))
	}
	notice := report.Notice()
	if notice == "" || c.path.Scanner.Options().AuditOnly {
		return result
	}
	block := mcp.Marshal(mcp.Text(notice))
	switch {
	case c.method == "tasks/get" && mcp.Get(result, "result.content").Kind() == '[':
		return mcp.Set(result, "result", c.note(v, mcp.Get(result, "result"), report))
	case mcp.Get(result, "content").Kind() == '[':
		result = mcp.Set(result, "content.-1", block)
	case mcp.Get(result, "messages").Kind() == '[':
		result = mcp.Set(result, "messages.-1", mcp.Set(jsontext.Value(`{"role":"user"}`), "content", block))
	case mcp.Get(result, "contents").Kind() == '[':
		result = mcp.Set(result, "contents.-1", mcp.Set(jsontext.Value(`{"uri":"warden:notice"}`), "text", mcp.Quote(notice)))
	case (c.method == mcp.CallTool || c.method == "tasks/result") && !mcp.NeedsInput(result) && mcp.TaskID(result) == "":
		result = mcp.Set(result, "content", jsontext.Value("["+string(block)+"]")) // Leaving it out must not shed the warning.
	}
	// Claude Code and Codex show the model the structured content instead of the
	// text. A client that knows the tool's output schema would reject a new key.
	validated := c.relayed && mcp.Get(v.definition(c.id.Kind, c.id.Name), "outputSchema") != nil
	if report.Planted() && !validated && mcp.Get(result, "structuredContent").Kind() == '{' {
		result = mcp.Set(result, "structuredContent._warden", mcp.Quote(notice))
	}
	return result
}

func noteError(failure jsontext.Value, report scan.Report) jsontext.Value {
	if !report.Planted() {
		return failure
	}
	return mcp.Set(failure, "message", mcp.Quote(mcp.GetString(failure, "message")+"\n"+report.Notice()))
}

// Inspect scans a file that a server sent in base64, if it is text, and appends the notice.
func (p *Path) Inspect(data []byte) []byte {
	if !utf8.Valid(data) {
		return data
	}
	text, report := p.Scanner.Text(string(data), scan.Inspection{})
	if notice := report.Notice(); notice != "" {
		text += "\n\n" + notice
	}
	return []byte(text)
}

// clean scans what a server sends of its own accord. That has no place for a
// warning, so what holds planted instructions is not fit to pass.
func (s *Server) clean(params jsontext.Value) (_ jsontext.Value, fit bool) {
	if params == nil {
		return nil, true
	}
	clean, report := s.path.Scanner.JSON(params, scan.Inspection{})
	return clean, !report.Planted() || s.path.Scanner.Options().AuditOnly
}
