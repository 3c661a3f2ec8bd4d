package gate

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/ledger"
)

// ErrElsewhere reports that a gate's subject is not on this machine.
var ErrElsewhere = errors.New("what it would apply is not on this machine")

// Digest identifies something on this machine without giving it away. It is keyed,
// because a plain hash of a command would let a reader guess the password in it.
func Digest(parts ...string) string {
	mac := hmac.New(sha256.New, digestKey())
	for _, part := range parts {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// digestKey returns a random key if it can keep none, so that the digest matches no approval.
func digestKey() []byte {
	path := filepath.Join(config.StateDir(), "digest_key")
	if key, err := os.ReadFile(path); err == nil {
		return key
	}
	fresh := []byte(rand.Text())
	if unlock, err := durable.Lock(path); err == nil {
		defer unlock()
		if key, err := os.ReadFile(path); err == nil {
			return key
		}
		_ = durable.WriteFile(path, fresh, 0o600)
	}
	return fresh
}

// subjectDir returns the folder of a ledger's subjects. It goes by origin, so that they follow a copy.
func subjectDir(origin string) string {
	return filepath.Join(config.StateDir(), "subjects", strings.ReplaceAll(origin, "/", "-"))
}

func hasSubjects(ctx context.Context, l *ledger.Ledger) bool {
	known, _ := l.Remembered(ctx)
	files, _ := os.ReadDir(subjectDir(known.Origin))
	return known.Size > 0 && len(files) > 0
}

// subjectPath escapes the digest, which comes from the ledger and so from anyone.
func (g *Gate) subjectPath() string {
	return filepath.Join(subjectDir(g.origin), fmt.Sprintf("%s.%.16s", g.ID, url.QueryEscape(g.Subject)))
}

// ReadSubject returns what the gate's effect needs, checked against the digest in the request.
func (g *Gate) ReadSubject() ([]byte, error) {
	if g.Subject == "" {
		return nil, nil
	}
	subject, err := os.ReadFile(g.subjectPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", g.ID, ErrElsewhere)
	case err != nil:
		return nil, err
	case Digest(string(subject)) != g.Subject:
		return nil, fmt.Errorf("%s: what it would apply was changed after it was asked for", g.ID)
	}
	return subject, nil
}

// sweep removes the subjects, which may hold secrets, of the gates that are over.
func (r *reader) sweep(ix *index) {
	dir := subjectDir(r.head.Origin)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		id, _, _ := strings.Cut(file.Name(), ".")
		// A gate beyond the head is being opened just now.
		if seq, known := r.head.Locate(idPrefix, id); known {
			if i, found := ix.find(seq); !found || !ix.slots[i].live() {
				_ = os.Remove(filepath.Join(dir, file.Name()))
			}
		}
	}
}

// DropSubjects removes the subjects of a ledger that a restart has ended.
func DropSubjects(ended ledger.Checkpoint) error {
	if ended.Size == 0 {
		return nil
	}
	return os.RemoveAll(subjectDir(ended.Origin))
}
