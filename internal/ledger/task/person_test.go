package task_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/ledger/task"
	"warden/internal/testenv"
)

func expect(t *testing.T, r testenv.Result, code int, words ...string) {
	t.Helper()
	for _, word := range words {
		if r.Code != code || !strings.Contains(r.Stdout+r.Stderr, word) {
			t.Fatalf("want exit %d and %q, got exit %d:\n%s%s", code, word, r.Code, r.Stdout, r.Stderr)
		}
	}
}

func person(t *testing.T, s *ledgertest.Store, args ...string) testenv.Result {
	t.Helper()
	return ledgertest.AtTerminal(t, s.Home, ledgertest.Passphrase, args...)
}

func TestAPersonReviewsSignsAndProves(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		expect(t, s.Run("", "gates", "--json"), 0, "[]")
		expect(t, s.Run("", "replay"), 0, "no events yet")
		id := testenv.Must(task.Reserve(ctx, s.Ledger, ""))
		submit(s.Ledger, id, `{"note":"safe\u202e text"}`)
		g := testenv.Must(task.Promote(ctx, s.Ledger, id, "ship\x1b[2J\nit"))
		second := testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: "d", Detail: "a\nSigning marks nothing"}))
		third := testenv.Must(task.Promote(ctx, s.Ledger, testenv.Must(task.Reserve(ctx, s.Ledger, "")), ""))
		expect(t, s.Run("", "gates"), 0, "promote T-2: ship<U+001B>[2J it", "warden approve")
		expect(t, person(t, s, "approve", g.ID), 1, "warden approvers create")
		expect(t, ledgertest.AtTerminal(t, s.Home, "short", "approvers", "create"), 1, "at least 8")
		ledgertest.Enrol(t, s.Home)

		piped := s.Command("setsid", "--wait", testenv.Binary(t), "approve", g.ID)
		piped.Stdin = strings.NewReader(ledgertest.Passphrase + "\n")
		if out, err := piped.CombinedOutput(); err == nil || !strings.Contains(string(out), "terminal") {
			t.Fatalf("a piped passphrase: %s", out)
		}
		expect(t, ledgertest.AtTerminal(t, s.Home, "not the passphrase", "approve", g.ID), 1, "warden: incorrect passphrase")
		expect(t, s.Run("", "approve", "G-999"), 2, "no such gate")

		r := person(t, s, "approve", g.ID, second.ID)
		expect(t, r, 0, `|   "note": "safe<U+202E> text"`, "| Signing marks nothing", g.ID+" approved", second.ID+" approved")
		if strings.Count(r.Stdout, "Passphrase:") != 1 {
			t.Errorf("more than one question:\n%s", r.Stdout)
		}
		expect(t, s.Run("", "approve", g.ID), 0, "approved before")
		expect(t, s.Run("", "reject", g.ID), 1, "not pending")
		expect(t, person(t, s, "reject", "--all", "--reason", "no evidence"), 0, third.ID+" rejected")
		expect(t, s.Run("", "gates", third.ID, "--wait"), 1, "rejected", "no evidence")
		if replay := s.Warden("replay", id, "--json"); !gjson.Valid(replay) || gjson.Get(replay, "events.#").Int() != 4 || !gjson.Get(replay, "verification.valid").Bool() {
			t.Errorf("replay --json: %s", replay)
		}

		// OpenSSH is the outside authority on the signature, and CI has no ledger.
		signers := s.Write("signers", s.Warden("approvers", "list", "--allowed-signers"))
		decision := gjson.ParseBytes(testenv.Must(gate.Get(ctx, s.Ledger, g.ID)).Decision.Data)
		verify := s.Command("ssh-keygen", "-Y", "verify", "-f", signers, "-I", "warden", "-n", approver.Namespace, "-s", s.Write("sig", decision.Get("signature").Str))
		verify.Stdin = strings.NewReader(decision.Get("statement").Str)
		if out, err := verify.CombinedOutput(); err != nil {
			t.Errorf("ssh-keygen: %s", out)
		}
		ci := testenv.NewHome(t)
		proof := ci.Write("proof.json", "\uFEFF"+strings.ReplaceAll(s.Warden("replay", id, "--export"), "\n", "\r\n"))
		expect(t, ci.Run("", "replay", "--verify", proof, "--approver", signers), 0, id+" was approved")
		expect(t, ci.Run("", "replay", "T-9", "--verify", proof, "--approver", approver.KeyPath()+".pub"), 1, "not T-9")
		expect(t, ci.Run("", "replay", "--verify", proof, "--approver", approver.Format(ledgertest.Key(t).Public)), 1, "not an approver")
		expect(t, ci.Run("", "replay", "--verify", ci.Write("no.json", s.Warden("replay", third.TaskID, "--export")), "--approver", signers), 1, "was rejected")
		expect(t, ci.Run("", "replay", "--verify", ci.Write("bad.json", "{\n["), "--approver", signers), 2, "bad.json:2")
	})
}

