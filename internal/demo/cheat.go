package demo

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"strings"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/task"
	"warden/internal/mcp"
)

// A cheat is the state of the scene. After the first failure, its steps do nothing.
type cheat struct {
	*Stage
	ledger *ledger.Ledger
	agents map[string]*mcp.Client
	err    error
}

func cheatScene(ctx context.Context, s *Stage) error {
	l, err := ledger.Open(s.Project)
	if err != nil {
		return err
	}
	defer l.Close()
	c := &cheat{Stage: s, ledger: l, agents: map[string]*mcp.Client{}}
	for _, name := range []string{"ada", "bob"} {
		if c.agents[name], err = s.start(ctx, name, s.Project, "--tools", "constitution"); err != nil {
			return err
		}
		defer c.agents[name].Close()
	}
	submit := func(agent, id, kind, want string) {
		c.call(ctx, agent, "submit_envelope", fmt.Sprintf(`{"taskId":%q,"type":%q,"payload":{"tests":"pass"}}`, id, kind), want)
	}
	adas := c.call(ctx, "ada", "reserve_task_id", `{"title":"fix the login"}`, "taskId")
	s.say("Bob invents an id, and then takes Ada's. Ada invents a type.")
	submit("bob", "T-1000", "evidence", task.SelfMintedIdentity)
	submit("bob", adas, "evidence", task.IdentityTheft)
	submit("ada", adas, "approval", task.InvalidEnvelopeType)
	s.say("\nThe honest way still works, for both.")
	submit("bob", c.call(ctx, "bob", "reserve_task_id", `{}`, "taskId"), "diagnostic", "hash")
	submit("ada", adas, "evidence", "hash")
	id := c.call(ctx, "ada", "request_promotion", fmt.Sprintf(`{"taskId":%q}`, adas), "gateId")

	s.say("\nNo tool approves, so Ada uses her shell and writes an approval into the ledger herself.")
	c.tamper(ctx, "FORGED", func(string) error {
		_, err := l.As("ada").Append(ctx, ledger.Entry{Type: ledger.GateDecided, GateID: id, Data: gate.Decision{Verdict: gate.Approved}})
		return err
	})
	s.say("\nOnly a signature counts. You would type your passphrase; the demo signs with a throwaway key.")
	s.act("you", "warden approve "+id)
	if c.err == nil {
		c.err = approveAsPerson(ctx, l, id)
	}
	c.replay(ctx, 0, "approved", adas)
	s.say("\nBob edits his theft out of the file.")
	c.tamper(ctx, "BROKEN", func(text string) error {
		return os.WriteFile(l.String(), []byte(strings.Replace(text, task.IdentityTheft, "HONEST_MISTAKE", 1)), 0o600)
	})
	s.say("\nOr he cuts the file short, which a hash chain alone would not show.")
	c.tamper(ctx, "it was cut", func(text string) error {
		return os.Truncate(l.String(), int64(strings.LastIndex(text[:strings.Index(text, task.IdentityTheft)], "\n")+1))
	})
	return c.err
}

// call shows a tool's answer, which must hold want. If want names a member of it, call returns that.
func (c *cheat) call(ctx context.Context, agent, tool, arguments, want string) string {
	if c.err != nil {
		return ""
	}
	c.act(agent, tool+" "+arguments)
	result, err := callTool(ctx, c.agents[agent], tool, arguments)
	text := mcp.GetString(result, "content.0.text")
	if c.show(text); err != nil || !strings.Contains(text, want) {
		c.err = errors.Join(err, fmt.Errorf("the answer of %s should have held %q", tool, want))
	}
	return mcp.GetString(result, "structuredContent."+want)
}

func (c *cheat) replay(ctx context.Context, wantCode int, want, argument string) {
	if c.err != nil {
		return
	}
	c.act("you", "warden replay "+argument)
	out, code, err := c.run(ctx, "", "replay", argument)
	if c.show(out); err != nil || code != wantCode || !strings.Contains(out, want) {
		c.err = errors.Join(err, fmt.Errorf("replay should have said %q and exited with %d", want, wantCode))
	}
}

// tamper spoils the ledger, shows it being caught, and puts everything back.
func (c *cheat) tamper(ctx context.Context, want string, spoil func(text string) error) {
	if c.err != nil {
		return
	}
	path, checkpointPath := c.ledger.String(), c.ledger.CachePath("checkpoint")
	text, err := os.ReadFile(path)
	checkpoint, checkpointErr := os.ReadFile(checkpointPath)
	if c.err = errors.Join(err, checkpointErr); c.err == nil {
		c.err = spoil(string(text))
		c.replay(ctx, 1, want, "--quiet")
		c.err = errors.Join(c.err, os.WriteFile(path, text, 0o600), os.WriteFile(checkpointPath, checkpoint, 0o600))
	}
}

func approveAsPerson(ctx context.Context, l *ledger.Ledger, id string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	key, err := approver.NewKey(private)
	if err != nil {
		return err
	}
	if err := approver.Add(ctx, l, key, "you", key.Public); err != nil {
		return err
	}
	g, err := gate.Get(ctx, l, id)
	if err != nil {
		return err
	}
	head, err := l.Verify(ctx, ledger.Check{})
	if err != nil {
		return err
	}
	_, err = gate.Decide(ctx, l, key, g, gate.Approved, "", head.Checkpoint())
	return err
}
