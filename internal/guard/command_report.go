package guard

import (
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/guard/lock"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// judge reports what the scan found, and refuses a result that redaction alone may not mend.
func (c *Command) judge(call *call, answer *mcp.Message, report scan.Report) (refusal *Refusal) {
	if c == nil {
		return nil
	}
	c.inspected.Add(1)
	if c.Record != nil {
		answer.ID = call.request.ID()
		c.record(&mcp.Message{ID: answer.ID, Method: call.method, Params: call.params}, answer)
	}
	for i, f := range report.Findings {
		mended := f.RuleID == scan.RuleANSI || f.RuleID == scan.RuleSecretEcho && c.Redact
		if f.Action != scan.Modified || mended {
			continue
		}
		report.Findings[i].Action = scan.Blocked
		if refusal == nil {
			refusal = call.refuse(stageResponse, f.Finding)
		}
	}
	c.report("s2c", call.request.ID(), call.event.Resource, report.Findings...)
	return refusal
}

var secretsOnly = sync.OnceValue(func() *scan.Scanner {
	s, _ := scan.New(scan.Options{NoBlockANSI: true, NoBlockExfilDomain: true}) // Only a list file can fail.
	return s
})

// record writes a call in the format that `warden inspect` reads.
func (c *Command) record(request, answer *mcp.Message) {
	asked, _ := secretsOnly().JSON(request.Append(nil), scan.Inspection{})
	answered, _ := secretsOnly().JSON(answer.Append(nil), scan.Inspection{})
	// One write, so that calls that end together keep their lines whole.
	_, _ = fmt.Fprintf(c.Record, `{"direction":"c2s","frame":%s}`+"\n"+`{"direction":"s2c","frame":%s}`+"\n", asked, answered)
}

func (c *Command) report(direction string, id jsontext.Value, tool string, found ...scan.Finding) {
	for _, f := range found {
		record := f.Record(tool, id)
		record.Traffic.Direction = direction
		c.Log.Add(record)
	}
	c.Log.Flush()
}

// Inspected returns how many answers have been scanned.
func (c *Command) Inspected() int { return int(c.inspected.Load()) }

// judgeList refuses a list that differs from the lock.
func (c *Command) judgeList(s *Server, r *mcp.Request, v *View, kind string) error {
	if c == nil {
		return nil
	}
	differing := 0
	for id, state := range v.withheld {
		if id.Kind == kind && (kind != lock.Resources || state != lock.Added) {
			differing++
		}
	}
	if differing == 0 {
		return nil
	}
	f := driftFinding(fmt.Sprintf("the server's list of %s differs from the lock in %d places", kind, differing), v.Gate)
	return c.enforce(r, &Refusal{Finding: f, Stage: stageList}, s.path.Scanner.Options().BlocksDrift())
}

// enforce reports a refusal, and returns it if it is to block.
func (c *Command) enforce(r *mcp.Request, refusal *Refusal, blocks bool) error {
	if c == nil {
		return refusal
	}
	f := scan.Finding{Finding: refusal.Finding, Tier: scan.Block, Action: scan.Blocked, Block: -1}
	if !blocks {
		f.Action = scan.Shadowed
	}
	direction := "s2c"
	if refusal.Stage == stageRequest {
		direction = "c2s"
	}
	c.report(direction, r.ID(), refusal.Name, f)
	if !blocks {
		return nil
	}
	return refusal
}
