//go:build !windows

package test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/ledger/task"
	"warden/internal/testenv"
)

// decidedLedger returns a home whose ledger has, for each unit of scale, 1,000 events, 20 signed decisions
// and 10 gates that wait. Each call of restore puts the ledger back as it was.
func decidedLedger(b *testing.B, scale int) (s *ledgertest.Store, waiting string, restore func()) {
	s = ledgertest.File(b)
	ledgertest.Enrol(b, s.Home)
	key := testenv.Must(approver.Unlock("", func(string) ([]byte, error) { return []byte(ledgertest.Passphrase), nil }))
	ctx, l := b.Context(), s.Ledger
	for i := range 30 * scale {
		id := testenv.Must(task.Reserve(ctx, l, "a title of the usual length"))
		g := testenv.Must(task.Promote(ctx, l, id, ""))
		if i%3 == 0 {
			waiting = cmp.Or(waiting, g.ID)
		} else {
			testenv.Must(ledgertest.Decide(l, key, g, gate.Approved))
		}
		ledgertest.Fill(b, l, int64(i+1)*100/3)
	}
	files := map[string][]byte{}
	for _, path := range testenv.Must(filepath.Glob(s.Location + "*")) {
		files[path] = testenv.Must(os.ReadFile(path))
	}
	return s, waiting, func() {
		for path, data := range files {
			if err := os.WriteFile(path, data, 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// BenchmarkScalePerson is [BenchmarkScale] for the commands that need a person, who here types at once.
func BenchmarkScalePerson(b *testing.B) {
	job := func(scale int) func(*testing.B, string) {
		s, waiting, restore := decidedLedger(b, scale)
		bob := s.Write("bob.pub", approver.Format(ledgertest.Key(b).Public))
		return func(b *testing.B, line string) {
			restore()
			args := strings.Fields(line)
			for i := range args {
				args[i] = strings.NewReplacer("GATE", waiting, "KEY", bob).Replace(args[i])
			}
			if line != "approvers create" {
				ledgertest.Person(b, s.Home, args...)
				return
			}
			newcomer := testenv.NewHome(b)
			newcomer.Env = append(newcomer.Env, "WARDEN_LEDGER="+s.Location)
			testenv.Contains(b, ledgertest.AtTerminal(b, newcomer, ledgertest.Passphrase, args...).Stdout, "warden approvers add")
		}
	}
	usual, large := job(1), job(10)
	for _, line := range []string{"approve GATE", "reject GATE", "reject --all", "approvers create", "approvers add bob KEY"} {
		compareScales(b, line, func(b *testing.B) { usual(b, line) }, func(b *testing.B) { large(b, line) })
	}
}
