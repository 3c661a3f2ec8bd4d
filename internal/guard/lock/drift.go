package lock

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/finding"
	"warden/internal/guard/digest"
	"warden/internal/guard/worddiff"
	"warden/internal/plain"
)

// Drift returns how now differs from old, by target and then rule. The locks may be of different levels.
func Drift(old, now *Lock) []finding.Record {
	d := drift{old: old, now: now, oldTools: old.toolsByName(), nowTools: now.toolsByName(), full: old.Full() && now.Full()}
	if old.Server.Digest != now.Server.Digest {
		r := d.add("server-identity", launchTarget, "The server is started or reached in another way", "", "")
		// Not between two files, nor from mcp-warden's locks, which keep a command line's secrets.
		if d.full && now.data == nil {
			r.Diff = worddiff.Text(old.Server.line(), now.Server.line()) + "\n"
		}
	}
	for _, c := range d.changes() {
		d.entry(c)
	}
	before, after := old.Inspections(), now.Inspections()
	for _, t := range now.Tools {
		if a, b := before[t.Name], after[t.Name]; !bytes.Equal(digest.Canonical(a), digest.Canonical(b)) && d.oldTools[t.Name] != nil {
			d.add("inspection-policy-modified", "tools/"+t.Name, "What the result scan expects of the tool changed", "", diff(worddiff.JSON(a, b)))
		}
	}
	d.bookkeeping()
	slices.SortStableFunc(d.records, func(a, b finding.Record) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.DriftClass(), b.DriftClass()))
	})
	return d.records
}

// toolsByName holds the last entry of each name.
func (l *Lock) toolsByName() map[string]*digest.Tool {
	tools := make(map[string]*digest.Tool, len(l.Tools))
	for i, t := range l.Tools {
		tools[t.Name] = &l.Tools[i]
	}
	return tools
}

// A drift collects the differences between two locks.
type drift struct {
	old, now           *Lock
	oldTools, nowTools map[string]*digest.Tool
	full               bool // both hold their definitions
	records            []finding.Record
}

// changes returns the entries that differ, with as much of their text as is known.
func (d *drift) changes() Changes {
	if d.full {
		return compareDefinitions(&d.old.Block.Definitions, &d.now.Block.Definitions)
	}
	changes := compareDigests(d.old, d.now)
	if sent := d.now.definitions(); sent != nil && len(changes) > 0 {
		texts := map[string]jsontext.Value{}
		for id, def := range sent.all {
			texts[id.Target()] = def
		}
		for i, c := range changes {
			changes[i].New = texts[c.Target()]
		}
	}
	return changes
}

func (d *drift) add(class, target, message, detail, diff string) *finding.Record {
	d.records = append(d.records, finding.Record{
		Finding: finding.Finding{
			RuleID: finding.DriftPrefix + strings.ToUpper(class), Severity: severityOf(class), Target: forReview(target), Message: forReview(message),
		},
		Detail: forReview(detail), Diff: diff,
	})
	return &d.records[len(d.records)-1]
}

// bookkeeping reports on the approval, and on a lock that contradicts itself.
func (d *drift) bookkeeping() {
	old, now := d.old, d.now
	changed := len(d.records) > 0
	// A live lock that agrees with old in every digest has shown that they describe the definitions.
	sound := func(l *Lock) bool {
		return l.data == nil || l.Level < 4 || l.addsUp() && (now.data == nil && now.Overall == l.Overall && now.Server.same(l.Server) || l.describes())
	}
	if !changed && (!sound(old) || !sound(now)) {
		d.add("digest-mismatch-unexplained", "lock/overall_digest", "The lock's digests do not follow from its entries, so it was edited by hand", "", "")
	}
	// A second copy of an entry changes the overall digest and nothing else.
	changed = changed || !d.full && (len(old.Tools) != len(now.Tools) || len(old.Resources) != len(now.Resources) || len(old.Prompts) != len(now.Prompts))
	if old.stale() || changed && old.Pin.Approved && old.Pin.ApprovedDigest != nil {
		d.add("unapproved-change", "pin/approved_digest", fmt.Sprintf("This is not what %s approved", plain.Clip(orEmpty(old.Pin.Approver), 80)), "", "")
		if old.Level < max(3, now.Level) {
			d.add("schema-version-migrated", "pin/approved_digest", fmt.Sprintf("The lock is of the older level %d", old.Level), "", "")
		}
	}
}

func (d *drift) entry(c Change) {
	var edits []worddiff.Edit
	if c.State != Removed || c.Kind == Instructions {
		edits = c.edits()
	}
	if c.Kind == Instructions {
		d.add("instructions-modified", c.Target(), "The server's instructions to the model changed", "", diff(edits))
		return
	}
	lists := (&Definitions{}).lists()
	noun := lists[slices.IndexFunc(lists, func(l list) bool { return l.kind == c.Kind })].noun
	switch {
	case c.State == Added:
		d.add(noun+"-added", c.Target(), "A new "+noun+" appeared", "", diff(edits))
	case c.State == Removed:
		d.add(noun+"-removed", c.Target(), "The "+noun+" is gone", "", "")
	case c.Kind == Tools:
		d.tool(c, edits)
	default:
		r := d.add(noun+"-modified", c.Target(), "The "+noun+" changed", "", diff(edits))
		if d.full && !slices.ContainsFunc(edits, func(e worddiff.Edit) bool { return e.Path[0] != "size" && e.Path[0] != "mimeType" }) {
			r.Severity = finding.Low
		}
	}
}

// Unpinned returns the drift of a server that is in a client's file and has no lock.
func Unpinned(file string) finding.Record {
	r := new(drift).add("server-added", launchTarget, "The server has no lock, and was not started", "", "")
	r.File = file
	return *r
}
