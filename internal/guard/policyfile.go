package guard

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/guard/policy"
	"warden/internal/sandbox"
)

// rules is a server's policy file, as last read.
type rules struct {
	arguments *policy.Policy
	granted   []string // the paths that its sandbox has
	confinement

	stamp durable.Stamp
	read  time.Time
}

// A confinement is what a server is launched under. When it changes, the server is started again.
type confinement struct {
	sandboxed bool
	trace     string
}

// currentRules returns the policy that is on disk. One that does not parse stops every call.
func (s *Server) currentRules() (*rules, error) {
	var stamp durable.Stamp
	if s.policyPath != "" {
		stamp = durable.StampOf(s.policyPath)
	}
	last := s.rules.Load()
	unchanged := last != nil && last.stamp == stamp
	if unchanged && (s.command != nil || time.Since(last.read) < time.Second) {
		return last, nil
	}
	r := &rules{stamp: stamp, read: time.Now()}
	if unchanged {
		r.arguments, r.sandboxed, r.granted = last.arguments, last.sandboxed, last.granted
	} else if err := r.load(s); err != nil {
		return nil, err
	}
	if s.command == nil {
		r.trace = sandbox.Recording(s.policyPath)
	}
	s.rules.Store(r)
	return r, nil
}

func (r *rules) load(s *Server) error {
	if s.policyPath == "" {
		return nil
	}
	file, err := config.LoadPolicy(s.policyPath)
	if errors.Is(err, fs.ErrNotExist) && s.command == nil {
		return nil
	} else if err != nil {
		return err
	}
	configured, _ := s.configured()
	r.sandboxed, r.granted = file.Sandboxed, slices.Concat(file.Read, file.Write)
	r.arguments, err = policy.New(file, config.Absolute(configured.Cwd))
	return err
}
