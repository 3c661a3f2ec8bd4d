package rules

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"warden/internal/config"
)

// gitTime is how long git may take over all the questions about one repository.
const gitTime = 3 * time.Second

// A repository answers questions about one checkout. Where git cannot answer, the rules assume that there is something to lose.
type repository struct {
	top      string // "" outside git
	deadline time.Time
	safe     []string            // git's options that disarm the filters
	changes  []change            // of the whole checkout...
	asked    bool                // ...if git has been asked for them
	covered  map[string][]change // the answers of below
}

// A change is a file or folder that is not as git holds it.
type change struct {
	name     string
	state    state
	unstaged bool
}

type state uint8

const (
	modified state = iota
	untracked
	ignored
)

func (j *judge) repository(dir string) *repository {
	if r, known := j.repos[dir]; known {
		return r
	}
	top := filepath.ToSlash(config.Checkout(dir))
	if j.effect.Remote || unknown(dir) || !exists(top+"/.git") {
		return &repository{}
	}
	if j.repos == nil {
		j.repos = map[string]*repository{}
	}
	if j.repos[top] == nil {
		j.repos[top] = &repository{top: top, deadline: time.Now().Add(gitTime), covered: map[string][]change{}}
	}
	j.repos[dir] = j.repos[top]
	return j.repos[top]
}

func (r *repository) late() bool { return time.Now().After(r.deadline) }

// git runs a command that only reads, in dir.
func (r *repository) git(dir string, args ...string) (out string, ok bool) {
	if r.top == "" || r.late() {
		return "", false
	}
	ctx, cancel := context.WithDeadline(context.Background(), r.deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false"}, r.safe, args)...)
	// A partial clone fetches what it lacks, with the program that its settings name. No setting overrides this.
	cmd.Env = append(os.Environ(), "GIT_ALLOW_PROTOCOL=none")
	cmd.WaitDelay = 100 * time.Millisecond
	data, err := cmd.Output()
	slog.Debug("asked git", "args", args, "error", err)
	return string(data), err == nil
}

// disarmFilters switches off the filters that the agent can configure, since a hook runs outside the assistant's sandbox.
func (r *repository) disarmFilters() {
	filters, _ := r.git(r.top, "config", "--show-scope", "--name-only", "--get-regexp", `^filter\.`)
	r.safe = []string{}
	for line := range strings.Lines(filters) {
		if scope, key, _ := strings.Cut(strings.TrimSpace(line), "\t"); scope == "local" || scope == "worktree" {
			if strings.Contains(key, "=") { // -c cannot name it, so git is asked no more.
				r.deadline = time.Time{}
			}
			r.safe = append(r.safe, "-c", key+"=")
		}
	}
}

// statusOf asks git about some paths. It returns nil if git cannot say.
func (r *repository) statusOf(dir string, paths ...string) []change {
	if r.safe == nil {
		r.disarmFilters()
	}
	const status = "status --porcelain -z --ignored=matching --untracked-files=normal --no-renames --ignore-submodules=dirty --"
	out, ok := r.git(dir, append(strings.Fields(status), paths...)...)
	if !ok {
		return nil
	}
	changes := []change{}
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) < 4 || entry[:2] == " D" || entry[:2] == "D " { // Bringing a deleted file back loses nothing.
			continue
		}
		c := change{name: r.top + "/" + strings.TrimSuffix(entry[3:], "/"), unstaged: entry[1] != ' '}
		switch entry[0] {
		case '?':
			c.state = untracked
		case '!':
			c.state = ignored
		}
		changes = append(changes, c)
	}
	return changes
}

// status returns all the changes in the checkout, or nil if git cannot say.
func (r *repository) status() []change {
	if !r.asked {
		r.asked, r.changes = true, r.statusOf(r.top)
	}
	return r.changes
}

// below returns the changes that a path covers, or nil if git cannot say. Inside a new or ignored folder, that is the path itself.
func (r *repository) below(name string) []change {
	if found, known := r.covered[name]; known || r.top == "" {
		return found
	}
	// In a large checkout, asking about one path is much faster than asking about all; asking about many is not.
	var changes, found []change
	if len(r.covered) < 3 && !r.asked {
		changes = r.statusOf(r.top, ":(literal)"+strings.TrimPrefix(name, r.top+"/"))
	} else {
		changes = r.status()
	}
	if changes != nil {
		found = []change{}
	}
	for _, c := range changes {
		if within(name, c.name) {
			found = append(found, c)
		} else if within(c.name, name) {
			found = append(found, change{name: name, state: c.state})
		}
	}
	r.covered[name] = found
	return found
}

// tracks reports whether git holds a file as it is now.
func (r *repository) tracks(name string) bool {
	return exists(name) && r.below(name) != nil && len(r.below(name)) == 0
}

// branch returns the one that is checked out, or "".
func (r *repository) branch() string {
	name, _ := r.git(r.top, "branch", "--show-current")
	return strings.TrimSpace(name)
}

// resolves reports whether a word names a commit, or may: git's time has run out.
func (r *repository) resolves(word string) bool {
	_, ok := r.git(r.top, "rev-parse", "--verify", "--quiet", "--end-of-options", word+"^{commit}")
	return ok || r.top != "" && r.late()
}

// strands reports whether some commits of a branch are on no other branch, tag or remote, nor below keep.
func (r *repository) strands(branch string, others []string, keep ...string) bool {
	args := []string{"rev-list", "--max-count=1", "refs/heads/" + branch, "--not", "--tags", "--remotes"}
	for _, name := range others {
		args = append(args, "--exclude="+name)
	}
	out, ok := r.git(r.top, slices.Concat(args, []string{"--branches"}, keep, []string{"--"})...)
	return !ok || out != ""
}
