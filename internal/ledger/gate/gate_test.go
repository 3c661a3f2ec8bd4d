package gate_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

func TestMain(m *testing.M) { ledgertest.Main(m) }

var ctx = context.Background()

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func request(name string) gate.Request {
	return gate.Request{Kind: "command", Digest: name, Summary: "run " + name, Once: true}
}

func pending(l *ledger.Ledger) (ids []string) {
	for _, g := range testenv.Must(gate.List(ctx, l)) {
		ids = append(ids, g.ID)
	}
	return ids
}

func consumed(l *ledger.Ledger, req gate.Request) bool {
	_, ok, err := gate.Consume(ctx, l, req)
	return testenv.Must(ok, err)
}

func TestOnePendingGatePerDigestAndTopic(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		req := request("a")
		req.Topic, req.Refusal = "server", &ledger.Refusal{Rule: "R"}
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() { testenv.Must(gate.Open(ctx, s.Ledger, req)) })
		}
		wg.Wait()
		if got := pending(s.Ledger); !slices.Equal(got, []string{"G-2"}) || len(testenv.Must(s.Ledger.Events(ctx, ledger.Query{GateID: "G-2"}))) != 9 {
			t.Fatalf("pending: %v, in %q", got, s.Lines())
		}
		elsewhere := s.Ledger.As("bob")
		elsewhere.Project = "another"
		if same := testenv.Must(gate.Open(ctx, elsewhere, req)); same.ID != "G-2" {
			t.Errorf("a topic got a second gate, %s, in another project", same.ID)
		}
		other := testenv.Must(gate.Open(ctx, elsewhere, request("a")))
		req.Digest = "b"
		newer := testenv.Must(gate.Open(ctx, s.Ledger, req))
		if got := pending(s.Ledger); !slices.Equal(got, []string{other.ID, newer.ID}) || testenv.Must(gate.Get(ctx, s.Ledger, "G-2")).Status != gate.Withdrawn {
			t.Errorf("pending: %v", got)
		}
		testenv.Must(s.Ledger.Append(ctx, ledger.Entry{Type: ledger.GateWithdrawn, GateID: newer.ID}))
		if again := testenv.Must(gate.Open(ctx, s.Ledger, req)); again.ID == newer.ID {
			t.Error("a withdrawn gate was reused")
		}
		for _, id := range []string{"G-1", "G-02", "G-999", "G--1", "2", ""} {
			if _, err := gate.Get(ctx, s.Ledger, id); !errors.Is(err, gate.ErrNotFound) {
				t.Errorf("%q: %v", id, err)
			}
		}
	})
}

func TestAnApprovalIsConsumedOnce(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		key, req := s.Approver(), request("a")
		req.Detail = "bytes \xff\x00 and ghp_" + strings.Repeat("a1B2c3", 6)
		g := testenv.Must(gate.Open(ctx, s.Ledger, req))
		if consumed(s.Ledger, req) {
			t.Fatal("a pending gate was consumed")
		}
		testenv.Must(ledgertest.Decide(s.Ledger, key, g, gate.Approved))
		reworded := req
		reworded.Summary = "something worse"
		if consumed(s.Ledger, request("b")) || consumed(s.Ledger, reworded) {
			t.Fatal("the approval served another request")
		}
		stale := testenv.Must(os.ReadFile(s.Ledger.CachePath("gates")))
		var wg sync.WaitGroup
		var passed atomic.Int32
		for range 8 {
			wg.Go(func() {
				if consumed(s.Ledger, req) {
					passed.Add(1)
				}
			})
		}
		wg.Wait()
		check(t, os.WriteFile(s.Ledger.CachePath("gates"), stale, 0o600))
		if passed.Load() != 1 || consumed(s.Ledger, req) {
			t.Errorf("%d passed, or an old index let one more", passed.Load())
		}
		testenv.Must(ledgertest.Decide(s.Ledger, key, testenv.Must(gate.Open(ctx, s.Ledger, req)), gate.Rejected))
		if consumed(s.Ledger, req) || len(pending(s.Ledger)) > 0 {
			t.Error("a rejected gate passed, or still waits")
		}
	})
}

