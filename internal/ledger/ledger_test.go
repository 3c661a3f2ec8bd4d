package ledger_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

func TestMain(m *testing.M) { ledgertest.Main(m) }

var ctx = context.Background()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type note struct {
	Text string `json:"text"`
}

func breakOf(l *ledger.Ledger) *ledger.BreakError {
	_, err := l.Verify(ctx, ledger.Check{})
	broken, _ := errors.AsType[*ledger.BreakError](err)
	return broken
}

func TestLinksAndRootsAgreeWithOutsideCode(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		var stored []tlog.Hash
		reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
			for _, i := range indexes {
				hashes = append(hashes, stored[i])
			}
			return hashes, nil
		})
		ledgertest.Fill(t, s.Ledger, 70)
		lines, prev := s.Lines(), [sha256.Size]byte{}
		var seals []ledger.Seal
		origin := testenv.Must(s.Ledger.Genesis(ctx)).Origin
		for i, line := range lines {
			var e struct {
				Seq  int    `json:"seq"`
				Prev string `json:"prev"`
			}
			if check(t, json.Unmarshal([]byte(line), &e)); e.Seq != i+1 || e.Prev != fmt.Sprintf("%x", prev) {
				t.Fatalf("line %d is %s", i+1, line)
			}
			prev = sha256.Sum256([]byte(line))
			stored = append(stored, testenv.Must(tlog.StoredHashes(int64(i), []byte(line), reader))...)
			seals = append(seals, ledger.Seal{Checkpoint: ledger.Checkpoint{Origin: origin, Size: int64(e.Seq), Root: testenv.Must(tlog.TreeHash(int64(e.Seq), reader))}})
		}
		testenv.Must(s.Ledger.Verify(ctx, ledger.Check{Seals: seals}))
		if kept := testenv.Must(ledger.ParseCheckpoint(string(testenv.Must(os.ReadFile(s.Ledger.CachePath("checkpoint")))))); kept != seals[69].Checkpoint {
			t.Errorf("the checkpoint file says %v", kept)
		}
		at, seqs := seals[52].Checkpoint, []int64{1, 2, 32, 33, 53}
		for i, proof := range testenv.Must(s.Ledger.Prove(ctx, at, seqs)) {
			check(t, tlog.CheckRecord(proof, at.Size, at.Root, seqs[i]-1, tlog.RecordHash([]byte(lines[seqs[i]-1]))))
		}
	})
}

func TestQueriesAgreeWithAPlainFilter(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		check(t, s.Ledger.Update(ctx, func(tx *ledger.Tx) error {
			for i := range 400 {
				// Long lines straddle every size of buffer, and ids in the data are not an event's own.
				text := strings.Repeat("é", []int{0, 30, 3000, 0, 9}[random.IntN(5)]+i/399*300_000)
				data := map[string]string{"taskId": "T-1", "type": ledger.Refused, "text": text}
				testenv.Must(tx.Append(ledger.Entry{Type: pick(ledger.Refused, ledger.Envelope), TaskID: pick("", "T-1", "T-11"), GateID: pick("", "G-1"), Data: data}))
			}
			testenv.Must(tx.Append(ledger.Entry{Type: ledger.Violation}))
			return nil
		}))
		all := testenv.Must(s.Ledger.Events(ctx, ledger.Query{}))
		for range 30 {
			q := ledger.Query{
				From: max(0, random.Int64N(500)-50), Backward: random.IntN(2) == 0, Limit: random.IntN(4) * 3,
				Types: strings.Fields(pick("", "REFUSAL", "VIOLATION ENVELOPE")), TaskID: pick("", "T-1"), GateID: pick("", "", "G-1"),
			}
			var want, got []int64
			for _, e := range all {
				if (q.From == 0 || q.Backward && e.Seq <= q.From || !q.Backward && e.Seq >= q.From) &&
					(len(q.Types) == 0 || slices.Contains(q.Types, e.Type)) &&
					(q.TaskID == "" || q.TaskID == e.TaskID) && (q.GateID == "" || q.GateID == e.GateID) {
					want = append(want, e.Seq)
				}
			}
			if q.Backward {
				slices.Reverse(want)
			}
			if q.Limit > 0 {
				want = want[:min(q.Limit, len(want))]
			}
			for _, e := range testenv.Must(s.Ledger.Events(ctx, q)) {
				got = append(got, e.Seq)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%+v gave %v, want %v", q, got, want)
			}
		}
	})
}

