package audit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func small(t *testing.T, path string) *Log {
	l := &Log{path: path, limit: 2000}
	if err := l.open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func record(t *testing.T, l *Log, n int) {
	l.checked = time.Time{} // As if a second had passed.
	if err := l.Record(Event{Resource: strconv.Itoa(n)}); err != nil {
		t.Error(err)
	}
}

func TestRotationKeepsTheNewestInOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	writers := []*Log{small(t, path), small(t, path)}
	for n := range 500 {
		record(t, writers[n%2], n)
	}
	if _, err := os.Stat(generation(path, kept+1)); err == nil {
		t.Error("too many files are kept")
	}
	for _, tail := range []int{All, 40, 1} {
		var got []int
		err := Show(t.Context(), path, Query{Tail: tail}, func(e Event) {
			n, _ := strconv.Atoi(e.Resource)
			got = append(got, n)
		})
		if err != nil || !slices.IsSorted(got) || got[0] != 500-len(got) || len(got) > 100 || tail >= 0 && len(got) != tail {
			t.Errorf("tail %d: %v, %v", tail, got, err)
		}
	}
}

func TestFollowSurvivesRotationAndTruncation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	l, seen := small(t, path), make(chan string, 100)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() {
		defer close(seen)
		_ = Show(ctx, path, Query{Tail: All, Follow: true}, func(e Event) { seen <- e.Resource })
	})
	batch := func(from, to int) {
		for n := from; n < to; n++ {
			record(t, l, n)
		}
		for n := from; n < to; n++ {
			if got := <-seen; got != strconv.Itoa(n) {
				t.Fatalf("got %q, want %d", got, n)
			}
		}
	}
	batch(0, 10)
	batch(10, 25)
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	batch(25, 26)
}

func TestTailOfALargeLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	l, err := OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	for n := range 7000 {
		record(t, l, n)
	}
	for _, tail := range []int{0, 3, 1000, 6999, 8000} {
		next := max(0, 7000-tail)
		err := Show(t.Context(), path, Query{Tail: tail}, func(e Event) {
			if e.Resource == strconv.Itoa(next) {
				next++
			} else {
				t.Fatalf("tail %d: got %s, want %d", tail, e.Resource, next)
			}
		})
		if err != nil || next != 7000 {
			t.Errorf("tail %d ended at %d: %v", tail, next, err)
		}
	}
}

func TestNoTextMakesALineTooLongToRead(t *testing.T) {
	path, huge := filepath.Join(t.TempDir(), "audit.jsonl"), strings.Repeat("\x00", maxLine)
	e := Event{Type: huge, Action: huge, Resource: huge, Reason: huge, Rule: huge, Remedy: huge, Server: huge, Project: huge, Agent: huge}
	if err := small(t, path).Record(e); err != nil {
		t.Fatal(err)
	}
	count := 0
	if err := Read(path, func(Event) { count++ }); err != nil || count != 1 {
		t.Errorf("%d events: %v", count, err)
	}
}

// FuzzShow checks that damage hides no event, and that a tail is the end of the whole.
func FuzzShow(f *testing.F) {
	f.Add("{\"resource\":\"a\",\"allowed\":true}\r\n\n", "\ufeff{\"resource\":\"b\"}\njunk\n{\"resource\":\"c\"}\n{", uint16(3), uint16(2), true)
	f.Add("{}", "{\"resource\":\"b\",\"timestamp\":\"2027-01-02T14:14:57Z\"}\n", uint16(2000), uint16(1500), false)
	path := filepath.Join(f.TempDir(), "audit.jsonl")
	f.Fuzz(func(t *testing.T, older, unit string, repeats, tail uint16, blocked bool) {
		var want []string
		for n, text := range []string{older, strings.Repeat(unit, min(int(repeats), 100_000/(len(unit)+1)))} {
			if err := os.WriteFile(generation(path, 1-n), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(text) {
				var e Event
				if json.Unmarshal([]byte(strings.TrimPrefix(line, "\ufeff")), &e) == nil && (!blocked || !e.Allowed) {
					want = append(want, e.Resource)
				}
			}
		}
		for count, want := range map[int][]string{All: want, int(tail): want[max(0, len(want)-int(tail)):]} {
			var got []string
			_ = Show(t.Context(), path, Query{Tail: count, Blocked: blocked}, func(e Event) { got = append(got, e.Resource) })
			if !slices.Equal(got, want) {
				t.Errorf("tail %d: got %q, want %q", count, got, want)
			}
		}
	})
}
