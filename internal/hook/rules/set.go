// Package rules decides what the effects of a call deserve, from built-in
// rules, the user's and the project's, and the state of the files involved.
//
// A project's file can only add rules. A file that does not parse never means
// "no rules": the built-in ones and its last good version stay in force.
//
// The built-in rules are the files named table_*. Those about one program carry
// their own patterns; the others are named by the code that weighs an effect,
// from [Set.Judge] down. A list separated by spaces holds plain words, for
// [shell.Among]; one separated by | holds globs in lower case, for [fits].
package rules

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/hook/event"
)

// A Set is the rules in force in one project.
type Set struct {
	Patterns    []Pattern
	AutoAllow   []string // regular expressions, from the user's file alone
	Filters     []Filter
	Thresholds  Thresholds
	SessionMode string
	GitReadonly bool

	Files    []string // those that were found, the user's first
	Problems []error  // each broken file, with its line
	Notes    []error  // parts of a file that have no effect

	disabled []string
}

// A Pattern is a rule from a file: a regular expression over commands or paths.
type Pattern struct {
	ID, Match, Message string
	Verdict            event.Verdict
	Paths              bool // it matches the path of a write, not a command
	Shadow             bool // a hit is logged and nothing more
	File               string
}

type category struct {
	name    string
	table   *table
	verdict event.Verdict
	paths   bool
}

func (f *file) categories() []category {
	return []category{
		{"safety", &f.Safety, event.Deny, false},
		{"destructive", &f.Destructive, event.Deny, false},
		{"hallucination", &f.Hallucination, event.Deny, false},
		{"substitutions", &f.Substitutions, event.Advise, false},
		{"advisories", &f.Advisories, event.Advise, false},
		{"hallucination_advisory", &f.HallucinationAdvisory, event.Advise, false},
		{"sensitive_paths_deny", &f.SensitivePathsDeny, event.Deny, true},
		{"sensitive_paths_warn", &f.SensitivePathsWarn, event.Advise, true},
	}
}

// UserPath returns the user's rules file, whether or not it exists.
func UserPath() string {
	path, other := filepath.Join(config.Dir(), "rules.toml"), filepath.Join(config.Home(), ".warden", "rules.toml")
	if !exists(path) && exists(other) {
		return other
	}
	return path
}

// Load returns the rules for work in dir, or the user's alone for "".
func Load(dir string) *Set {
	s := &Set{Thresholds: DefaultThresholds()}
	user := UserPath()
	s.read(user, true)
	s.read(filepath.Join(filepath.Dir(user), "config.toml"), true)
	if dir == "" {
		return s
	}
	// Outside git a project has no marked top, and a repository can sit inside another's rules.
	for at := config.Absolute(dir); at != filepath.Dir(at) && at != config.Home(); at = filepath.Dir(at) {
		s.read(filepath.Join(at, ".warden", "rules.toml"), false)
	}
	return s
}

// maxProjectFile bounds a rules file that may have come with a repository, since every hook parses it.
const maxProjectFile = 256 << 10

func (s *Set) read(path string, trusted bool) {
	limit := maxProjectFile
	if trusted {
		limit = config.MaxFile
	}
	data, err := config.ReadRegular(path, limit)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return
	}
	s.Files = append(s.Files, path)
	var f *file
	var notes []error
	if err == nil {
		data = config.Text(data)
		f, notes, err = parse(path, data, s.Thresholds)
	}
	sum := sha256.Sum256([]byte(path))
	kept := filepath.Join(config.StateDir(), "rules", fmt.Sprintf("%x.toml", sum[:8]))
	good, _ := os.ReadFile(kept)
	if err != nil {
		s.Problems = append(s.Problems, err)
		if f, _, err = parse(path, good, s.Thresholds); err != nil {
			return
		}
	} else if !bytes.Equal(good, data) {
		_ = durable.WriteCache(kept, data) // Without the copy, the built-in rules still hold.
	}
	s.Notes = append(s.Notes, notes...)
	s.merge(path, f, trusted)
}

func (s *Set) merge(path string, f *file, trusted bool) {
	scope := "project"
	if trusted {
		scope = "global"
	}
	note := func(text string) {
		s.Notes = append(s.Notes, &config.InputError{File: path, Err: errors.New(text)})
	}
	for _, c := range f.categories() {
		for i, p := range c.table.Patterns {
			s.Patterns = append(s.Patterns, Pattern{
				ID: fmt.Sprintf("%s.%s_%d", c.name, scope, i), Match: p.Match, Message: p.Msg,
				Verdict: c.verdict, Paths: c.paths, Shadow: p.Shadow, File: path,
			})
		}
		if c.table.Replace && !trusted {
			note("replace in " + c.name + " has no effect: a project can only add rules")
		}
	}
	s.Filters = append(s.Filters, f.Filters...)
	s.Thresholds, s.SessionMode = f.Thresholds, cmp.Or(f.SessionMode, s.SessionMode)
	s.GitReadonly = s.GitReadonly || f.GitReadonly
	disabled := slices.Concat(f.Restrictions.Disable, f.Restrictions.Disabled)
	if !trusted {
		if len(disabled)+len(f.AutoAllow.Patterns) > 0 {
			note("restrictions and auto_allow have no effect: a project can only add rules")
		}
		return
	}
	for _, id := range disabled {
		if rule := Find(id); rule != nil && rule.Verdict == deny {
			note("restrictions: " + id + " is a denial, and stays on")
		} else if rule == nil && !strings.Contains(id, ".global_") && !strings.Contains(id, ".project_") {
			note(fmt.Sprintf("restrictions: no rule has the id %q", id))
		}
	}
	for program, on := range f.Tools {
		if !on {
			s.disabled = append(s.disabled, "substitution."+program)
		}
	}
	s.AutoAllow, s.disabled = append(s.AutoAllow, f.AutoAllow.Patterns...), append(s.disabled, disabled...)
}

// Disabled reports whether the user has switched a rule off.
func (s *Set) Disabled(id string) bool { return slices.Contains(s.disabled, id) }
