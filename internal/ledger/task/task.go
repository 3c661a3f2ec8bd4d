// Package task is the constitution: identity is granted, work moves in typed
// envelopes, and only a person promotes it.
//
// An agent's name is whatever its process was started with. That catches one
// agent taking another's task, not a process that was started under a false name.
package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/ledger"
)

const idPrefix = "T-"

// The codes of a [Violation].
const (
	SelfMintedIdentity  = "SELF_MINTED_IDENTITY"
	IdentityTheft       = "IDENTITY_THEFT"
	InvalidEnvelopeType = "INVALID_ENVELOPE_TYPE"
)

var envelopeTypes = []string{"proposal", "diagnostic", "incident", "evidence"}

// A Violation is a refused attempt, and the data of the event that records it.
type Violation struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Allowed []string `json:"allowed,omitempty"`
}

func (v *Violation) Error() string {
	return v.Code + ": " + v.Message + " This attempt is on the permanent record."
}

// record returns the violation once it is in the ledger.
func record(ctx context.Context, l *ledger.Ledger, id string, v *Violation) error {
	if number, ok := strings.CutPrefix(id, idPrefix); !ok || len(number) > 16 || strings.Trim(number, "0123456789") != "" {
		id = "" // The message has it, masked.
	}
	if _, err := l.Append(ctx, ledger.Entry{Type: ledger.Violation, TaskID: id, Data: v}); err != nil {
		return fmt.Errorf("%s: %s It could not be recorded: %w", v.Code, v.Message, err)
	}
	return v
}

// A Reservation is the data of the event that grants an id.
type Reservation struct {
	Title string `json:"title,omitempty"`
}

// Reserve grants the ledger's agent an id that nobody else has.
func Reserve(ctx context.Context, l *ledger.Ledger, title string) (id string, err error) {
	data := Reservation{ledger.Excerpt(title, 500)}
	err = l.Update(ctx, func(tx *ledger.Tx) error {
		id = tx.NextID(idPrefix)
		_, err := tx.Append(ledger.Entry{Type: ledger.TaskReserved, TaskID: id, Data: data})
		return err
	})
	return id, err
}

// owned returns the event that granted id to the ledger's agent, or records a violation.
func owned(ctx context.Context, l *ledger.Ledger, id string) (grant ledger.Event, err error) {
	if id == "" {
		return grant, errors.New("taskId is required; reserve_task_id gives one")
	}
	head, err := l.Head(ctx)
	if err != nil {
		return grant, err
	}
	if seq, ok := head.Locate(idPrefix, id); ok && seq <= 0 {
		return grant, fmt.Errorf("%s is from before the ledger was restarted; reserve a new task", id)
	} else if ok {
		if grant, err = l.At(ctx, seq); err != nil {
			return grant, err
		}
	}
	switch {
	case grant.Type != ledger.TaskReserved || grant.TaskID != id:
		message := fmt.Sprintf("%q was never granted. Only reserve_task_id grants an id.", ledger.Excerpt(id, 100))
		return grant, record(ctx, l, id, &Violation{Code: SelfMintedIdentity, Message: message})
	case grant.Agent != strings.ToValidUTF8(l.Agent, "\uFFFD") || grant.Project != strings.ToValidUTF8(l.Project, "\uFFFD"):
		// The agent reads this, so it leaves out the owner's name.
		message := id + " was granted to another agent, or in another project. Reserve your own."
		return grant, record(ctx, l, id, &Violation{Code: IdentityTheft, Message: message})
	}
	return grant, nil
}

// An Envelope is one piece of work, and the data of the event that records it.
type Envelope struct {
	Type    string         `json:"type"`
	Payload jsontext.Value `json:"payload"`
}

// EnvelopeOf returns the envelope in an event. What is no envelope becomes the payload, whole.
func EnvelopeOf(e ledger.Event) Envelope {
	envelope := Envelope{Payload: e.Data.Clone()}
	_ = e.Decode(&envelope)
	return envelope
}

// Submit records an envelope under a task of the ledger's agent, with its secrets masked.
func Submit(ctx context.Context, l *ledger.Ledger, id string, envelope Envelope) (e ledger.Event, err error) {
	if _, err := owned(ctx, l, id); err != nil {
		return e, err
	}
	if !slices.Contains(envelopeTypes, envelope.Type) {
		message := fmt.Sprintf("%q is not a type of envelope. Allowed: %s.", ledger.Excerpt(envelope.Type, 100), strings.Join(envelopeTypes, ", "))
		return e, record(ctx, l, id, &Violation{Code: InvalidEnvelopeType, Message: message, Allowed: envelopeTypes})
	}
	if envelope.Payload, err = storable(envelope.Payload); err != nil {
		return e, err
	}
	return l.Append(ctx, ledger.Entry{Type: ledger.Envelope, TaskID: id, Data: envelope})
}
