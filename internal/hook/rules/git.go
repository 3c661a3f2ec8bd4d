package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"warden/internal/hook/shell"
)

const sharedBranches = "main|master|trunk|develop|production|prod|staging|release*"

// A gitCall is one git command, with the repository that it acts on.
type gitCall struct {
	*judge
	shell.Args
	repo *repository
	dir  string
}

// git weighs a git command by what the repository would lose.
func (j *judge) git(e *shell.Effect) {
	global := shell.ParseLeading(e.Argv[1:], shell.GitOptions)
	verb := global.Operand(0)
	if j.set.GitReadonly && mutates(global) {
		j.hit("git.readonly", "")
	}
	const weighed = "reset checkout restore switch clean branch stash push worktree rm update-ref add read-tree checkout-index apply mv submodule"
	if !shell.Among(weighed, verb) {
		return
	}
	g := gitCall{judge: j, dir: e.Dir}
	g.Args = shell.Parse(global.From(1), "-b -B -C -s --source -e --exclude -o --push-option --orphan --repo")
	for _, dir := range global.Values("-C --work-tree") {
		g.dir = g.path(dir)
	}
	if verb != "push" && !e.Remote && (j.temporary(g.dir) || !exists(g.dir) && j.earlier("git clone|init", "git worktree add")) {
		return // A scratch copy.
	}
	g.repo = j.repository(g.dir)
	if shell.Among("rm mv checkout restore", verb) && !g.Has("--cached --staged") && appears(".warden|.warden/*|*/.warden|*/.warden/*", g.Operands) {
		j.hit("warden.files", ".warden")
	}
	g.command(verb)
}

func (g gitCall) command(verb string) {
	force := g.Has("-f --discard-changes") || g.Abbreviates("--force", "--f")
	switch verb {
	case "reset":
		if g.Abbreviates("--hard", "--h") {
			g.discard(false)
			g.rewind(g.Operand(0))
		}
	case "checkout", "switch":
		g.checkout(verb, force)
	case "restore":
		if staged := g.Has("-S --staged"); (!staged || g.Has("-W --worktree")) && !g.Has("-p --patch --ours --theirs") {
			g.discard(!staged && !g.Has("-s --source"), g.Operands...)
		}
	case "rm":
		if force && !g.Has("--cached -n") {
			g.discard(false, g.Operands...)
		}
	case "read-tree", "checkout-index":
		if force || g.Has("--reset") && g.Has("-u") {
			g.discard(false)
		}
	case "submodule":
		if g.Operand(0) == "deinit" && force && g.Has("--all") {
			g.hit("git.discard", "every submodule")
		}
	case "apply":
		if g.Has("-R --reverse") && strings.HasPrefix(g.effect.Content, "$(git diff") {
			g.discard(false)
		}
	case "clean":
		g.clean()
	case "branch":
		g.branch(force)
	case "stash":
		if shell.Among("drop clear", g.Operand(0)) && (g.repo.top == "" || g.repo.resolves("refs/stash") || g.earlier(stashes...)) {
			g.hit("git.commits", "the stash")
		}
	case "update-ref":
		if g.Has("-d") {
			g.hit("git.commits", g.Operand(0))
		}
	case "push":
		g.push(force)
	case "worktree":
		if g.Operand(0) == "remove" && force {
			g.removeWorktree(g.path(g.Operand(1)))
		}
	case "add":
		for _, file := range g.Operands {
			if force && g.worst(shell.Object{Path: g.path(file)}) != harmless {
				g.hit("secret.commit", file)
			}
		}
	}
}

func (g gitCall) removeWorktree(tree string) {
	if !exists(tree) {
		return
	}
	other := g.repository(tree)
	unsaved := func(c change) bool { return g.loss(c, other.top, true) == "files.unsaved" }
	if other.status() == nil || slices.ContainsFunc(other.status(), unsaved) {
		g.hit("git.discard", tree)
	}
}

func (g gitCall) path(word string) string {
	if path.IsAbs(word) || len(word) > 1 && word[1] == ':' {
		return path.Clean(word)
	}
	if strings.HasPrefix(word, "$") {
		return "/" + shell.Unknown
	}
	return path.Join(g.dir, word)
}

// unresolved reports whether an argument has a part that only running the command would tell.
func unresolved(word string) bool { return strings.ContainsAny(word, "$"+shell.Unknown) }

// changes returns the changes under some paths, or all of them if the paths cannot be known.
func (g gitCall) changes(paths []string) []change {
	if len(paths) == 0 || slices.ContainsFunc(paths, unresolved) {
		return g.repo.status()
	}
	if !exists(g.dir) {
		return nil
	}
	return g.repo.statusOf(g.dir, paths...)
}

var stashes = []string{"git stash $", "git stash push|save $"}

// saved reports whether the command itself has just put the changes away, with the new files too if asked.
func (g gitCall) saved(newFiles bool) bool {
	switch {
	case g.earlier("git stash pop|apply", "git reset +--soft|--mixed"):
		return false
	case g.earlier("git add +-A|--all|.") && g.earlier("git commit", "git stash $"), g.earlier("git stash +-u|--include-untracked|-a|--all"):
		return true
	}
	return !newFiles && (g.earlier(stashes...) || g.earlier("git commit +-a|--all"))
}

