package hook

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"warden/internal/audit"
	"warden/internal/config"
	"warden/internal/hook/event"
	"warden/internal/hook/rules"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/plain"
	"warden/internal/scan"
)

const (
	gateKind = "command"
	gateLife = 15 * time.Minute
	// ledgerTime bounds the wait for a ledger, which may be a database that is down.
	ledgerTime = 3 * time.Second
)

// before decides about a call that has not run yet.
func (r *run) before() (answer event.Answer) {
	for _, hit := range r.judge() {
		slog.Debug("rule", "id", hit.RuleID, "verdict", hit.Verdict, "shadow", hit.Shadow)
		switch {
		case hit.Shadow:
			r.record("shadow", hit.Verdict.String(), hit.RuleID, true)
		case r.hit != nil:
		case hit.Verdict >= event.Ask:
			r.hit = &hit
		default:
			r.hint(&answer, hit)
		}
	}
	switch {
	case r.hit == nil:
		return answer
	case r.hit.Verdict == event.Ask && canAsk(r.event):
		r.record("command", "ask", r.hit.RuleID, false)
		return event.Answer{Verdict: event.Ask, Reason: "Warden asks first " + objection(r.hit)}
	}
	return r.refuse()
}

func (r *run) judge() []rules.Hit {
	e := r.event
	call := rules.Call{Dir: e.Dir, Effects: effects(e), Marked: holdsMarker(e.Call), Wary: r.noted(planted), Carried: carried(e)}
	if e.Call.Tool == event.Shell {
		call.Command = e.Call.Command
	}
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		for _, effect := range call.Effects {
			slog.Debug("effect", "op", effect.Op, "on", safe(effect.String(), 400))
		}
	}
	return r.rules.Judge(call)
}

func (r *run) hint(answer *event.Answer, hit rules.Hit) {
	if r.event.TakesContext() && r.first(hit.RuleID) {
		answer.Verdict = event.Advise
		answer.Advise(strings.TrimSpace("Warden: " + safe(hit.Message, 500) + " " + hit.Remedy))
	}
}

// objection names the offending part, the rule, and what to do instead.
func objection(hit *rules.Hit) string {
	text := fmt.Sprintf("(rule %s): ", hit.RuleID)
	if hit.Snippet != "" {
		text += "`" + safe(hit.Snippet, 200) + "`. "
	}
	text += safe(hit.Message, 500)
	if hit.Target != "" {
		text = strings.TrimSuffix(text, ".") + " (" + safe(hit.Target, 200) + ")."
	}
	return strings.TrimSpace(text + " " + hit.Remedy)
}

// safe makes an agent's text fit to show: short, on one line and without secrets.
func safe(text string, length int) string { return plain.Line(ledger.Excerpt(text, length)) }

// refuse denies the call and opens a gate for it, unless a person has approved this very call.
func (r *run) refuse() event.Answer {
	e, hit := r.event, r.hit
	answer := event.Answer{Verdict: event.Deny, Reason: "Warden stopped this " + objection(hit)}
	exact := e.Call.Command
	if e.Call.Tool != event.Shell {
		exact = r.target() + "\n" + e.Call.Input.Raw
	}
	request := gate.Request{
		Kind: gateKind, Digest: gate.Digest(e.Dir, exact), TTL: gateLife, Once: true,
		Summary: "Run once: " + r.target(),
		Detail:  fmt.Sprintf("In %s:\n\n%s\n\nRule %s: %s", e.Dir, exact, hit.RuleID, hit.Message),
		Refusal: &ledger.Refusal{Source: "hook", Rule: hit.RuleID, Target: r.target(), Reason: hit.Message, Session: e.Session},
	}
	g, approved, err := consult(e, request)
	switch {
	case approved:
		slog.Debug("a person approved this call", "gate", g.ID)
		r.hit = nil
		return event.Answer{}
	case err != nil:
		answer.Reason += "\nNo gate could be opened for it: " + safe(err.Error(), 300)
	default:
		answer.Reason += fmt.Sprintf("\nDo not work around this. If it is really needed, ask the user to run `warden approve %s` "+
			"in their own terminal within %.0f minutes; the same call then passes once.", g.ID, gateLife.Minutes())
	}
	return answer
}

// consult uses up the approval of a request, or else opens its gate.
func consult(e *event.Event, request gate.Request) (g gate.Gate, approved bool, err error) {
	err = withLedger(e, func(ctx context.Context, l *ledger.Ledger) (err error) {
		// An approval that cannot be read is no approval, but the refusal is still worth recording.
		if g, approved, err = gate.Consume(ctx, l, request); !approved || err != nil {
			approved = false
			g, err = gate.Open(ctx, l, request)
		}
		return err
	})
	return g, approved, err
}

func withLedger(e *event.Event, work func(context.Context, *ledger.Ledger) error) error {
	l, err := ledger.Open(config.Absolute(e.Dir))
	if err != nil {
		return err
	}
	defer l.Close()
	l.Agent = cmp.Or(l.Agent, string(e.Host))
	ctx, cancel := context.WithTimeout(context.Background(), ledgerTime)
	defer cancel()
	return work(ctx, l)
}

// record puts routine activity in the audit log. A log that cannot be written stops nothing.
func (r *run) record(kind, action, rule string, allowed bool) {
	log, err := audit.Open()
	if err == nil {
		defer log.Close()
		err = log.Record(audit.Event{
			Type: kind, Action: action, Resource: safe(r.target(), 300), Rule: rule, Allowed: allowed,
			Project: config.Project(r.event.Dir), Agent: string(r.event.Host),
		})
	}
	if err != nil {
		slog.Debug("the audit log was not written", "error", err)
	}
}

// holdsMarker reports whether a call would save or send text that Warden altered.
func holdsMarker(c event.Call) bool {
	switch {
	case c.Tool == event.Read || c.Tool == event.Search || c.Tool == event.Upload || c.Tool == event.OtherTool:
		return false
	case c.Name == "apply_patch":
		for _, file := range event.ParsePatch(c.Command) {
			if scan.HasMarker(file.Added) {
				return true
			}
		}
		return false
	case c.Input.Get("new_string").Exists(): // Taking a marker out of a file is welcome.
		return scan.HasMarker(c.Input.Get("new_string").Str)
	}
	return scan.HasMarkerInJSON([]byte(c.Input.Raw))
}
