package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/durable"
	"warden/internal/sandbox/trace"
)

// keepingStartupFiles returns the job with the start-up files at the top of each write grant made
// read-only, except those that the policy grants by their own name or their folder's.
func (j *job) keepingStartupFiles() *job {
	kept, narrower := *j, *j.plan
	kept.plan, narrower.grants = &narrower, slices.Clone(j.grants)
	for _, g := range j.grants {
		if !g.Write {
			continue
		}
		for _, name := range trace.StartupFiles() {
			path := filepath.Join(g.Path, name)
			if !durable.Taken(path) || realPath(path) != path || !j.writable(path) {
				continue
			}
			if deepest, _ := j.grantOver(path); deepest == g {
				top, _, _ := strings.Cut(name, "/")
				narrower.grants = append(narrower.grants, grant{Path: path, liftedBy: filepath.Join(g.Path, top)})
			}
		}
	}
	slices.SortFunc(narrower.grants, func(a, b grant) int { return cmp.Compare(a.Path, b.Path) })
	return &kept
}
