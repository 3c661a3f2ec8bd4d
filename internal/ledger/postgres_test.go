package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

func TestPostponedRefusalsHaveALimit(t *testing.T) {
	l := ledgertest.At(t, "postgres://ada@127.0.0.1/unused").Ledger // Postponing never connects.
	dir, down := l.CachePath("postponed"), errors.New("down")
	postpone := func(says string) {
		t.Helper()
		if err := l.Postpone(ledger.Refusal{Source: "hook", Rule: "test"}, down); !errors.Is(err, down) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	postpone("will be recorded")
	for i := range 9998 {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	postpone("will be recorded")
	postpone("will not be recorded, since 10000 wait")
	if n := len(testenv.Must(os.ReadDir(dir))); n != 10_000 {
		t.Errorf("%d wait", n)
	}
}

func TestServerKilledUnderThirtyTwoWriters(t *testing.T) {
	server := ledgertest.NewServer(t)
	s := ledgertest.At(t, server.Database(t))
	ledgertest.Fill(t, s.Ledger, 2)
	asked, waited := testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: "d"})), make(chan error, 1)
	go func() {
		_, err := gate.Wait(ctx, s.Ledger, asked.ID)
		waited <- err
	}()
	const each = 80
	finish := startWriters(t, s, 32, "reserve", each)
	testenv.Eventually(t, "the writers are busy", func() bool { return testenv.Must(s.Ledger.Remembered(ctx)).Size > 100 })
	check(t, server.Kill())
	if size := testenv.Must(s.Ledger.Remembered(ctx)).Size; size > 32*each {
		t.Errorf("the kill came after all %d events", size)
	}
	short, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := s.Ledger.Append(short, ledger.Entry{Type: ledger.Refused}); err == nil {
		t.Error("a dead server acknowledged an event")
	}
	check(t, server.Start())
	acknowledged, _ := finish()
	// Each writer learns the fate of a commit that was cut off, so not even an unacknowledged event is extra.
	if tasks := requireKept(t, s.Ledger, acknowledged); tasks != 1+len(acknowledged) {
		t.Errorf("%d tasks, %d acknowledged", tasks, len(acknowledged))
	}
	testenv.Must(s.Ledger.Append(ctx, ledger.Entry{Type: ledger.GateWithdrawn, GateID: asked.ID}))
	check(t, <-waited)
}

