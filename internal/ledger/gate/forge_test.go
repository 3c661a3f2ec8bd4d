package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

// signAs writes a well-formed approval, without asking whether key may approve.
func signAs(l *ledger.Ledger, key *approver.Key, g gate.Gate) gate.Decision {
	claim := fmt.Sprintf("warden decision v1\ngate: %s\nrequest: %s\ndigest: %q\nverdict: approved\nreason: \"\"\n", g.ID, g.Request.Hash(), g.Digest)
	return gate.Decision{Verdict: gate.Approved, Seal: testenv.Must(key.Seal(ctx, claim, new(testenv.Must(l.Head(ctx))).Checkpoint()))}
}

func TestForgedDecisionsGrantNothing(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		l, alice, mallory, bob := s.Ledger, s.Approver(), ledgertest.Key(t), ledgertest.Key(t)
		var forged []int64
		forge := func(entry ledger.Entry) { forged = append(forged, testenv.Must(l.Append(ctx, entry)).Seq) }

		// The same request was approved and used before. Bob was an approver, and is no more.
		earlier := testenv.Must(ledgertest.Decide(l, alice, testenv.Must(gate.Open(ctx, l, request("a"))), gate.Approved))
		if !consumed(l, request("a")) {
			t.Fatal("a true approval did not count")
		}
		check(t, approver.Add(ctx, l, alice, "bob", bob.Public))
		rejected := testenv.Must(ledgertest.Decide(l, bob, testenv.Must(gate.Open(ctx, l, request("b"))), gate.Rejected))
		check(t, approver.Remove(ctx, l, alice, testenv.Must(approver.Load(ctx, l)).Current()[1]))
		forge(ledger.Entry{Type: ledger.ApproverAdded, Data: testenv.Must(l.Events(ctx, ledger.Query{Types: []string{ledger.ApproverAdded}}))[1].Data})

		// Mallory enrols herself: through Warden, and by hand with a signature that is otherwise right.
		if approver.Add(ctx, l, mallory, "mallory", mallory.Public) == nil {
			t.Error("a second key enrolled itself")
		}
		for _, previous := range []string{"", testenv.Must(l.Events(ctx, ledger.Query{Types: []string{ledger.ApproverRemoved}}))[0].Hash()} {
			c := approver.Change{Name: "m", Key: approver.Format(mallory.Public)}
			claim := fmt.Sprintf("warden approvers v1\nchange: APPROVER_ADDED\nname: \"m\"\nkey: %s\nprevious: %q\n", c.Key, previous)
			c.Seal = testenv.Must(mallory.Seal(ctx, claim, new(testenv.Must(l.Head(ctx))).Checkpoint()))
			forge(ledger.Entry{Type: ledger.ApproverAdded, Data: c})
		}

		g := testenv.Must(gate.Open(ctx, l, request("a")))
		if _, err := ledgertest.Decide(l, mallory, g, gate.Approved); err == nil {
			t.Error("Warden wrote a stranger's decision")
		}
		retargeted, otherPurpose := signAs(l, alice, g), signAs(l, alice, g)
		retargeted.Signature = signAs(l, alice, earlier).Signature
		otherPurpose.Signature = testenv.Must(alice.Sign(ctx, "warden-lock", []byte(otherPurpose.Statement)))
		for name, data := range map[string]any{
			"hand-written":    jsontext.Value(`{"verdict":"approved"}`),
			"replayed":        earlier.Decision.Data,
			"re-targeted":     retargeted,
			"another purpose": otherPurpose,
			"self-enrolled":   signAs(l, mallory, g),
			"removed":         signAs(l, bob, g),
		} {
			forge(ledger.Entry{Type: ledger.GateDecided, GateID: g.ID, Data: data})
			if testenv.Must(gate.Get(ctx, l, g.ID)).Status != gate.Pending || consumed(l, request("a")) || !slices.Equal(pending(l), []string{g.ID}) {
				t.Fatalf("a decision that is %s had an effect", name)
			}
		}
		forge(ledger.Entry{Type: ledger.GateDecided, GateID: earlier.ID, Data: earlier.Decision.Data})
		forge(ledger.Entry{Type: ledger.GateDecided, GateID: rejected.ID, Data: jsontext.Value(strings.ReplaceAll(string(rejected.Decision.Data), "rejected", "approved"))})
		if consumed(l, request("a")) || testenv.Must(gate.Get(ctx, l, rejected.ID)).Status != gate.Rejected {
			t.Error("a settled gate was decided again")
		}

		// The helper above does write what counts, given the right key.
		testenv.Must(l.Append(ctx, ledger.Entry{Type: ledger.GateDecided, GateID: g.ID, Data: signAs(l, alice, g)}))
		v := testenv.Must(history.Verify(ctx, l, ledger.Check{}))
		var reported []int64
		for _, f := range v.Forgeries {
			reported = append(reported, f.Line)
		}
		if !consumed(l, request("a")) || v.Valid || v.Break != nil || v.Decisions != 3 || !slices.Equal(reported, forged) {
			t.Errorf("forged %v; the verdict is %+v", forged, v)
		}
	})
}

