package task_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
	"warden/internal/ledger/ledgertest"
	"warden/internal/ledger/task"
	"warden/internal/plain"
	"warden/internal/testenv"
)

// released returns a file that the first release wrote. Its signatures are the same in every process that fuzzes.
func released(name string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "test/testdata/released-state", name))))
}

// FuzzHandWrittenEvent checks that no event, put into a chain that is then hashed anew, approves anything or stops a reader.
func FuzzHandWrittenEvent(f *testing.F) {
	lines := strings.Split(strings.TrimSpace(released("ledger.jsonl")), "\n")
	for i, line := range lines {
		_, rest, _ := strings.Cut(line, `Z",`)
		f.Add(rest, uint8(i), true)
		f.Add(rest, uint8(len(lines)-1), false)
	}
	l, approved := ledgertest.ForFuzzing(f), lines[4]
	f.Fuzz(func(t *testing.T, rest string, at uint8, replaces bool) {
		i := int(at) % len(lines)
		if strings.Contains(rest, "\n") {
			return
		}
		before := lines[:i+1]
		if replaces {
			before = lines[:i]
		}
		text := strings.Join(ledgertest.Rehash(slices.Concat(before, []string{`","time":"2027-01-02T14:14:57.120000000Z",` + rest}, lines[i+1:])), "\n")
		if err := errors.Join(os.WriteFile(l.String(), []byte(text+"\n"), 0o600), os.RemoveAll(l.CachePath("gates"))); err != nil {
			t.Fatal(err)
		}
		var ids []string
		_, err := history.Verify(ctx, l, ledger.Check{Visit: func(e ledger.Event) {
			if ids = append(ids, e.GateID); strings.ContainsFunc(history.Describe(e), plain.Hidden) {
				t.Errorf("%q is shown", history.Describe(e))
			}
		}})
		if _, listErr := gate.List(ctx, l); err != nil || listErr != nil && !ledger.Broken(listErr) {
			t.Errorf("verifying: %v; listing: %v", err, listErr)
		}
		for _, id := range slices.Compact(ids) {
			if g, _ := gate.Get(ctx, l, id); g.Status == gate.Approved && string(g.Request.Line) != approved {
				t.Errorf("%s is approved", g.Request.Line)
			}
		}
	})
}

// FuzzExport checks that no export proves anything but what was signed.
func FuzzExport(f *testing.F) {
	trusted := testenv.Must(approver.ReadKeys(approver.Namespace, released("approver_key.pub")))
	prove := func(text string) (string, error) {
		var x task.Export
		if err := json.Unmarshal([]byte(text), &x); err != nil {
			return "", err
		}
		p, err := x.Verify(trusted)
		return fmt.Sprint(p.Gate.Request, p.Gate.Status, p.Gate.Reason, p.Envelopes), err
	}
	want := testenv.Must(prove(released("approval.json")))
	f.Add(released("approval.json"))
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := prove(text); err == nil && got != want {
			t.Errorf("it proves %s", got)
		}
	})
}
