// Package gate is the one way in which an agent's power widens: it asks, and a person signs.
//
// Whatever grants is worked out from the ledger and its signatures, never from
// the index, which only speeds up the list of what waits. Anyone may open a gate
// and write its text, so what acts on an approval checks that the approved gate
// is the one that it would have opened itself.
package gate

import (
	"errors"
	"fmt"
	"time"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
)

const idPrefix = "G-"

// A Status is where a gate stands.
type Status string

// A gate is pending until it becomes one of the others.
const (
	Pending   Status = "pending"
	Approved  Status = "approved"
	Rejected  Status = "rejected"
	Expired   Status = "expired"
	Withdrawn Status = "withdrawn"
)

// ErrNotFound reports an id that names no gate.
var ErrNotFound = errors.New("no such gate")

// Asked is what a person is shown, and the data of the event that opens a gate.
type Asked struct {
	Kind    string    `json:"kind"`
	Digest  string    `json:"digest"`
	Summary string    `json:"summary"`
	Detail  string    `json:"detail,omitempty"`
	Topic   string    `json:"topic,omitempty"`
	Subject string    `json:"subjectDigest,omitempty"`
	Once    bool      `json:"once,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// A Gate is one request and what became of it. Its text is an agent's: show it through package plain.
type Gate struct {
	ID     string `json:"gateId"`
	Status Status `json:"status"`
	Asked  `json:",embed"`

	TaskID  string    `json:"taskId,omitempty"`
	Project string    `json:"project,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Opened  time.Time `json:"opened"`

	Approver string `json:"approver,omitempty"` // who decided
	Reason   string `json:"reason,omitempty"`   // and why
	Used     bool   `json:"used,omitzero"`      // the approval has had its effect

	Request  ledger.Event `json:"-"`
	Decision ledger.Event `json:"-"`

	origin string
	asOf   int64 // its status takes in the events up to this one
}

// FromEvent returns the gate that e opens, as it was then.
func FromEvent(e ledger.Event) (Gate, error) {
	g := Gate{ID: e.GateID, Status: Pending, TaskID: e.TaskID, Project: e.Project, Agent: e.Agent, Opened: e.Time, Request: e, asOf: e.Seq}
	if e.Type != ledger.GateOpened || e.Decode(&g.Asked) != nil {
		return Gate{}, ErrNotFound
	}
	return g, nil
}

// lapses returns when an unused approval stops counting: as long after the expiry
// as the gate was open, so that one given at the last moment can still be used.
func (g *Gate) lapses() time.Time {
	if g.Expires.IsZero() {
		return time.Time{}
	}
	return g.Expires.Add(g.Expires.Sub(g.Opened))
}

func past(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

// apply moves g on by one event, or says why that event is a forgery.
func (g *Gate) apply(e ledger.Event, roster *approver.Roster) error {
	switch {
	case e.Type == ledger.GateUsed && g.Status == Approved:
		g.Used = true
	case e.Type == ledger.GateWithdrawn && g.Status == Pending:
		g.Status = Withdrawn
	case e.Type == ledger.GateDecided && g.Status != Pending:
		return fmt.Errorf("%s was %s before", g.ID, g.Status)
	case e.Type == ledger.GateDecided:
		d, key, err := g.CheckDecision(e, roster.Origin, roster.KeysAt(e.Seq)...)
		if err != nil {
			return err
		}
		g.Status, g.Reason, g.Approver, g.Decision = d.Verdict, d.Reason, roster.Name(key), e
	}
	return nil
}

// RequirePending fails unless the gate can still be decided.
func (g *Gate) RequirePending() error {
	if g.Status != Pending {
		return fmt.Errorf("%s is not pending: it was %s", g.ID, g.Status)
	}
	return nil
}
