package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/sandbox"
	"warden/internal/setup/packs"
)

// An Addition is a new server on its way from a package to a sandbox. The
// steps are [Addition.Check], Install, Try, Plans and Apply.
type Addition struct {
	Pack packs.Pack
	// Target has no Client if the server is only to be registered.
	Target Target
	// Name, Runtime and Data have defaults. PolicyFile is the user's own, if it exists.
	Name, Runtime, Data, PolicyFile string
	Extra                           packs.Sandbox
	Args                            []string

	// Entry, Policy and Tools are known once the steps have got that far.
	Entry  config.Entry
	Policy *config.Policy
	Tools  int
	// Backend is the one that was proved.
	Backend string

	source    clients.Source
	runtime   packs.Runtime
	installed bool
	args      []string // all of the server's own
	text      []byte   // of the policy
	lock      []byte
}

// Check settles all that needs neither the network nor a change.
func (a *Addition) Check(ctx context.Context) (err error) {
	a.Entry.Name = cmp.Or(a.Name, a.Pack.ID, path.Base(a.Pack.Name))
	if err := config.ValidName(a.Entry.Name); err != nil {
		return config.Invalid("%v; choose another with --name", err)
	}
	if a.Extra.Backend, err = sandbox.Backend(a.Extra.Backend); err != nil {
		return err
	}
	if err := a.findScope(); err != nil {
		return err
	}
	if a.Pack.TakesFolders() { // Ungranted, they would be of no use to it.
		a.Extra.Read, a.Args = append(a.Extra.Read, a.Args...), nil
	}
	for _, paths := range [][]string{a.Extra.Read, a.Extra.Write} {
		for i, path := range paths {
			paths[i] = config.Absolute(path)
		}
	}
	if err := a.locate(); err != nil {
		return err
	}
	if err := a.describe(); err != nil {
		return err
	}
	if _, _, err := a.Plans(); err != nil {
		return err
	}
	a.Backend, err = sandbox.Prove(ctx, a.Extra.Backend, a.Policy)
	return err
}

// findScope settles which list of the client, and which scope of the registry, the server goes into.
func (a *Addition) findScope() (err error) {
	switch {
	case a.Target.Client != "":
		if a.source, err = a.Target.Source(); err != nil {
			return err
		}
		a.Entry.Scope = ScopeOf(clients.Entry{Source: a.source})
	case a.Target.Config != "":
		return config.Invalid("--config names a client's file; say which client, as in 'to %s'", Generic)
	case a.Target.Scope == clients.Project || a.Target.Scope == clients.Local:
		a.Entry.Scope = config.Project(".")
	case a.Target.Scope != "" && a.Target.Scope != clients.User:
		return config.Invalid("--scope is user or project")
	}
	return nil
}

// locate finds the release's folder, or the place for it.
func (a *Addition) locate() error {
	a.runtime = packs.Place(a.Pack.Release)
	if a.Runtime != "" {
		a.runtime.Dir = config.Absolute(a.Runtime)
		if rt, err := packs.Open(a.Runtime, a.Pack.Release); err == nil {
			a.runtime, a.installed = rt, true
		}
	}
	if a.Pack.Kind == packs.Binary && !a.installed {
		program, err := exec.LookPath(a.Pack.Name)
		if err != nil {
			return a.Pack.NotInstalled()
		}
		a.runtime.Dir, a.installed = filepath.Dir(program), true
	}
	return nil
}

// describe works out the entry and its policy, all but the program.
func (a *Addition) describe() error {
	data := a.Data
	switch {
	case data != "":
		data = config.Absolute(data)
	case a.Pack.PathMode == packs.Writes:
		data = packs.DataDir(a.Entry.Scope, a.Entry.Name)
	case a.Pack.PathMode == packs.Reads:
		data = slices.Concat(a.Extra.Write, a.Extra.Read, []string{config.Checkout(".")})[0]
	}
	server, grants, err := a.Pack.Fresh(a.runtime, data, a.Extra)
	if err != nil {
		return err
	}
	a.args = append(server.Args, a.Args...)
	a.Entry.Server = server.Launching(append([]string{a.Pack.Name}, a.args...))
	at := config.PolicyPath(a.Entry.Scope, a.Entry.Name)
	for _, own := range []string{at, a.PolicyFile} { // What the user has written is added to, never replaced.
		if text, err := ownPolicy(own, at); err == nil {
			grants.Base = text
		} else if own != "" && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if a.text, err = grants.Policy(at); err != nil {
		return err
	}
	a.Policy, err = config.ParsePolicy(at, a.text)
	return err
}

// ownPolicy returns the text of a policy, if it would mean the same at another place.
func ownPolicy(file, at string) ([]byte, error) {
	here, err := config.LoadPolicy(file)
	if err != nil {
		return nil, err
	}
	text, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	if there, err := config.ParsePolicy(at, text); err != nil || !slices.Equal(here.Read, there.Read) || !slices.Equal(here.Write, there.Write) {
		return nil, &config.InputError{File: file, Err: errors.New("its paths cannot be relative, because the server gets a copy of it")}
	}
	return text, nil
}

// Install prepares the release, unless it is there already.
func (a *Addition) Install(ctx context.Context) (err error) {
	if !a.installed {
		if a.Pack.Release, err = packs.Resolve(ctx, a.Pack.Release); err != nil {
			return err
		}
		if err := errors.Join(a.locate(), a.describe()); err != nil {
			return err
		}
		if err := a.runtime.Prepare(ctx, a.Extra.Backend); err != nil {
			return err
		}
	}
	argv, err := a.runtime.Command(packs.Node(), "")
	if err == nil {
		a.Entry.Server = a.Entry.Launching(append(argv, a.args...))
	}
	return err
}

// Credentials returns the names of the variables that the server gets from its client.
func (a *Addition) Credentials() []string { return clients.Needs(config.Server{Env: a.Entry.Env}) }

// Try starts the server in its sandbox, and pins what it declares.
func (a *Addition) Try(ctx context.Context) (err error) {
	if a.Tools, a.lock, err = rehearse(ctx, withStandIns(a.Entry), a.Entry.Scope, a.text); err != nil {
		return fmt.Errorf("%w\nNothing was registered. 'warden add --help' shows how to grant it more, and how to give it arguments", err)
	}
	return nil
}

// withStandIns returns a server with a value for each variable that it is to be passed and that is
// not set. Many quit at once without their credential, which may be set only where the client runs.
func withStandIns(e config.Entry) config.Entry {
	missing := map[string]string{}
	for name, value := range e.Env {
		if expanded, unset := config.Expand(value); value != "" && expanded == "" || unset != nil {
			missing[name] = "not-set-in-this-environment"
		}
	}
	e.Server = e.WithEnv(missing)
	return e
}
