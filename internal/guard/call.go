package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/audit"
	"warden/internal/finding"
	"warden/internal/guard/lock"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// A call is one request on its way along the path.
type call struct {
	*Server
	request   *mcp.Request
	method    string
	params    jsontext.Value
	id        lock.ID // what it names, if anything
	event     audit.Event
	consented bool // an approval has been used up for it
	keepsTask bool // the client follows the task that it may become
}

// Call takes one request along the path, for the sake of r. Its error is a
// [*Refusal], a [*ServerError], [ErrNotListed], or the server's own [*mcp.Error].
func (s *Server) Call(ctx context.Context, r *mcp.Request, method string, params jsontext.Value) (jsontext.Value, error) {
	defer s.enter(r)()
	c := &call{Server: s, request: r, method: method, params: params, id: target(method, params)}
	c.event = audit.Event{Server: s.name, Action: method, Resource: c.id.Name}
	if c.id.Kind == lock.Resources || !s.View().Lists(c.id.Kind, c.id.Name) { // It may be a URI, which is filled in like an argument.
		c.event.Resource, _, _ = strings.Cut(scan.Mask(c.id.Name), "?")
	}
	began := time.Now()
	var result jsontext.Value
	err := s.persist(ctx, func() (err error) {
		result, err = c.run(ctx)
		return err
	})
	s.path.record(c.event, began, err)
	return result, err
}

// MethodFor returns the method that uses a tool, prompt or resource by that name, going by the latest view.
// A name that the registry leaves out counts as a tool, and so is refused.
func (s *Server) MethodFor(name string) string {
	v := s.View()
	knows := func(kind string) bool {
		_, withheld := v.withheld[lock.ID{Kind: kind, Name: name}]
		return withheld || v.Lists(kind, name)
	}
	switch {
	case knows(lock.Tools) || !s.entry.Load().Offers(name):
	case knows(lock.Prompts):
		return mcp.GetPrompt
	case knows(lock.Resources) || v.conn != nil && v.Has("resources") && strings.Contains(name, ":"):
		return mcp.ReadResource
	}
	return mcp.CallTool
}

// target returns the definition that a request uses.
func target(method string, params jsontext.Value) lock.ID {
	switch method {
	case mcp.CallTool:
		return lock.ID{Kind: lock.Tools, Name: mcp.GetString(params, "name")}
	case mcp.GetPrompt:
		return lock.ID{Kind: lock.Prompts, Name: mcp.GetString(params, "name")}
	case mcp.ReadResource:
		return lock.ID{Kind: lock.Resources, Name: mcp.GetString(params, "uri")}
	case "skills/get":
		return lock.ID{Kind: lock.Skills, Name: mcp.GetString(params, "uri")}
	}
	return lock.ID{}
}

func (c *call) run(ctx context.Context) (jsontext.Value, error) {
	if c.method == mcp.CallTool && !c.entry.Load().Offers(c.id.Name) {
		return nil, c.notOffered("the registry does not offer this tool")
	}
	conn, view, err := c.ready(ctx, c.request)
	if err == nil && c.unheardOf(view) { // Not every server announces a new tool.
		conn.changed.Store(true)
		conn, view, err = c.ready(ctx, c.request)
	}
	if err != nil {
		return nil, err
	}
	if c.method == mcp.CallTool && !c.rules.Load().arguments.Offers(c.id.Name) {
		return nil, c.notOffered("the policy's mcp.allow_tools leaves this tool out")
	}
	if err := cmp.Or(c.checkLock(view), c.checkArguments(conn, view)); err != nil {
		return nil, err
	}
	if err := c.checkConsent(ctx); err != nil {
		return nil, err
	}
	conn.settleRoots(ctx, c.request)
	result, err := c.send(ctx, conn, view)
	c.noteTask(result)
	if err == nil {
		result, err = c.checkSkill(view, result)
	}
	if c.method == mcp.CallTool && conn.bridged(c.request) {
		result = mcp.LegacyResult(result)
	}
	return c.inspect(view, result, err)
}

// unheardOf reports whether the call names a tool or prompt that is neither offered nor withheld.
func (c *call) unheardOf(v *View) bool {
	_, withheld := v.withheld[c.id]
	return c.lockPath != "" && c.id.Kind != "" && c.id.Kind != lock.Resources && !withheld && !v.Lists(c.id.Kind, c.id.Name)
}

