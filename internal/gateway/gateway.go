// Package gateway puts any number of servers and skills behind five tools.
//
// An agent learns of a tool only by searching for it, which keeps its context
// small. The price is that the assistant's own per-tool permissions see only
// call_tool; limits on the real target belong in the registry or in a policy.
package gateway

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/gateway/catalog"
	"warden/internal/guard"
	"warden/internal/mcp"
	"warden/internal/skill"
)

// Codex shows only about the first 250 characters, so they carry the point.
const instructions = `Many tools and skills are behind this server. Before you conclude that something cannot be done, ` +
	`call search (keywords) or route (a task), then call_tool or use_skill on the result. ` +
	`admin shows and changes what is registered; adding anything needs a person's approval.`

// A Gateway serves one agent.
type Gateway struct {
	*mcp.Server
	// Actions are further actions of the admin tool, by name.
	Actions map[string]Action

	path    *guard.Path
	catalog *catalog.Catalog
	builtin []mcp.Tool
}

// New returns a gateway to the registry's servers and skills, and to Warden's own tools.
func New(path *guard.Path, builtin []mcp.Tool) (*Gateway, error) {
	c, err := catalog.New(path, builtin)
	if err != nil {
		return nil, err
	}
	g := &Gateway{path: path, catalog: c, builtin: builtin, Actions: map[string]Action{}}
	g.Server = &mcp.Server{Describe: g.describe, Handle: g.handle, Upstream: upstream, Notified: g.notified}
	path.Client = g.Server
	return g, nil
}

// Warm reads the cached catalog and captures what it lacks, in the background.
func (g *Gateway) Warm(ctx context.Context) { go g.catalog.Index(ctx, false) }

// Close stops every server.
func (g *Gateway) Close() { g.catalog.Close() }

func (g *Gateway) describe(_ context.Context, r *mcp.Request) (mcp.Info, error) {
	info := mcp.Info{Server: mcp.Self(), Capabilities: jsontext.Value(`{"tools":{},"logging":{}}`), Instructions: instructions}
	if r.Modern {
		info.Capabilities = mcp.Set(info.Capabilities, mcp.TasksExtension, jsontext.Value("{}"))
	}
	if names := g.catalog.Registry().AutoStart; len(names) > 0 {
		var warnings []string
		info.Instructions, warnings = skill.Instructions(instructions, names, g.catalog.Skills())
		for _, warning := range warnings {
			g.path.Warn(warning)
		}
	}
	return info, nil
}

func (g *Gateway) notified(method string, _ jsontext.Value) {
	if method == mcp.RootsChanged {
		for _, s := range g.catalog.Servers() {
			s.RootsChanged()
		}
	}
}

func (g *Gateway) handle(ctx context.Context, r *mcp.Request) (jsontext.Value, error) {
	if r.Method == mcp.CallTool {
		// These answer with more than a struct can hold.
		switch mcp.GetString(r.Params, "name") {
		case "call_tool":
			return g.callTool(ctx, r)
		case "search":
			return g.searchTool(ctx, r), nil
		case "use_skill":
			return g.useSkill(ctx, r), nil
		}
	}
	return serveTools(ctx, g.path, r, g.tools())
}

// upstream returns the server that a request names, or "" if the gateway answers it alone.
func upstream(r *mcp.Request) string {
	switch mcp.GetString(r.Params, "name") {
	case "call_tool":
		return mcp.GetString(r.Params, "arguments.server")
	case "use_skill":
		if server, _, served := strings.Cut(mcp.GetString(r.Params, "arguments.name"), "/"); served {
			return server
		}
	}
	return ""
}

// tools returns the five. Every word here is paid for in each session.
func (g *Gateway) tools() []mcp.Tool {
	return []mcp.Tool{{
		Name:        "search",
		Description: "Find tools and skills by keywords, a plain description or a regex. Each hit has what call_tool or use_skill needs.",
		InputSchema: `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer","default":5}},"required":["query"]}`,
		ReadOnly:    true,
	}, {
		Name:        "call_tool",
		Description: "Call a tool that search or route found. Also gets a prompt by its name, or a resource by its URI.",
		InputSchema: `{"type":"object","properties":{"server":{"type":"string"},"name":{"type":"string"},` +
			`"arguments":{"type":"object","additionalProperties":true,"description":"As the hit's input_schema says"}},"required":["server","name"]}`,
	}, {
		Name:        "use_skill",
		Description: "Load a skill's instructions, or one of the files bundled with it.",
		InputSchema: `{"type":"object","properties":{"name":{"type":"string"},"file":{"type":"string","description":"Path within the skill's folder"}},"required":["name"]}`,
		ReadOnly:    true,
	}, {
		Name:        "route",
		Description: "Pick the best tool or skill for a task, following the user's preferences. Runs nothing.",
		InputSchema: `{"type":"object","properties":{"task":{"type":"string"},"context":{"type":"object","properties":{"file_path":{"type":"string"},` +
			`"extension":{"type":"string"}}},"mode":{"type":"string","enum":["auto","ask"]}},"required":["task"]}`,
		ReadOnly: true,
		Call:     g.route,
	}, {
		Name: "admin",
		Description: "Show or change the registry. Actions and params: list; register_mcp {name,command,args?,env?} or {name,url,headers?}; " +
			"register_skill {path}; unregister {kind:mcp|skill,name}; get_routing; set_routing {mode?,priority_order?,exclude?,rules?}; " +
			"set_auto_start {name,enabled?}; migrate {targets:{mcp,plugins,personal_skills},apply?}; restore {id}; gate {gateId}. " +
			"What adds code or instructions opens a gate that only a person can approve.",
		InputSchema: `{"type":"object","properties":{"action":{"type":"string"},"params":{"type":"object","additionalProperties":true}},"required":["action"]}`,
		Call:        g.admin,
	}}
}

// Direct returns a server that shows Warden's own tools under their own names.
func Direct(path *guard.Path, tools []mcp.Tool) *mcp.Server {
	return &mcp.Server{
		Describe: func(context.Context, *mcp.Request) (mcp.Info, error) {
			return mcp.Info{Server: mcp.Self(), Capabilities: jsontext.Value(`{"tools":{}}`)}, nil
		},
		Handle: func(ctx context.Context, r *mcp.Request) (jsontext.Value, error) {
			return serveTools(ctx, path, r, tools)
		},
	}
}

// serveTools lists or calls tools of Warden's own.
func serveTools(ctx context.Context, path *guard.Path, r *mcp.Request, tools []mcp.Tool) (jsontext.Value, error) {
	switch r.Method {
	case "tools/list":
		return mcp.ListTools(tools), nil
	case mcp.CallTool:
		tool, err := findTool("tool", mcp.GetString(r.Params, "name"), tools)
		if err != nil {
			return nil, mcp.NewError(mcp.CodeInvalidParams, err.Error(), nil)
		}
		return path.RunOwn(ctx, r, tool, mcp.Get(r.Params, "arguments")), nil
	}
	return nil, mcp.MethodNotFound(r.Method)
}

func findTool(kind, name string, tools []mcp.Tool) (mcp.Tool, error) {
	var others []string
	for _, t := range tools {
		if t.Name == name {
			return t, nil
		}
		others = append(others, t.Name)
	}
	return mcp.Tool{}, unknown(kind, name, others)
}
