package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/guard"
	"warden/internal/guard/lock"
	"warden/internal/plain"
	"warden/internal/sandbox"
	"warden/internal/scan"
	"warden/internal/setup/packs"
)

// An Update takes one registered server to another version.
type Update struct {
	Name  string   `json:"name"`
	Scope string   `json:"scope,omitempty"`
	From  []string `json:"from"`
	To    []string `json:"to"`
	// Env is added, so that the new version finds the old one's data.
	Env     map[string]string `json:"env,omitempty"`
	Changes lock.Changes      `json:"changes,omitempty"`
	// Unseen says why Changes are not known.
	Unseen string `json:"unseen,omitempty"`

	// State says where the server stands. Without To, it is all that there is to say.
	State  string `json:"state"`
	Failed bool   `json:"-"`
}

// FindUpdates looks for newer releases of the named servers, or of all that run a package.
func FindUpdates(ctx context.Context, names []string) ([]Update, error) {
	r, err := config.Load()
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(r.All(), func(e config.Entry) bool { return len(names) > 0 && !slices.Contains(names, e.Name) })
	for _, name := range names {
		if !slices.ContainsFunc(entries, func(e config.Entry) bool { return e.Name == name }) {
			return nil, config.Invalid("no server is registered as %q; 'warden list' shows those that are", name)
		}
	}
	updates := make([]Update, len(entries))
	sideBySide(entries, func(i int, e config.Entry) {
		updates[i] = Update{Name: e.Name, Scope: e.Scope}
		if err := updates[i].find(ctx, e); err != nil {
			updates[i] = Update{Name: e.Name, Scope: e.Scope, State: brief(err), Failed: true}
		}
	})
	return updates, ctx.Err()
}

func (u *Update) find(ctx context.Context, e config.Entry) error {
	l, known := packs.Parse(e.Server)
	if !known || !l.Runner && !l.Prepared {
		u.State = "not a release that Warden manages"
		return nil
	}
	now, err := l.InUse(ctx, e.Scope)
	if err != nil {
		return err
	}
	newest, err := packs.Resolve(ctx, packs.Release{Kind: l.Kind, Name: l.Name})
	if err != nil {
		return err
	}
	if !packs.Newer(newest.Version, now.Version) {
		if newest = now; !l.Floats() {
			u.State = now.Version + " is the newest"
			return nil
		}
	}
	if u.State = now.Version + " to " + newest.Version; l.Floats() {
		u.State = "frozen at " + newest.Version + "; it last ran " + now.Version
	}
	if err := u.prepare(ctx, e, l, newest); err != nil {
		return err
	}
	return u.reviewable() // Here, so that the gate for the other servers can be opened.
}

// prepare works out the command line of a new release, installs it and compares it with the lock.
func (u *Update) prepare(ctx context.Context, e config.Entry, l packs.Launch, newest packs.Release) (err error) {
	if u.Env, err = l.KeepData(e.Scope); err != nil {
		return err
	}
	rt := packs.Place(newest)
	var installed []string
	if err = rt.Prepare(ctx, sandbox.Auto); err == nil {
		installed, err = l.In(rt)
	}
	if u.From, u.To = e.Argv(), installed; l.Runner {
		u.To = l.Frozen(newest.Version)
	} else if err != nil {
		return err
	}
	if err == nil {
		next := e
		next.Server = e.Launching(installed).WithEnv(u.Env)
		u.Changes, err = preview(ctx, next, rt)
	}
	if err != nil {
		u.Unseen = brief(err)
	}
	return nil
}

// preview returns how a version that nobody has approved differs from the lock.
// It may read what the server's own sandbox has, and can neither write nor connect.
func preview(ctx context.Context, e config.Entry, rt packs.Runtime) (lock.Changes, error) {
	pinned, err := lock.Read(config.LockPath(e.Scope, e.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it has not been pinned yet")
	} else if err != nil {
		return nil, err
	}
	narrow := packs.Sandbox{Read: []string{rt.Readable()}}
	if own, err := config.LoadPolicy(config.PolicyPath(e.Scope, e.Name)); err == nil {
		narrow.Read, narrow.Env, narrow.Backend = slices.Concat(narrow.Read, own.Read, own.Write), own.Env, own.Backend
	}
	policy, remove, err := narrow.Temporary()
	if err != nil {
		return nil, err
	}
	defer remove()
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	live, err := guard.Declared(ctx, withStandIns(e), policy, pinned.Options())
	if err != nil {
		return nil, err
	}
	return pinned.Compare(e.Server, live), nil
}

// Label names the server for a person.
func (u Update) Label() string {
	if u.Scope == "" {
		return u.Name
	}
	return fmt.Sprintf("%s (in %s)", u.Name, Short(u.Scope))
}

func (u Update) assignments() (words []string) {
	for _, name := range slices.Sorted(maps.Keys(u.Env)) {
		words = append(words, name+"="+u.Env[name])
	}
	return words
}

// Text returns all that the update does, with secrets masked.
func (u Update) Text() string {
	text := fmt.Sprintf("%s: %s\n  - %s\n  + %s\n", plain.Line(u.Label()), plain.Line(u.State), scan.CommandLine(u.From), scan.CommandLine(u.To))
	for _, assignment := range u.assignments() {
		text += "  + " + scan.CommandLine([]string{assignment}) + "\n"
	}
	for change := range strings.Lines(u.Changes.Text()) {
		text += "  " + change
	}
	if u.Unseen != "" {
		text += "  Its definitions could not be compared: " + plain.Line(u.Unseen) + "\n  Any that differ from its lock will be withheld until you approve them.\n"
	} else if len(u.Changes) == 0 {
		text += "  It declares the same tools, prompts and resources.\n"
	}
	return text
}
