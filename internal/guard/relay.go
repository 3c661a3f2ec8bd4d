package guard

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/audit"
	"warden/internal/guard/lock"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
)

// Relay returns an MCP server that shows s under its own names. Call it before s is used.
func (s *Server) Relay() *mcp.Server {
	s.relayed = true
	s.path.Client = &mcp.Server{Describe: s.describe, Handle: s.handle, Subscribe: s.subscribe, Definition: s.toolNamed, Notified: s.fromClient}
	if s.command == nil {
		go s.follow()
	}
	return s.path.Client
}

func (s *Server) describe(ctx context.Context, r *mcp.Request) (mcp.Info, error) {
	defer s.enter(r)()
	v := s.View()
	if s.command != nil || v.Protocol == "" {
		var err error
		if _, v, err = s.reach(ctx, r); err != nil {
			return mcp.Info{}, s.rpcError(r, err)
		}
	} else if s.conn.Load() == nil {
		// The approved answer is known, so the client need not wait for the server to start.
		go func() { _, _, _ = s.ready(s.ctx, r) }()
	}
	info := v.Info
	info.Capabilities = tasksFor(r, info)
	if info.Server.Kind() != '{' {
		info.Server = mcp.Self()
	}
	if info.Capabilities.Kind() != '{' {
		info.Capabilities = jsontext.Value(`{"tools":{}}`)
	}
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if s.command == nil && info.Has(kind) { // An approval changes the list, even if the server never does.
			info.Capabilities = mcp.Set(info.Capabilities, kind+".listChanged", jsontext.Value("true"))
		}
	}
	return info, nil
}

func (s *Server) toolNamed(ctx context.Context, name string) jsontext.Value {
	if s.View().Protocol == "" {
		_, _, _ = s.ready(ctx, &mcp.Request{Modern: true, Capabilities: jsontext.Value("{}")}) // The call itself reports a failure.
	}
	return s.View().definition(lock.Tools, name)
}

func (s *Server) handle(ctx context.Context, r *mcp.Request) (result jsontext.Value, err error) {
	done, err := s.command.admit()
	if err != nil {
		return nil, err
	}
	defer done()
	lists := new(surface.Surface).Lists()
	if at := slices.IndexFunc(lists, func(l surface.List) bool { return l.Method == r.Method }); at >= 0 {
		result, err = s.list(ctx, r, at)
	} else {
		result, err = s.Call(ctx, r, r.Method, r.Params)
	}
	if r.Modern && r.Method == mcp.ReadResource && mcp.HasCode(err, codeNoResource) {
		failure, _ := errors.AsType[*mcp.Error](err)
		return nil, &mcp.Error{Raw: mcp.Set(failure.Raw, "code", mcp.Marshal(mcp.CodeInvalidParams))}
	}
	// The model reads a result, and can often do something about it.
	_, refused := errors.AsType[*Refusal](err)
	_, failed := errors.AsType[*ServerError](err)
	if (refused || failed) && r.Method == mcp.CallTool && s.command == nil {
		return mcp.Failure(err), nil
	}
	if errors.Is(err, ErrNotListed) {
		id := target(r.Method, r.Params)
		return nil, mcp.Errorf(mcp.CodeInvalidParams, "unknown %s: %.200s", strings.TrimSuffix(id.Kind, "s"), id.Name)
	}
	return result, s.rpcError(r, err)
}

// list answers with one whole list, checked against the lock as the server gives it now.
func (s *Server) list(ctx context.Context, r *mcp.Request, which int) (jsontext.Value, error) {
	defer s.enter(r)()
	// Clients ask for all their lists at once, and one capture serves them.
	if c := s.conn.Load(); c != nil && c.relist(which) {
		c.changed.Store(true)
	}
	c, v, err := s.reach(ctx, r)
	if err != nil {
		return nil, err
	}
	c.listed.Or(1 << which)
	list := v.Surface.Lists()[which]
	switch {
	case mcp.GetString(r.Params, "cursor") != "":
		return nil, mcp.Errorf(mcp.CodeInvalidParams, "unknown cursor: the list has one page")
	case !v.Has(list.Capability) && len(*list.Entries) == 0 && list.Member != lock.Tools:
		return nil, mcp.MethodNotFound(r.Method)
	}
	if refusal := s.command.judgeList(s, r, v, list.Member); refusal != nil {
		s.path.record(audit.Event{Server: s.name, Action: r.Method}, time.Time{}, refusal)
		return nil, refusal
	}
	entries := *list.Entries
	if list.Member == lock.Tools && c.bridged(r) {
		entries = mcp.LegacyTools(entries)
	}
	return mcp.Set(nil, list.Member, mcp.Marshal(entries)), nil
}

// relist reports whether the client has had that list from the last capture already.
func (c *connection) relist(which int) bool { return c.listed.Load()&(1<<which) != 0 }

func (s *Server) subscribe(ctx context.Context, r *mcp.Request, uri string, on bool) error {
	if c := s.conn.Load(); !on && c != nil { // That is no reason to start it again.
		_ = c.Subscribe(ctx, uri, false)
		return nil
	}
	defer s.enter(r)()
	c, _, err := s.reach(ctx, r)
	if err != nil {
		return s.rpcError(r, err)
	}
	err = c.Subscribe(ctx, uri, on)
	if failure, ok := errors.AsType[*mcp.Error](err); ok {
		if clean, fit := s.clean(failure.Raw); fit {
			return &mcp.Error{Raw: clean}
		}
		return errors.New("the server refused")
	}
	return err
}

func (s *Server) fromClient(method string, params jsontext.Value) {
	// A server that looks only at the method would run a call that has no id.
	if strings.HasPrefix(method, "notifications/") {
		s.notify(method, params)
	}
}

// codeNoResource is the legacy era's own code for an unknown resource.
const codeNoResource = -32002

// The error codes of the guard.
const (
	codeRefused = -32001
	codeGone    = -32002
	codeAborted = -32003
)

// rpcError gives Warden's own errors their code and data.
func (s *Server) rpcError(r *mcp.Request, err error) error {
	type data struct {
		Warden bool   `json:"warden"`
		Stage  string `json:"stage"`
		Rule   string `json:"rule,omitempty"`
		Tool   string `json:"tool,omitempty"`
		Site   string `json:"site,omitempty"`
		Reason string `json:"reason"`
	}
	if no, ok := errors.AsType[*Refusal](err); ok {
		return mcp.NewError(codeRefused, no.Error(), data{Warden: true, Stage: no.Stage, Rule: no.RuleID, Tool: no.Name, Reason: no.Message})
	}
	e, ok := errors.AsType[*ServerError](err)
	switch {
	case !ok:
		return err
	case s.command.aborts(err):
		return mcp.NewError(codeAborted, e.Error(), data{Warden: true, Stage: "strict_abort", Site: FrameCapSite, Reason: e.Error()})
	}
	code := codeGone
	if r.Modern { // That era forbids the code.
		code = mcp.CodeInternal
	}
	return mcp.NewError(code, e.Error(), data{Warden: true, Stage: "lifecycle", Reason: e.Error()})
}