func TestNextSeesOldAndNewEvents(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ledgertest.Fill(t, s.Ledger, 3)
		limited, cancel := context.WithTimeout(ctx, 20*time.Second) // Less than PostgreSQL's wait looks again by itself.
		defer cancel()
		for size := int64(2); size < 5; size++ {
			if size > 2 {
				time.AfterFunc(100*time.Millisecond, func() { _ = s.Ledger.Refuse(ctx, ledger.Refusal{}) })
			}
			if head := testenv.Must(s.Ledger.Next(limited, size)); head.Size != size+1 {
				t.Fatalf("after %d events came %d", size, head.Size)
			}
		}
		testenv.Eventually(t, "the last append is over", func() bool { return testenv.Must(s.Ledger.Remembered(ctx)).Size == 5 })
	})
}

func TestRefusalsAreMaskedAndAnyTextSurvives(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		token := "ghp_" + strings.Repeat("a1B2c3", 6)
		l := s.Ledger.As("a\"b\n\x00\xffé")
		check(t, l.Refuse(ctx, ledger.Refusal{Source: "hook", Target: strings.Repeat("x ", 990) + token, Reason: "\x00\xff\n" + token}))
		e := testenv.Must(l.At(ctx, 2))
		if strings.Contains(string(e.Line), token[:12]) || e.Agent != "a\"b\n\x00\uFFFDé" {
			t.Errorf("stored %s", e.Line)
		}
		if _, err := l.Append(ctx, ledger.Entry{Type: ledger.Envelope, Data: note{strings.Repeat("x", 4<<20)}}); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("an oversized event gave %v", err)
		}
		if head := testenv.Must(l.Verify(ctx, ledger.Check{})); head.Size != 2 {
			t.Errorf("%d events", head.Size)
		}
	})
}

func TestCopyKeepsEveryByteBothWays(t *testing.T) {
	source := ledgertest.File(t)
	ledgertest.Fill(t, source.Ledger, 300)
	url, back := ledgertest.Shared(t).Database(t), filepath.Join(t.TempDir(), "back.jsonl")
	source.Warden("ledger", "copy", source.Location, url)
	check(t, source.Ledger.Refuse(ctx, ledger.Refusal{Target: "é\\\x00'$1"}))
	if out := source.Warden("ledger", "copy", source.Location, url); !strings.Contains(out, ": 1.") {
		t.Errorf("a second copy said %s", out)
	}
	source.Warden("ledger", "copy", url, back)
	if string(testenv.Must(os.ReadFile(back))) != string(testenv.Must(os.ReadFile(source.Location))) {
		t.Error("the copy differs")
	}
	check(t, testenv.Must(ledger.OpenAt(back)).Refuse(ctx, ledger.Refusal{Rule: "one"}))
	check(t, source.Ledger.Refuse(ctx, ledger.Refusal{Rule: "another"}))
	if r := source.Run("", "ledger", "copy", source.Location, back); r.Code != 1 || !strings.Contains(r.Stderr, "cannot be merged") {
		t.Errorf("a copy onto a fork gave %+v", r)
	}
}

