package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/durable"
	"warden/internal/guard/lock"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// refresh returns the view of c under the lock as it is now. The caller has the turn.
func (s *Server) refresh(ctx context.Context, c *connection) (*View, error) {
	if c.changed.Load() {
		if err := s.capture(ctx, c); err != nil {
			return nil, err
		}
	} else if v := s.View(); v.conn == c && s.current(v) {
		return v, nil
	}
	v, err := s.judge(ctx, c)
	if err != nil {
		s.view.Store(&View{}) // The last one may vouch for what has changed since.
		return nil, err
	}
	s.publish(v)
	return v, nil
}

// judge compares what the server declares with its lock, and leaves out what differs.
func (s *Server) judge(ctx context.Context, c *connection) (*View, error) {
	v := &View{Surface: *c.live, EraChosen: c.eraChosen, conn: c}
	dropAmbiguous(&v.Surface)
	if s.lockPath != "" {
		if err := s.withhold(ctx, c, v); err != nil {
			return nil, err
		}
	}
	s.filter(v)
	return v, nil
}

// withhold notes in v what differs from the lock, and asks a person about it. A server without a lock is pinned.
func (s *Server) withhold(ctx context.Context, c *connection, v *View) error {
	v.Lock = durable.StampOf(s.lockPath) // Before reading, so that a change meanwhile is noticed.
	if s.command == nil && v.Lock == (durable.Stamp{}) {
		if err := s.pin(&v.Surface); err != nil {
			return fmt.Errorf("pinning server %q: %w", s.name, err)
		}
		v.Lock = durable.StampOf(s.lockPath)
	}
	pinned, err := lock.Read(s.lockPath)
	if err != nil {
		return err
	}
	v.inspections = pinned.Inspections()
	entry := s.entry.Load()
	// What the server no longer offers cannot reach the model.
	changes := slices.DeleteFunc(pinned.Compare(entry.Server, &v.Surface), func(change lock.Change) bool {
		return change.State == lock.Removed || change.Kind == lock.Tools && !entry.Offers(change.Name)
	})
	if len(changes) == 0 {
		return nil
	}
	if err := s.checkEra(c, pinned); err != nil {
		return err
	}
	v.withheld, v.Withheld = changes.AsSent(entry.Server, &v.Surface), len(changes)
	if s.command == nil {
		v.Gate = s.path.askApproval(ctx, "server "+s.name, s.lockPath, changes)
	}
	return nil
}

// dropAmbiguous removes entries without a name, and all but the first of one name.
func dropAmbiguous(s *surface.Surface) {
	for _, list := range s.Lists() {
		seen := map[lock.ID]bool{{Kind: list.Member}: true}
		*list.Entries = slices.DeleteFunc(slices.Clone(*list.Entries), func(entry jsontext.Value) bool {
			id := idOf(list, entry)
			drop := seen[id]
			seen[id] = true
			return drop
		})
	}
}

// filter takes out of v what is withheld or not offered, and redacts the rest like a result.
func (s *Server) filter(v *View) {
	scanner, entry := s.path.Scanner, s.entry.Load()
	hidden := func(id lock.ID) bool {
		_, withheld := v.withheld[id]
		return withheld && scanner.Options().BlocksDrift() || id.Kind == lock.Tools && !entry.Offers(id.Name)
	}
	if s.command == nil { // The view is cached, and searched.
		lock.HideSecrets(entry.Server, &v.Surface)
	}
	for _, list := range v.Surface.Lists() {
		*list.Entries = slices.DeleteFunc(*list.Entries, func(entry jsontext.Value) bool { return hidden(idOf(list, entry)) })
		for i, entry := range *list.Entries {
			(*list.Entries)[i], _ = scanner.JSON(entry, scan.Inspection{})
		}
	}
	if hidden(lock.ID{Kind: lock.Instructions}) {
		v.Instructions = ""
	}
	v.Instructions, _ = scanner.Text(v.Instructions, scan.Inspection{})
	v.Server, v.Capabilities = s.fitMembers(v.Server), s.fitMembers(v.Capabilities)
	if mcp.Get(v.Server, "name") == nil || mcp.Get(v.Server, "version") == nil {
		v.Server = nil
	}
}

// fitMembers cleans a part of the handshake, which no lock covers, and leaves out each member that is not fit to pass.
func (s *Server) fitMembers(object jsontext.Value) jsontext.Value {
	if clean, fit := s.clean(object); fit {
		return clean
	}
	var kept []string
	for key, value := range gjson.ParseBytes(object).All() {
		if clean, fit := s.clean(jsontext.Value("{" + key.Raw + ":" + value.Raw + "}")); fit && key.Type == gjson.String {
			kept = append(kept, string(clean[1:len(clean)-1]))
		}
	}
	if clean, fit := s.clean(jsontext.Value("{" + strings.Join(kept, ",") + "}")); fit { // A sentence may run over several.
		return clean
	}
	return nil
}
