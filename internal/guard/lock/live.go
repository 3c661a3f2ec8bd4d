package lock

import (
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/guard/digest"
	"warden/internal/guard/surface"
)

// Checker returns a function that compares a server with l, giving the lock that
// it would get now and the drift. The answer for a server that has not changed
// is worked out at once, in the time that it takes the server to start.
func (l *Lock) Checker(server config.Server, folders ...Folder) func(*surface.Surface) (*Lock, []finding.Record, error) {
	type answer struct {
		live  *Lock
		drift []finding.Record
		err   error
	}
	check := func(s *surface.Surface) (a answer) {
		a.live, a.err = l.live(server, s, folders...)
		if a.err == nil {
			a.drift = Drift(l, a.live)
		}
		return a
	}
	unchanged := sync.OnceValue(func() answer { return check(l.Surface()) })
	if l.Full() {
		go unchanged()
	}
	return func(s *surface.Surface) (*Lock, []finding.Record, error) {
		var a answer
		if sent := definitions(s, nil); l.Full() && sent.validate() == nil && len(l.Compare(server, s)) == 0 {
			a = unchanged()
		}
		if a.live == nil || len(a.drift) > 0 {
			a = check(s)
		}
		return a.live, a.drift, a.err
	}
}

// live returns the lock that a server would get now, at l's own level and with l's waivers.
func (l *Lock) live(server config.Server, s *surface.Surface, folders ...Folder) (*Lock, error) {
	if l.Full() {
		live, err := New(server, s, folders...)
		if err == nil {
			live.Inherit(l)
		}
		return live, err
	}
	m, sent := newMasker(server), definitions(s, nil)
	seen, check := sent, sent.validate
	if l.Level < 4 {
		seen, check = l.asFirstCaptured(s), sent.checkNesting
	}
	if err := check(); err != nil {
		return nil, err
	}
	entries, err := seen.entries(l.Level)
	if err != nil {
		return nil, err
	}
	live := &Lock{Level: l.Level, Server: m.launch(), Entries: entries, sent: &seen}
	// mcp-warden hashed the command line as it ran, secrets and all.
	live.Server.Digest = digest.Command(m.expanded.Command, m.expanded.Args, m.expanded.URL)
	live.Inherit(l)
	live.examine(&sent, m.launchFindings())
	return live, nil
}

// asFirstCaptured returns what mcp-warden saw before level 4, so that its locks keep their
// verdicts: one page of each list, and nothing of a list with an entry that it rejected.
func (l *Lock) asFirstCaptured(s *surface.Surface) Definitions {
	// Releases after 1.1 may have read on, which shows if an entry of a later page is pinned.
	var pinned map[ID][]string
	if !strings.HasPrefix(l.Version, "0.") && !strings.HasPrefix(l.Version, "1.0.") && !strings.HasPrefix(l.Version, "1.1.") {
		pinned = l.versions(l.Level)
	}
	d := definitions(s, nil)
	for i, list := range d.lists()[:len(s.FirstPage)] {
		entries := *list.entries
		first := min(s.FirstPage[i], len(entries))
		if !slices.ContainsFunc(entries[first:], func(def jsontext.Value) bool { return pinned[list.id(def).normal()] != nil }) {
			entries = entries[:first]
		}
		if slices.ContainsFunc(entries, list.malformed) {
			entries = nil
		}
		*list.entries = entries
	}
	return d
}

// malformed reports whether an entry lacks a member that the protocol requires.
func (l list) malformed(def jsontext.Value) bool {
	entry := gjson.ParseBytes(def)
	return entry.Get("name").Type != gjson.String || entry.Get(l.key).Type != gjson.String ||
		l.kind == Tools && !entry.Get("inputSchema").IsObject()
}
