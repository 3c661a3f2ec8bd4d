package guard

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/durable"
	"warden/internal/guard/lock"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
)

// A View is what an agent may see of a server: its approved definitions, less
// the tools that the registry leaves out. It is cached on disk, and never changed.
type View struct {
	surface.Surface `json:",embed"`
	// Gate is the gate that would release what is withheld.
	Gate string `json:"gate,omitempty"`
	// Withheld counts the definitions that are.
	Withheld int `json:"withheld,omitzero"`
	// Failure is why the server could not be captured.
	Failure string `json:"failure,omitempty"`

	// EraChosen is set if the server was not asked whether it speaks the modern era.
	EraChosen bool `json:"era_chosen,omitzero"`

	Version int           `json:"v"`
	Entry   string        `json:"entry"` // a digest of the entry and build that it is good for
	Lock    durable.Stamp `json:"lock"`

	// A view from the cache lacks these; they are for calls, which connect first.
	conn        *connection
	withheld    map[lock.ID]lock.State
	inspections map[string]jsontext.Value

	indexed sync.Once
	byName  map[lock.ID]jsontext.Value
}

// Lists reports whether the view has an entry. Kind is such as [lock.Tools].
func (v *View) Lists(kind, name string) bool { return v.definition(kind, name) != nil }

func (v *View) definition(kind, name string) jsontext.Value {
	v.indexed.Do(func() {
		v.byName = map[lock.ID]jsontext.Value{}
		for _, list := range v.Surface.Lists() {
			for _, entry := range *list.Entries {
				v.byName[idOf(list, entry)] = entry
			}
		}
	})
	return v.byName[lock.ID{Kind: kind, Name: name}]
}

func idOf(list surface.List, entry jsontext.Value) lock.ID {
	return lock.ID{Kind: list.Member, Name: mcp.GetString(entry, list.Key)}
}

// Same reports whether two views offer the same definitions.
func (v *View) Same(other *View) bool {
	return v == other || slices.EqualFunc(v.Surface.Lists(), other.Surface.Lists(), func(a, b surface.List) bool {
		return slices.EqualFunc(*a.Entries, *b.Entries, func(x, y jsontext.Value) bool { return bytes.Equal(x, y) })
	})
}

// View returns the latest view: from the cache, until the server has connected.
// It is empty if there is neither.
func (s *Server) View() *View {
	if v := s.view.Load(); v != nil {
		return v
	}
	s.view.CompareAndSwap(nil, s.cached())
	return s.view.Load()
}

// current reports whether v was judged against the lock that is now on disk.
func (s *Server) current(v *View) bool { return v.judgedBy(s.lockPath) }
