package clients

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
)

// The scopes of a list of servers.
const (
	User    = "user"    // every project of the user
	Project = "project" // a file in the project, which may be committed
	Local   = "local"   // one project, but kept in the user's own file (Claude Code)
)

// A Source is one list of servers in one file.
type Source struct {
	Client Client
	Path   string
	Key    []string // of the object that holds the servers
	Scope  string
	Dir    string // the project's folder, unless Scope is User
}

// Source returns where the client keeps the servers of one scope, whether or not the file exists.
func (c Client) Source(scope, dir string) (Source, error) {
	var fitting []Source
	for _, s := range c.sources(dir) {
		if s.Scope == scope {
			fitting = append(fitting, s)
		}
	}
	if scope == Local && c.ID == ClaudeCode {
		fitting = []Source{c.local(c.userFiles()[0], dir)}
	}
	if len(fitting) == 0 {
		return Source{}, config.Invalid("%s has no %q scope", c.Name, scope)
	}
	return fitting[max(slices.IndexFunc(fitting, func(s Source) bool { return durable.Exists(s.Path) }), 0)], nil
}

func (c Client) local(path, dir string) Source {
	return Source{Client: c, Path: path, Key: []string{"projects", dir, c.key}, Scope: Local, Dir: dir}
}

func (c Client) userFiles() []string {
	if c.ID == ClaudeCode {
		return []string{filepath.Join(moved("CLAUDE_CONFIG_DIR")(), ".claude.json")}
	}
	var paths []string
	if path := os.Getenv("OPENCODE_CONFIG"); c.ID == openCode && path != "" {
		paths = append(paths, config.Absolute(path))
	}
	for _, name := range c.user {
		paths = append(paths, c.Path(name))
	}
	return paths
}

func (c Client) sources(dir string) []Source {
	var all []Source
	user := c.userFiles()
	for _, path := range user {
		all = append(all, Source{Client: c, Path: path, Key: []string{c.key}, Scope: User})
	}
	for _, name := range c.project {
		// In the home folder, the project's file is the user's.
		if path := filepath.Join(dir, filepath.FromSlash(name)); dir != "" && !slices.Contains(user, path) {
			all = append(all, Source{Client: c, Path: path, Key: []string{c.key}, Scope: Project, Dir: dir})
		}
	}
	return all
}

// Installed reports whether the user has the client: its program or its settings.
func (c Client) Installed() bool {
	if durable.Exists(c.Path()) || slices.ContainsFunc(c.userFiles(), durable.Exists) {
		return true
	}
	_, err := exec.LookPath(c.Program)
	return err == nil
}

// Servers returns the user's servers, those that Claude Code keeps for any
// project, and those in the files of the project dir ("" for none). A file that
// cannot be read does not hide the others.
func (c Client) Servers(dir string) ([]Entry, error) {
	var all []Entry
	var errs []error
	for _, s := range c.sources(dir) {
		doc, err := edit.Read(s.Path)
		if err == nil {
			var entries []Entry
			entries, err = s.withLocal(doc)
			all = append(all, entries...)
		}
		errs = append(errs, err)
	}
	settings := c.Settings()
	for i := range all {
		settings.mark(&all[i])
	}
	if c.ID == Codex || c.ID == openCode {
		markMerged(all)
	}
	return all, errors.Join(errs...)
}

// withLocal returns the source's entries, and those that its file keeps for single projects.
func (s Source) withLocal(doc *edit.Doc) ([]Entry, error) {
	all, err := s.Entries(doc)
	if s.Client.ID != ClaudeCode || s.Scope != User {
		return all, err
	}
	for dir, project := range edit.Members(doc.Get("projects")) {
		entries, localErr := s.Client.local(s.Path, dir).entries(edit.Member(project, s.Client.key))
		if len(entries) > 0 { // The rest of a project's record is its history, which may be long.
			off := switchedOff(project)
			for i, e := range entries {
				entries[i].Disabled = e.Disabled || slices.Contains(off, e.Name)
			}
		}
		if all, err = append(all, entries...), cmp.Or(err, localErr); len(all) > maxServers {
			return nil, s.tooMany()
		}
	}
	return all, err
}

// In returns the source as it is in doc: newer OpenCode files keep their servers one level down.
func (s Source) In(doc *edit.Doc) Source {
	if nested := []string{"mcp", "servers"}; s.Client.ID == openCode && doc.Get(nested...) != nil && doc.Get("mcp", "servers", "type").Kind() != '"' {
		s.Key = nested
	}
	return s
}

// Entries returns the servers that doc, the source's file, lists.
func (s Source) Entries(doc *edit.Doc) ([]Entry, error) {
	s = s.In(doc)
	return s.entries(doc.Get(s.Key...))
}

// ReadFile returns the servers in any client's file. It tells the client from
// the file's place, or else from its keys. Dir is the project that the file's
// variables refer to.
func ReadFile(path, dir string) ([]Entry, error) {
	s, doc, err := Identify(path, dir)
	if err != nil {
		return nil, err
	}
	return s.withLocal(doc)
}

// Identify reads a file and returns the source that it is.
func Identify(path, dir string) (Source, *edit.Doc, error) {
	doc, err := edit.Read(path)
	if err != nil {
		return Source{}, nil, err
	}
	if !doc.Exists() {
		return Source{}, nil, &config.InputError{File: path, Err: fs.ErrNotExist}
	}
	full := config.Absolute(path)
	var byKey []Source
	for _, c := range All() {
		s := Source{Client: c, Path: path, Key: []string{c.key}, Scope: Project, Dir: dir}
		named := func(name string) bool { return strings.HasSuffix(filepath.ToSlash(full), "/"+name) }
		switch {
		case slices.Contains(c.userFiles(), full) || c.ID == ClaudeCode && named(".claude.json"):
			s.Scope, s.Dir = User, ""
			return s, doc, nil
		case doc.Get(c.key) == nil:
		case slices.ContainsFunc(c.project, named):
			return s, doc, nil
		default:
			byKey = append(byKey, s)
		}
	}
	if len(byKey) == 0 {
		return Source{}, nil, &config.InputError{File: path, Err: errors.New("it lists no servers under mcpServers, mcp_servers, servers, context_servers or mcp")}
	}
	return byKey[0], doc, nil
}
