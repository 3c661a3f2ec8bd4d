package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
)

// An Uninstall is the reversal of everything that Warden has set up.
type Uninstall struct {
	// Summary is what would be undone, oldest first.
	Summary []string

	manifests []*edit.Manifest
	registry  *config.Registry // before anything is undone
}

// PlanUninstall finds what there is to undo.
func PlanUninstall() (*Uninstall, error) {
	manifests, err := edit.Manifests()
	if err != nil {
		return nil, err
	}
	u := &Uninstall{manifests: manifests}
	if u.registry, err = config.Load(); err != nil {
		return nil, err
	}
	for _, m := range manifests {
		for _, line := range m.Summary {
			if !slices.Contains(u.Summary, line) {
				u.Summary = append(u.Summary, line)
			}
		}
	}
	if len(manifests) == 0 {
		p, _ := u.leftovers() // Run reports the files that cannot be read.
		u.Summary = p.Summary
	}
	return u, nil
}

// Run undoes each plan, newest first. It returns a line for each thing that it left.
// The ledger, the approver key, and the user's rules and policies stay.
func (u *Uninstall) Run() (notes []string, err error) {
	codex, _ := clients.Find(clients.Codex)
	before, beforeErr := edit.Read(hooksFile(codex))
	for _, m := range slices.Backward(u.manifests) {
		kept, err := HandBack(m)
		if err == nil {
			err = unregisterAdded(m)
		}
		// Going on could remove a program or a server that what remains still starts.
		if notes = append(notes, kept...); err != nil {
			return notes, fmt.Errorf("%w\nNothing is lost. Put that right, then run `warden uninstall` again", err)
		}
	}
	p, err := u.leftovers()
	if after, afterErr := p.Open(hooksFile(codex)); beforeErr == nil && afterErr == nil {
		if trust, err := openCodexTrust(p, codex, before.Get("hooks")); err == nil {
			trust.follow(after.Get("hooks"))
		}
	}
	if len(u.manifests) > 0 {
		notes = append(notes, p.Summary...)
	}
	if err != nil {
		notes = append(notes, "not checked for Warden's entries: "+err.Error())
	}
	if err := settle(p); err != nil {
		return notes, err
	}
	for _, path := range []string{pinsDir(), trialsDir(), knownPath(), filepath.Dir(binaryCopy())} {
		_ = os.RemoveAll(path) // Nothing refers to these any more.
	}
	return notes, nil
}

// leftovers plans the removal of what no manifest accounts for, as when the
// settings came from another machine.
func (u *Uninstall) leftovers() (*edit.Plan, error) {
	p := &edit.Plan{Kind: "uninstall"}
	errs := []error{returnServers(p, u.manifests, u.registry)}
	for _, c := range clients.Assistants() {
		errs = append(errs, removeHooks(p, c))
	}
	return p, errors.Join(errs...)
}

// returnServers plans that clients get the servers that they would otherwise
// lose by the undoing of some manifests: those added behind five tools that are
// gone, and those that a renamed or copied entry starts. Before is the registry as
// it was. With no manifests at all, every protected entry gets its server back.
func returnServers(p *edit.Plan, undone []*edit.Manifest, before *config.Registry) error {
	r, err := config.Load()
	if err != nil {
		return err
	}
	var errs []error
	for _, c := range clients.All() {
		entries, err := c.Servers("")
		errs = append(errs, err)
		for _, e := range entries {
			_, stays := r.Find(ScopeOf(e), e.Protected())
			if held, ok := before.Find(ScopeOf(e), e.Protected()); ok && (!stays || len(undone) == 0) {
				f, err := p.Open(e.Source.Path)
				if errs = append(errs, err); err == nil {
					f.Set(e.Reaching(held.Server), e.Key()...)
					p.Say("%s: start %s directly again", c.Name, Label(e))
				}
			}
		}
		if _, still := Gateway(entries); !still {
			for _, e := range AddedBehind(r, c.ID, undone) {
				errs = append(errs, returnServer(p, c, e))
			}
		}
	}
	return errors.Join(errs...)
}

func returnServer(p *edit.Plan, c clients.Client, e config.Entry) error {
	source, err := c.Source(clients.User, "")
	if e.Scope != "" {
		source, err = c.Source(clients.Local, e.Scope)
	}
	if err != nil {
		p.Say("%s stays in Warden's registry only: %s keeps no private servers for a project", e.Name, c.Name)
		return nil
	}
	f, err := p.Open(source.Path)
	if err != nil {
		return err
	}
	if key := append(source.In(f.Doc()).Key, e.Name); f.Get(key...) == nil {
		f.Set(c.Spell(e.Server), key...)
		p.Say("%s now starts %s itself, without Warden's sandbox or limits on its tools", c.Name, e.Name)
	}
	return nil
}
