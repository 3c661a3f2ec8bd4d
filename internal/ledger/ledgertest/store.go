package ledgertest

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/testenv"
)

var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Main is the TestMain of a package that calls [Shared] or [EachStore].
func Main(m *testing.M) {
	m.Run()
	if shared.server != nil {
		shared.server.remove()
	}
}

// Shared returns a server that the tests of one package share.
func Shared(t testing.TB) *Server {
	t.Helper()
	if shared.once.Do(func() { shared.server, shared.err = newServer() }); shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server
}

// A Store is an empty ledger, and a throwaway home that uses it. The test process is in that home.
type Store struct {
	*testenv.Home
	Location string
	Ledger   *ledger.Ledger // as the agent "ada"

	t testing.TB
}

// EachStore runs a test on a file and on PostgreSQL.
func EachStore(t *testing.T, test func(*testing.T, *Store)) {
	t.Run("file", func(t *testing.T) { test(t, File(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, At(t, Shared(t).Database(t))) })
}

// File returns a store in a file.
func File(t testing.TB) *Store { return At(t, filepath.Join(t.TempDir(), "ledger.jsonl")) }

// ForFuzzing returns a ledger in a file. Unlike [File] it stays in the package's folder, where workers start and findings are kept.
func ForFuzzing(f *testing.F) *ledger.Ledger {
	dir := f.TempDir()
	f.Setenv("WARDEN_HOME", dir)
	return testenv.Must(ledger.OpenAt(filepath.Join(dir, "ledger.jsonl")))
}

// At returns a new machine's view of the store at a location.
func At(t testing.TB, location string) *Store {
	t.Helper()
	s := &Store{Home: testenv.Enter(t), Location: location, t: t}
	t.Setenv("WARDEN_LEDGER", location)
	s.Env = append(s.Env, "WARDEN_LEDGER="+location)
	l, err := ledger.Open(s.Project)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	s.Ledger = l.As("ada")
	return s
}

// InFile reports whether the store is a file.
func (s *Store) InFile() bool { return filepath.IsAbs(s.Location) }

// Lines returns the stored lines.
func (s *Store) Lines() (lines []string) {
	s.t.Helper()
	err := s.Ledger.Lines(context.Background(), ledger.Query{}, func(line []byte) bool {
		lines = append(lines, string(line))
		return true
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return lines
}

// Rewrite replaces the stored lines, as the owner of the file or database could.
func (s *Store) Rewrite(lines []string) {
	s.t.Helper()
	if s.InFile() {
		if err := os.WriteFile(s.Location, []byte(strings.Join(append(lines[:len(lines):len(lines)], ""), "\n")), 0o600); err != nil {
			s.t.Fatal(err)
		}
		return
	}
	sql := "SET session_replication_role = replica; DELETE FROM warden.events;"
	for i, line := range lines {
		sql += fmt.Sprintf("INSERT INTO warden.events VALUES (%d, $line$%s$line$);", i+1, line)
	}
	SQL(s.t, s.Location, sql)
}

// Forget removes this machine's checkpoint, as whoever can rewrite a file beside it could.
func (s *Store) Forget() {
	s.t.Helper()
	if err := os.Remove(s.Ledger.CachePath("checkpoint")); err != nil {
		s.t.Fatal(err)
	}
}

// Rehash makes each line hold the hash of the one before it again.
func Rehash(lines []string) []string {
	out, prev := make([]string, len(lines)), [sha256.Size]byte{}
	for i, line := range lines {
		_, rest, _ := strings.Cut(line, `","time":`)
		out[i] = fmt.Sprintf(`{"v":1,"seq":%d,"prev":"%x","time":%s`, i+1, prev, rest)
		prev = sha256.Sum256([]byte(out[i]))
	}
	return out
}

// Key returns a key that needs no passphrase, and is no approver.
func Key(t testing.TB) *approver.Key {
	t.Helper()
	_, private, _ := ed25519.GenerateKey(nil)
	key, err := approver.NewKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// Approver enrols a [Key] as the first approver, named "alice".
func (s *Store) Approver() *approver.Key {
	s.t.Helper()
	key := Key(s.t)
	if err := approver.Add(context.Background(), s.Ledger, key, "alice", key.Public); err != nil {
		s.t.Fatal(err)
	}
	return key
}

// Decide signs a verdict without a terminal, for the reason "because".
func Decide(l *ledger.Ledger, key *approver.Key, g gate.Gate, verdict gate.Status) (gate.Gate, error) {
	head, err := l.Head(context.Background())
	if err != nil {
		return g, err
	}
	return gate.Decide(context.Background(), l, key, g, verdict, "because", head.Checkpoint())
}

// Fill appends events until there are size of them. One in ten is a refusal by the rule "filler", and the others are tasks.
func Fill(t testing.TB, l *ledger.Ledger, size int64) {
	t.Helper()
	for done := false; !done; {
		err := l.Update(context.Background(), func(tx *ledger.Tx) (err error) {
			for i := 0; i < 20_000 && tx.Size < size && err == nil; i++ {
				entry := ledger.Entry{Type: ledger.TaskReserved, TaskID: tx.NextID("T-"), Data: map[string]string{"title": "a title of the usual length"}}
				if tx.Size%10 == 9 {
					entry = ledger.Entry{Type: ledger.Refused, Data: ledger.Refusal{Source: "hook", Rule: "filler", Target: "a command"}}
				}
				_, err = tx.Append(entry)
			}
			done = tx.Size >= size
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
