//go:build linux

// Package limits gives the built binary input past each limit that the docs state.
// The kernel caps its memory and processor time, so a refusal that comes only
// after the work is done fails here, however busy the machine is.
package limits

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"warden/internal/testenv"
)

const (
	mib        = 1 << 20
	cpuSeconds = 10
)

// capped prepares Warden to run with at most this many MiB of data. Its children inherit the caps.
// The Go runtime takes about 100 MiB of that for itself, mostly untouched.
func capped(t *testing.T, h *testenv.Home, megabytes int, args ...string) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t %d && exec "$@"`, megabytes<<10, cpuSeconds)
	cmd := h.Command("sh", append([]string{"-c", script, "sh", testenv.Binary(t)}, args...)...)
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2")            // Each thread's stack counts as data.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Away from the terminal of whoever runs the tests.
	return cmd
}

// run runs Warden to its end under the caps, and fails the test if it hits one.
func run(t *testing.T, h *testenv.Home, megabytes int, stdin io.Reader, args ...string) testenv.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := capped(t, h, megabytes, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() || strings.Contains(stderr.String(), "fatal error: ") {
		t.Fatalf("warden %.80s did not stay within its caps: %v\n%.400s", strings.Join(args, " "), err, stderr.String())
	}
	return testenv.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// refused checks that a command ended with code, and said why.
func refused(t *testing.T, r testenv.Result, code int, why string) {
	t.Helper()
	if r.Code != code || !strings.Contains(r.Stdout+r.Stderr, why) {
		t.Errorf("got exit %d, want %d and %q\n%.400s%.400s", r.Code, code, why, r.Stdout, r.Stderr)
	}
}

// flood yields head, then size bytes of unit over and over, without holding them.
func flood(head, unit string, size int64) io.Reader {
	return io.MultiReader(strings.NewReader(head), io.LimitReader(&cycle{block: strings.Repeat(unit, 1+65536/len(unit))}, size))
}

type cycle struct {
	block string
	at    int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.block[c.at:])
	c.at = (c.at + n) % len(c.block)
	return n, nil
}
