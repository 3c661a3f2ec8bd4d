package setup

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
)

// An Unwrapping takes back what `warden wrap` or `warden add` did to one entry.
type Unwrapping struct {
	Summary string

	entry     clients.Entry
	manifests []*edit.Manifest
}

// launchers returns those of the plans that have set an entry's command line, and whether it is as the last left it.
func launchers(all []*edit.Manifest, e clients.Entry) (found []*edit.Manifest, intact bool) {
	var written jsontext.Value
	for _, m := range all {
		if c := m.Change(e.Source.Path, e.Key()); c != nil && (m.Kind == wrapKind || m.Kind == addKind) {
			found, written = append(found, m), c.New
		}
	}
	return found, found == nil || slices.Equal(e.Source.Entry(e.Name, written).Argv(), e.Argv())
}

// PlanUnwrap finds what there is to take back. It returns nil if there is nothing.
func PlanUnwrap(t Target, server string) (*Unwrapping, error) {
	e, err := t.Entry(server)
	if err != nil {
		return nil, err
	}
	all, err := edit.Manifests()
	manifests, intact := launchers(all, e)
	_, _, wrapped := Wrapped(e.Argv())
	u := &Unwrapping{fmt.Sprintf("%s: start %s directly again, without a sandbox", e.Source.Client.Name, Label(e)), e, manifests}
	switch {
	case err != nil:
		return nil, err
	case e.Protected() != "" && (manifests == nil || manifests[0].Kind != addKind):
		return nil, config.Invalid("%s was protected by `warden setup`, which `warden uninstall` undoes", server)
	case !wrapped && e.Protected() == "":
		return nil, nil
	case !intact:
		return nil, fmt.Errorf("the command of %s has been edited since Warden wrote it, so nothing was changed; edit %s by hand", server, e.Source.Path)
	case !wrapped:
		u.Summary = fmt.Sprintf("%s: remove the server %s; its data stays", e.Source.Client.Name, Label(e))
	}
	return u, nil
}

// Run takes it back, and returns a line for each thing that it left.
func (u *Unwrapping) Run() (notes []string, err error) {
	for _, m := range slices.Backward(u.manifests) {
		// A copy of Warden that this plan made may by now be what other entries start.
		m.Files = slices.DeleteFunc(m.Files, func(f *edit.File) bool { return f.Path == binaryCopy() })
		kept, err := m.Undo()
		if err == nil {
			err = unregisterAdded(m)
		}
		if notes = append(notes, kept...); err != nil {
			return notes, err
		}
	}
	// No record explains an entry that was wrapped elsewhere, or by the original.
	p := &edit.Plan{Kind: wrapKind}
	f, err := p.Open(u.entry.Source.Path)
	if err != nil {
		return notes, err
	}
	e := u.entry.Source.Entry(u.entry.Name, f.Get(u.entry.Key()...))
	if _, command, wrapped := Wrapped(e.Argv()); wrapped {
		f.Set(e.Launching(command), e.Key()...)
	}
	return notes, settle(p)
}

// States says in a word or two how each entry stands with Warden.
func States(entries []clients.Entry) (states []string) {
	all, err := edit.Manifests()
	for _, e := range entries {
		_, intact := launchers(all, e)
		_, _, wrapped := Wrapped(e.Argv())
		state := "direct"
		switch {
		case err != nil:
			state = "invalid record"
		case !intact:
			state = "launcher drift"
		case policyDrifted(e):
			state = "policy drift"
		case wrapped:
			state = "wrapped"
		case e.IsWarden():
			state = "protected"
		}
		states = append(states, state)
	}
	return states
}

// policyDrifted reports whether a wrapped entry's policy is gone, or no longer the one that it pins.
func policyDrifted(e clients.Entry) bool {
	flags, _, wrapped := Wrapped(e.Argv())
	if !wrapped {
		return false
	}
	policy, err := config.LoadPolicy(flags[1])
	return err != nil || slices.Contains(flags, "--policy-sha256") && !slices.Contains(flags, policy.Digest)
}
