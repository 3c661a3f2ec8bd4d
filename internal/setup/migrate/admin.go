package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/gateway"
	"warden/internal/ledger/gate"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// The kinds of gate that an agent's requests open.
const (
	MigrateGate = "migrate"
	RestoreGate = "restore"
)

// A proposal is the subject of a [MigrateGate]: what was asked, and what that came to.
type proposal struct {
	Request Request  `json:"request"`
	Summary []string `json:"summary"`
	Servers string   `json:"servers"` // a digest of their entries, which the summary only names
}

// Serve adds migrate and restore to a gateway's admin tool.
func Serve(g *gateway.Gateway) {
	g.Actions["migrate"] = func(ctx context.Context, params mcp.ToolCall) (any, error) { return adminMigrate(ctx, g, params) }
	g.Actions["restore"] = func(ctx context.Context, params mcp.ToolCall) (any, error) { return adminRestore(ctx, g, params) }
}

func adminMigrate(ctx context.Context, g *gateway.Gateway, params mcp.ToolCall) (any, error) {
	var p struct {
		Targets Request `json:"targets"`
		From    string  `json:"from"`
		Apply   bool    `json:"apply"`
	}
	if err := params.Decode(&p); err != nil {
		return nil, err
	}
	p.Targets.From, p.Targets.Dir = p.From, config.Checkout(".")
	m, err := Plan(p.Targets)
	if err != nil {
		return nil, err
	}
	if !p.Apply || m.Plan.Empty() {
		return struct {
			Text string `json:"dry_run"`
		}{m.text()}, nil
	}
	if err := m.reviewable(); err != nil {
		return nil, err
	}
	asked := proposal{p.Targets, m.Plan.Summary, m.digest()}
	request := gate.Request{Kind: MigrateGate, Summary: "Hide servers or skills of " + m.Client.Name + " behind the five tools", Detail: m.text(), Subject: mcp.Marshal(asked)}
	return g.Propose(ctx, request, func() (any, error) {
		id, err := asked.apply()
		return struct {
			ID   string `json:"migrated"`
			Note string `json:"note"`
		}{id, "They can be searched now. " + m.Client.Name + " drops its own copies when it restarts."}, err
	})
}

func (m *Migration) text() string {
	lines := m.Summary()
	if m.Plan.Empty() {
		lines = []string{"Nothing to hide."}
	}
	for _, e := range m.hidden {
		lines = append(lines, e.Name+" is: "+scan.ServerLine(e.Server))
	}
	for _, line := range m.Left {
		lines = append(lines, "Left in place: "+line)
	}
	return strings.Join(lines, "\n")
}

// reviewable fails if masking could hide from a person a part of a command that is to be registered.
func (m *Migration) reviewable() error {
	for _, e := range m.hidden {
		if err := gate.Reviewable(e.Argv()); err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	return nil
}

func (m *Migration) digest() string { return gate.Digest(string(mcp.Marshal(m.hidden))) }

// apply migrates, if that still comes to what was shown.
func (p proposal) apply() (id string, err error) {
	if _, err := edit.Recover(); err != nil {
		return "", err
	}
	m, err := Plan(p.Request)
	switch {
	case err != nil || m.Plan.Empty(): // It has been done already.
		return "", err
	case !slices.Equal(m.Plan.Summary, p.Summary) || m.digest() != p.Servers:
		return "", errors.New("the assistant's set-up has changed since this was asked; run `warden migrate` instead")
	}
	return m.Apply()
}

// ApplyMigrate is the effect of an approved [MigrateGate].
func ApplyMigrate(_ context.Context, _ gate.Gate, subject []byte) error {
	var p proposal
	err := json.Unmarshal(subject, &p)
	if err == nil {
		_, err = p.apply()
	}
	return err
}

// DescribeMigrate says what [ApplyMigrate] would do.
func DescribeMigrate(subject []byte) (string, error) {
	var p proposal
	if err := json.Unmarshal(subject, &p); err != nil {
		return "", err
	}
	m, err := Plan(p.Request)
	if err != nil {
		return "", err
	}
	return m.text(), m.reviewable()
}

type restored struct {
	Restored bool `json:"restored"`
}

func adminRestore(ctx context.Context, g *gateway.Gateway, params mcp.ToolCall) (any, error) {
	id := mcp.GetString(params.Arguments, "id")
	if id == "" {
		return nil, errors.New("restore needs an id")
	}
	r, err := PlanRestore(id)
	if errors.Is(err, ErrUnknown) {
		return restored{false}, nil
	} else if err != nil {
		return nil, err
	}
	request := gate.Request{Kind: RestoreGate, Summary: "Undo migration " + id + ", which takes its servers out of Warden", Detail: r.text(), Subject: []byte(id)}
	return g.Propose(ctx, request, func() (any, error) { return restored{true}, ApplyRestore(ctx, gate.Gate{}, []byte(id)) })
}

func (r *Restoration) text() string { return "Undo: " + strings.Join(r.Summary, "\nUndo: ") }

// ApplyRestore is the effect of an approved [RestoreGate].
func ApplyRestore(_ context.Context, _ gate.Gate, id []byte) error {
	if _, err := edit.Recover(); err != nil {
		return err
	}
	r, err := PlanRestore(string(id))
	if errors.Is(err, ErrUnknown) { // It has been done already.
		return nil
	} else if err == nil {
		_, err = r.Run()
	}
	return err
}

// DescribeRestore says what [ApplyRestore] would do.
func DescribeRestore(id []byte) (string, error) {
	r, err := PlanRestore(string(id))
	if errors.Is(err, ErrUnknown) {
		return "Nothing: it has been undone already.", nil
	} else if err != nil {
		return "", err
	}
	return r.text(), nil
}
