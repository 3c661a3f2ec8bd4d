package approver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"warden/internal/ledger"
)

// An Approver is a key whose signature grants.
type Approver struct {
	Name  string
	Key   ssh.PublicKey
	Added time.Time

	from, until int64 // the events that added and removed it
}

// Fingerprint names the key as ssh-keygen does.
func (a Approver) Fingerprint() string { return ssh.FingerprintSHA256(a.Key) }

// A Roster is who may approve, at each point of a ledger. The first approver
// signs for itself, and every later change is signed by an approver of the time.
type Roster struct {
	Origin    string
	Seals     []ledger.Seal // of the changes that count
	Forgeries []Forgery     // the changes that do not

	all  []Approver
	last string // the hash of the last change that counts
	read int64  // no change up to this event is unread
}

// A Change is the data of an event that adds or removes an approver.
type Change struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	Seal `json:",embed"`
}

// claim names the change before it, so that an old signature cannot bring a removed key back.
func (c Change) claim(eventType, previous string) string {
	return fmt.Sprintf("warden approvers v1\nchange: %s\nname: %q\nkey: %s\nprevious: %q\n", eventType, c.Name, c.Key, previous)
}

// Load reads the roster from the whole ledger, and takes no cache's word for where to look.
func Load(ctx context.Context, l *ledger.Ledger) (*Roster, error) {
	genesis, err := l.Genesis(ctx)
	if err != nil {
		return nil, err
	}
	r := &Roster{Origin: genesis.Origin}
	// What can still be read of a damaged ledger says who may restart it.
	h, err := l.Head(ctx)
	if err == nil {
		r.Origin = h.Origin
	} else if known, _ := l.Remembered(ctx); known.Size > 0 {
		r.Origin = known.Origin
	}
	err = l.Each(ctx, ledger.Changes(1), r.take)
	r.read = max(r.read, h.Size)
	return r, err
}

var errFound = errors.New("the first approver was found")

// CatchUp reads the changes made since the roster was loaded, up to h at least.
func (r *Roster) CatchUp(ctx context.Context, l *ledger.Ledger, h *ledger.Head) error {
	if r.Origin != h.Origin {
		*r = Roster{Origin: h.Origin}
	}
	if r.read >= h.Size {
		return nil
	}
	if len(r.all) == 0 && !l.Shared() {
		// Whoever comes first is trusted, so no line before it may be passed over on h's word.
		err := l.Each(ctx, ledger.Changes(r.read+1), func(e ledger.Event) error {
			if _ = r.take(e); len(r.all) > 0 {
				return errFound
			}
			return nil
		})
		if err != nil && !errors.Is(err, errFound) {
			return err
		}
	}
	err := l.EachChange(ctx, h, r.read+1, r.take)
	if err == nil {
		r.read = max(r.read, h.Size)
	}
	return err
}

func (r *Roster) take(e ledger.Event) error {
	if err := r.apply(e); err != nil {
		r.Forgeries = append(r.Forgeries, Forgery{e.Seq, e.Type, err.Error()})
	}
	r.read = e.Seq
	return nil
}

func (r *Roster) apply(e ledger.Event) error {
	var c Change
	if e.Decode(&c) != nil {
		return errors.New("it is not a change of approvers")
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(c.Key))
	if err != nil {
		return errors.New("it names no key")
	}
	trusted := r.KeysAt(e.Seq)
	if len(r.all) == 0 {
		trusted = []ssh.PublicKey{key}
	}
	if _, err := c.Check(c.claim(e.Type, r.last), r.Origin, trusted...); err != nil {
		return err
	}
	if err := r.allows(e.Type, key); err != nil {
		return err
	}
	if e.Type == ledger.ApproverAdded {
		r.all = append(r.all, Approver{Name: c.Name, Key: key, Added: e.Time, from: e.Seq})
	} else {
		r.all[r.index(key)].until = e.Seq
	}
	r.last, r.Seals = e.Hash(), append(r.Seals, ledger.Seal{Line: e.Seq, Checkpoint: c.Checkpoint})
	return nil
}

func (r *Roster) allows(eventType string, key ssh.PublicKey) error {
	switch known := r.Has(key); {
	case eventType == ledger.ApproverAdded && known:
		return errors.New("that key is an approver already")
	case eventType == ledger.ApproverRemoved && !known:
		return errors.New("that key is not an approver")
	case eventType == ledger.ApproverRemoved && len(r.Current()) == 1:
		return errors.New("the last approver cannot be removed; add another first")
	}
	return nil
}

func (r *Roster) index(key ssh.PublicKey) int {
	return slices.IndexFunc(r.all, func(a Approver) bool { return a.until == 0 && sameKey(a.Key, key) })
}

// Has reports whether key may approve now.
func (r *Roster) Has(key ssh.PublicKey) bool { return r.index(key) >= 0 }

// Current returns those who may approve now.
func (r *Roster) Current() []Approver {
	return slices.DeleteFunc(slices.Clone(r.all), func(a Approver) bool { return a.until != 0 })
}

// Keys returns the keys that may approve now.
func (r *Roster) Keys() []ssh.PublicKey { return r.KeysAt(1 << 62) }

// KeysAt returns the keys that could sign event seq.
func (r *Roster) KeysAt(seq int64) (keys []ssh.PublicKey) {
	for _, a := range r.all {
		if a.from < seq && (a.until == 0 || seq <= a.until) {
			keys = append(keys, a.Key)
		}
	}
	return keys
}

// Name returns the name under which a key was last added.
func (r *Roster) Name(key ssh.PublicKey) string {
	for _, a := range slices.Backward(r.all) {
		if sameKey(a.Key, key) {
			return a.Name
		}
	}
	return ""
}

// Require fails, with the way forward, unless key may approve now.
func (r *Roster) Require(key ssh.PublicKey) error {
	switch {
	case len(r.all) == 0:
		return errors.New("this ledger has no approver yet; run 'warden approvers create'")
	case !r.Has(key):
		return fmt.Errorf("your key is not an approver of this ledger; one who is can run:\n  warden approvers add NAME '%s'", Format(key))
	}
	return nil
}
