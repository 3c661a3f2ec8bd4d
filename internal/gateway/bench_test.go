package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

var (
	verbs = strings.Fields("create delete list read update search move copy merge export import watch start stop sign render")
	nouns = strings.Fields("issue branch invoice page file ticket pod table report image channel event secret build draft order user label queue bucket")
)

// catalogOf registers n tools, 50 to a server, and captures them.
func catalogOf(b *testing.B, n int) *testenv.Home {
	home, random := testenv.NewHome(b), rand.New(rand.NewPCG(1, 2))
	words := func(count int) string {
		picked := make([]string, count)
		for i := range picked {
			picked[i] = nouns[random.IntN(len(nouns))] + strconv.Itoa(random.IntN(200))
		}
		return strings.Join(picked, " ")
	}
	for server := range n / 50 {
		m := mcptest.Mock{Name: "s" + strconv.Itoa(server), Tools: tools("large")}
		for i := range 49 {
			k := server*49 + i
			verb, noun := verbs[k%len(verbs)], nouns[k/len(verbs)%len(nouns)]
			m.Tools = append(m.Tools, fmt.Appendf(nil, `{"name":"%s_%s","description":"%[1]s one %[2]s. %s","inputSchema":{"type":"object","properties":`+
				`{"id":{"type":"string","description":%q},"filter":{"type":"string","description":%q}}}}`, verb, noun, words(40), words(20), words(20)))
		}
		m.Register(b, home)
	}
	home.Warden("search", "issue")
	return home
}

// medians returns each job's median time in microseconds, over as many rounds as fit in about a second.
func medians(b *testing.B, jobs ...func()) (took []float64) {
	for b.Loop() {
		took = testenv.Medians(min(max(int(1/testenv.Medians(3, jobs...)[len(jobs)-1]), 7), 2001), jobs...)
	}
	for i := range took {
		took[i] *= 1e6
	}
	b.ReportMetric(0, "ns/op")
	return took
}

func BenchmarkGateway(b *testing.B) {
	for _, n := range []int{50, 5000} {
		home := catalogOf(b, n)
		b.Run(fmt.Sprintf("start/%d-tools", n), func(b *testing.B) {
			var resident float64
			took := medians(b, func() { home.Warden("version") }, func() {
				c := mcptest.Serve(b, home, mcptest.Legacy, "serve")
				if len(c.Search("create an issue")) == 0 {
					b.Fatal("the catalog was not ready")
				}
				resident = testenv.ResidentMB(c.Cmd.Process.Pid)
				c.Close()
			})
			b.ReportMetric(took[1]/1000, "ms")
			b.ReportMetric(took[1]/took[0], "x-warden-version")
			b.ReportMetric(resident, "MB")
		})

		c := mcptest.Serve(b, home, mcptest.Legacy, "serve")
		argv := mcptest.Mock{Name: "direct"}.Save(b, home)
		direct := mcptest.Start(b, home.Command(argv[0], argv[1:]...), mcptest.Legacy, "{}")
		b.Run(fmt.Sprintf("search/%d-tools", n), func(b *testing.B) {
			k := 0
			took := medians(b, func() { c.Request("ping", "{}") }, func() {
				k++
				c.Call("search", fmt.Sprintf(`{"query":"%s the %s"}`, verbs[k%len(verbs)], nouns[k%3]))
			})
			b.ReportMetric(took[1], "µs")
			b.ReportMetric(took[1]/took[0], "x-ping")
		})
		for _, size := range []int{100, 10_000_000} {
			b.Run(fmt.Sprintf("call/%d-tools/%d-bytes", n, size), func(b *testing.B) {
				arguments := fmt.Sprintf(`{"size":%d}`, size)
				succeeds(b, c.Through("s0", "large", arguments), "func main")
				took := medians(b, func() { direct.Call("large", arguments) }, func() { c.Through("s0", "large", arguments) })
				b.ReportMetric(took[1]-took[0], "µs-added")
				b.ReportMetric(took[1]/took[0], "x-direct")
			})
		}
	}
}
