package sandbox

import (
	"fmt"
	"os"
	"strings"

	"warden/internal/audit"
	"warden/internal/config"
	"warden/internal/sandbox/docker"
	"warden/internal/sandbox/egress"
)

// A job is what a backend is asked to run.
type job struct {
	*plan
	policy  *config.Policy
	pinned  bool // the policy is checked against a digest, so a change to it would be noticed
	dry     bool // it only tries the backend, so it must leave nothing behind
	stdio   [3]*os.File
	network *egress.Network
	report  *reporter
	daemon  docker.Daemon // once the docker backend has found it
	reprove bool          // an earlier proof does not count
}

func newJob(o Options, log *audit.Log) (*job, error) {
	if o.Digest != "" && !strings.EqualFold(o.Digest, o.Policy.Digest) {
		return nil, &config.InputError{File: o.Policy.Path, Err: fmt.Errorf(
			"the policy has changed since it was pinned: its SHA-256 is now %s; review it, then pin or wrap it again", o.Policy.Digest)}
	}
	p, err := newPlan(o)
	if err != nil {
		return nil, err
	}
	return &job{plan: p, policy: o.Policy, pinned: o.Digest != "", dry: log == nil, reprove: o.reprove, stdio: o.Stdio, report: newReporter(log, o, p)}, nil
}

func (j *job) needsNetwork() bool { return len(j.policy.Hosts) > 0 || j.network.Ask != nil }

// ports lists those to listen on in advance, where connections cannot be seen coming.
func (j *job) ports() []uint16 {
	ports := []uint16{80, 443}
	for _, host := range j.policy.Hosts {
		if host.Port != 0 {
			ports = append(ports, host.Port)
		}
	}
	return ports
}
