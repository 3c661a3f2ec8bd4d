package dashboard

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"warden/internal/audit"
	"warden/internal/ledger"
)

// spans are the chart's ranges, each as so many bars of so many seconds.
var spans = [...]struct {
	name          string
	bars, seconds int64
}{{"minute", 30, 2}, {"hour", 30, 120}, {"day", 24, 3600}, {"month", 30, 86400}}

// A tally counts calls and refusals behind the page, so that no request waits for a long history.
type tally struct {
	started sync.Once

	mu       sync.Mutex
	audit    counts
	ledger   counts
	caughtUp bool
	problem  string
}

// counts holds, for each span, the bars that are still in it.
type counts [len(spans)]map[cell]int

type cell struct {
	labels
	bar  int64
	kind kind
}

type kind int

const (
	other kind = iota // counted only so that its labels can be chosen
	call
	refusal
)

// barAt numbers bars so that a day begins at this machine's midnight.
func barAt(t time.Time, seconds int64) int64 { return (t.Unix() + zoneOffset()) / seconds }

var zoneOffset = sync.OnceValue(func() int64 {
	_, offset := time.Now().Zone()
	return int64(offset)
})

func (t *tally) add(c *counts, at time.Time, l labels, k kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	for i, span := range spans {
		if bar := barAt(at, span.seconds); bar > barAt(now, span.seconds)-span.bars {
			if c[i] == nil {
				c[i] = map[cell]int{}
			}
			c[i][cell{l, bar, k}]++
		}
	}
}

// forget drops the bars that have left their span.
func (t *tally) forget(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, span := range spans {
		gone := func(c cell, _ int) bool { return c.bar <= barAt(now, span.seconds)-span.bars }
		maps.DeleteFunc(t.audit[i], gone)
		maps.DeleteFunc(t.ledger[i], gone)
	}
}

func (t *tally) change(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// count starts following the audit log and the ledger, until ctx ends.
func (s *Server) count(ctx context.Context) {
	go func() {
		if err := audit.Show(ctx, audit.Path(), audit.Query{Tail: audit.All, Follow: true}, s.countAudited); err != nil {
			s.tally.change(func() { s.tally.problem = err.Error() })
		}
	}()
	go func() {
		for last := (ledger.Event{}); ctx.Err() == nil; time.Sleep(time.Second) {
			last = s.countRecorded(ctx, last)
			s.tally.forget(time.Now())
		}
	}()
}

func (s *Server) countAudited(e audit.Event) {
	k := call
	if e.Type != "call" {
		// The call path and the hooks put their refusals in the ledger. Those of a sandbox are only here.
		if k = refusal; e.Allowed || e.Type != "file" && e.Type != "network" {
			return
		}
	}
	s.tally.add(&s.tally.audit, e.Timestamp, newLabels(s.projects.of(e.Project), e.Agent, "", e.Rule), k)
}

// countRecorded counts the events after last, and returns the new last. If that one is gone, it starts again.
func (s *Server) countRecorded(ctx context.Context, last ledger.Event) ledger.Event {
	t, anchored := &s.tally, last.Seq == 0
	err := s.ledger.Lines(ctx, ledger.Query{From: last.Seq}, func(line []byte) bool {
		e, err := ledger.Parse(line)
		switch {
		case !anchored:
			anchored = err == nil && e.Seq == last.Seq && e.Time.Equal(last.Time)
			return anchored
		case err != nil:
			return true
		case refused(e):
			t.add(&t.ledger, e.Time, labelsOf(e), refusal)
		case e.Project != last.Project || e.Agent != last.Agent:
			t.add(&t.ledger, e.Time, newLabels(e.Project, e.Agent, "", ""), other)
		}
		last = e
		return true
	})
	t.change(func() {
		if t.caughtUp = true; err == nil && !anchored {
			t.ledger, last = counts{}, ledger.Event{}
		}
	})
	return last
}

type chart struct {
	Spans    []series `json:"spans"`
	Counting bool     `json:"counting"`
	Problem  string   `json:"problem,omitempty"`
	// What the filters offer.
	Projects []string `json:"projects"`
	Agents   []string `json:"agents"`
	Rules    []string `json:"rules"`
}

type series struct {
	Name     string    `json:"name"`
	Start    time.Time `json:"start"`
	Seconds  int64     `json:"seconds"`
	Calls    []int     `json:"calls"`
	Refusals []int     `json:"refusals"`
}

func (t *tally) chart(filter labels, now time.Time) chart {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := chart{Counting: !t.caughtUp, Problem: t.problem}
	projects, agents, rules := latest{}, latest{}, latest{}
	for i, span := range spans {
		first := barAt(now, span.seconds) - span.bars + 1
		s := series{span.name, time.Unix(first*span.seconds-zoneOffset(), 0), span.seconds, make([]int, span.bars), make([]int, span.bars)}
		for _, cells := range []map[cell]int{t.audit[i], t.ledger[i]} {
			for cell, n := range cells {
				at := cell.bar - first
				switch {
				case at < 0 || at >= span.bars || !filter.matches(cell.labels):
				case cell.kind == call:
					s.Calls[at] += n
				case cell.kind == refusal:
					s.Refusals[at] += n
				}
				began := cell.bar * span.seconds
				projects.see(cell.Project, began)
				agents.see(cell.Agent, began)
				rules.see(cell.Rule, began)
			}
		}
		c.Spans = append(c.Spans, s)
	}
	c.Projects, c.Agents, c.Rules = projects.names(), agents.names(), rules.names()
	return c
}

// latest holds when each name was last seen.
type latest map[string]int64

func (l latest) see(name string, at int64) {
	if name != "" && at > l[name] {
		l[name] = at
	}
}

// names returns the most recent ones, since every unnamed agent has a name of its own.
func (l latest) names() []string {
	const most = 100
	names := slices.Sorted(maps.Keys(l))
	slices.SortStableFunc(names, func(a, b string) int { return int(l[b] - l[a]) })
	return names[:min(len(names), most)]
}