// discard objects if tracked files under some paths have changes, or only unstaged ones.
func (g gitCall) discard(unstaged bool, paths ...string) {
	if g.objects("git.discard") || g.saved(false) {
		return
	}
	changes := g.changes(paths)
	if changes == nil {
		g.hit("git.discard", "")
	}
	for _, c := range changes {
		if c.state == modified && (c.unstaged || !unstaged) && !fits(rebuiltFiles, path.Base(c.name)) {
			g.hit("git.discard", c.name)
		}
	}
}

// rewind objects if moving the current branch to a commit would leave some of its own behind.
func (g gitCall) rewind(to string) {
	if to == "" || to == "HEAD" || !g.repo.resolves(to) && !g.earlier("git fetch") {
		return
	}
	if branch := g.repo.branch(); branch != "" && g.repo.strands(branch, []string{branch}, to) {
		g.hit("git.commits", branch)
	}
}

func (g gitCall) checkout(verb string, force bool) {
	if branch := g.Value("-B -C"); branch != "" {
		g.moveBranch(branch, cmp.Or(g.Operand(0), "HEAD"))
	}
	switch {
	case g.Has("-p --patch --ours --theirs"):
	case g.Dashes >= 0 && verb == "checkout":
		g.discard(g.Dashes == 0, g.From(g.Dashes)...)
	case force:
		g.discard(false)
	case verb == "switch" || g.Has("-b -B --orphan -t --track --detach") || len(g.Operands) == 0:
	case len(g.Operands) > 1 && !exists(g.path(g.Operand(0))):
		g.discard(false, g.From(1)...)
	case exists(g.path(g.Operand(0))) && (!g.repo.resolves(g.Operand(0)) || g.repo.late()),
		isGlob(g.Operand(0)), strings.HasPrefix(g.Operand(0), ":"): // One word, which is a path and no branch.
		g.discard(true, g.Operands...)
	}
}

func (g gitCall) moveBranch(branch, to string) {
	if g.repo.resolves("refs/heads/"+branch) && g.repo.strands(branch, []string{branch}, to) {
		g.hit("git.commits", branch)
	}
}

func (g gitCall) clean() {
	if g.Has("-n -i --interactive") || g.saved(true) && !g.Has("-x -X") {
		return
	}
	paths := g.Operands
	if len(paths) == 0 {
		paths = []string{"."}
	}
	changes := g.changes(paths)
	if changes == nil {
		g.hit("git.clean", "")
	}
	for _, c := range changes {
		goes := c.state == untracked && !g.Has("-X") || c.state == ignored && g.Has("-x -X")
		spared := slices.ContainsFunc(g.Values("-e --exclude"), func(pattern string) bool { return glob(pattern, path.Base(c.name)) })
		if goes && !spared && g.loss(c, g.repo.top, true) != "" {
			g.hit("git.clean", c.name)
		}
	}
}

func (g gitCall) branch(force bool) {
	switch {
	case g.Has("-r --remotes"):
	case g.Has("-D") || g.Has("-d --delete") && force:
		for _, branch := range g.Operands {
			if strings.Contains(branch, "--merged") {
				continue
			}
			unsure := g.repo.top == "" || unresolved(branch)
			if unsure || fits(sharedBranches, branch) || g.repo.resolves("refs/heads/"+branch) && g.repo.strands(branch, g.Operands) {
				g.hit("git.commits", branch)
			}
		}
	case g.Has("-M") && len(g.Operands) == 2:
		g.moveBranch(g.Operand(1), g.Operand(0))
	case force && !g.Has("-m -c"):
		g.moveBranch(g.Operand(0), cmp.Or(g.Operand(1), "HEAD"))
	}
}

func (g gitCall) push(force bool) {
	if g.Has("-n") {
		return
	}
	if force || g.Has("--mirror --prune") {
		g.hit("git.push", "")
	}
	leases, refspecs := g.Has("--force-with-lease"), g.From(1)
	if leases && len(refspecs) == 0 && g.repo.resolves("@{upstream}") {
		refspecs = []string{"HEAD"}
	}
	for _, refspec := range refspecs {
		branch := strings.TrimPrefix(refspec[strings.LastIndexByte(refspec, ':')+1:], "refs/heads/")
		if branch == "HEAD" && leases && !g.earlier("git checkout|switch") {
			branch = g.repo.branch()
		}
		deletes := g.Has("-d --delete") || strings.HasPrefix(refspec, ":")
		shared := fits(sharedBranches, branch)
		// Deleting the remote copy of a branch that is merged here is routine.
		merged := func() bool {
			_, ok := g.repo.git(g.repo.top, "merge-base", "--is-ancestor", "refs/heads/"+branch, "HEAD")
			return ok
		}
		if strings.HasPrefix(refspec, "+") || shared && (deletes || leases) || deletes && !merged() {
			g.hit("git.push", branch)
		}
	}
}

// mutates reports whether a git command changes the repository or a remote.
func mutates(global shell.Args) bool {
	p := shell.Parse(global.From(1), "--contains --merged --no-merged --points-at --sort --format")
	switch global.Operand(0) {
	case "branch", "tag":
		return len(p.Operands) > 0 && !p.Has("-l --list")
	case "stash":
		return !shell.Among("list show", p.Operand(0))
	case "worktree", "remote", "submodule", "notes":
		return len(p.Operands) > 0 && !shell.Among("list show status get-url summary", p.Operand(0))
	}
	const always = "add am apply checkout cherry-pick clean commit filter-branch filter-repo gc merge mv pull push rebase reset " +
		"restore revert rm switch update-index update-ref"
	return shell.Among(always, global.Operand(0))
}
