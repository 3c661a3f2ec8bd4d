package ledger_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"warden/internal/ledger"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

func writer(t testing.TB) string { return testenv.Build(t, "warden/internal/ledger/testdata/writer") }

// startWriters runs writers side by side. Its result waits for them, and returns what they acknowledged.
func startWriters(t testing.TB, s *ledgertest.Store, processes int, mode string, each int) func() (acknowledged []string, failures []string) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	var acknowledged, failures []string
	for range processes {
		cmd := s.Command(writer(t), mode, strconv.Itoa(each))
		wg.Go(func() {
			var stderr strings.Builder
			cmd.Stderr = &stderr
			out, err := cmd.Output()
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures = append(failures, stderr.String())
			}
			acknowledged = append(acknowledged, strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })...)
		})
	}
	return func() ([]string, []string) { wg.Wait(); return acknowledged, failures }
}

// requireKept checks that the ledger is sound and has each acknowledged event once. It returns the number of tasks.
func requireKept(t *testing.T, l *ledger.Ledger, acknowledged []string) int {
	t.Helper()
	stored := map[string]string{}
	testenv.Must(l.Verify(ctx, ledger.Check{Visit: func(e ledger.Event) {
		if e.Type != ledger.TaskReserved {
			return
		} else if stored[e.TaskID] != "" {
			t.Errorf("%s was granted twice", e.TaskID)
		}
		stored[e.TaskID] = e.Hash()
	}}))
	tasks := len(stored)
	for _, line := range acknowledged {
		id, hash, _ := strings.Cut(line, " ")
		if stored[id] != hash {
			t.Fatalf("%s was acknowledged, and then lost or given to another", id)
		}
		delete(stored, id)
	}
	return tasks
}

func TestSixtyFourProcessesNeverForkOrShareAnID(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		acknowledged, failures := startWriters(t, s, 64, "reserve", 8)()
		if len(failures) > 0 {
			t.Fatal(failures[0])
		}
		if tasks := requireKept(t, s.Ledger, acknowledged); tasks != 512 || len(acknowledged) != 512 || len(s.Lines()) != 513 {
			t.Errorf("%d tasks in %d events, %d acknowledged", tasks, len(s.Lines()), len(acknowledged))
		}
	})
}

func TestKilledWritersLoseNothingAcknowledged(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		var wg sync.WaitGroup
		outputs := make([]strings.Builder, 4)
		for i := range outputs {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(uint64(i), 0))
				for range 50 {
					cmd := s.Command(writer(t), "reserve", "1000")
					out := bufio.NewReader(testenv.Must(cmd.StdoutPipe()))
					if err := cmd.Start(); err != nil {
						t.Error(err)
						return
					}
					if _, err := out.Peek(1); err != nil {
						t.Error("a writer could not append after another was killed")
					}
					time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
					_ = cmd.Process.Kill()
					_, _ = io.Copy(&outputs[i], out)
					_ = cmd.Wait()
				}
			})
		}
		wg.Wait()
		for i := range outputs {
			requireKept(t, s.Ledger, strings.Split(strings.TrimSpace(outputs[i].String()), "\n"))
		}
	})
}

// A disk fails at random, and keeps what a power cut would leave.
type disk struct {
	ledger.File
	random *rand.Rand
	path   string
	synced *[]byte
}

func (d disk) WriteAt(data []byte, offset int64) (int, error) {
	switch d.random.IntN(8) {
	case 0:
		return 0, syscall.EIO
	case 1:
		n, _ := d.File.WriteAt(data[:d.random.IntN(len(data)+1)], offset)
		return n, syscall.ENOSPC
	}
	return d.File.WriteAt(data, offset)
}

func (d disk) Truncate(size int64) error {
	if d.random.IntN(3) == 0 {
		return syscall.EIO
	}
	return d.File.Truncate(size)
}

func (d disk) Sync() (err error) {
	if d.random.IntN(5) == 0 {
		return syscall.EIO
	}
	*d.synced, err = os.ReadFile(d.path)
	return err
}

func TestDiskFaultsAndPowerCutsLoseNothingAcknowledged(t *testing.T) {
	s := ledgertest.File(t)
	random := rand.New(rand.NewPCG(3, 4))
	var synced []byte
	ledger.WrapFile(s.Ledger, func(f ledger.File) ledger.File { return disk{f, random, s.Location, &synced} })
	var acknowledged []string
	for range 600 {
		var e ledger.Event
		err := s.Ledger.Update(ctx, func(tx *ledger.Tx) (err error) {
			e, err = tx.Append(ledger.Entry{Type: ledger.TaskReserved, TaskID: tx.NextID("T-")})
			return err
		})
		if err == nil {
			acknowledged = append(acknowledged, e.TaskID+" "+e.Hash())
		} else if !errors.Is(err, syscall.EIO) && !errors.Is(err, syscall.ENOSPC) {
			t.Fatal(err)
		}
		if random.IntN(10) == 0 { // The power goes, and the checkpoint happens to have reached the disk.
			check(t, os.WriteFile(s.Location, synced, 0o600))
		}
	}
	if requireKept(t, s.Ledger, acknowledged); len(acknowledged) < 200 || len(acknowledged) > 500 {
		t.Errorf("%d of 600 appends got through", len(acknowledged))
	}
}

func TestTornLineIsSetAsideAndRecorded(t *testing.T) {
	s := ledgertest.File(t)
	ledgertest.Fill(t, s.Ledger, 2)
	torn := `{"v":1,"seq":3,"prev":"` + strings.Repeat("0", 900)
	check(t, os.WriteFile(s.Location, append(testenv.Must(os.ReadFile(s.Location)), torn...), 0o600))
	testenv.Must(s.Ledger.Verify(ctx, ledger.Check{}))
	check(t, s.Ledger.Refuse(ctx, ledger.Refusal{}))
	var data struct {
		File string `json:"file"`
	}
	e := testenv.Must(s.Ledger.At(ctx, 3))
	check(t, e.Decode(&data))
	if aside := testenv.Must(os.ReadFile(filepath.Join(filepath.Dir(s.Location), data.File))); e.Type != ledger.TornLine || string(aside) != torn {
		t.Errorf("%s names a file with %s", e.Line, aside)
	}
	if head := testenv.Must(s.Ledger.Verify(ctx, ledger.Check{})); head.Size != 4 || !strings.HasSuffix(string(testenv.Must(os.ReadFile(s.Location))), "}\n") {
		t.Errorf("%d events, or part of the torn line is left", head.Size)
	}
}

func TestAStoppedWriterDoesNotHangTheOthers(t *testing.T) {
	s := ledgertest.File(t)
	unlock := testenv.Must(ledger.LockFile(ctx, s.Location))
	short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if err := s.Ledger.Refuse(short, ledger.Refusal{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	unlock()
	check(t, s.Ledger.Refuse(ctx, ledger.Refusal{}))
}

func TestALinkToTheLedgerSharesItsLock(t *testing.T) {
	s := ledgertest.File(t)
	link := filepath.Join(filepath.Dir(s.Location), "link.jsonl")
	check(t, os.Symlink(filepath.Base(s.Location), link))
	finish := startWriters(t, s, 4, "reserve", 30)
	acknowledged, failures := startWriters(t, ledgertest.At(t, link), 4, "reserve", 30)()
	more, _ := finish()
	if tasks := requireKept(t, s.Ledger, append(acknowledged, more...)); tasks != 240 {
		t.Errorf("%d tasks; failures: %v", tasks, failures)
	}
}