// relay stands between clients and a server. It shows pass each thing that a client sends, and hangs up if told to.
func relay(t *testing.T, server string, pass func(client net.Conn, sent []byte) bool) (address string) {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	serve := func(client net.Conn) {
		defer client.Close()
		upstream := testenv.Must(net.Dial("tcp", server))
		go func() { _, _ = io.Copy(client, upstream); _ = upstream.Close() }()
		defer upstream.(*net.TCPConn).CloseWrite() //nolint:errcheck // The server may be gone.
		for buf := make([]byte, 64<<10); ; {
			n, err := client.Read(buf)
			if err != nil || !pass(client, buf[:n]) {
				return
			}
			_, _ = upstream.Write(buf[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String()
}

// behind returns a new database whose connections go through a [relay].
func behind(t *testing.T, pass func(client net.Conn, sent []byte) bool) *ledgertest.Store {
	server := ledgertest.Shared(t)
	return ledgertest.At(t, strings.Replace(server.Database(t), server.Address, relay(t, server.Address, pass), 1))
}

func TestWritersOnOneMachineAppendInOneRoundTrip(t *testing.T) {
	var trips atomic.Int64
	s := behind(t, func(_ net.Conn, sent []byte) bool {
		if bytes.Contains(sent, []byte("\x00append")) || bytes.Contains(sent, []byte("\x00tail\x00")) {
			trips.Add(1)
		}
		return true
	})
	acknowledged, failures := startWriters(t, s, 4, "reserve", 15)()
	// A writer that runs out of patience for its turn takes more.
	if tasks := requireKept(t, s.Ledger, acknowledged); len(failures) > 0 || tasks != 60 || trips.Load() >= 100 {
		t.Errorf("%d tasks in %d round trips; failures: %v", tasks, trips.Load(), failures)
	}
}

func TestRefusalsDuringAnOutageAreRecordedOnceAfterIt(t *testing.T) {
	var down atomic.Bool
	s := behind(t, func(net.Conn, []byte) bool { return !down.Load() })
	ledgertest.Fill(t, s.Ledger, 2)
	down.Store(true)
	time.Sleep(100 * time.Millisecond) // The idle connection is no longer taken on trust.
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	first := s.Ledger.As("bob").Refuse(ctx, ledger.Refusal{Rule: "first", Target: token})
	_, second := gate.Open(ctx, s.Ledger, gate.Request{Kind: "command", Digest: "d", Refusal: &ledger.Refusal{Rule: "second"}})
	waiting := testenv.Must(filepath.Glob(s.Ledger.CachePath("postponed/*")))
	if first == nil || !strings.Contains(first.Error(), "cannot be reached") || second == nil || len(waiting) != 2 {
		t.Fatalf("got %v and %v; %d wait", first, second, len(waiting))
	}
	kept := testenv.Must(os.ReadFile(waiting[0]))
	down.Store(false)
	ledgertest.Fill(t, s.Ledger, 3)
	check(t, os.WriteFile(waiting[0], kept, 0o600)) // As if the sender had died before it could remove it.
	ledgertest.Fill(t, s.Ledger, 6)
	got := testenv.Must(s.Ledger.Events(ctx, ledger.Query{Types: []string{ledger.Refused}}))
	if len(got) != 2 || got[0].Agent != "bob" || !bytes.Contains(got[1].Data, []byte(`"second","made":`)) || bytes.Contains(kept, []byte(token)) {
		t.Errorf("kept %s, and recorded %q", kept, s.Lines())
	}
	if left := testenv.Must(filepath.Glob(s.Ledger.CachePath("postponed/*"))); len(left) > 0 {
		t.Errorf("%v still wait", left)
	}
}

func TestLostConnectionNeitherDuplicatesNorDrops(t *testing.T) {
	var commits atomic.Int64
	// Every other commit loses its connection: in turn before and after the server has it.
	s := behind(t, func(client net.Conn, sent []byte) bool {
		if !bytes.Contains(sent, []byte("\x00append")) {
			return true
		}
		n := commits.Add(1) % 4
		if n == 3 {
			_ = client.Close()
		}
		return n != 1
	})
	acknowledged, failures := startWriters(t, s, 2, "reserve", 9)()
	if tasks := requireKept(t, s.Ledger, acknowledged); len(failures) > 0 || tasks != 18 || commits.Load() <= 18 {
		t.Errorf("%d tasks after %d commits; failures: %v", tasks, commits.Load(), failures)
	}
}

func TestAgentsRoleOnlyReadsAndAppends(t *testing.T) {
	url := ledgertest.Shared(t).Database(t)
	owner := ledgertest.At(t, url)
	ledgertest.SQL(t, url, `DROP ROLE IF EXISTS "my agents"; CREATE ROLE "my agents" LOGIN`)
	agentURL := strings.Replace(url, "owner@", "my%20agents@", 1)
	agent := ledgertest.At(t, agentURL)
	if err := agent.Ledger.Refuse(ctx, ledger.Refusal{}); err == nil || !strings.Contains(err.Error(), "warden ledger grant") {
		t.Errorf("before the grant: %v", err)
	}
	owner.Warden("ledger", "grant", "my agents")
	ledgertest.Fill(t, agent.Ledger, 3)
	for _, sql := range []string{
		"UPDATE warden.events SET line = ''", "DELETE FROM warden.events", "TRUNCATE warden.events", "DROP TABLE warden.events",
		"UPDATE warden.version SET version = 2", "ALTER TABLE warden.events DISABLE TRIGGER follow",
		"INSERT INTO warden.events VALUES (4, 'junk')", "INSERT INTO warden.events SELECT 9, line FROM warden.events WHERE seq = 3",
	} {
		if _, err := ledgertest.Query(agentURL, sql); err == nil {
			t.Errorf("an agent could %s", sql)
		}
	}
	if _, err := agent.Ledger.Restart(ctx, "", true, func(*ledger.Tx) error { return nil }); err == nil || !strings.Contains(err.Error(), "owner") {
		t.Errorf("an agent's restart: %v", err)
	}
	if agent.Ledger.Grant(ctx, "my agents") == nil || owner.Ledger.Grant(ctx, "owner") == nil {
		t.Error("a grant that cannot hold was accepted")
	}
	ledgertest.SQL(t, url, "UPDATE warden.version SET version = 2")
	if r := owner.Run("", "gates"); r.Code != 1 || !strings.Contains(r.Stderr, "not version 1") {
		t.Errorf("a newer schema gave %+v", r)
	}
}

func TestAMachineThatOnlyReadCatchesARollback(t *testing.T) {
	url := ledgertest.Shared(t).Database(t)
	first, second := ledgertest.At(t, url), ledgertest.At(t, url)
	ledgertest.Fill(t, first.Ledger, 600)
	second.Warden("gates")
	ledgertest.SQL(t, url, "DELETE FROM warden.events WHERE seq > 500")
	ledgertest.Fill(t, ledgertest.At(t, url).Ledger, 700) // A new machine knows no better.
	if !ledger.Broken(second.Ledger.Refuse(ctx, ledger.Refusal{})) {
		t.Error("the rolled-back ledger was written to")
	}
	if r := second.Run("", "replay", "--quiet"); r.Code != 1 || !strings.Contains(r.Stdout, "rewritten") {
		t.Errorf("replay gave %+v", r)
	}
}

func TestSilentServerDoesNotOutlastTheCallersDeadline(t *testing.T) {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	s := ledgertest.At(t, "postgres://me:hunter2@"+listener.Addr().String()+"/db")
	short, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if err := s.Ledger.Refuse(short, ledger.Refusal{}); !errors.Is(err, context.DeadlineExceeded) || strings.Contains(err.Error()+s.Ledger.String(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAWriterThatWasAloneNoticesOthers(t *testing.T) {
	url := ledgertest.Shared(t).Database(t)
	machines := []*ledger.Ledger{ledgertest.At(t, url).Ledger, ledgertest.At(t, url).Ledger}
	for i := range int64(20) {
		if e := testenv.Must(machines[i/4%2].Append(ctx, ledger.Entry{Type: ledger.Refused})); e.Seq != i+2 {
			t.Fatalf("append %d became event %d", i, e.Seq)
		}
	}
	ledgertest.SQL(t, url, "DELETE FROM warden.events WHERE seq > 20")
	if !ledger.Broken(machines[0].Refuse(ctx, ledger.Refusal{})) {
		t.Error("a rollback went unnoticed")
	}
}

func TestAnOverlongRowIsABreakAndIsNotFetched(t *testing.T) {
	s := ledgertest.At(t, ledgertest.Shared(t).Database(t))
	ledgertest.Fill(t, s.Ledger, 2)
	last := testenv.Must(s.Ledger.At(ctx, 2))
	ledgertest.SQL(t, s.Location, `INSERT INTO warden.events SELECT 3, '{"v":1,"seq":3,"prev":"`+last.Hash()+`"' || repeat('x', 5 << 20)`)
	if broken := breakOf(s.Ledger); broken == nil || broken.Line != 3 || s.Lines()[2] != "" || !ledger.Broken(s.Ledger.Refuse(ctx, ledger.Refusal{})) {
		t.Errorf("the break is %v, and %d bytes were read", broken, len(s.Lines()[2]))
	}
	archive := testenv.Must(s.Ledger.Restart(ctx, "", true, func(*ledger.Tx) error { return nil })).Archive
	sum := ledgertest.SQL(t, s.Location, `SELECT encode(sha256(string_agg(line || E'\n', '' ORDER BY seq)::bytea), 'hex') FROM `+archive.Name)
	if sum[0][0] != archive.SHA256 {
		t.Errorf("the archive's hash is %s, not %s", sum[0][0], archive.SHA256)
	}
}
