package ledger_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

func writers(b *testing.B, s *ledgertest.Store, processes int, mode string, each int) func() {
	writer(b)
	return func() {
		if _, failures := startWriters(b, s, processes, mode, each)(); len(failures) > 0 {
			b.Fatal(failures[0])
		}
	}
}

func BenchmarkLedgerSixteenWriters(b *testing.B) {
	s := ledgertest.File(b)
	for b.Loop() {
		t := testenv.Medians(3, writers(b, s, 16, "quiet", 300), writers(b, s, 16, "locked", 300))
		b.ReportMetric(16*300/t[0], "events/s")
		b.ReportMetric(t[1]/t[0], "x-fsync-under-lock")
	}
}

func BenchmarkLedgerMillionEvents(b *testing.B) {
	testenv.Binary(b)
	small, large := ledgertest.File(b), ledgertest.File(b)
	keys := map[*ledgertest.Store]*approver.Key{}
	for s, size := range map[*ledgertest.Store]int64{small: 1000, large: 1_000_000} {
		keys[s] = s.Approver()
		for i := range int64(5) {
			testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: string(rune('a' + i))}))
			ledgertest.Fill(b, s.Ledger, size*(i+1)/5)
		}
	}
	approved := func(s *ledgertest.Store) func() {
		g := testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: "approved"}))
		testenv.Must(ledgertest.Decide(s.Ledger, keys[s], g, gate.Approved))
		return func() { testenv.Must(gate.Get(ctx, s.Ledger, g.ID)) }
	}
	warden := func(s *ledgertest.Store, args ...string) func() { return func() { s.Warden(args...) } }
	for b.Loop() {
		t := testenv.Medians(3, warden(large, "replay", "--quiet"), func() { check(b, large.Command("sha256sum", large.Location).Run()) })
		b.ReportMetric(t[0], "verify-s")
		b.ReportMetric(t[0]/t[1], "verify/sha256sum")
		t = testenv.Medians(51, warden(large, "gates"), warden(small, "gates"), writers(b, large, 1, "quiet", 1), writers(b, small, 1, "quiet", 1))
		b.ReportMetric(t[0]/t[1], "gates-1M/1k")
		b.ReportMetric(t[2]/t[3], "first-append-1M/1k")
		t = testenv.Medians(51, approved(large), approved(small))
		b.ReportMetric(t[0]/t[1], "verdict-1M/1k")
	}
}

func BenchmarkLedgerPostgres(b *testing.B) {
	s := ledgertest.At(b, ledgertest.Shared(b).Database(b))
	ledgertest.SQL(b, s.Location, "CREATE TABLE plain (seq bigserial PRIMARY KEY, line text NOT NULL)")
	ledgertest.Fill(b, s.Ledger, 2)
	line := [][]byte{[]byte(strings.Repeat("x", 256))}
	const events = 4800 // Enough that starting a process, which the plain inserts are spared, counts for little.
	// Inserts are serialized by having one connection, or by each taking one lock.
	plain := func(connections int, sql string) func() {
		return func() {
			var wg sync.WaitGroup
			for range connections {
				wg.Go(func() {
					conn := testenv.Must(pgconn.Connect(ctx, s.Location))
					defer conn.Close(ctx)
					testenv.Must(conn.Prepare(ctx, "insert", sql, nil))
					for range events / connections {
						testenv.Must(conn.ExecPrepared(ctx, "insert", line, nil, nil).Close())
					}
				})
			}
			wg.Wait()
		}
	}
	for b.Loop() {
		t := testenv.Medians(3,
			writers(b, s, 1, "quiet", events), plain(1, "INSERT INTO plain (line) VALUES ($1)"),
			writers(b, s, 16, "quiet", events/16), plain(16, "INSERT INTO plain (line) SELECT $1 FROM pg_advisory_xact_lock(1)"))
		b.ReportMetric(events/t[0], "events/s")
		b.ReportMetric(t[1]/t[0], "x-plain-1-writer")
		b.ReportMetric(t[3]/t[2], "x-plain-16-writers")
	}
}

// BenchmarkLedgerRefusal is what a hook does when it denies.
func BenchmarkLedgerRefusal(b *testing.B) {
	s := ledgertest.File(b)
	n := 0
	for b.Loop() {
		n++
		command := "a command " + string(rune('a'+n%500))
		req := gate.Request{Kind: "command", Digest: gate.Digest(command), Summary: command, Once: true, TTL: time.Minute, Refusal: &ledger.Refusal{Target: command}}
		_, _, err := gate.Consume(ctx, s.Ledger, req)
		check(b, err)
		testenv.Must(gate.Open(ctx, s.Ledger, req))
	}
}
