package gate

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
)

// A Decision is the data of the event that approves or rejects a gate.
type Decision struct {
	Verdict       Status `json:"verdict"`
	Reason        string `json:"reason,omitempty"`
	approver.Seal `json:",embed"`
}

// claim covers the hash of the whole request, and so every word that the person was shown.
func (g *Gate) claim(d *Decision) string {
	return fmt.Sprintf("warden decision v1\ngate: %s\nrequest: %s\ndigest: %q\nverdict: %s\nreason: %q\n",
		g.ID, g.Request.Hash(), g.Digest, d.Verdict, d.Reason)
}

// CheckDecision returns what e decides about g, and which of the trusted keys signed that.
func (g *Gate) CheckDecision(e ledger.Event, origin string, trusted ...ssh.PublicKey) (d Decision, key ssh.PublicKey, err error) {
	if e.Type != ledger.GateDecided || e.Decode(&d) != nil || d.Verdict != Approved && d.Verdict != Rejected {
		return d, nil, errors.New("it is not a decision")
	}
	if key, err = d.Check(g.claim(&d), origin, trusted...); err != nil {
		return d, nil, err
	}
	if d.Checkpoint.Size < g.Request.Seq || d.Checkpoint.Size >= e.Seq {
		return d, nil, errors.New("it was signed at another place in the ledger")
	}
	return d, key, nil
}

// Decide signs a verdict on g, the gate exactly as the person saw it. The
// signature also seals the history up to at, which the caller has verified.
func Decide(ctx context.Context, l *ledger.Ledger, key *approver.Key, g Gate, verdict Status, reason string, at ledger.Checkpoint) (Gate, error) {
	r, err := newReader(ctx, l)
	if err != nil {
		return g, err
	}
	if stored, err := r.opened(ctx, g.ID); err != nil {
		return g, err
	} else if stored.Request.Mark() != g.Request.Mark() {
		return g, fmt.Errorf("%s was changed after it was shown", g.ID)
	}
	roster, err := r.approvers(ctx)
	if err != nil {
		return g, err
	}
	// Signing may wait for a touch, so it comes before the lock.
	d := Decision{Verdict: verdict, Reason: validText(ledger.Excerpt(reason, maxSummary))}
	if d.Seal, err = key.Seal(ctx, g.claim(&d), at); err != nil {
		return g, err
	}
	entry := ledger.Entry{Type: ledger.GateDecided, Agent: roster.Name(key.Public), Data: d}
	err = r.settle(ctx, &g, entry, func() error { return errors.Join(g.RequirePending(), roster.Require(key.Public)) })
	return g, err
}
