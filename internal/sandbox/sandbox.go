// Package sandbox runs a command with only the files, hosts and variables that a policy grants.
//
// A command is confined or it does not start. Backends differ in what they can
// enforce, and one that cannot enforce the whole policy refuses it. None defends
// against a fault in the kernel, or against misuse of what is granted.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"

	"warden/internal/audit"
	"warden/internal/config"
	"warden/internal/sandbox/egress"
)

// Options say what to run, and how.
type Options struct {
	Policy *config.Policy
	// Digest, if set, has to be that of the policy's file.
	Digest string
	// Argv defaults to the policy's command.
	Argv []string
	// Backend is a backend's name or alias; "" is [Auto].
	Backend string
	// Environ is where variables come from. Env names more of them to pass than the policy does.
	Environ, Env []string
	// Server and Project label the events in the log.
	Server, Project string
	Stdio           [3]*os.File
	// Approver, if set, is asked about what the policy does not grant.
	Approver *Approver
	// Ready hears which backend will confine the command, before that can write anything. It costs a trial run.
	Ready func(backend string)
	// Warn hears of whatever a person should know.
	Warn func(string)

	reprove bool
}

func (o *Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// Run runs a command confined, and returns its exit code once nothing of it is left.
func Run(ctx context.Context, o Options) (int, error) {
	if o.Approver != nil && o.Digest != "" {
		return 0, config.Invalid("approvals change the policy, so they cannot be combined with a pinned digest")
	}
	log, err := audit.Open()
	if err != nil {
		return 0, err
	}
	defer log.Close()
	for restarts := 0; ; restarts++ {
		code, err := runOnce(ctx, o, log, restarts < maxRestarts)
		if !errors.Is(err, errRestart) {
			return code, err
		}
		if o.Policy, err = config.LoadPolicy(o.Policy.Path); err != nil {
			return 0, err
		}
	}
}

func runOnce(ctx context.Context, o Options, log *audit.Log, mayRestart bool) (int, error) {
	j, err := newJob(o, log)
	if err != nil {
		return 0, err
	}
	for _, dir := range j.missing {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return 0, err
		}
	}
	if o.Ready != nil {
		if o.Backend, err = j.rehearse(ctx, o); err != nil {
			return 0, err
		}
		o.Ready(o.Backend)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	network := egress.Options{Allow: o.Policy.Hosts, Allowed: j.report.allowedHost, Blocked: j.report.blockedHost}
	questions := newQuestions(ctx, o, j.report, stop, mayRestart)
	if o.Approver != nil {
		network.Ask, j.report.ask = questions.host, questions.file
	}
	j.network = egress.New(network)
	signals, release := catchSignals()
	defer release()
	name, t, err := j.start(o.Backend)
	if err != nil {
		return 0, err
	}
	j.report.record(audit.Event{Type: "sandbox", Action: "start", Resource: j.path, Allowed: true, Reason: "backend " + name})
	code, err := supervise(ctx, t, j, signals)
	if err == nil && questions.finish(signals) {
		err = errRestart
	}
	return code, err
}
