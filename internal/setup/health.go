package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/plain"
	"warden/internal/scan"
)

// A Health is how well one thing is protected.
type Health int

// The states of health.
const (
	Good   Health = iota
	Absent        // protection was never set up, or is out of date
	Broken        // it was, and does not work
)

// A Check is one line of the doctor's overview.
type Check struct {
	Outcome
	Health Health
}

// checkCopy warns if assistants run a copy of Warden that an upgrade has left behind.
func checkCopy() []Check {
	if !durable.Exists(binaryCopy()) {
		return nil
	}
	var renewal edit.Plan
	if _, err := Binary(&renewal); err != nil || renewal.Size() == 0 {
		return nil
	}
	return []Check{{Outcome{"Warden's copy", "assistants run " + Short(binaryCopy()) + ", which is another build than this one", "warden setup"}, Absent}}
}

// CheckAssistants reports on each client's hooks and servers, as seen from dir.
func CheckAssistants(ctx context.Context, dir string) (checks []Check) {
	r, broken := config.Load()
	for _, c := range clients.All() {
		if events(c) != nil && c.Installed() {
			checks = append(checks, checkHooks(ctx, c, dir))
		}
		if broken != nil { // The check of the servers reports it.
			continue
		}
		entries, err := c.Servers(dir)
		if err != nil {
			checks = append(checks, Check{Outcome{c.Name, err.Error(), "mend the file"}, Absent})
		}
		for _, e := range entries {
			if state, next, health := checkEntry(r, e); health != Good {
				checks = append(checks, Check{Outcome{title(e), state, next}, health})
			}
		}
	}
	return append(checks, checkCopy()...)
}

// checkEntry finds an entry that does not go through Warden, or leads nowhere.
func checkEntry(r *config.Registry, e clients.Entry) (state, next string, health Health) {
	held, known := r.Find(ScopeOf(e), e.Protected())
	switch {
	case e.Disabled:
	case e.IsWarden() && startsNothing(e):
		return "it starts " + e.Server.Command + ", which is gone", "warden setup", Broken
	case e.Protected() != "" && !known:
		return "it names a server that is not registered", "warden uninstall, then warden setup", Broken
	case known && len(overriding(e, held)) > 0:
		return "it sets variables for which Warden's registry has other values, and those win", "warden setup", Absent
	case e.IsWarden() && policyDrifted(e):
		return "it does not start, because its policy has changed or is gone", wrapAdvice(e), Broken
	case e.IsWarden():
	case e.Source.Scope == clients.Project:
		return "not guarded: it is in the project's own file", "warden pin --config " + plain.ShellWord(e.Source.Path), Absent
	case e.Obstacle != "":
		return "not guarded: " + e.Obstacle, wrapAdvice(e), Absent
	default:
		return "not guarded", "warden setup", Absent
	}
	return "", "", Good
}

// CheckSecrets reports the entries that hold a secret as plain text, by kind and never by value.
func CheckSecrets(r *config.Registry, dir string) (checks []Check) {
	look := func(name, path string, raw []byte) {
		var kinds []string
		for _, secret := range scan.SecretsInJSON(raw) {
			kinds = append(kinds, secret.Rule)
		}
		if slices.Sort(kinds); len(kinds) > 0 {
			state := fmt.Sprintf("a secret in plain text in %s (%s)", Short(path), strings.Join(slices.Compact(kinds), ", "))
			checks = append(checks, Check{Outcome{name, state, "keep it in your environment, and refer to the variable"}, Absent})
		}
	}
	for _, c := range clients.All() {
		entries, _ := c.Servers(dir) // CheckAssistants reports it.
		for _, e := range entries {
			look(title(e), e.Source.Path, e.Raw)
		}
	}
	for _, e := range r.Entries(config.Project(dir)) {
		look(e.Name, config.RegistryPath(), edit.Value(e.Server))
	}
	return checks
}

// CheckServers reports whether each registered server is pinned, and answers through Warden.
func CheckServers(ctx context.Context, entries []config.Entry) []Check {
	checks := make([]Check, len(entries))
	sideBySide(entries, func(i int, e config.Entry) { checks[i] = checkServer(ctx, e) })
	return checks
}

func checkServer(ctx context.Context, e config.Entry) Check {
	tools, err := answers(ctx, e, ".")
	pinned := "pinned"
	if !durable.Exists(config.LockPath(e.Scope, e.Name)) {
		pinned = "not pinned yet"
	}
	switch {
	case needsLogin(err):
		return Check{Outcome{e.Name, pinned + ", needs you to sign in", "warden login " + plain.ShellWord(e.Name)}, Absent}
	case err != nil:
		return Check{Outcome{e.Name, pinned + ", not reachable: " + brief(err), "warden logs --server " + plain.ShellWord(e.Name)}, Absent}
	}
	return Check{Outcome{What: e.Name, State: fmt.Sprintf("%s, reachable (%d %s)", pinned, tools, plural(tools, "tool", "tools"))}, Good}
}