func TestASignatureSealsTheHistoryBeforeIt(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		key := s.Approver()
		g := testenv.Must(gate.Open(ctx, s.Ledger, request("a")))
		check(t, s.Ledger.Refuse(ctx, ledger.Refusal{Rule: "embarrassing"}))
		testenv.Must(ledgertest.Decide(s.Ledger, key, g, gate.Approved))
		lines := s.Lines()
		lines[3] = strings.Replace(lines[3], "embarrassing", "harmless", 1)
		s.Rewrite(ledgertest.Rehash(lines))
		s.Forget()
		if v := testenv.Must(history.Verify(ctx, s.Ledger, ledger.Check{})); v.Valid || v.Break == nil || !strings.Contains(v.Break.Reason, "signed at line 5") {
			t.Errorf("the verdict is %+v", v)
		}
	})
}

func TestAGateThatChangedAfterItWasShownIsNotSigned(t *testing.T) {
	s := ledgertest.File(t)
	key := s.Approver()
	g := testenv.Must(gate.Open(ctx, s.Ledger, request("a")))
	lines := s.Lines()
	lines[2] = strings.Replace(lines[2], `"digest":"a"`, `"digest":"b"`, 1)
	s.Rewrite(lines)
	s.Forget()
	if _, err := ledgertest.Decide(s.Ledger, key, g, gate.Approved); err == nil {
		t.Error("it was signed")
	}
}

func TestAForgeryCannotHideFromQueriesBehindItsSpelling(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		s.Approver()
		g := testenv.Must(gate.Open(ctx, s.Ledger, request("a")))
		sound := s.Lines()
		const when, what = `2027-01-02T14:14:57.120000000Z`, `"data":{"verdict":"approved"}}`
		for _, rest := range []string{
			when + `","type":"GATE_\u0044ECIDED","gateId":"` + g.ID + `",` + what,
			`","type":"GATE_DECIDED","gateId":"` + g.ID + `",` + what,
			strings.Repeat(when, 9) + `","type":"GATE_DECIDED","gateId":"` + g.ID + `",` + what,
			when + `","type":"GATE_WITHDRAWN","taskId":"` + strings.Repeat("T", 200) + `","gateId":"` + g.ID + `",` + what,
			when + `","type":"REFUSAL","data":{` + "\n}}",
		} {
			s.Rewrite(ledgertest.Rehash(append(sound[:3:3], `","time":"`+rest)))
			if v := testenv.Must(history.Verify(ctx, s.Ledger, ledger.Check{})); v.Valid {
				t.Errorf("this passed: %s", rest)
			}
		}
	})
}

func TestEveryChangeOfApproversCountsHoweverManyCameBefore(t *testing.T) {
	s := ledgertest.File(t)
	l, alice := s.Ledger, s.Approver()
	for _, junk := range []int{0, 40} { // The second is more than a checkpoint has room for.
		check(t, l.Update(ctx, func(tx *ledger.Tx) error {
			for range junk {
				testenv.Must(tx.Append(ledger.Entry{Type: ledger.ApproverAdded}))
			}
			return nil
		}))
		bob := ledgertest.Key(t)
		check(t, approver.Add(ctx, l, alice, "bob", bob.Public))
		testenv.Must(ledgertest.Decide(l, bob, testenv.Must(gate.Open(ctx, l, request("a"))), gate.Approved))
		check(t, approver.Remove(ctx, l, alice, testenv.Must(approver.Load(ctx, l)).Current()[1]))
		g := testenv.Must(gate.Open(ctx, l, request("b")))
		testenv.Must(l.Append(ctx, ledger.Entry{Type: ledger.GateDecided, GateID: g.ID, Data: signAs(l, bob, g)}))
		if !consumed(l, request("a")) || consumed(l, request("b")) {
			t.Errorf("after %d forged changes, an addition or a removal was missed", junk)
		}
	}
}
