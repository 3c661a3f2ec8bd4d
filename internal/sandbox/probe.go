package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"warden/internal/config"
	"warden/internal/sandbox/egress"
)

// Prove confines a process that does nothing, and returns the backend that did
// so. A nil policy grants nothing. Nothing is logged or created.
func Prove(ctx context.Context, backend string, policy *config.Policy) (string, error) {
	return prove(ctx, Options{Backend: backend, Policy: policy})
}

// ProveFile is [Prove] for a server's policy file. It returns "" if that has no sandbox section.
func ProveFile(ctx context.Context, path string) (string, error) {
	policy, err := sandboxPolicy(path)
	if policy == nil {
		return "", err
	}
	return Prove(ctx, Auto, policy)
}

// DryRun checks all that [Run] would, and returns the backend that it would use.
func DryRun(ctx context.Context, o Options) (string, error) {
	j, err := newJob(o, nil)
	if err != nil {
		return "", err
	}
	return j.rehearse(ctx, o)
}

// rehearse confines a process that does nothing, just as the job's command would be.
func (j *job) rehearse(ctx context.Context, o Options) (string, error) {
	policy := *j.policy
	policy.Image = j.image()
	return prove(ctx, Options{Backend: o.Backend, Policy: &policy, Digest: o.Digest})
}

// newTrial returns a job for the helper that o.Argv names, or the inert one.
func newTrial(o Options) (j *job, release func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	if o.Policy == nil {
		o.Policy = &config.Policy{}
	}
	if o.Argv == nil {
		o.Argv = []string{inertWord}
	}
	o.Argv, o.Stdio = append([]string{self}, o.Argv...), [3]*os.File{null, null, null}
	if j, err = newJob(o, nil); err != nil {
		_ = null.Close()
		return nil, nil, err
	}
	j.network = egress.New(egress.Options{Allow: o.Policy.Hosts})
	return j, func() { _ = null.Close() }, nil
}

// prove runs a trial, which has to succeed.
func prove(ctx context.Context, o Options) (string, error) {
	j, release, err := newTrial(o)
	if err != nil {
		return "", err
	}
	defer release()
	name, t, err := j.start(o.Backend)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, t.Kill)()
	code, err := t.Wait()
	if err == nil && code != 0 {
		err = &Refusal{[]string{fmt.Sprintf("%s: a command that does nothing ended with status %d in it", name, code)}}
	}
	return name, err
}

// A Status is what trying one backend on this machine showed.
type Status struct {
	Backend string
	Problem string   // why it cannot start; "" if it works
	Weaker  []string // what it does not give here
}

// Examine tries each backend of this system, strongest first.
func Examine(ctx context.Context) []Status {
	var all []Status
	for _, b := range backends() {
		if b.name == "docker" && all[0].Problem == "" && runtime.GOOS != "windows" {
			continue // It would never be chosen, and asking may wake a daemon.
		}
		s := Status{Backend: b.name}
		_, err := prove(ctx, Options{Backend: b.name, reprove: true})
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			s.Problem = refusal.Reasons[0][len(b.name+": "):]
		} else if err != nil {
			s.Problem = err.Error()
		} else if b.weaker != nil {
			s.Weaker = b.weaker()
		}
		all = append(all, s)
	}
	return all
}

// A Primitive is one feature of the system that a backend builds on.
type Primitive struct {
	Name, Detail string
	Works        bool
}