func TestMaskingHidesNoCodeFromThePerson(t *testing.T) {
	s := ledgertest.File(t)
	for detail, opens := range map[string]bool{
		`PASSWORD=aB3xk29Qz7Lm make; ls`:                    true,
		`curl -u "me:$TOKEN" https://example.com`:           true,
		`PASSWORD="x9$(touch decoy)" make`:                  false,
		"curl -u \"me:p`touch decoy`\" https://example.com": false,
		`echo https://me:a1;decoy;@example.com/`:            false,
		"echo -----BEGIN RSA PRIVATE KEY-----\n" + strings.Repeat("MIIEowIBAAKCAQEAxq8Zk2jd93Kd0aLq", 2) + "\ntouch decoy\necho -----END RSA PRIVATE KEY-----": false,
	} {
		req := request(gate.Digest(detail))
		req.Detail, req.Refusal = detail, &ledger.Refusal{}
		before := len(s.Lines())
		if _, err := gate.Open(ctx, s.Ledger, req); (err == nil) != opens || len(s.Lines()) == before {
			t.Errorf("%q: %v", detail, err)
		}
	}
}

func TestExpiry(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		key, req := s.Approver(), request("a")
		req.TTL = 30 * time.Millisecond
		g := testenv.Must(gate.Open(ctx, s.Ledger, req))
		if got := testenv.Must(gate.Wait(ctx, s.Ledger, g.ID)); got.Status != gate.Expired || len(pending(s.Ledger)) > 0 {
			t.Errorf("it is %s", got.Status)
		}
		if _, err := ledgertest.Decide(s.Ledger, key, g, gate.Approved); err == nil {
			t.Error("an expired gate was approved")
		}
		// A busy machine may miss a short expiry, so try longer ones.
		for err := errors.ErrUnsupported; err != nil && req.TTL < time.Minute; {
			req.TTL *= 2
			g, err = ledgertest.Decide(s.Ledger, key, testenv.Must(gate.Open(ctx, s.Ledger, req)), gate.Approved)
		}
		if time.Sleep(2 * req.TTL); g.Status != gate.Approved || consumed(s.Ledger, req) {
			t.Error("an approval did not lapse")
		}
	})
}

func TestWaitLearnsOfAVerdictFromAnotherMachine(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		g := testenv.Must(gate.Open(ctx, s.Ledger, request("a")))
		short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		if got, err := gate.Wait(short, s.Ledger, g.ID); !errors.Is(err, context.DeadlineExceeded) || got.Status == gate.Approved {
			t.Errorf("silence gave %s, %v", got.Status, err)
		}
		verdict := make(chan gate.Gate)
		go func() { verdict <- testenv.Must(gate.Wait(ctx, s.Ledger, g.ID)) }()
		if !s.InFile() {
			testenv.Eventually(t, "it listens", func() bool {
				return len(ledgertest.SQL(t, s.Location, "SELECT FROM pg_stat_activity WHERE query LIKE 'BEGIN; LISTEN%' AND state = 'idle'")) > 0
			})
		}
		other := ledgertest.At(t, s.Location)
		testenv.Must(ledgertest.Decide(other.Ledger, other.Approver(), g, gate.Approved))
		if got := <-verdict; got.Status != gate.Approved || got.Approver != "alice" || got.Reason != "because" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSubjectStaysOutOfTheLedgerAndIsAppliedOnce(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		key, subject := s.Approver(), `{"env":{"X":"decoy-7f3a91"}}`
		g := testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "server", Summary: "add it", Subject: []byte(subject)}))
		var applied []string
		apply := func(fail error) error {
			return gate.Apply(ctx, s.Ledger, g.ID, func(_ context.Context, _ gate.Gate, subject []byte) error {
				applied = append(applied, string(subject))
				return fail
			})
		}
		if apply(nil) == nil {
			t.Fatal("a pending gate was applied")
		}
		testenv.Must(ledgertest.Decide(s.Ledger, key, g, gate.Approved))
		file := testenv.Must(filepath.Glob(filepath.Join(config.StateDir(), "subjects", "*", "G-*")))
		check(t, os.WriteFile(file[0], []byte("another"), 0o600))
		if apply(nil) == nil || len(applied) > 0 {
			t.Fatal("a swapped subject was applied")
		}
		check(t, os.WriteFile(file[0], []byte(subject), 0o600))
		if apply(os.ErrPermission) == nil || len(testenv.Must(gate.Unapplied(ctx, s.Ledger))) != 1 {
			t.Error("a failed effect counts as applied")
		}
		check(t, errors.Join(apply(nil), apply(nil)))
		if _, err := os.Stat(file[0]); err == nil || !slices.Equal(applied, []string{subject, subject}) || strings.Contains(fmt.Sprint(s.Lines()), "decoy") {
			t.Errorf("applied %q; the subject's file: %v", applied, err)
		}
	})
}

