package approver

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"

	"warden/internal/ledger"
)

// Namespace is the SSHSIG namespace of everything that is signed in the ledger.
const Namespace = "warden-ledger"

// A Seal is a signature over a claim and over the history before it.
type Seal struct {
	Checkpoint ledger.Checkpoint `json:"checkpoint"`
	// Statement is stored for ssh-keygen's sake. Warden works it out anew.
	Statement string `json:"statement"`
	Signature string `json:"signature"`
}

func statement(claim string, c ledger.Checkpoint) string {
	return fmt.Sprintf("%sledger: %s\ncheckpoint: %d %s\n", claim, c.Origin, c.Size, c.Root)
}

// Seal signs a claim, which is whole lines of text, together with a checkpoint.
func (k *Key) Seal(ctx context.Context, claim string, c ledger.Checkpoint) (Seal, error) {
	text := statement(claim, c)
	signature, err := k.Sign(ctx, Namespace, []byte(text))
	return Seal{c, text, signature}, err
}

// Check returns which of the trusted keys sealed exactly this claim in this ledger.
func (s Seal) Check(claim, origin string, trusted ...ssh.PublicKey) (ssh.PublicKey, error) {
	switch {
	case s.Signature == "":
		return nil, errors.New("it is not signed")
	case s.Checkpoint.Origin != origin:
		return nil, errors.New("it was signed for another ledger")
	case s.Statement != statement(claim, s.Checkpoint):
		return nil, errors.New("what was signed is not what it claims")
	}
	return Verify(Namespace, []byte(s.Statement), s.Signature, trusted...)
}

// A Forgery is an event that claims a person's authority without having it. It has no effect.
type Forgery struct {
	Line   int64  `json:"line"`
	Type   string `json:"type"`
	Reason string `json:"reason"`
}
