package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warden/internal/durable"
	"warden/internal/ledger"
	"warden/internal/scan"
)

const (
	maxDetail  = 512 << 10
	maxSummary = 500
	maxPending = 1000 // of one kind
)

// A Request asks a person for something.
type Request struct {
	Kind string // such as "command"; it picks the effect of an approval
	// Digest identifies the thing asked: a project has one pending gate per kind and
	// digest. Use [Digest] on anything secret. If empty, it is that of Subject.
	Digest  string
	Summary string // one line; secrets are masked
	Detail  string // all that the person must see, such as a diff; secrets are masked
	// Subject is what the effect needs. It stays on this machine, outside the ledger.
	Subject []byte
	// Topic, if set, withdraws the older pending gates of this kind and topic, in every project.
	Topic string
	TTL   time.Duration // zero never expires
	// Once makes the approval one that [Consume] can use, a single time.
	Once   bool
	TaskID string
	// Refusal, if set, is recorded with the same write, even if no gate can be opened.
	Refusal *ledger.Refusal
}

func (req *Request) asked() (Asked, error) {
	a := Asked{Kind: req.Kind, Digest: req.Digest, Topic: req.Topic, Once: req.Once}
	if req.Subject != nil {
		if a.Subject = Digest(string(req.Subject)); a.Digest == "" {
			a.Digest = a.Subject
		}
	}
	if a.Kind == "" || a.Digest == "" {
		return a, errors.New("a gate needs a kind and a digest")
	}
	if len(req.Detail) > maxDetail {
		return a, fmt.Errorf("a request of %d bytes is too long for a person to review; the limit is %d", len(req.Detail), maxDetail)
	}
	if req.Once {
		if err := Reviewable(nil, req.Detail); err != nil {
			return a, err
		}
	}
	// A gate is later compared with its request, so the text must survive storage as it is.
	a.Summary, a.Detail = validText(ledger.Excerpt(req.Summary, maxSummary)), validText(scan.Mask(req.Detail))
	return a, nil
}

// Reviewable fails for a command line or other texts that are to be run, if masking their secrets could hide a part that runs from the person.
func Reviewable(argv []string, texts ...string) error {
	if scan.MaskArgsHidesCode(argv) || slices.ContainsFunc(texts, scan.MaskHidesCode) {
		return errors.New("a part that looks like a secret holds spaces or shell syntax, so it can be neither shown nor left out of what a person reviews; " +
			"pass the secret in a variable or a file instead")
	}
	return nil
}

func validText(s string) string { return string([]rune(s)) }

// Open returns the pending gate for a request, and opens one if there is none.
func Open(ctx context.Context, l *ledger.Ledger, req Request) (g Gate, err error) {
	asked, invalid := req.asked()
	var (
		r        *reader
		ix       *index
		declined error
	)
	err = l.Update(ctx, func(tx *ledger.Tx) (err error) {
		g, r = Gate{}, &reader{l: l, head: tx.Head}
		if ix, err = r.index(ctx); err != nil {
			return err
		}
		if declined = invalid; declined == nil {
			if g, err = r.open(ctx, tx, ix, &req, asked); errors.Is(err, errFull) {
				declined = err
			} else if err != nil {
				return err
			}
		}
		if _, missing := g.ReadSubject(); missing != nil && g.Subject == asked.Subject {
			if err := durable.WriteFile(g.subjectPath(), req.Subject, 0o600); err != nil {
				return err
			}
		}
		if req.Refusal != nil {
			entry := req.Refusal.Entry()
			entry.GateID = g.ID
			_, err = tx.Append(entry)
		}
		return err
	})
	if err != nil {
		if req.Refusal != nil {
			err = l.Postpone(*req.Refusal, err)
		}
		return Gate{}, err
	}
	r.save(ix)
	return g, declined
}

var errFull = fmt.Errorf("%d gates of this kind are waiting already; a person has to clear some, see 'warden gates'", maxPending)

func (r *reader) open(ctx context.Context, tx *ledger.Tx, ix *index, req *Request, asked Asked) (Gate, error) {
	want := newSlot(&Gate{Asked: asked, Project: r.l.Project})
	var older []int64
	waiting := 0
	for _, s := range ix.slots {
		switch {
		case !s.pending() || s.kind != want.kind:
		case s.key == want.key:
			return r.opened(ctx, r.head.ID(idPrefix, s.seq))
		case asked.Topic != "" && s.topic == want.topic:
			older = append(older, s.seq)
		default:
			waiting++
		}
	}
	if waiting >= maxPending {
		return Gate{}, errFull
	}
	for _, seq := range older {
		if _, err := r.record(ctx, tx, ix, ledger.Entry{Type: ledger.GateWithdrawn, GateID: tx.ID(idPrefix, seq), TaskID: req.TaskID}); err != nil {
			return Gate{}, err
		}
	}
	if req.TTL != 0 {
		asked.Expires = time.Now().Add(req.TTL).UTC()
	}
	e, err := r.record(ctx, tx, ix, ledger.Entry{Type: ledger.GateOpened, GateID: tx.NextID(idPrefix), TaskID: req.TaskID, Data: asked})
	if err != nil {
		return Gate{}, err
	}
	g, err := FromEvent(e)
	g.origin = tx.Origin
	return g, err
}

// record appends an event about a gate, and keeps the index in step.
func (r *reader) record(ctx context.Context, tx *ledger.Tx, ix *index, entry ledger.Entry) (ledger.Event, error) {
	e, err := tx.Append(entry)
	if err != nil {
		return e, err
	}
	r.head = tx.Head
	return e, r.fold(ctx, ix, e)
}

// settle appends an event about g, if allowed agrees once g is brought up to date under the lock.
func (r *reader) settle(ctx context.Context, g *Gate, entry ledger.Entry, allowed func() error) error {
	var ix *index
	entry.GateID, entry.TaskID, entry.Project = g.ID, g.TaskID, g.Project
	before, origin := *g, r.head.Origin
	err := r.l.Update(ctx, func(tx *ledger.Tx) (err error) {
		if *g = before; tx.Origin != origin {
			return errors.New("the ledger was restarted meanwhile")
		}
		if err := errors.Join(r.moveTo(ctx, &tx.Head), r.follow(ctx, g)); err != nil {
			return err
		}
		if err := allowed(); err != nil {
			return err
		}
		if ix, err = r.index(ctx); err != nil {
			return err
		}
		e, err := r.record(ctx, tx, ix, entry)
		if err != nil {
			return err
		}
		return g.apply(e, r.roster)
	})
	if err == nil {
		r.save(ix)
	}
	return err
}
