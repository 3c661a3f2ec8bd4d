//go:build !windows

package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

const stateDir = ".local/state/warden/"

// releasedState returns a home with the files that the first release wrote. They are never made anew:
// when a format changes, these must still open. The key's passphrase is [ledgertest.Passphrase].
func releasedState(t *testing.T) *testenv.Home {
	h := testenv.NewHome(t)
	h.Env = append(h.Env, "WARDEN_AGENT=ada")
	h.Write("project/.git/config", "[remote \"origin\"]\n\turl = https://example.com/team/app.git\n")
	if err := os.CopyFS(filepath.Join(h.Dir, stateDir), os.DirFS(filepath.Join(testenv.Root(), "test/testdata/released-state"))); err != nil {
		t.Fatal(err)
	}
	return h
}

func TestReleasedLedgerGoesOn(t *testing.T) {
	t.Parallel()
	goOn := func(t *testing.T, h *testenv.Home) {
		state := filepath.Join(h.Dir, stateDir)
		testenv.Contains(t, h.Warden("replay", "--checkpoint", state+"/kept.checkpoint"), "café", "SELF_MINTED_IDENTITY", "Events: 15.", "Signed decisions: 2.")
		testenv.Contains(t, h.Warden("gates"), "G-12", "G-15")
		testenv.Contains(t, h.Warden("gates", "G-9"), "rejected", "alice", "no evidence")
		testenv.Contains(t, h.Warden("replay", "--verify", state+"/approval.json", "--approver", state+"/approver_key.pub"), "T-3 was approved")
		testenv.Contains(t, ledgertest.Approve(t, h, "G-12", "G-15"), "measure first", "G-12 approved", "G-15 approved")
		testenv.Contains(t, h.Read(".config/warden/config.json"), "notes-server")
		testenv.Contains(t, h.Warden("call", "warden", "submit_envelope", `{"taskId":"T-3","type":"evidence","payload":{}}`), `"seq":19`)
		if after := h.Warden("replay", "--checkpoint", state+"/kept.checkpoint"); !strings.Contains(after, "Events: 19.") || strings.Contains(after, "checkpoint") {
			t.Errorf("the checkpoint was not taken up:\n%s", after)
		}
	}
	t.Run("file", func(t *testing.T) { goOn(t, releasedState(t)) })
	t.Run("postgres", func(t *testing.T) {
		h, url := releasedState(t), ledgertest.NewServer(t).Database(t)
		ledgertest.SQL(t, url, h.Read(stateDir+"schema.sql"))
		h.Warden("ledger", "copy", filepath.Join(h.Dir, stateDir, "ledger.jsonl"), url)
		h.Env = append(h.Env, "WARDEN_LEDGER="+url)
		goOn(t, h)
	})
}

func TestReleasedAuditLogOpens(t *testing.T) {
	t.Parallel()
	h := releasedState(t)
	if got, want := h.Warden("logs", "--json"), h.Read(stateDir+"audit.jsonl"); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestReleasedSessionGoesOn(t *testing.T) {
	t.Parallel()
	h := releasedState(t)
	// A session expires, and names its folder.
	const file = stateDir + "sessions/d29eae1372c3.json"
	session := regexp.MustCompile(`"updated":"[^"]*"`).ReplaceAllString(h.Read(file), `"updated":"`+time.Now().Format(time.RFC3339)+`"`)
	h.Write(file, strings.ReplaceAll(session, "/home/user/app", h.Project))
	status := gjson.Get(h.Warden("status", "--json"), "[goal,phase,calls,failures,denials,open_failures.0]").Raw
	if want := `["Fix the login form validation","productive",3,2,2,"go test ./..."]`; status != want {
		t.Errorf("got %s, want %s", status, want)
	}
	again := `{"session_id":"released","hook_event_name":"PostToolUseFailure","tool_name":"Bash","tool_input":{"command":"go test ./..."},` +
		`"error":"Exit code 1\n--- FAIL: TestLogin (0.00s)\n    login_test.go:9: got 1, want 2\nFAIL"}`
	testenv.Contains(t, h.Run(again, "hook", "claude-code").Stdout, "the same error 3 times")
}
