package lock

import (
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/guard/digest"
	"warden/internal/scan"
)

// A Waiver accepts one rule's findings on one target, for as long as the target stays as it is.
type Waiver struct {
	RuleID string `json:"rule_id"`
	Target string `json:"target"`
	Reason string `json:"reason"`
	Digest string `json:"digest"`
}

// Waive accepts a finding. l must be [Lock.Full].
func (l *Lock) Waive(rule, target, reason string) error {
	switch {
	case !l.Full():
		return config.Invalid("a lock that holds only digests cannot hold a waiver; replace it with 'warden pin'")
	case strings.TrimSpace(reason) == "":
		return config.Invalid("a waiver needs a reason")
	case !slices.ContainsFunc(l.Findings, func(f Finding) bool { return f.RuleID == rule && f.Target == target }):
		return config.Invalid("the lock has no finding %s on %s", rule, target)
	}
	l.Unwaive(rule, target)
	l.Block.Waivers = append(l.Block.Waivers, Waiver{rule, target, scan.Mask(reason), l.targetDigests()[target]})
	return nil
}

// Unwaive withdraws a waiver, and reports whether there was one.
func (l *Lock) Unwaive(rule, target string) bool {
	if !l.Full() {
		return false
	}
	count := len(l.Block.Waivers)
	l.Block.Waivers = slices.DeleteFunc(l.Block.Waivers, func(w Waiver) bool { return w.RuleID == rule && w.Target == target })
	return len(l.Block.Waivers) < count
}

func (l *Lock) targetDigests() map[string]string {
	digests := map[string]string{launchTarget: l.Server.Digest}
	for id, def := range l.Block.all {
		digests[id.Target()] = digest.Raw(string(def))
	}
	return digests
}

// Records returns the static findings, each with the reason if it is waived.
func (l *Lock) Records() []finding.Record {
	reasons := map[[2]string]string{}
	if l.Full() && len(l.Block.Waivers) > 0 {
		digests := l.targetDigests()
		for _, w := range l.Block.Waivers {
			if digests[w.Target] == w.Digest {
				reasons[[2]string{w.RuleID, w.Target}] = w.Reason
			}
		}
	}
	records := make([]finding.Record, len(l.Findings))
	for i, f := range l.Findings {
		records[i] = finding.Record{
			Finding: finding.Finding{RuleID: f.RuleID, Severity: f.Severity, Target: f.Target, Message: f.Message, Snippet: f.Snippet},
			Waiver:  reasons[[2]string{f.RuleID, f.Target}],
		}
	}
	return records
}

// Poisoned returns the entries whose text is an attack on the model, with the findings that say so. Waived ones are left out.
func (l *Lock) Poisoned() map[ID][]finding.Finding {
	byTarget, poisoned := map[string][]finding.Finding{}, map[ID][]finding.Finding{}
	for _, r := range l.Records() {
		if r.Waiver == "" && r.RuleID == scan.RulePoisoned {
			byTarget[r.Target] = append(byTarget[r.Target], r.Finding)
		}
	}
	if len(byTarget) > 0 && l.Full() {
		for id := range l.Block.all {
			if findings := byTarget[id.Target()]; findings != nil {
				poisoned[id] = findings
			}
		}
	}
	return poisoned
}
