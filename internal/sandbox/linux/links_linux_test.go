package linux

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"warden/internal/sandbox/trace"
	"warden/internal/testenv"
)

func TestALinkIsFoundAmongManyAccesses(t *testing.T) {
	h := testenv.NewHome(t)
	var accesses []trace.Access
	for _, dir := range []string{"plain", "mixed"} {
		for i := range 2 * worthListing {
			accesses = append(accesses, trace.Access{Path: h.Write(fmt.Sprint(dir, "/", i), "")})
		}
	}
	direct := len(accesses)
	for _, link := range []string{"mixed/link", "alias"} {
		testenv.Must(0, os.Symlink(filepath.Join(h.Dir, "plain"), filepath.Join(h.Dir, link)))
		accesses = append(accesses, trace.Access{Path: filepath.Join(h.Dir, link)})
	}
	for i := range 2 * worthListing {
		accesses = append(accesses, trace.Access{Path: fmt.Sprint(h.Dir, "/alias/", i)})
	}
	markDirect(accesses)
	for i, a := range accesses {
		if a.Direct != (i < direct) {
			t.Errorf("%s: Direct is %v", a.Path, a.Direct)
		}
	}
}