func (c *call) refuse(stage string, f finding.Finding) *Refusal {
	f.Target = c.id.Kind + "/" + c.event.Resource
	return &Refusal{Finding: f, Stage: stage, Name: c.event.Resource}
}

func (c *call) notOffered(why string) *Refusal {
	return c.refuse(stageRequest, finding.Finding{RuleID: RuleNotOffered, Severity: finding.Medium, Message: why, Remedy: "Use another tool, or ask the user to allow it."})
}

func (c *call) checkLock(v *View) error {
	state, withheld := v.withheld[c.id]
	// Resources come and go as data does, and one that is not listed at all can be read too.
	if withheld && (c.id.Kind != lock.Resources || state != lock.Added) || c.id.Kind == lock.Resources && v.withheldSkill(c.id.Name) {
		return c.command.enforce(c.request, c.refuse(stageRequest, driftFinding("it is new or has changed since this server was approved", v.Gate)), c.path.Scanner.Options().BlocksDrift())
	}
	if c.unheardOf(v) && c.path.Scanner.Options().BlocksDrift() {
		return ErrNotListed
	}
	return nil
}

func (c *call) checkArguments(conn *connection, v *View) error {
	rules := c.rules.Load().arguments
	arguments, found := mcp.Get(c.params, "arguments"), rules.Message(c.params)
	switch c.id.Kind {
	case lock.Resources:
		arguments = mcp.Set(nil, "uri", mcp.Quote(c.id.Name))
		found = append(found, rules.CheckResource(c.id.Name)...)
	case lock.Tools:
		definition := v.definition(lock.Tools, c.id.Name)
		if definition == nil {
			definition = mcp.Set(nil, "name", mcp.Quote(c.id.Name))
		}
		found = append(found, rules.Check(definition, arguments)...)
	}
	if len(found) == 0 {
		found = rules.Leaks(conn.configured, c.id.Name, arguments)
	}
	if len(found) == 0 {
		return nil
	}
	return c.command.enforce(c.request, c.refuse(stageRequest, found[0]), c.path.Scanner.Options().BlocksPolicy())
}

// send makes the call, once.
func (c *call) send(ctx context.Context, conn *connection, v *View) (jsontext.Value, error) {
	if limit := c.entry.Load().CallTimeout.Duration(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v (call_timeout_s)", limit))
		defer cancel()
	}
	by := c.caller(conn)
	params := c.planTask(conn, v, &by)
	result, err := conn.Call(ctx, c.method, params, by)
	if err == nil || mcp.IsAnswer(err) {
		return result, err
	}
	_, unsent := errors.AsType[*mcp.UnsentError](err)
	if _, unauthorized := errors.AsType[*mcp.LoginError](err); unsent || unauthorized {
		return nil, c.failed("did not take the call", err, conn.Stderr(), "")
	}
	const unsure = " The call may have run, and was not repeated."
	if _, closed := errors.AsType[*mcp.ClosedError](err); closed {
		return nil, c.failed("left during the call", err, conn.Stderr(), unsure)
	}
	if ctx.Err() != nil {
		conn.suspect.Store(true)
	} else if conn.configured.URL != "" { // It may be restarting.
		conn.changed.Store(true)
	}
	return nil, c.failed("gave no usable answer", err, conn.Stderr(), unsure)
}

func (c *call) caller(conn *connection) mcp.Caller {
	r := c.request
	by := mcp.Caller{LogLevel: r.LogLevel}
	if r.WantsProgress() {
		by.Progress = func(params jsontext.Value) {
			if params, ok := c.clean(params); ok {
				r.Progress(params)
			}
		}
	}
	if !conn.Modern() {
		return by
	}
	by.Ask = func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
		return c.asked(ctx, conn, r, method, params)
	}
	if r.Modern && !c.needsConsent() { // Else each round trip would need an approval of its own.
		by.Answers = r.Can
	}
	if c.relayed && r.Modern { // The lists are the same for every client; a call may ask only what this one can give.
		by.Capabilities = r.Capabilities
	}
	if c.relayed && !r.Modern { // Such a client gets logs unless it says otherwise.
		by.LogLevel = cmp.Or(r.LogLevel, "debug")
	}
	return by
}
