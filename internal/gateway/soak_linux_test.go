package gateway_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	five "warden/internal/gateway"
	"warden/internal/guard"
	"warden/internal/ledger"
	"warden/internal/mcp"
	"warden/internal/mcp/httpserve"
	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

// A soak runs the gateway inside the test, where the race detector sees it. Behind
// it are a server of each era, and a remote one, which is a relay in the same process.
type soak struct {
	testing.TB
	home  *testenv.Home
	web   *httptest.Server
	token string
	calls atomic.Int64
}

var soaked = []string{"legacy", "modern", "remote"}

func (s *soak) open(ctx context.Context, agent string) (*mcp.Server, func(), error) {
	l := testenv.Must(ledger.Open("."))
	path := testenv.Must(guard.NewPath(l.As(agent), func(string) {}))
	if agent == "relay" {
		server := path.Registered(testenv.Must(five.Find(path.Project, "legacy")))
		return server.Relay(), func() { server.Close(); _, _ = path.Close(), l.Close() }, nil
	}
	g := testenv.Must(five.New(path, nil))
	g.Warm(ctx)
	return g.Server, func() { g.Close(); _, _ = path.Close(), l.Close() }, nil
}

func (s *soak) start() (stop func()) {
	s.token = testenv.Must(httpserve.Issue("agent"))
	front := testenv.Must(httpserve.Listen(httpserve.Options{Address: "0", Open: s.open, Warn: func(string) {}}))
	s.web = httptest.NewServer(front) // Whose connections can be cut.
	for _, era := range soaked[:2] {
		mcptest.Mock{Name: era, Era: era, Log: os.DevNull, Tools: tools("pid", "echo", "ask", "wait", "progress", "announce", "spawn")}.Register(s, s.home)
	}
	remote := config.Server{URL: s.web.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer " + testenv.Must(httpserve.Issue("relay"))}}
	if err := (five.Addition{Server: &config.Entry{Name: "remote", Server: remote}}).Apply(); err != nil {
		s.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = front.Serve(ctx) })
	return sync.OnceFunc(func() { cancel(); serving.Wait(); s.web.Close() })
}

func (s *soak) connect(legacy bool) *mcp.Client {
	e := mcp.Endpoint{URL: s.web.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer " + s.token}}
	return testenv.Must(mcp.Connect(s.Context(), e, mcp.Options{Legacy: legacy}))
}

// call returns the text of a result, or "" if the call failed. It must end by itself unless it is to be given up.
func (s *soak) call(c *mcp.Client, server, tool, text string) string {
	limit := time.Minute
	if tool == "wait" {
		limit = 20 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(s.Context(), limit)
	defer cancel()
	params := jsontext.Value(mcptest.Through(server, tool, fmt.Sprintf(`{"text":%q}`, text)))
	result, err := c.Call(ctx, mcp.CallTool, params, mcp.Caller{Progress: func(jsontext.Value) {}})
	if s.calls.Add(1); ctx.Err() != nil && tool != "wait" {
		s.Errorf("%s of %s hung", tool, server)
	}
	if err != nil || mcp.Get(result, "isError") != nil {
		return ""
	}
	return mcp.GetString(result, "content.0.text")
}

func (s *soak) work(c *mcp.Client, worker int, over *atomic.Bool) {
	for n := worker; !over.Load() && !s.Failed(); n++ {
		server, mine := soaked[n%len(soaked)], fmt.Sprintf("<%d %d>", worker, n)
		if got := s.call(c, server, "echo", mine); got != "" && !strings.Contains(got, mine) {
			s.Errorf("%s was answered with %s", mine, got)
		}
		if tool := []string{"ask", "wait", "progress", "announce", "search"}[n%5]; tool == "search" {
			_, _ = c.Request(s.Context(), mcp.CallTool, jsontext.Value(`{"name":"search","arguments":{"query":"echo"}}`))
		} else {
			s.call(c, server, tool, mcp.ListRoots)
		}
	}
}

// round kills each server once, at work, after it has shown that it came back.
func (s *soak) round(n int) {
	clients := []*mcp.Client{s.connect(true), s.connect(false)}
	var over atomic.Bool
	var workers sync.WaitGroup
	defer func() { over.Store(true); workers.Wait(); _, _ = clients[0].Close(), clients[1].Close() }()
	for i := range 4 {
		workers.Go(func() { s.work(clients[i%2], n*4+i, &over) })
	}
	for _, server := range soaked {
		var pid int
		testenv.Eventually(s, server+" is back", func() bool {
			pid, _ = strconv.Atoi(s.call(clients[n%2], server, "pid", ""))
			return pid != 0
		})
		if n%50 == 1 && server == "legacy" { // An orphan takes a second to be given up on.
			s.call(clients[0], server, "spawn", "")
		}
		if p, err := os.FindProcess(pid); err == nil {
			_, _ = p.Kill(), p.Release()
		}
		testenv.Eventually(s, server+" is dead", gone(strconv.Itoa(pid)))
	}
}

type usage struct{ processes, descriptors, goroutines, kb int }

func (s *soak) usage() (u usage) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(stat), ") ")
		cwd, _ := os.Readlink(filepath.Dir(path) + "/cwd")
		self := strconv.Itoa(os.Getpid())
		if fields := strings.Fields(rest); len(fields) > 1 && path != "/proc/"+self+"/stat" && (fields[1] == self || cwd == s.home.Project) {
			u.processes++
		}
	}
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	u.descriptors, u.goroutines, u.kb = len(testenv.Must(os.ReadDir("/proc/self/fd"))), runtime.NumGoroutine(), int(memory.HeapAlloc>>10)
	return u
}