func TestLocation(t *testing.T) {
	h := testenv.Enter(t)
	if got := testenv.Must(ledger.Location()); got != filepath.Join(config.StateDir(), "ledger.jsonl") {
		t.Errorf("default: %s", got)
	}
	h.Write(".config/warden/config.json", "\uFEFF{\r\n\"ledger\": \"team.jsonl\"}")
	if got := testenv.Must(ledger.Location()); got != filepath.Join(config.Dir(), "team.jsonl") {
		t.Errorf("from the registry: %s", got)
	}
	for _, url := range []string{
		"postgres://me:hunter2@127.0.0.1:port/db", "mysql://me:hunter2@127.0.0.1/db", "postgres://me:1/hunter2@127.0.0.1/db",
		"host=127.0.0.1 password=hunter2", "postgres:/me:hunter2@127.0.0.1/db",
	} {
		if _, err := ledger.OpenAt(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
	other := h.Write("notes.txt", "my notes")
	if err := testenv.Must(ledger.OpenAt(other)).Refuse(ctx, ledger.Refusal{}); err == nil || h.Read("notes.txt") != "my notes" {
		t.Errorf("a file that is no ledger gave %v", err)
	}
}

func TestProjectIsTheSameWhereverItIsCheckedOut(t *testing.T) {
	h := testenv.NewHome(t)
	git := func(args ...string) {
		t.Helper()
		if out, err := h.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %s", args, out)
		}
	}
	git("init")
	if got := ledger.ProjectID(h.Project); got != filepath.ToSlash(h.Project) {
		t.Errorf("with no remote: %s", got)
	}
	git("commit", "--allow-empty", "-m", "first")
	git("worktree", "add", "../tree")
	git("clone", ".", "../clone")
	git("remote", "add", "fork", "https://example.com/someone/else")
	git("remote", "add", "origin", "unset")
	for _, remote := range []string{
		"git@example.com:Team/App.git", "ssh://git@example.com:2222/team/app", "example.com:team/app/",
		"https://me:hunter2@example.com/team/app.git", "https://me:hun%ter#2@example.com/team/app.git",
	} {
		git("remote", "set-url", "origin", remote)
		for _, dir := range []string{"project", "tree", "clone"} {
			if got := ledger.ProjectID(filepath.Join(h.Dir, dir)); got != "example.com/team/app" {
				t.Errorf("%s in %s: %s", remote, dir, got)
			}
		}
	}
}

// FuzzParse checks that a line which Warden accepts says the same to a JSON library.
func FuzzParse(f *testing.F) {
	start := `{"v":1,"seq":2,"prev":"` + strings.Repeat("0", 64) + `","time":"2027-01-02T14:14:57.120000000Z",`
	f.Add(start + `"type":"A","taskId":"T-1","agent":"\u00e9\"","data":{"a":[1]}}`)
	f.Add(start + `"type":"A","data":{},"type":"B","x":{}}`)
	f.Fuzz(func(t *testing.T, line string) {
		e, err := ledger.Parse([]byte(line))
		if err != nil {
			return
		}
		var want struct {
			Seq    int64  `json:"seq"`
			Type   string `json:"type"`
			TaskID string `json:"taskId"`
			Agent  string `json:"agent"`
		}
		if check(t, json.Unmarshal([]byte(line), &want)); want.Seq != e.Seq || want.Type != e.Type || want.TaskID != e.TaskID || want.Agent != e.Agent {
			t.Errorf("read %+v, want %+v", e, want)
		}
	})
}

// FuzzRemote checks that no password in a remote's URL reaches the project's name.
func FuzzRemote(f *testing.F) {
	f.Add("hun%ter#2/?@", "example.com:2222/team/app.git")
	h := testenv.NewHome(f)
	file := h.Write("project/.git/config", "")
	f.Fuzz(func(t *testing.T, password, rest string) {
		const secret = "hunter2"
		if strings.Contains(password+rest, "\n") || strings.Contains(strings.ToLower(rest), secret) {
			return
		}
		check(t, os.WriteFile(file, []byte("[remote \"origin\"]\nurl = https://me:"+secret+password+secret+"@"+rest), 0o600))
		if id := ledger.ProjectID(h.Project); strings.Contains(id, secret) {
			t.Errorf("the project is %s", id)
		}
	})
}
