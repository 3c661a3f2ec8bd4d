package hook

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/hook/event"
	"warden/internal/hook/rules"
	"warden/internal/hook/shell"
)

func commandEffects(command, dir string, powerShell bool) []shell.Effect {
	return shell.Effects(command, shell.Context{Dir: dir, Home: config.Home(), PowerShell: powerShell, Getenv: os.LookupEnv})
}

// A toolCall gathers the effects of a tool that is not a shell.
type toolCall struct {
	event.Call
	host    event.Host
	dir     string
	effects []shell.Effect
}

// effects returns what a call would do.
func effects(e *event.Event) []shell.Effect {
	c := toolCall{Call: e.Call, host: e.Host, dir: e.Dir}
	switch c.Tool {
	case event.Shell:
		// On Windows, Claude Code alone has a POSIX shell.
		return commandEffects(c.Command, e.Dir, c.Name == "PowerShell" || runtime.GOOS == "windows" && e.Host != event.Claude)
	case event.Read:
		c.show(shell.Object{Tree: c.Name == "read_many_files"}, c.Paths...)
	case event.Search:
		c.search()
	case event.Write:
		c.add(shell.Effect{Op: shell.Write, Content: c.Input.Get("content").Str, Exact: true, Before: new("")}, c.Paths...)
	case event.Edit:
		if c.Name == "apply_patch" {
			c.patch()
		} else {
			c.edit()
		}
	case event.Fetch:
		c.fetch()
	case event.Upload:
		c.add(shell.Effect{Op: shell.Send, To: "claude.ai"}, c.Paths...)
	case event.MCP:
		c.mcp()
	}
	if c.Name == "ExitWorktree" && c.Input.Get("discard_changes").Bool() {
		return commandEffects("git worktree remove --force "+shell.Quote([]string{config.Checkout(e.Dir)}), e.Dir, false)
	}
	return c.effects
}

// add records one effect on each of some files.
func (c *toolCall) add(e shell.Effect, files ...string) {
	for _, file := range files {
		e.Part = cmp.Or(c.Target, c.Name) + " " + file
		for _, name := range c.meanings(file) {
			e.Path = rules.Locate(c.dir, name)
			c.effects = append(c.effects, e)
		}
	}
}

// meanings returns the files that a tool may take a path for. Tools mend what a model gets slightly wrong.
func (c *toolCall) meanings(file string) []string {
	mended := strings.TrimSpace(strings.ReplaceAll(file, "\x00", ""))
	mended, isURL := strings.CutPrefix(mended, "file://")
	if rest, mention := strings.CutPrefix(mended, "@"); mention && c.host == event.Gemini {
		mended = strings.TrimLeft(rest, `/\`)
	}
	if decoded, err := url.PathUnescape(mended); err == nil && (isURL || c.host == event.Gemini) {
		mended = decoded
	}
	names := slices.Compact([]string{file, mended})
	// For a file that is not there, Gemini edits one of that name further down.
	if _, err := os.Lstat(rules.Locate(c.dir, mended)); err != nil && c.Name == "replace" && c.Input.Get("old_string").Str != "" {
		for _, pattern := range []string{"*/", "*/*/"} {
			below, _ := fs.Glob(os.DirFS(c.dir), pattern+mended)
			names = append(names, below...)
		}
	}
	return names
}

func (c *toolCall) show(o shell.Object, files ...string) {
	c.add(shell.Effect{Op: shell.Show, Object: o}, files...)
}

func (c *toolCall) fetch() {
	if uri := c.Input.Get("uri").Str; strings.HasPrefix(uri, "file://") {
		c.show(shell.Object{}, uri)
	}
	// A query can carry data out as well as a body can.
	if address := cmp.Or(c.Input.Get("url").Str, c.Input.Get("prompt").Str); strings.Contains(address, "?") && strings.Contains(address, "://") {
		c.effects = append(c.effects, shell.Effect{Op: shell.Send, Part: c.Name + " " + address})
	}
}

func (c *toolCall) search() {
	if !strings.Contains(strings.ToLower(c.Name), "grep") && c.Name != "search_file_content" {
		return // The others give names, not content.
	}
	o := shell.Object{Tree: true}
	only := cmp.Or(c.Input.Get("glob").Str, c.Input.Get("include").Str, c.Input.Get("include_pattern").Str)
	if strings.Trim(only, "*/") != "" && only[0] != '!' {
		o.Names = []string{path.Base(only)}
		c.show(shell.Object{}, c.Paths...) // The filter does not apply to a file that is named.
	}
	c.show(o, append(c.Paths, ".")[0])
}

func (c *toolCall) edit() {
	change := shell.Effect{Op: shell.Edit, Content: c.Input.Raw, Before: new(c.Input.Get("old_string").Str)}
	if text := c.Input.Get("new_string"); text.Exists() {
		change.Content, change.Exact = text.Str, true
	}
	c.add(change, c.Paths...)
	// An edit answers with the lines around it, and tells whether a guess at the old text was right.
	c.show(shell.Object{}, c.Paths...)
}

func (c *toolCall) patch() {
	for _, file := range event.ParsePatch(c.Command) {
		switch file.Verb {
		case "Delete":
			c.add(shell.Effect{Op: shell.Delete}, file.Path)
		case "Move":
			c.add(shell.Effect{Op: shell.Move}, file.Path)
			c.show(shell.Object{}, file.Path)
		case "Add", "MoveTo":
			c.add(shell.Effect{Op: shell.Write, Content: file.Added, Exact: file.Verb == "Add", Before: new("")}, file.Path)
		default:
			c.add(shell.Effect{Op: shell.Edit, Content: file.Added, Exact: file.Removed != "", Before: &file.Removed}, file.Path)
			c.show(shell.Object{}, file.Path)
		}
	}
}
