package hook

import (
	"slices"
	"strings"
	"testing"
	"time"

	"warden/internal/hook/event"
	"warden/internal/testenv"
)

// BenchmarkHookProcess times a whole hook process, in turn with cc-safety-net's and with an empty one.
func BenchmarkHookProcess(b *testing.B) {
	h := furnish(b, testenv.NewHome(b))
	programs := [][]string{
		{testenv.Binary(b), "hook", "claude-code"},
		{testenv.Tool(b, "cc-safety-net/node_modules/.bin/cc-safety-net"), "hook", "--claude-code"},
		{"true"},
	}
	for _, c := range [][2]string{{"ordinary", "go test ./... 2>&1 | tail -20"}, {"asks-git", "git checkout -- src"}, {"refused", "cd /tmp && rm -rf ~"}} {
		b.Run(c[0], func(b *testing.B) {
			call := payload(b, h, "PreToolUse", fields{"tool_name": "Bash", "tool_input": fields{"command": c[1]}})
			times := make([][]time.Duration, len(programs))
			for b.Loop() {
				for i := range 20 * len(programs) {
					argv := programs[i%len(programs)]
					cmd := h.Command(argv[0], argv[1:]...)
					cmd.Stdin = strings.NewReader(call)
					started := time.Now()
					if out, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%s: %v\n%s", argv[0], err, out)
					}
					times[i%len(programs)] = append(times[i%len(programs)], time.Since(started))
				}
			}
			median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
			b.ReportMetric(median(1)/median(0), "peer/warden")
			b.ReportMetric(median(0)/median(2), "warden/empty")
			b.ReportMetric(median(0)/1e6, "warden-ms")
		})
	}
}

// BenchmarkHookEvent leaves out the start of the process, and shows how the work grows with the command.
func BenchmarkHookEvent(b *testing.B) {
	h := furnish(b, testenv.Enter(b))
	for _, c := range [][2]string{
		{"ordinary", "go test ./... 2>&1 | tail -20"},
		{"files", "cat src/*.go | grep -v x > /tmp/out && rm -rf dist"},
		{"1000-commands", strings.Repeat("mkdir -p a && cp b c\n", 500)},
		{"1MiB-document", "cat > a.txt <<'EOF'\n" + strings.Repeat("one line of a long generated file\n", 30_000) + "EOF"},
		{"1MiB-python", "python3 - <<'EOF'\n" + strings.Repeat("rows.append(parse('a', limit=10))\n", 30_000) + "EOF"},
	} {
		b.Run(c[0], func(b *testing.B) {
			call := payload(b, h, "PreToolUse", fields{"tool_name": "Bash", "tool_input": fields{"command": c[1]}})
			b.ReportAllocs()
			for b.Loop() {
				if reply := send(b, event.Claude, call); reply.Raw != "" {
					b.Fatal(reply.Raw)
				}
			}
		})
	}
}