// rest returns the usage with every server running, and no idle connection.
func (s *soak) rest() usage {
	c := s.connect(false)
	for _, server := range soaked {
		testenv.Eventually(s, server+" is back", func() bool { return s.call(c, server, "pid", "") != "" })
	}
	_ = c.Close()
	s.web.CloseClientConnections()
	time.Sleep(300 * time.Millisecond)
	return s.usage()
}

func (s *soak) settles(when string, limit usage, measure func() usage) usage {
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		u := measure()
		if u.processes <= limit.processes && u.descriptors <= limit.descriptors && u.goroutines <= limit.goroutines && u.kb <= limit.kb {
			return u
		} else if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
			s.Fatalf("%s, %+v is more than %+v", when, u, limit)
		}
	}
}

func runSoak(t testing.TB, rounds int) (calls int64, early, late usage) {
	s := &soak{TB: t, home: testenv.Enter(t)}
	s.home.Warden("version") // The runtime opens descriptors of its own for its first child.
	before, stop := s.usage(), s.start()
	defer stop()
	s.round(0)
	early = s.rest()
	for n := range rounds {
		s.round(n + 1)
	}
	// A stream may or may not be open again. The margins are less than one descriptor, goroutine or read buffer a kill.
	late = s.settles("after the kills", usage{early.processes, early.descriptors + 6, early.goroutines + 10, early.kb + 1024}, s.rest)
	stop()
	before.kb = late.kb + 256
	s.settles("after the end", before, s.usage)
	return s.calls.Load(), early, late
}

func TestKilledServersLeakNothing(t *testing.T) {
	calls, early, late := runSoak(t, 8)
	t.Logf("%d calls; from %+v to %+v", calls, early, late)
}

func BenchmarkSoak(b *testing.B) {
	const rounds = 120
	calls, early, late := runSoak(b, rounds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(rounds*len(soaked)), "kills")
	b.ReportMetric(float64(calls), "calls")
	b.ReportMetric(float64(late.processes-early.processes), "more-processes")
	b.ReportMetric(float64(late.descriptors-early.descriptors), "more-descriptors")
	b.ReportMetric(float64(late.goroutines-early.goroutines), "more-goroutines")
	b.ReportMetric(float64(late.kb-early.kb), "more-KB")
}
