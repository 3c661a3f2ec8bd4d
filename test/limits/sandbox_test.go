//go:build linux

package limits

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"warden/internal/testenv"
)

func TestSandboxPolicy(t *testing.T) {
	t.Parallel()
	for why, policy := range map[string]io.Reader{
		"larger than the limit of 4 MiB": flood("filesystem:\n  read:\n", "    - /usr\n", 1<<40),
		"exceeded max depth":             flood("filesystem: ", "[", mib),
		"limit of 2000 paths":            flood("filesystem:\n  read:\n", "  - /usr/a\n", 11*2001),
	} {
		refused(t, run(t, testenv.NewHome(t), 192, policy, "run", "--policy", "/dev/stdin", "--", "true"), 2, why)
	}
}

func TestSandboxLogOfOneRun(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	for i := range 20_100 {
		h.Write(fmt.Sprint("decoys/", i), "")
	}
	h.Write("project/warden.yaml", "filesystem: {}")
	run(t, h, 192, nil, "run", "--", "sh", "-c", `seq -f "$0/decoys/%g" 0 20099 | xargs cat 2>/dev/null`, h.Dir)
	log := h.Warden("logs", "--blocked", "--json")
	if logged := strings.Count(log, "WRD-SBX-FILE"); logged != 20_000 || !strings.Contains(log, "no more events of this kind") {
		t.Errorf("%d blocked files were logged, and the log ends\n%s", logged, log[max(0, len(log)-400):])
	}
}

func TestSandboxQuestionsOfOneRun(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	for i := range 40 {
		h.Write(fmt.Sprint("decoys/", i), "")
	}
	h.Write("project/warden.yaml", "filesystem: {}")
	r := run(t, h, 256, nil, "run", "--approve", "--", "sh", "-c", `seq -f "$0/decoys/%g" 0 39 | xargs cat 2>/dev/null`, h.Dir)
	if asked := strings.Count(r.Stderr, "warden approve G-"); asked != 25 {
		t.Errorf("%d gates were opened\n%s", asked, r.Stderr)
	}
}

func TestSandboxProxyRequest(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("project/warden.yaml", "{network: {allow: [a.test]}, env: {allow: [HTTP_PROXY]}}")
	const client = `at=${HTTP_PROXY#http://}; exec 3<>/dev/tcp/${at/://} 4<&0; cat <&4 >&3 2>/dev/null & head -n 1 <&3`
	refused(t, run(t, h, 192, flood("GET http://a.test/ HTTP/1.1\r\nX: ", "x", 1<<30), "run", "--", "bash", "-c", client), 0, "431")
}
