package remote_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"warden/internal/testenv"
	"warden/internal/testenv/mcptest"
)

// BenchmarkSharedGateway has 64 agents make 100,000 calls, each with a text of
// its own, to one remote server: directly and through Warden, in alternating rounds.
func BenchmarkSharedGateway(b *testing.B) {
	const agents, rounds, perRound = 64, 10, 10_000
	home, address := testenv.NewHome(b), freeAddress(b)
	start(b, home.Command(testenv.Build(b, "warden/test/remote/echo"), address), address)
	home.Warden("add-mcp", "s", "--url", "http://"+address)
	secrets := make([]string, agents)
	for i := range secrets {
		secrets[i] = token(home, fmt.Sprint("agent-", i))
	}
	f := serveHTTP(b, home, "--server", "s")
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: agents}, Timeout: time.Minute}
	run := func(url string, round, calls int) time.Duration {
		began := time.Now()
		var wg sync.WaitGroup
		for agent, secret := range secrets {
			wg.Go(func() {
				for n := agent; n < calls; n += agents {
					text := fmt.Sprintf("round %d, call %d", round, n)
					if status, body := send(client, call(b.Context(), url, secret, "echo", `"arguments":{"text":"`+text+`"},`)); mcptest.Text(body) != text {
						b.Errorf("%s was answered with %d %s", text, status, body.Raw)
						return
					}
				}
			})
		}
		wg.Wait()
		return time.Since(began)
	}
	run(f.URL, -1, agents)
	var direct, through time.Duration
	var memory []float64
	for b.Loop() {
		for round := range rounds {
			direct += 4 * run("http://"+address, round, perRound/4) // A sample is enough.
			through += run(f.URL, round, perRound)
			memory = append(memory, testenv.ResidentMB(f.Process.Pid))
		}
	}
	b.ReportMetric(direct.Seconds()/through.Seconds(), "of-direct")
	b.ReportMetric(float64(len(memory)*perRound)/through.Seconds(), "calls/s")
	b.ReportMetric(memory[len(memory)-1], "MB")
	b.ReportMetric(memory[len(memory)-1]/memory[1], "memory-last/20k")
}
