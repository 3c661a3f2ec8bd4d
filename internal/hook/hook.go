// Package hook answers the events that assistants send to `warden hook`.
//
// Before a tool runs, it fails closed: whatever goes wrong, the call is refused
// and the refusal says why. On every other event it stays out of the way. It
// never grants anything, so the assistant's own permissions still apply.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"warden/internal/config"
	"warden/internal/hook/event"
	"warden/internal/hook/rules"
	"warden/internal/ledger"
)

const (
	maxPayload = 64 << 20
	// Twice patience is less than the time that an assistant is told to wait, because Gemini runs a call whose hook timed out.
	patience = 8 * time.Second
)

// A Hook handles one event of one assistant.
type Hook struct {
	Host event.Host
	// Started, if set, is called when a session starts. It returns a notice for the person and context for the model.
	Started func(host event.Host, dir string) (notice, context string)
}

// A run is the handling of one event.
type run struct {
	event *event.Event
	rules *rules.Set
	hit   *rules.Hit // the rule behind an Ask or a Deny, if there is one
}

// Run reads one event and writes the answer.
func (h Hook) Run(in io.Reader, out io.Writer) error {
	var answer event.Answer
	e, err := h.read(in)
	if err == nil {
		answer = h.answer(e)
	} else if e.Kind == event.BeforeTool {
		answer = refuseUnread(e, err)
	}
	slog.Debug("answer", "event", e.Name, "verdict", answer.Verdict, "error", err)
	reply, err := answer.Render(e)
	if err == nil && len(reply) > 0 {
		_, err = out.Write(reply)
	}
	return err
}

// read returns the event, or with an error the one that the payload seems to be.
func (h Hook) read(in io.Reader) (e *event.Event, err error) {
	var payload strings.Builder
	if _, err = io.Copy(&payload, io.LimitReader(in, maxPayload+1)); payload.Len() > maxPayload {
		err = fmt.Errorf("the event is %w", config.TooLarge(maxPayload))
	}
	if err == nil {
		e, err = event.Decode(h.Host, payload.String())
	}
	if err != nil {
		e = event.Guess(h.Host, payload.String())
	}
	return e, err
}

// failure is the refusal when Warden itself has failed.
func failure(err error) event.Answer {
	return event.Answer{Verdict: event.Deny, Reason: fmt.Sprintf("Warden could not check this call, so it did not run: %v. "+
		"If this happens again, tell the user to run `warden doctor`.", err)}
}

// refuseUnread records the refusal of an event that cannot be read. With no call to name, it opens no gate.
func refuseUnread(e *event.Event, cause error) event.Answer {
	err := withLedger(e, func(ctx context.Context, l *ledger.Ledger) error {
		return l.Refuse(ctx, ledger.Refusal{Source: "hook", Rule: "warden.failure", Target: "an event that could not be read", Reason: cause.Error()})
	})
	if err != nil {
		slog.Debug("the ledger was not written", "error", err)
	}
	return failure(cause)
}

// failed is [failure] for an event that could be read. Its call gets a gate, so that a fault in Warden is no dead end.
func failed(e *event.Event, cause error) event.Answer {
	if e.Kind != event.BeforeTool {
		return event.Answer{}
	}
	r := &run{event: e, hit: new(rules.Find("warden.failure").Hit("", cause.Error()))}
	answer, err := guarded(patience, r.refuse)
	if err != nil {
		return failure(cause)
	}
	return answer
}

func (h Hook) answer(e *event.Event) event.Answer {
	e.Dir = config.Absolute(e.Dir)
	r := &run{event: e}
	answer, err := guarded(patience, func() event.Answer { return h.decide(r) })
	if err != nil {
		return failed(e, err)
	}
	// The verdict stands, whatever becomes of the advice.
	followed, err := guarded(patience, func() event.Answer {
		a := answer
		r.follow(&a)
		return a
	})
	if err != nil {
		return answer
	}
	return followed
}

func (h Hook) decide(r *run) (answer event.Answer) {
	e := r.event
	r.rules = rules.Load(e.Dir)
	switch e.Kind {
	case event.BeforeTool:
		answer = r.before()
		r.reportProblems(&answer)
	case event.AfterTool:
		answer = r.after()
	case event.Prompt:
		r.prompted()
	case event.Permission:
		r.record("permission", e.Name, "", true)
	case event.SessionStart:
		expireNotes()
		if h.Started != nil {
			answer.Notice, answer.Context = h.Started(h.Host, e.Dir)
		}
		r.reportProblems(&answer)
	}
	return answer
}

// guarded turns a panic or a hang in work into an error. Work that hangs ends with the process.
func guarded(limit time.Duration, work func() event.Answer) (event.Answer, error) {
	done, broke := make(chan event.Answer, 1), make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Debug("panic", "cause", cause, "stack", string(debug.Stack()))
				broke <- fmt.Errorf("internal error: %v", cause)
			}
		}()
		done <- work()
	}()
	select {
	case answer := <-done:
		return answer, nil
	case err := <-broke:
		return event.Answer{}, err
	case <-time.After(limit):
		return event.Answer{}, fmt.Errorf("no verdict after %v", limit)
	}
}

// reportProblems tells the person, once in a session, of each rules file that is broken.
func (r *run) reportProblems(answer *event.Answer) {
	for _, problem := range r.rules.Problems {
		if r.first(problem.Error()) {
			text := "Warden: " + safe(problem.Error(), 400) + ". The built-in rules, and that file's last good version, stay in force."
			answer.Notice = strings.TrimSpace(answer.Notice + "\n" + text)
		}
	}
}

// target names a call for a record.
func (r *run) target() string {
	switch c := r.event.Call; c.Tool {
	case event.Shell:
		return c.Command
	case event.MCP:
		return c.Server + "/" + c.Target
	default:
		return strings.TrimSpace(cmp.Or(c.Name, r.event.Name) + " " + strings.Join(c.Paths, " "))
	}
}
