package policy

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/finding"
)

// Offers reports whether the mcp section lets a tool be used.
func (p *Policy) Offers(tool string) bool {
	return p == nil || len(p.messages.AllowTools) == 0 || slices.Contains(p.messages.AllowTools, tool) || slices.Contains(p.messages.AllowTools, "*")
}

// Message returns why the mcp section stops a call's parameters or its answer, or nothing.
func (p *Policy) Message(message jsontext.Value) []finding.Finding {
	if p == nil {
		return nil
	}
	stop := func(key, format string, args ...any) []finding.Finding {
		return []finding.Finding{{
			RuleID: ruleMessage, Severity: finding.High, Message: fmt.Sprintf(format, args...),
			Remedy: fmt.Sprintf("Keep within the policy, or ask the user to change mcp.%s in %s.", key, p.file),
		}}
	}
	if size, limit := (len(message)+1023)>>10, p.messages.MaxPayloadKB; limit > 0 && size > limit {
		return stop("max_payload_kb", "it has %d KB, and %d are allowed", size, limit)
	}
	if len(p.messages.DenyPatterns) > 0 {
		message = message.Clone()
		_ = message.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // So that needless escapes hide nothing.
	}
	for i, pattern := range p.messages.DenyPatterns {
		if pattern.Match(message) {
			return stop("deny_patterns", "it matches denied pattern %d", i+1) // Not quoted: it may spell a secret out.
		}
	}
	return nil
}
