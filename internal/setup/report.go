package setup

import (
	"fmt"
	"path/filepath"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/sandbox"
)

// An Outcome says what became of one thing, and the command that would improve on it.
type Outcome struct{ What, State, Next string }

// A Report is the state after a setup.
type Report struct{ Protected, Gaps []Outcome }

func (r *Report) protected(what, state string) {
	r.Protected = append(r.Protected, Outcome{What: what, State: state})
}

func (r *Report) gap(what, why, next string) { r.Gaps = append(r.Gaps, Outcome{what, why, next}) }

// add reports on one of a candidate's entries.
func (r *Report) add(e clients.Entry, c *candidate) {
	confined, _ := sandbox.Confined(config.PolicyPath(c.Scope, c.Name))
	state := "pinned and scanned"
	if c.variant.note != "" {
		state += ", " + c.variant.note
	}
	switch {
	case needsLogin(c.failure):
		r.gap(title(e), "left as it was: it needs you to sign in", "warden login "+plain.ShellWord(c.Name)+" && warden setup")
	case c.failure != nil:
		r.gap(title(e), "left as it was: "+brief(c.failure), "warden setup, once it starts")
	case confined || c.variant.policy != nil:
		r.protected(title(e), "sandboxed, "+state)
	case c.URL != "":
		r.protected(title(e), state)
	default:
		if state += "; not sandboxed"; c.refused != nil {
			state += ": " + brief(c.refused)
		}
		r.Protected = append(r.Protected, Outcome{title(e), state, "warden trace --server " + plain.ShellWord(c.Name)})
	}
}

// addEarlier reports on an entry that starts Warden already.
func (r *Report) addEarlier(registry *config.Registry, e clients.Entry) {
	held, registered := registry.Find(ScopeOf(e), e.Protected())
	_, _, wrapped := Wrapped(e.Argv())
	switch {
	case registered:
		r.add(e, &candidate{Entry: held})
	case e.Protected() != "":
		r.gap(title(e), "it names a server that is not registered", "warden add-mcp "+plain.ShellWord(e.Protected()))
	case wrapped:
		r.gap(title(e), "wrapped in a sandbox, but neither pinned nor scanned",
			fmt.Sprintf("keep it so, or: warden unwrap --client %s --server %s && warden setup", e.Source.Client.ID, plain.ShellWord(e.Name)))
	}
}

// title is [Label] with the entry's client.
func title(e clients.Entry) string { return e.Source.Client.Name + ": " + Label(e) }

// Label names an entry for a person.
func Label(e clients.Entry) string {
	if e.Source.Dir == "" {
		return e.Name
	}
	return fmt.Sprintf("%s (in %s)", e.Name, filepath.Base(e.Source.Dir))
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Short returns a path as people write it, from ~ where it can.
func Short(path string) string {
	if rest, ok := strings.CutPrefix(path, config.Home()+string(filepath.Separator)); ok {
		return filepath.Join("~", rest)
	}
	return path
}
