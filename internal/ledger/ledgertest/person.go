// Package ledgertest plays the person who approves, and provides ledgers in
// each store. Only tests import it.
package ledgertest

import (
	"strings"
	"testing"

	"github.com/creack/pty"

	"warden/internal/testenv"
)

// Passphrase is what the person types.
const Passphrase = "a passphrase for tests"

// AtTerminal runs Warden on a terminal, and types passphrase whenever one is asked for.
// All that the terminal showed is in the result's Stdout.
func AtTerminal(t testing.TB, h *testenv.Home, passphrase string, args ...string) testenv.Result {
	t.Helper()
	cmd := h.Command(testenv.Binary(t), args...)
	cmd.Env = append([]string{"NO_COLOR=1"}, cmd.Env...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	shown := ""
	for buf := make([]byte, 4096); err == nil; {
		var n int
		n, err = terminal.Read(buf)
		if shown += string(buf[:n]); n > 0 && strings.HasSuffix(strings.ToLower(shown), "passphrase: ") {
			_, err = terminal.WriteString(passphrase + "\n")
		}
	}
	_ = cmd.Wait() // The exit code tells.
	return testenv.Result{Stdout: strings.ReplaceAll(shown, "\r\n", "\n"), Code: cmd.ProcessState.ExitCode()}
}

// Person is [AtTerminal] for a command that must succeed, and must not echo the passphrase.
func Person(t testing.TB, h *testenv.Home, args ...string) string {
	t.Helper()
	r := AtTerminal(t, h, Passphrase, args...)
	if r.Code != 0 {
		t.Fatalf("warden %s: exit %d\n%s", strings.Join(args, " "), r.Code, r.Stdout)
	}
	if strings.Contains(r.Stdout, Passphrase) {
		t.Errorf("the terminal showed the passphrase:\n%s", r.Stdout)
	}
	return r.Stdout
}

// Enrol makes the home's approver key.
func Enrol(t testing.TB, h *testenv.Home) {
	t.Helper()
	Person(t, h, "approvers", "create", "--name", "tester")
}

// Approve approves gates, and returns what the person saw.
func Approve(t testing.TB, h *testenv.Home, ids ...string) string {
	t.Helper()
	return Person(t, h, append([]string{"approve"}, ids...)...)
}

// Reject rejects gates, and returns what the person saw.
func Reject(t testing.TB, h *testenv.Home, ids ...string) string {
	t.Helper()
	return Person(t, h, append([]string{"reject"}, ids...)...)
}
