package lock

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/guard/digest"
	"warden/internal/guard/surface"
	"warden/internal/guard/worddiff"
	"warden/internal/plain"
)

// A State is what became of an entry.
type State string

// The states. An unchanged entry has no [Change].
const (
	Changed State = "changed"
	Added   State = "added"
	Removed State = "removed"
)

// A Change is one entry that is not as it was pinned.
type Change struct {
	ID    `json:",embed"`
	State State          `json:"state"`
	Old   jsontext.Value `json:"old,omitzero"` // nil if it was added, or the lock holds only digests
	New   jsontext.Value `json:"new,omitzero"` // nil if it was removed
}

// Changes are in order of kind and name.
type Changes []Change

// Compare returns the entries of live that are not as pinned. A lock that is not
// [Lock.Full] answers only for what its level covers. An entry that is sent twice
// has changed if either copy has. Neither the launch nor skill folders are compared.
func (l *Lock) Compare(server config.Server, live *surface.Surface) Changes {
	if l.Full() {
		now := definitions(live, newMasker(server))
		now.Folders = l.Block.Folders
		return compareDefinitions(&l.Block.Definitions, &now)
	}
	now := definitions(live, nil)
	changes := compareDigests(l, &Lock{Level: l.Level, Entries: now.hashes(l.Level)})
	if len(changes) == 0 {
		return nil
	}
	byTarget := map[string][]Change{}
	for id, def := range now.all {
		byTarget[id.Target()] = append(byTarget[id.Target()], Change{ID: id, New: def})
	}
	var named Changes // under the names that the server uses, which for resources are not normalised
	for _, c := range changes {
		if c.State == Removed {
			named = append(named, c)
		}
		for _, sent := range byTarget[c.Target()] {
			sent.State = c.State
			named = append(named, sent)
		}
	}
	return named.sorted()
}

func (changes Changes) sorted() Changes {
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return slices.CompactFunc(changes, func(a, b Change) bool { return a.ID == b.ID })
}

func compareDefinitions(before, after *Definitions) (changes Changes) {
	pinned, seen := map[ID]jsontext.Value{}, map[ID]bool{}
	for id, def := range before.all {
		pinned[id] = def
	}
	for id, def := range after.all {
		seen[id] = true
		if old, ok := pinned[id]; !ok {
			changes = append(changes, Change{id, Added, nil, def})
		} else if !sameDefinition(old, def) {
			changes = append(changes, Change{id, Changed, old, def})
		}
	}
	for id, old := range pinned {
		if !seen[id] {
			changes = append(changes, Change{id, Removed, old, nil})
		}
	}
	return changes.sorted()
}

// sameDefinition tries the cheapest test first.
func sameDefinition(a, b []byte) bool {
	return bytes.Equal(a, b) || bytes.Equal(digest.Canonical(a), digest.Canonical(b)) ||
		plain.Nesting(b) <= maxNesting && jsontext.Value(b).IsValid(jsontext.AllowInvalidUTF8(true)) && len(worddiff.JSON(a, b)) == 0
}

// compareDigests compares what both locks' levels cover. Inspection blocks are left out.
func compareDigests(a, b *Lock) (changes Changes) {
	level := min(a.Level, b.Level)
	before, after := a.versions(level), b.versions(level)
	for id, copies := range after {
		if before[id] == nil {
			changes = append(changes, Change{ID: id, State: Added})
		} else if !sameCopies(before[id], copies) {
			changes = append(changes, Change{ID: id, State: Changed})
		}
	}
	for id := range before {
		if after[id] == nil {
			changes = append(changes, Change{ID: id, State: Removed})
		}
	}
	return changes.sorted()
}

// versions returns, for each copy of each entry, a text that changes with what the level covers of it.
func (l *Lock) versions(level int) map[ID][]string {
	all := map[ID][]string{}
	add := func(id ID, parts ...string) { all[id] = append(all[id], strings.Join(parts, "\x00")) }
	for _, t := range l.Tools {
		if level < 4 {
			t.Annotations, t.Output = "", ""
		}
		add(ID{Tools, t.Name}, t.Description, t.Input, t.Annotations, t.Output)
	}
	for _, r := range l.Resources {
		add(ID{Resources, r.URI}, r.Description, orEmpty(r.Name), orEmpty(r.MIMEType))
	}
	for _, p := range l.Prompts {
		add(ID{Prompts, p.Name}, p.Description, p.Arguments)
	}
	return all
}

// sameCopies reports whether each copy was pinned, and the last, which is the one that counts, is still the last.
func sameCopies(pinned, copies []string) bool {
	known := slices.Sorted(slices.Values(pinned))
	return copies[len(copies)-1] == pinned[len(pinned)-1] && !slices.ContainsFunc(copies, func(version string) bool {
		_, found := slices.BinarySearch(known, version)
		return !found
	})
}
