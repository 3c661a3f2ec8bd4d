//go:build linux

package limits

import (
	"testing"

	"warden/internal/testenv"
)

func TestPolicyFile(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	endless := flood("filesystem:\n  read:\n", "    - /usr\n", 1<<40)
	refused(t, run(t, h, 192, endless, "run", "--policy", "/dev/stdin", "--", "true"), 2, "larger than")
}
