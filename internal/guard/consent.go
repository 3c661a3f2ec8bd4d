package guard

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/finding"
	"warden/internal/ledger/gate"
	"warden/internal/mcp"
	"warden/internal/plain"
)

// checkConsent lets a tool under ask_tools run once for each approval of those very arguments.
func (c *call) checkConsent(ctx context.Context) error {
	if !c.needsConsent() || c.consented {
		return nil
	}
	arguments := mcp.Get(c.params, "arguments").Clone()
	if plain.IndentedSize(arguments) < 1<<20 { // No gate takes more.
		_ = arguments.Indent(jsontext.AllowInvalidUTF8(true))
	}
	request := gate.Request{Kind: "call", Digest: gate.Digest(c.name, c.id.Name, string(arguments)), Once: true, TTL: 15 * time.Minute,
		Summary: fmt.Sprintf("Call %s of server %s", c.id.Name, c.name), Detail: string(arguments)}
	ctx, cancel := context.WithTimeout(ctx, ledgerWait)
	defer cancel()
	if _, approved, err := gate.Consume(ctx, c.path.Ledger, request); approved && err == nil {
		c.consented = true
		return nil
	}
	f := finding.Finding{RuleID: RuleAsk, Severity: finding.Medium, Message: "each call of this tool needs a person's approval"}
	if g, err := gate.Open(ctx, c.path.Ledger, request); err != nil {
		f.Remedy = "No gate could be opened: " + err.Error()
	} else {
		f.Remedy = fmt.Sprintf("Ask the user to run `warden approve %s`, then repeat exactly this call.", g.ID)
	}
	return c.refuse(stageRequest, f)
}

// needsConsent stands in for the assistant's own prompt, which cannot tell tools
// apart behind call_tool. Under their own names it can, and asks by itself.
func (c *call) needsConsent() bool {
	return !c.relayed && c.method == mcp.CallTool && c.entry.Load().Asks(c.id.Name)
}
