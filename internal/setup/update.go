package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/guard"
	"warden/internal/guard/lock"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/plain"
	"warden/internal/sandbox"
	"warden/internal/scan"
	"warden/internal/setup/packs"
)

// UpdateGate is the kind of gate that moves servers to new versions.
const UpdateGate = "update"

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
	var looking errgroup.Group
	looking.SetLimit(trialsAtOnce)
	for i, e := range entries {
		looking.Go(func() error {
			u := Update{Name: e.Name, Scope: e.Scope}
			if err := u.find(ctx, e); err != nil {
				u = Update{Name: e.Name, Scope: e.Scope, State: brief(err), Failed: true}
			}
			updates[i] = u
			return nil
		})
	}
	_ = looking.Wait()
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
	if u.Env, err = l.KeepData(ctx, e.Scope); err != nil {
		return err
	}
	rt := packs.Place(newest)
	var installed []string
	if err = rt.Prepare(ctx, sandbox.Auto); err == nil {
		installed, err = l.In(rt)
	}
	if u.From, u.To = e.Server.Argv(), installed; l.Runner {
		u.To = l.Frozen(newest.Version)
	} else if err != nil {
		return err
	}
	if err == nil {
		next := e
		next.Server = e.Server.Launching(installed).WithEnv(u.Env)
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

// Text returns all that the update does, with secrets masked.
func (u Update) Text() string {
	line := func(argv []string) string { return plain.Line(strings.Join(scan.MaskArgs(argv), " ")) }
	text := fmt.Sprintf("%s: %s\n  - %s\n  + %s\n", plain.Line(u.Label()), plain.Line(u.State), line(u.From), line(u.To))
	for _, name := range slices.Sorted(maps.Keys(u.Env)) {
		text += "  + " + line([]string{name + "=" + u.Env[name]}) + "\n"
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

// ProposeUpdates opens one gate for all of the updates. An earlier one that still waits is withdrawn.
func ProposeUpdates(ctx context.Context, l *ledger.Ledger, updates []Update) (gate.Gate, error) {
	var names []string
	for _, u := range updates {
		names = append(names, u.Name+" ("+u.State+")")
	}
	subject := edit.Value(updates)
	detail, err := DescribeUpdates(subject)
	if err != nil {
		return gate.Gate{}, err
	}
	return gate.Open(ctx, l, gate.Request{Kind: UpdateGate, Topic: gate.Digest(UpdateGate), Summary: "Update " + strings.Join(names, ", "), Detail: detail, Subject: subject})
}

func readUpdates(subject []byte) (updates []Update, err error) {
	err = json.Unmarshal(subject, &updates, jsontext.AllowInvalidUTF8(true))
	for _, u := range updates {
		if err = cmp.Or(err, config.ValidName(u.Name)); len(u.To) == 0 {
			err = errors.New("an update has no command")
		}
	}
	return updates, err
}

// DescribeUpdates says what [ApplyUpdates] would do.
func DescribeUpdates(subject []byte) (string, error) {
	updates, err := readUpdates(subject)
	var texts []string
	for _, u := range updates {
		texts = append(texts, u.Text())
	}
	return strings.Join(texts, "\n"), err
}

// ApplyUpdates is the effect of an approved [UpdateGate]. A server that has been removed since is left out.
func ApplyUpdates(ctx context.Context, g gate.Gate, subject []byte) error {
	updates, err := readUpdates(subject)
	if err != nil {
		return err
	}
	var failures []error
	err = config.Update(func(r *config.Registry) error {
		for _, u := range updates {
			if e, found := r.Find(u.Scope, u.Name); found && e.Scope == u.Scope {
				if err := u.apply(ctx, g, &e); err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", u.Label(), err))
				} else {
					r.In(e.Scope)[e.Name] = e.Server
				}
			}
		}
		return nil
	})
	return errors.Join(append(failures, err)...)
}

func (u Update) apply(ctx context.Context, g gate.Gate, e *config.Entry) error {
	if now := e.Server.Argv(); !slices.Equal(now, u.From) && !slices.Equal(now, u.To) {
		return errors.New("its command has changed since; run `warden update` again")
	}
	if l, known := packs.Parse(e.Server); known && len(u.Env) > 0 { // It may have stored more while the gate waited.
		if _, err := l.KeepData(ctx, e.Scope); err != nil {
			return err
		}
	}
	if e.Server = e.Server.Launching(u.To).WithEnv(u.Env); len(u.Changes) == 0 {
		return nil
	}
	return guard.Accept(g, config.LockPath(e.Scope, e.Name), u.Changes)
}
