package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/sandbox"
)

const wrapKind = "wrap"

// Wrapped returns the flags of `warden run` at the start of a command line, and the command that follows them.
func Wrapped(argv []string) (flags, command []string, is bool) {
	end := slices.Index(argv, "--")
	if end < 4 || end == len(argv)-1 || argv[1] != "run" || argv[2] != "--policy" {
		return nil, argv, false
	}
	return argv[2:end], argv[end+1:], true
}

// namedBinary is [Binary], unless the user has named one.
func namedBinary(p *edit.Plan, name string) (string, error) {
	if name == "" {
		return Binary(p)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", config.Invalid("--warden-bin: %w", err)
	}
	return config.Absolute(path), nil
}

// A Wrapping puts one of a client's servers in the sandbox of a policy.
type Wrapping struct {
	Target
	Server, Policy, Backend, Binary string
	UsePolicyCommand                bool
	// Output is a new file to write, instead of changing the client's.
	Output string
}

// Plan proves the sandbox, and returns the change and what the user should know of it.
func (w Wrapping) Plan(ctx context.Context) (p *edit.Plan, warnings []string, err error) {
	e, err := w.Entry(w.Server)
	if err != nil {
		return nil, nil, err
	}
	policy, err := config.LoadPolicy(w.Policy)
	if err != nil {
		return nil, nil, err
	}
	command, err := w.command(e, policy)
	if err != nil {
		return nil, nil, err
	}
	backend, err := sandbox.Backend(w.Backend)
	if err != nil {
		return nil, nil, err
	}
	if _, err := sandbox.Prove(ctx, backend, policy); err != nil {
		return nil, nil, err
	}
	p = &edit.Plan{Kind: wrapKind, Subject: subject(e.Source.Path, e.Key())}
	binary, err := namedBinary(p, w.Binary)
	if err != nil {
		return nil, nil, err
	}
	editing := p
	if w.Output != "" {
		editing, p.Subject = &edit.Plan{}, subject(config.Absolute(w.Output), e.Key())
	}
	f, err := editing.Open(e.Source.Path)
	if err != nil {
		return nil, nil, err
	}
	prefix := []string{binary, "run", "--policy", policy.Path, "--policy-sha256", policy.Digest, "--backend", backend, "--"}
	f.Replace(e.Raw, e.Launching(append(prefix, command...)), e.Key()...)
	p.Say("%s: start %s in the sandbox of %s", e.Source.Client.Name, Label(e), Short(policy.Path))
	if w.Output != "" {
		text, err := f.Doc().Bytes()
		if err = errors.Join(err, editing.Err(), requireNew(w.Output)); err != nil {
			return nil, nil, err
		}
		p.Write(config.Absolute(w.Output), text, 0o600)
	}
	return p, wrapWarnings(e, policy), p.Err()
}

// command returns what is to run in the sandbox.
func (w Wrapping) command(e clients.Entry, policy *config.Policy) ([]string, error) {
	_, command, wrapped := Wrapped(e.Argv())
	_, _, nested := Wrapped(policy.Command)
	switch {
	case e.Server.Command == "":
		return nil, config.Invalid("%s is a remote server, so there is no process to sandbox; `warden setup` pins and scans it", e.Name)
	case e.Protected() != "":
		return nil, config.Invalid("%s starts through Warden already; its policy is %s", e.Name, Short(config.PolicyPath(ScopeOf(e), e.Protected())))
	case e.IsWarden() && !wrapped:
		return nil, config.Invalid("%s starts Warden itself, which cannot run in its own sandbox", e.Name)
	case !w.UsePolicyCommand:
		return command, nil
	case len(policy.Command) == 0 || nested:
		return nil, &config.InputError{File: policy.Path, Err: errors.New("--use-policy-command needs a command here that starts the server")}
	}
	return policy.Command, nil
}

func wrapWarnings(e clients.Entry, policy *config.Policy) (warnings []string) {
	withheld := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Server.Env)), func(name string) bool { return slices.Contains(policy.Env, name) })
	if len(withheld) > 0 {
		warnings = append(warnings, fmt.Sprintf("the server will not get %s, which env.allow does not list", strings.Join(withheld, ", ")))
	}
	if config.WithinAny(policy.Write, e.Source.Path) {
		warnings = append(warnings, fmt.Sprintf("the server may write %s, and so could take itself out of the sandbox", Short(e.Source.Path)))
	}
	return warnings
}

// requireNew refuses a path that is taken.
func requireNew(path string) error {
	if durable.Taken(path) {
		return config.Invalid("%s exists, and is not overwritten", path)
	}
	return nil
}
