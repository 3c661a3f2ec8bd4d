package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"warden/internal/config"
	"warden/internal/ledger/gate"
	"warden/internal/mcp"
)

// An Action is one action of the admin tool. Params are an object, and the reply is a struct.
type Action func(ctx context.Context, params mcp.ToolCall) (reply any, err error)

func (g *Gateway) admin(ctx context.Context, call mcp.ToolCall) (any, error) {
	actions := map[string]Action{
		"list": func(context.Context, mcp.ToolCall) (any, error) {
			return Listing(g.catalog.Registry(), g.path.Project), nil
		},
		"get_routing": func(context.Context, mcp.ToolCall) (any, error) {
			return g.catalog.Registry().Routing.WithDefaults(), nil
		},
		"register_mcp":   g.registerServer,
		"register_skill": g.registerSkill,
		"unregister":     g.unregister,
		"set_routing":    setRouting,
		"set_auto_start": g.setAutoStart,
		"gate":           g.gateStatus,
	}
	maps.Copy(actions, g.Actions)
	name := mcp.GetString(call.Arguments, "action")
	action := actions[name]
	if action == nil {
		return nil, unknown("action", name, slices.Sorted(maps.Keys(actions)))
	}
	params, err := object(mcp.Get(call.Arguments, "params"))
	if err != nil {
		return nil, fmt.Errorf("params: %w", err)
	}
	reply, err := action(ctx, mcp.ToolCall{Arguments: params})
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// A Pending is the reply to a request that waits for a person.
type Pending struct {
	Gate   string      `json:"gateId"`
	Status gate.Status `json:"status"`
	Note   string      `json:"note"`
}

// Propose opens a gate for something that would widen the agent's power. If the
// user relies on their assistant's own prompt instead, it returns what now does.
func (g *Gateway) Propose(ctx context.Context, request gate.Request, now func() (any, error)) (any, error) {
	if g.catalog.Registry().AdminApproval == "host" {
		return now()
	}
	opened, err := gate.Open(ctx, g.path.Ledger, request)
	if err != nil {
		return nil, err
	}
	return Pending{opened.ID, opened.Status, fmt.Sprintf("Nothing has changed yet. Ask the user to run `warden approve %s`; "+
		"it then takes effect at once. The action gate tells the verdict.", opened.ID)}, nil
}

// add proposes an addition, unless it could not be applied anyway.
func (g *Gateway) add(ctx context.Context, a Addition, done func() any) (any, error) {
	scratch, err := config.Load()
	if err != nil {
		return nil, err
	}
	if err := a.applyTo(scratch); err != nil {
		return nil, err
	}
	if s := a.Server; s != nil && scratch.AdminApproval != "host" {
		if err := gate.Reviewable(append([]string{s.Command}, s.Args...), slices.Collect(maps.Values(s.Env))...); err != nil {
			return nil, err
		}
	}
	summary, detail := a.describe()
	return g.Propose(ctx, gate.Request{Kind: AdditionGate, Summary: summary, Detail: detail, Subject: mcp.Marshal(a)}, func() (any, error) {
		err := a.Apply()
		g.catalog.Capture()
		return done(), err
	})
}

type registered struct {
	Name string `json:"registered"`
}

func (g *Gateway) registerServer(ctx context.Context, params mcp.ToolCall) (any, error) {
	var p struct {
		Name    string            `json:"name"`
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
		Cwd     string            `json:"cwd"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
	}
	if err := params.Decode(&p); err != nil {
		return nil, err
	}
	if g.catalog.Server(p.Name) != nil {
		return nil, fmt.Errorf("a server named %q is already registered", p.Name)
	}
	entry := config.Entry{Name: p.Name, Server: config.Server{Command: p.Command, Args: p.Args, Env: p.Env, Cwd: p.Cwd, URL: p.URL, Headers: p.Headers}}
	return g.add(ctx, Addition{Server: &entry}, func() any { return registered{p.Name} })
}

func (g *Gateway) registerSkill(ctx context.Context, params mcp.ToolCall) (any, error) {
	path := mcp.GetString(params.Arguments, "path")
	a, err := SkillDir(path)
	if err != nil {
		return nil, err
	}
	return g.add(ctx, a, func() any { return registered{path} })
}

func (g *Gateway) unregister(_ context.Context, params mcp.ToolCall) (any, error) {
	kind, name := mcp.GetString(params.Arguments, "kind"), mcp.GetString(params.Arguments, "name")
	if kind != "mcp" && kind != "skill" || name == "" {
		return nil, errors.New(`unregister needs a name, and a kind of "mcp" or "skill"`)
	}
	// The user's server that would come to light may have fewer limits than the project's.
	if r := g.catalog.Registry(); kind == "mcp" {
		if entry, _ := r.Find(g.path.Project, name); entry.Scope != "" && r.Servers[name].Command+r.Servers[name].URL != "" {
			return nil, fmt.Errorf("that would uncover another server named %q; a person can run `warden remove %s`", name, name)
		}
	}
	_, err := Remove(g.path.Project, kind, name)
	g.catalog.Capture() // Which also stops a server that has gone.
	return struct {
		Name string `json:"unregistered"`
	}{name}, err
}

func setRouting(_ context.Context, params mcp.ToolCall) (any, error) {
	var routing config.Routing
	err := config.Update(func(r *config.Registry) error {
		// Each key that is given replaces the stored value.
		stored := r.Routing.Unknown
		r.Routing.Unknown = nil
		if err := params.Decode(&r.Routing); err != nil {
			return err
		}
		if r.Routing.Unknown != nil {
			return errors.New("set_routing takes only mode, priority_order, exclude and rules")
		}
		r.Routing.Unknown = stored
		routing = r.Routing.WithDefaults()
		return nil
	})
	return routing, err
}

func (g *Gateway) setAutoStart(ctx context.Context, params mcp.ToolCall) (any, error) {
	var p struct {
		Name    string `json:"name"`
		Enabled *bool  `json:"enabled"`
	}
	if err := params.Decode(&p); err != nil {
		return nil, err
	}
	was := slices.Contains(g.catalog.Registry().AutoStart, p.Name)
	done := func() any {
		r := g.catalog.Registry()
		return struct {
			AutoStart []string `json:"auto_start"`
			Changed   bool     `json:"changed"`
			Note      string   `json:"note"`
			Warnings  []string `json:"warnings,omitempty"`
		}{r.AutoStart, was != slices.Contains(r.AutoStart, p.Name), "Always-on skills are read when the assistant next starts.", AutoStartWarnings(r)}
	}
	if p.Enabled != nil && !*p.Enabled {
		_, err := StopAutoStart(p.Name)
		return done(), err
	}
	if was {
		return done(), nil
	}
	if _, err := g.findSkill(p.Name); err != nil {
		return nil, err
	}
	return g.add(ctx, Addition{AutoStart: p.Name}, done)
}

func (g *Gateway) gateStatus(ctx context.Context, params mcp.ToolCall) (any, error) {
	found, err := gate.Get(ctx, g.path.Ledger, mcp.GetString(params.Arguments, "gateId"))
	// Not its text: that of a drift gate is what is being kept from the model.
	return struct {
		Gate   string      `json:"gateId"`
		Status gate.Status `json:"status"`
		Reason string      `json:"reason,omitempty"`
	}{found.ID, found.Status, found.Reason}, err
}
