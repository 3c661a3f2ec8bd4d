package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/mod/sumdb/tlog"

	"warden/internal/ledger"
	"warden/internal/ledger/gate"
)

const exportVersion = 1

// An Export proves a person's decision on one task, and shows nothing else of the ledger.
// Lines are kept as strings, so that reformatting the file does not change their hashes.
type Export struct {
	Version  int      `json:"version"`
	TaskID   string   `json:"taskId"`
	Events   []Proved `json:"events"`
	Decision string   `json:"decision"`
}

// Proved is a line, and the proof that the checkpoint signed in the decision includes it.
type Proved struct {
	Line  string           `json:"line"`
	Proof tlog.RecordProof `json:"proof"`
}

// NewExport proves the latest decision on a task. It refuses while a newer request is pending.
func NewExport(ctx context.Context, l *ledger.Ledger, id string) (*Export, error) {
	events, err := eventsOf(ctx, l, id, 0)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Backward(events) {
		if g, err := gate.FromEvent(e); err != nil || g.Kind != Promotion {
			continue
		}
		g, err := gate.Get(ctx, l, e.GateID)
		if err != nil {
			return nil, err
		}
		if g.Decision.Seq == 0 {
			return nil, fmt.Errorf("%s has no decision to export: its gate %s is %s", id, g.ID, g.Status)
		}
		return export(ctx, l, &g, events)
	}
	return nil, fmt.Errorf("%s has no decision to export: its promotion was never requested", id)
}

func export(ctx context.Context, l *ledger.Ledger, g *gate.Gate, events []ledger.Event) (*Export, error) {
	var d gate.Decision
	if err := g.Decision.Decode(&d); err != nil {
		return nil, err
	}
	var seqs []int64
	for _, e := range events {
		if e.Seq <= d.Checkpoint.Size {
			seqs = append(seqs, e.Seq)
		}
	}
	proofs, err := l.Prove(ctx, d.Checkpoint, seqs)
	if err != nil {
		return nil, err
	}
	x := &Export{Version: exportVersion, TaskID: g.TaskID, Decision: string(g.Decision.Line)}
	for i, proof := range proofs {
		x.Events = append(x.Events, Proved{string(events[i].Line), proof})
	}
	return x, nil
}

// A Proof is what an [Export] establishes.
type Proof struct {
	Gate      gate.Gate      // with the verdict, and the signer's fingerprint as its approver
	Envelopes []ledger.Event // that the verdict is about
}

// Verify checks an export against the trusted keys alone.
func (x *Export) Verify(trusted []ssh.PublicKey) (p Proof, err error) {
	if x.Version != exportVersion {
		return p, fmt.Errorf("it has version %d; this Warden reads version %d", x.Version, exportVersion)
	}
	decision, err := ledger.Parse([]byte(x.Decision))
	var claimed gate.Decision
	if err != nil || decision.Decode(&claimed) != nil {
		return p, errors.New("it holds no decision")
	}
	at := claimed.Checkpoint
	var events []ledger.Event
	for i, proved := range x.Events {
		e, err := ledger.Parse([]byte(proved.Line))
		if err != nil || e.TaskID != x.TaskID || tlog.CheckRecord(proved.Proof, at.Size, at.Root, e.Seq-1, tlog.RecordHash(e.Line)) != nil {
			return p, fmt.Errorf("its event %d is not one of this task in the history that was signed", i+1)
		}
		if g, err := gate.FromEvent(e); err == nil && g.ID == decision.GateID && g.Kind == Promotion {
			p.Gate = g
		}
		events = append(events, e)
	}
	if p.Gate.ID == "" {
		return p, errors.New("it lacks the request that the decision is about")
	}
	d, key, err := p.Gate.CheckDecision(decision, at.Origin, trusted...)
	if err != nil {
		return p, fmt.Errorf("its decision does not count: %w", err)
	}
	p.Gate.Status, p.Gate.Reason, p.Gate.Approver = d.Verdict, d.Reason, ssh.FingerprintSHA256(key)
	p.Envelopes, err = covered(&p.Gate, events)
	return p, err
}
