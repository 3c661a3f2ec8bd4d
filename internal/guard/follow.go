package guard

import (
	"reflect"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
)

// follow tells a relay's client to list again when an approval or the registry changes what it may see.
func (s *Server) follow() {
	tick := time.NewTicker(500 * time.Millisecond)
	defer tick.Stop()
	var registry, announced durable.Stamp
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-tick.C:
		}
		v, changed := s.View(), false
		if stamp := durable.StampOf(config.RegistryPath()); stamp != registry {
			registry, changed = stamp, s.takeLimits()
		}
		if v.Withheld > 0 {
			if stamp := durable.StampOf(s.lockPath); stamp != v.Lock && stamp != announced {
				announced, changed = stamp, true
			}
		}
		for _, kind := range []string{"tools", "prompts", "resources"} {
			if changed && v.Has(kind) {
				s.path.Client.Notify("notifications/"+kind+"/list_changed", nil)
			}
		}
	}
}

// takeLimits reports whether the registry had new limits. A new launch waits for the next start, as the client has been greeted.
func (s *Server) takeLimits() bool {
	now, registered, _ := s.lookUp() // A broken file leaves the last good entry in force.
	was := *s.entry.Load()
	now = withLimits(was, now)
	return registered && !reflect.DeepEqual(now, was) && s.Amend(now)
}

// lookUp returns the server's entry as the registry has it now.
func (s *Server) lookUp() (_ config.Entry, registered bool, err error) {
	r, err := config.Load()
	if err != nil {
		return config.Entry{}, false, err
	}
	entry := *s.entry.Load()
	entry.Server, registered = r.In(entry.Scope)[entry.Name]
	return entry, registered, nil
}