func TestApproversChangeOnlyUnderASignature(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ledgertest.Enrol(t, s.Home)
		expect(t, s.Run("", "approvers", "create"), 0, "already")
		bob := ledgertest.At(t, s.Location)
		expect(t, person(t, bob, "approvers", "create"), 1, "warden approvers add NAME 'ssh-ed25519 ")
		public := approver.KeyPath() + ".pub"
		expect(t, person(t, bob, "approvers", "add", "bob", public), 1, "not an approver")
		expect(t, person(t, s, "approvers", "add", "bob", public), 0, "add the approver bob")
		expect(t, person(t, bob, "approvers", "remove", "tester"), 0, "remove the approver tester")
		expect(t, person(t, bob, "approvers", "remove", "bob"), 1, "last approver")
		g := testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: "d"}))
		expect(t, person(t, s, "approve", g.ID), 1, "not an approver")

		open := filepath.Join(s.Dir, "open")
		testenv.Must(s.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", open).Output())
		expect(t, person(t, s, "approve", g.ID, "--key", open), 2, "has no passphrase")
	})
}

func TestRestartAfterDamageAndAfterALostPassphrase(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ledgertest.Enrol(t, s.Home)
		old := testenv.Must(task.Reserve(ctx, s.Ledger, "original"))
		g := testenv.Must(task.Promote(ctx, s.Ledger, old, ""))
		kept := s.Write("kept", s.Warden("ledger", "checkpoint"))
		expect(t, person(t, s, "ledger", "restart"), 1, "sound")
		lines := s.Lines()
		lines[2] = strings.Replace(lines[2], "original", "tampered", 1)
		s.Rewrite(lines)
		expect(t, s.Run("", "replay"), 1, "BROKEN at line 3")
		expect(t, s.Run("", "doctor"), 1, "broken at line 3")
		expect(t, person(t, s, "approve", g.ID), 1, "broken at line 3", "warden ledger restart")
		expect(t, person(t, s, "ledger", "restart"), 0, "Still an approver: tester", "Restarted")

		archive := testenv.Must(s.Ledger.Genesis(ctx)).Archive
		var archived string
		if s.InFile() {
			archived = string(testenv.Must(os.ReadFile(filepath.Join(filepath.Dir(s.Location), archive.Name))))
		} else {
			archived = ledgertest.SQL(t, s.Location, "SELECT string_agg(line || E'\\n', '' ORDER BY seq) FROM "+archive.Name)[0][0]
		}
		if archived != strings.Join(lines, "\n")+"\n" || archive.Lines != 4 {
			t.Errorf("%+v holds %s", archive, archived)
		}
		expect(t, s.Run("", "replay"), 0, ledger.Restarted, archive.Name)
		expect(t, s.Run("", "replay", "--checkpoint", kept), 1, "another ledger")
		id := testenv.Must(task.Reserve(ctx, s.Ledger, ""))
		if got := submit(s.Ledger, old, "{}"); id != "T-7" || !strings.Contains(got.Str, "restarted") {
			t.Errorf("the next id is %s, and an old one gives %s", id, got)
		}
		ledgertest.Approve(t, s.Home, testenv.Must(task.Promote(ctx, s.Ledger, id, "")).ID)

		expect(t, ledgertest.AtTerminal(t, s.Home, "a new passphrase", "ledger", "restart", "--lost-passphrase"), 0, "No earlier approver vouches")
		expect(t, s.Run("", "gates"), 0, "approvers were REPLACED")
		s.Rewrite(s.Lines()[:1])
		expect(t, ledgertest.AtTerminal(t, s.Home, "a new passphrase", "ledger", "restart"), 0, "Restarted")
		if out := s.Warden("replay"); strings.Count(out, "approvers were REPLACED") != 2 {
			t.Errorf("a later restart hid the first replacement:\n%s", out)
		}
	})
}
