package ledger_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

func TestEveryBitFlipAndByteCutOfAFileIsCaught(t *testing.T) {
	s := ledgertest.File(t)
	ledgertest.Fill(t, s.Ledger, 4)
	whole := testenv.Must(os.ReadFile(s.Location))
	f := testenv.Must(os.OpenFile(s.Location, os.O_RDWR, 0))
	defer f.Close()
	for at, original := range whole {
		line := int64(strings.Count(string(whole[:at]), "\n") + 1)
		for bit := range 8 {
			testenv.Must(f.WriteAt([]byte{original ^ 1<<bit}, int64(at)))
			if broken := breakOf(s.Ledger); broken == nil || broken.Line != line {
				t.Fatalf("bit %d of byte %d, in line %d: %v", bit, at, line, broken)
			}
		}
		testenv.Must(f.WriteAt([]byte{original}, int64(at)))
	}
	for at := len(whole) - 1; at >= 0; at-- {
		check(t, f.Truncate(int64(at)))
		if broken := breakOf(s.Ledger); broken == nil || broken.Line != int64(strings.Count(string(whole[:at]), "\n")+1) {
			t.Fatalf("a cut at byte %d: %v", at, broken)
		}
	}
}

func TestEveryEditCutReorderAndRehashIsCaught(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ledgertest.Fill(t, s.Ledger, 6)
		whole := s.Lines()
		caught := func(what string, lines []string, at int) {
			t.Helper()
			s.Rewrite(lines)
			if broken := breakOf(s.Ledger); broken == nil || broken.Line != int64(at+1) {
				t.Errorf("%s at line %d: %v", what, at+1, broken)
			}
			// With new hashes the place is a range, which starts no later than the change.
			s.Rewrite(ledgertest.Rehash(lines))
			if broken := breakOf(s.Ledger); broken == nil || len(lines) == len(whole) && broken.Line > int64(at+1) {
				t.Errorf("%s at line %d, rehashed: %v", what, at+1, broken)
			}
			if !ledger.Broken(s.Ledger.Refuse(ctx, ledger.Refusal{})) {
				t.Errorf("after %s at line %d, rehashed, the ledger was written to", what, at+1)
			}
		}
		for i := range whole {
			edited := slices.Clone(whole)
			edited[i] = strings.Replace(edited[i], `"time":"2`, `"time":"1`, 1)
			caught("an edit", edited, i)
			caught("a cut", whole[:i], i)
			caught("a removal", slices.Delete(slices.Clone(whole), i, i+1), i)
			for j := i + 1; j < len(whole); j++ {
				swapped := slices.Clone(whole)
				swapped[i], swapped[j] = swapped[j], swapped[i]
				caught("a swap", swapped, i)
			}
		}
		if s.Rewrite(whole); breakOf(s.Ledger) != nil {
			t.Errorf("the restored ledger: %v", breakOf(s.Ledger))
		}
	})
}

func TestACheckpointThatHidesApproversIsCaught(t *testing.T) {
	s := ledgertest.File(t)
	s.Approver()
	check(t, ledger.ForgetChanges(ctx, s.Ledger))
	roster := &approver.Roster{}
	check(t, roster.CatchUp(ctx, s.Ledger, new(testenv.Must(s.Ledger.Head(ctx)))))
	if broken := breakOf(s.Ledger); broken == nil || len(roster.Current()) != 1 {
		t.Errorf("the break is %v, with %d approvers", broken, len(roster.Current()))
	}
}

func TestPowerLossIsNotTampering(t *testing.T) {
	for name, lose := range map[string]func(old, current []byte) []byte{
		"an old checkpoint":   func(old, _ []byte) []byte { return old },
		"an empty checkpoint": func(_, _ []byte) []byte { return nil },
		"a torn checkpoint":   func(old, current []byte) []byte { return append(current[:128:128], old[128:]...) },
	} {
		t.Run(name, func(t *testing.T) {
			s := ledgertest.File(t)
			path := s.Ledger.CachePath("checkpoint")
			ledgertest.Fill(t, s.Ledger, 3)
			old := testenv.Must(os.ReadFile(path))
			ledgertest.Fill(t, s.Ledger, 8)
			check(t, os.WriteFile(path, lose(old, testenv.Must(os.ReadFile(path))), 0o600))
			testenv.Must(s.Ledger.Verify(ctx, ledger.Check{}))
			check(t, s.Ledger.Refuse(ctx, ledger.Refusal{}))
			head := testenv.Must(s.Ledger.Verify(ctx, ledger.Check{}))
			if new(testenv.Must(s.Ledger.Remembered(ctx))).Checkpoint() != head.Checkpoint() {
				t.Error("the checkpoint did not catch up")
			}
			if rebuilt := testenv.Must(s.Ledger.At(ctx, 9)).Type == ledger.CheckpointRebuilt; rebuilt == (name == "an old checkpoint") {
				t.Errorf("recorded as rebuilt: %v", rebuilt)
			}
		})
	}
}

// FuzzCheckpoint checks that no checkpoint file, with its checksum wrong or made right, passes for a ledger of another size.
func FuzzCheckpoint(f *testing.F) {
	l := ledgertest.ForFuzzing(f)
	ledgertest.Fill(f, l, 7)
	path := l.CachePath("checkpoint")
	whole := testenv.Must(os.ReadFile(path))
	f.Add(whole, uint16(0), []byte{})
	f.Add([]byte{}, uint16(40), []byte("9"))
	f.Fuzz(func(t *testing.T, data []byte, at uint16, edit []byte) {
		if len(data) == 0 {
			data = slices.Clone(whole)
			text := bytes.TrimRight(data[:len(data)-len("checksum\n")], " ")
			copy(text[int(at)%len(text):], edit)
			copy(data[len(data)-len("checksum\n"):], fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)))
		}
		check(t, os.WriteFile(path, data, 0o600))
		_, headErr := l.Head(ctx)
		if head, err := l.Verify(ctx, ledger.Check{}); err == nil && head.Size != 7 || err != nil && !ledger.Broken(err) {
			t.Errorf("%d events: %v; from the checkpoint on: %v", head.Size, err, headErr)
		}
	})
}
