package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// startupFiles are the places, in a project or a home, from which unconfined programs take
// commands to run. A server that could write one would be out of its sandbox at their next start.
const startupFiles = `.git/hooks .git/config .gitconfig .warden .mcp.json .claude .claude.json .codex .gemini
	.cursor/mcp.json .vscode/mcp.json .vscode/tasks.json .envrc .profile .bashrc .bash_profile .zshrc .zshenv .zprofile .ssh`

// keepingStartupFiles returns the job with the start-up files at the top of each write grant made
// read-only, except those that the policy grants by their own name or their folder's.
func (j *job) keepingStartupFiles() *job {
	kept, narrower := *j, *j.plan
	kept.plan, narrower.grants = &narrower, slices.Clone(j.grants)
	for _, g := range j.grants {
		if !g.Write {
			continue
		}
		for name := range strings.FieldsSeq(startupFiles) {
			path := filepath.Join(g.Path, name)
			if _, err := os.Lstat(path); err != nil || realPath(path) != path || !j.writable(path) {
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
