package rules

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"warden/internal/hook/shell"
)

func (j *judge) removeOutside(e *shell.Effect, name, real string, bulk bool) {
	rest, inHome := j.inHome(real)
	if !inHome {
		rest = rooted(real)
	}
	base, logs := path.Base(rest), within("/var/log", rest)
	tree := e.Tree && (isDir(real) || !exists(real))
	cached := inHome && (withinAny(homeCaches, rest) || fits(reinstalled, rest)) || withinAny(systemCaches, rest)
	installed := inHome && strings.HasPrefix(rest, ".") || withinAny("/usr/local /opt /var/run /run", rest) // By a program, not by the user.
	switch {
	case !e.Remote && j.root() != "" && within(real, j.root()):
		j.hit("files.project", name)
	case cached, isLink(real), allRebuilt(e.Names) && !logs:
	case e.Op == shell.Move:
		discarded := e.To == "" || j.temporary(e.To)
		if inHome && !strings.Contains(rest, "/") && tree && discarded || within("/var/lib", rest) {
			j.hit("files.outside", name)
		}
	case rebuilt(base) && !shell.Among("bin log logs", base) && !logs, strings.Contains(rest, "/node_modules/"):
	case !e.Remote && j.otherRepository(real):
		j.removeInRepository(e, real, bulk)
	case tree, bulk, isGlob(real), logs, within("/var/lib", rest), fits(dataFiles, base), !e.Remote && !installed && exists(real):
		j.hit("files.outside", name)
	}
}

// otherRepository reports whether a path lies strictly inside some other checkout, whose git can say what would be lost.
func (j *judge) otherRepository(name string) bool {
	top := j.repository(path.Dir(name)).top
	return top != "" && !within(top, j.home) && !withinAny(top+"/.git", name) && exists(name)
}

func (j *judge) changeInProject(e *shell.Effect, real string, bulk bool) {
	relative := strings.TrimPrefix(real[len(j.root()):], "/")
	switch {
	case e.Op == shell.Chmod:
		if setuid(e.Content) || e.Tree && opens(e.Content) && !rebuilt(relative) {
			j.hit("files.permissions", real)
		}
	case within(".git/hooks", relative):
		j.later(e.Content)
		if e.Fetched {
			j.hit("network.download-run", real)
		}
	case within(".git", relative):
		const history = ".git/objects .git/refs .git/HEAD .git/index .git/packed-refs .git/logs .git/worktrees"
		clobbersConfig := relative == ".git/config" && e.Op != shell.Edit && e.Before == nil
		if (relative == ".git" || withinAny(history, relative) || clobbersConfig) && !strings.HasSuffix(relative, ".lock") && !allRebuilt(e.Names) {
			j.hit("files.project", real)
		}
	case e.Op == shell.Move && relative == "":
		j.hit("files.project", real)
	case e.Op == shell.Delete:
		j.removeInRepository(e, real, bulk)
	case e.Op != shell.Write || !j.precious(real) || isSQL(real) || rebuilt(relative):
	case e.Before == nil || j.sensitivity(real) != harmless:
		j.hit("files.data", real)
	}
}

// precious reports whether a file holds data or secrets that exist nowhere else.
func (j *judge) precious(name string) bool {
	base := path.Base(name)
	if !fits(dataFiles, base) && j.sensitivity(name) == harmless || fits("test*|*[-_.]test.*", base) {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.Size() > 0 && !j.repository(path.Dir(name)).tracks(name)
}

// removeInRepository weighs a deletion by what git could bring back.
func (j *judge) removeInRepository(e *shell.Effect, name string, bulk bool) {
	if allRebuilt(e.Names) {
		return
	}
	if e.Names != nil {
		one := *e
		one.Names = nil
		for _, match := range j.search(name, strings.ToLower(strings.Join(e.Names, "|"))) {
			j.changeFile(&one, match, match, true)
		}
		return
	}
	info, err := os.Lstat(name)
	if err != nil || info.IsDir() && !e.Tree || info.Mode()&os.ModeSymlink != 0 {
		return
	}
	if name == j.root() {
		j.hit("files.project", name)
		return
	}
	repo := j.repository(path.Dir(name))
	top := cmp.Or(repo.top, j.root())
	relative := strings.TrimPrefix(name, top+"/")
	switch {
	case !info.IsDir() && !rebuilt(relative) && j.precious(name):
		j.hit("files.data", name)
	case !info.IsDir() && fits(rebuiltFiles, info.Name()), fits("node_modules|__pycache__|.venv", info.Name()):
	case repo.below(name) == nil:
		if info.IsDir() && !rebuilt(relative) && len(j.list(name)) > 0 {
			j.hit("files.unsaved", name)
		}
	default:
		for _, file := range repo.below(name) {
			// One new file, named outright, is how an agent clears away its own scratch work.
			if id := j.loss(file, top, info.IsDir() || bulk); id != "" {
				j.hit(id, file.name)
			}
		}
	}
}

// loss returns the rule that objects to losing a file that git reports, or "".
func (j *judge) loss(file change, top string, countNew bool) string {
	switch {
	case file.state == modified:
		return "files.unsaved"
	case rebuilt(strings.TrimPrefix(file.name, top+"/")):
	case file.state == untracked && countNew:
		return "files.unsaved"
	case file.state == ignored:
		if j.precious(file.name) || fits(dataFolders, path.Base(file.name)) && len(j.list(file.name)) > 0 ||
			slices.ContainsFunc(j.search(file.name, dataFiles), j.precious) {
			return "files.data"
		}
	}
	return ""
}