func TestLimitsStillRecordTheRefusal(t *testing.T) {
	s := ledgertest.File(t)
	check(t, s.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		for i := range 1000 {
			testenv.Must(tx.Append(ledger.Entry{Type: ledger.GateOpened, GateID: tx.NextID("G-"), Data: gate.Asked{Kind: "command", Digest: fmt.Sprint(i)}}))
		}
		return nil
	}))
	long := gate.Request{Kind: "other", Digest: "a", Detail: strings.Repeat("x", 1<<20)}
	for want, req := range map[string]gate.Request{"1000 gates": request("a"), "too long": long} {
		req.Refusal = &ledger.Refusal{Rule: want}
		if _, err := gate.Open(ctx, s.Ledger, req); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(fmt.Sprint(s.Lines()), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
	testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "other", Digest: "a"}))
}

func TestIndexIsDisposable(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		key, path := s.Approver(), s.Ledger.CachePath("gates")
		versions := [][]byte{nil, []byte("junk")}
		var want []string
		for i := range 6 {
			g := testenv.Must(gate.Open(ctx, s.Ledger, request(fmt.Sprint(i))))
			if versions = append(versions, testenv.Must(os.ReadFile(path))); i%3 == 0 {
				want = append(want, g.ID)
			} else {
				testenv.Must(ledgertest.Decide(s.Ledger, key, g, []gate.Status{gate.Approved, gate.Rejected}[i%2]))
			}
		}
		foreign := ledgertest.File(t).Ledger
		testenv.Must(gate.Open(ctx, foreign, request("x")))
		for _, version := range append(versions, testenv.Must(os.ReadFile(foreign.CachePath("gates")))) {
			if check(t, os.WriteFile(path, version, 0o600)); !slices.Equal(pending(s.Ledger), want) {
				t.Errorf("pending: %v, want %v", pending(s.Ledger), want)
			}
		}
	})
}

func TestSubjectsGoWhenTheirGatesAreOver(t *testing.T) {
	s := ledgertest.File(t)
	open := func(subject, topic string) gate.Gate {
		return testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "server", Topic: topic, Subject: []byte(subject)}))
	}
	open("superseded", "a")
	kept := open("newer", "a")
	testenv.Must(ledgertest.Decide(s.Ledger, s.Approver(), open("rejected", "b"), gate.Rejected))
	if files := testenv.Must(filepath.Glob(filepath.Join(config.StateDir(), "subjects", "*", "*"))); len(files) != 1 || string(testenv.Must(kept.ReadSubject())) != "newer" {
		t.Errorf("left: %v", files)
	}
}

func TestListingWhileOthersOpen(t *testing.T) {
	s := ledgertest.File(t)
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			for j := range 25 {
				if g := testenv.Must(gate.Open(ctx, s.Ledger, request(fmt.Sprint(i, j)))); !slices.Contains(pending(s.Ledger), g.ID) {
					t.Errorf("%s is not listed", g.ID)
				}
			}
		})
	}
	wg.Wait()
}

func TestSummariesHoldNoDetailAndCannotBeDecided(t *testing.T) {
	s := ledgertest.File(t)
	key := s.Approver()
	opened := testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: "d", Summary: "a change", Detail: "all of it"}))
	g := testenv.Must(gate.Summaries(ctx, s.Ledger))[0]
	if g.ID != opened.ID || g.Summary != "a change" || g.Detail != "" || g.Request.Line != nil || g.Request.Data != nil {
		t.Errorf("got %+v", g)
	}
	if _, err := ledgertest.Decide(s.Ledger, key, g, gate.Approved); err == nil {
		t.Error("a gate was approved without its detail")
	}
}
