package lock

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"warden/internal/config"
	"warden/internal/guard/digest"
)

// A Pin says who made a lock and who approved it. The names are self-declared; only a signature proves one.
type Pin struct {
	CreatedAt      string        `json:"created_at"`
	Version        string        `json:"warden_version"`
	Protocol       string        `json:"mcp_protocol_version"`
	Approved       bool          `json:"approved"`
	Approver       *string       `json:"approver"`
	ApprovedAt     *string       `json:"approved_at"`
	ApprovedDigest *string       `json:"approved_digest"`
	Provenance     int           `json:"provenance_version"`
	Pinner         *Pinner       `json:"pinner"`
	Attestations   []Attestation `json:"attestations"`
	RotatedAt      *string       `json:"rotated_at"`
	Rotations      int           `json:"rotation_count"`
}

// A Pinner is the program and the person that last wrote a lock.
type Pinner struct {
	Tool        string  `json:"tool"`
	Version     string  `json:"tool_version"`
	Actor       *string `json:"actor"`
	Environment *string `json:"environment"`
}

// An Attestation is somebody's word for a lock.
type Attestation struct {
	Actor     string  `json:"actor"`
	Role      string  `json:"role"`
	Method    string  `json:"method"`
	CreatedAt string  `json:"created_at"`
	Digest    string  `json:"bound_digest"`
	Note      *string `json:"note"`
	Bundle    *string `json:"signature_bundle"`
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func newPinner() *Pinner {
	return &Pinner{"warden", config.Version, optional(os.Getenv("WARDEN_ACTOR")), optional(os.Getenv("WARDEN_ENV"))}
}

func newPin() Pin {
	return Pin{CreatedAt: now(), Version: config.Version, Provenance: 1, Pinner: newPinner()}
}

func (l *Lock) attest(actor, role, method, note, bundle string) {
	l.Pin.Attestations = append(l.Pin.Attestations, Attestation{actor, role, method, now(), l.Overall, optional(note), optional(bundle)})
}

// Approve records that a person has accepted l as it is.
func (l *Lock) Approve(approver, note string) {
	l.Pin.Approved, l.Pin.Approver, l.Pin.ApprovedAt, l.Pin.ApprovedDigest = true, &approver, new(now()), new(l.Overall)
	if l.Full() {
		l.Block.Approved = l.contentDigest()
	}
	l.attest(approver, "approver", "manual", note, "")
}

// Signed records that a signature will be put in the named file beside l.
func (l *Lock) Signed(actor, method, file string) {
	l.Pin.Provenance = 2
	l.attest(actor, "signer", method, "", file)
}

// contentDigest covers all that an approval of a full lock is about.
func (l *Lock) contentDigest() string {
	return digest.Of([]any{l.Overall, l.Block.Declared, l.Block.Definitions, l.Inspections()})
}

// stale reports whether l has been edited since it was approved.
func (l *Lock) stale() bool {
	return l.Pin.Approved && l.Pin.ApprovedDigest != nil && (*l.Pin.ApprovedDigest != l.Overall || l.Full() && l.Block.Approved != l.contentDigest())
}

// addsUp reports whether each digest follows from the parts that it covers.
func (l *Lock) addsUp() bool {
	return l.Overall == digest.Overall(l.Level, l.Server.Digest, l.Entries) &&
		!slices.ContainsFunc(l.Resources, func(r digest.Resource) bool { return r.Digest != r.Sum() }) &&
		!slices.ContainsFunc(l.Prompts, func(p digest.Prompt) bool { return p.Digest != p.Sum() }) &&
		!slices.ContainsFunc(l.Tools, func(t digest.Tool) bool {
			bare := t
			bare.Inspection = nil // That block is added by hand.
			return t.Digest != t.Sum() && t.Digest != bare.Sum()
		})
}

// describes reports whether the digests of a full lock are those of its launch and its definitions.
func (l *Lock) describes() bool {
	if !l.Full() {
		return true
	}
	derived := &Lock{Level: l.Level, Entries: l.Block.hashes(l.Level)}
	return l.Server.Digest == digest.Command(l.Server.Command, l.Server.Args, orEmpty(l.Server.URL)) && len(compareDigests(l, derived)) == 0
}

// Intact returns an error if l has been edited by hand, or since its approval.
func (l *Lock) Intact() error {
	switch {
	case !l.addsUp() || !l.describes():
		return &config.InputError{File: l.path, Err: errors.New("its entries do not give its overall_digest; pin the server again")}
	case l.stale():
		return &config.InputError{File: l.path, Err: errors.New("its approval is stale: the content has changed since; review it and pin again")}
	}
	return nil
}

// Rotate renews the word for an unchanged lock: an approver's if one is given, else an actor's.
func (l *Lock) Rotate(approver, actor, note string) (Attestation, error) {
	if utf8.RuneCountInString(note) > 1000 {
		return Attestation{}, config.Invalid("a note has at most 1000 characters")
	}
	if err := l.Intact(); err != nil {
		return Attestation{}, err
	}
	l.Pin.Pinner, l.Pin.RotatedAt, l.Pin.Rotations, l.Pin.Provenance = newPinner(), new(now()), l.Pin.Rotations+1, 1
	l.Pin.Pinner.Actor = cmp.Or(optional(actor), l.Pin.Pinner.Actor)
	if approver != "" {
		l.Approve(approver, note)
	} else {
		l.attest(cmp.Or(orEmpty(l.Pin.Pinner.Actor), "unknown"), "pinner", "manual", note, "")
	}
	return l.Pin.Attestations[len(l.Pin.Attestations)-1], nil
}

// A Difference is a field of provenance that two locks do not share. It is no drift.
type Difference struct {
	Kind  string `json:"kind"`
	Field string `json:"field"`
	Old   any    `json:"old"`
	New   any    `json:"new"`
}

// Provenance returns how the provenance of b differs from that of a.
func Provenance(a, b *Lock) []Difference {
	p, q := a.Pin, b.Pin
	const kind = "provenance"
	return slices.DeleteFunc([]Difference{
		{kind, "command_digest", a.Server.Digest, b.Server.Digest},
		{kind, "approved", p.Approved, q.Approved},
		{kind, "approver", orEmpty(p.Approver), orEmpty(q.Approver)},
		{kind, "approved_at", orEmpty(p.ApprovedAt), orEmpty(q.ApprovedAt)},
		{kind, "approved_digest", orEmpty(p.ApprovedDigest), orEmpty(q.ApprovedDigest)},
		{kind, "rotated_at", orEmpty(p.RotatedAt), orEmpty(q.RotatedAt)},
		{kind, "rotation_count", p.Rotations, q.Rotations},
		{kind, "provenance_version", p.Provenance, q.Provenance},
		{kind, "attestations", len(p.Attestations), len(q.Attestations)},
	}, func(d Difference) bool { return d.Old == d.New })
}
