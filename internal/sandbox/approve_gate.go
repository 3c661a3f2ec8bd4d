package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/sandbox/egress"
)

// hostByGate leaves an unanswered gate open, so that a late approval serves the next attempt.
func (q *questions) hostByGate(g config.Grant) (string, egress.Answer, error) {
	ctx, cancel := q.patience()
	defer cancel()
	l, err := ledger.Open(q.report.plan.dir)
	if err != nil {
		return "", egress.Silence, err
	}
	defer l.Close()
	request := gate.Request{
		Kind: hostGate, Digest: gate.Digest(q.Policy.Path, q.report.server, g.Value), Once: true, TTL: time.Hour,
		Summary: fmt.Sprintf("let %s connect to %s", q.report.server, g.Value),
		Detail:  fmt.Sprintf("The approval lasts until the server ends. To keep it, add to %s: %s", q.Policy.Path, g),
	}
	_, approved, err := gate.Consume(ctx, l, request)
	if err == nil && !approved {
		var opened gate.Gate
		if opened, err = gate.Open(ctx, l, request); err == nil {
			q.warn("%s is waiting to connect to %s; to allow it: warden approve %s", q.report.server, g.Value, opened.ID)
			_, err = gate.Wait(ctx, l, opened.ID)
		}
		if err == nil {
			_, approved, err = gate.Consume(ctx, l, request)
		}
	}
	if approved {
		return "session", egress.Always, err
	}
	return "deny", egress.Never, err
}

// A gatedGrant is the subject of a [FileGate].
type gatedGrant struct {
	Policy string
	Grant  config.Grant
}

func (q *questions) fileByGate(g config.Grant, what string) error {
	ctx, cancel := q.patience()
	defer cancel()
	subject, err := json.Marshal(gatedGrant{q.Policy.Path, g})
	if err != nil {
		return err
	}
	l, err := ledger.Open(q.report.plan.dir)
	if err != nil {
		return err
	}
	defer l.Close()
	opened, err := gate.Open(ctx, l, gate.Request{
		Kind: FileGate, Subject: subject, TTL: 24 * time.Hour,
		Summary: fmt.Sprintf("let %s %s", q.report.server, what), Detail: "It takes effect when the server next starts.",
	})
	if err == nil {
		q.warn("%s was not allowed to %s; to allow it from its next start: warden approve %s", q.report.server, what, opened.ID)
	}
	return err
}

// DescribeGate says what [ApplyGate] would do.
func DescribeGate(subject []byte) (string, error) {
	var g gatedGrant
	err := json.Unmarshal(subject, &g)
	return fmt.Sprintf("add to %s: %s", g.Policy, g.Grant), err
}

// ApplyGate saves the grant that a [FileGate] asked for.
func ApplyGate(_ context.Context, _ gate.Gate, subject []byte) error {
	var g gatedGrant
	if err := json.Unmarshal(subject, &g); err != nil {
		return err
	}
	return config.SaveGrants(g.Policy, g.Grant)
}
