package guard

import (
	"errors"
	"fmt"
	"strings"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/guard/lock"
	"warden/internal/mcp"
	"warden/internal/plain"
	"warden/internal/scan"
)

// ErrNotListed reports a call of a tool that its server does not have.
var ErrNotListed = errors.New("the server lists no such tool")

// The stages at which a call can be stopped.
const (
	stageRequest  = "request"
	stageResponse = "response"
	stageList     = "list_changed"
)

// A Refusal is the call path saying no. Its text is meant for the model, and
// holds none of what was withheld.
type Refusal struct {
	finding.Finding
	Stage string
	Name  string // of the tool, prompt or resource
}

func (r *Refusal) Error() string {
	what := "call"
	if r.Stage != stageRequest {
		what = "answer"
	}
	return strings.TrimSpace(fmt.Sprintf("Warden refused this %s (%s): %s. %s", what, r.RuleID, strings.TrimSuffix(r.Message, "."), r.Remedy))
}

// A ServerError reports that a server could not be started, or left during a call.
type ServerError struct {
	Err  error
	text string
}

func (e *ServerError) Error() string { return e.text }
func (e *ServerError) Unwrap() error { return e.Err }

// failed explains a server's failure. Its stderr is its own text, and is treated like a result.
func (s *Server) failed(doing string, err error, stderr, advice string) *ServerError {
	if start, ok := errors.AsType[*mcp.StartError](err); ok {
		stderr = start.Stderr
	}
	text := fmt.Sprintf("server %q %s: %v.%s", s.name, doing, err, advice)
	configured, warning := s.configured()
	if warning != "" {
		text += " Variables of its entry are " + warning + "."
	}
	if stderr != "" {
		text += "\nIts last output:\n" + stderr
	}
	text, report := s.path.Scanner.Text(plain.Text(lock.Mask(configured, withoutValues(text, configured))), scan.Inspection{})
	if report.Planted() {
		text += "\n" + report.Notice()
	}
	return &ServerError{Err: err, text: text}
}

// withoutValues hides what the server was configured with, which may be a secret of no known shape.
func withoutValues(text string, configured config.Server) string {
	for _, values := range []map[string]string{configured.Env, configured.Headers} {
		for _, value := range values {
			// A short value or a path is no secret, and is likely what the error is about.
			if value = strings.TrimPrefix(value, "Bearer "); len(value) >= 8 && !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "${") {
				text = strings.ReplaceAll(text, value, scan.Masked)
			}
		}
	}
	return text
}
