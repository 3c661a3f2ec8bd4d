package guard

import (
	"fmt"
	"slices"

	"warden/internal/finding"
	"warden/internal/guard/lock"
	"warden/internal/guard/policy"
	"warden/internal/scan"
)

// The rules of the call path itself.
const (
	RuleDrift      = "MCP-DRIFT"
	RuleNotOffered = "WRD-TOOL-DENIED"
	RuleAsk        = "WRD-TOOL-ASK"
)

// Rules explains the ids that the call path reports, those of its lock, policy and scan included.
func Rules() []finding.Rule {
	return slices.Concat(scan.Rules(), lock.Rules(), policy.Rules(), []finding.Rule{{
		ID: RuleDrift, Severity: finding.High,
		Summary: "A server or skill declares something that its lock does not hold. Text that changes after approval can steer the model.",
		Remedy:  "Read the difference with `warden gates` and approve it; for a lock in a repository, run `warden check`, then `warden pin`.",
	}, {
		ID: RuleNotOffered, Severity: finding.Medium,
		Summary: "The server's registry entry or policy leaves this tool out.",
		Remedy:  "Change allow_tools or deny_tools in the registry, or mcp.allow_tools in the policy.",
	}, {
		ID: RuleAsk, Severity: finding.Medium,
		Summary: "The server's registry entry lists this tool under ask_tools, so a person approves each call.",
		Remedy:  "Run `warden approve` with the gate's id, or change ask_tools in the registry.",
	}})
}

// driftFinding returns the finding for something withheld.
func driftFinding(message, gateID string) finding.Finding {
	f := finding.Finding{RuleID: RuleDrift, Severity: finding.High, Message: message,
		Remedy: "A person has to review the change: `warden gates`, or `warden check` for a lock in the repository."}
	if gateID != "" {
		f.Remedy = fmt.Sprintf("A person can review and release it with `warden approve %s`. What has not changed still works.", gateID)
	}
	return f
}
