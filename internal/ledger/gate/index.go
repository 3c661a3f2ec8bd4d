package gate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/ledger"
)

// An index lists the gates that are pending, or approved and still to be used.
// It is a cache: a wrong one can hide a gate, but not approve one.
type index struct {
	mark    ledger.Mark // the last event folded in
	slots   []slot      // in the ledger's order
	changed bool
}

// A slot is a gate in few and fixed bytes, since every refusal by a hook reads them all.
type slot struct {
	seq, until       int64 // until is in Unix nanoseconds, or zero for ever
	kind, topic, key int64 // hashes; a collision can delay a request, not grant it
	approved         bool
}

const (
	indexMagic = "warden-gates/1\n"
	slotBytes  = 5*8 + 1
)

func newSlot(g *Gate) slot {
	hash := func(text string) int64 {
		sum := sha256.Sum256([]byte(text))
		return int64(binary.BigEndian.Uint64(sum[:]))
	}
	return slot{
		seq: g.Request.Seq, until: unixNano(g.Expires),
		// A topic, such as a user's server, is the same thing from whichever project it is seen.
		kind: hash(g.Kind), topic: hash(g.Topic), key: hash(cmp.Or(g.Topic, g.Project) + "\x00" + g.Digest),
	}
}

func unixNano(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func (s slot) live() bool    { return s.until == 0 || time.Now().UnixNano() <= s.until }
func (s slot) pending() bool { return !s.approved && s.live() }
func (s slot) usable() bool  { return s.approved && s.live() }

func (ix *index) find(seq int64) (int, bool) {
	return slices.BinarySearchFunc(ix.slots, seq, func(s slot, seq int64) int { return cmp.Compare(s.seq, seq) })
}

// index returns the saved index, brought up to the reader's head.
func (r *reader) index(ctx context.Context) (*index, error) {
	data, _ := config.ReadFile(r.l.CachePath("gates"), config.MaxFile)
	ix := decodeIndex(data)
	if ix.mark == r.head.LastGate {
		return ix, nil
	}
	if ix.mark.Seq > 0 {
		// It may be of another ledger, of events that a crash took back, or newer than the head.
		e, err := r.l.At(ctx, ix.mark.Seq)
		if err != nil || e.Mark() != ix.mark {
			ix = &index{changed: true}
		} else if e.Seq > r.head.Size {
			head, err := r.l.Head(ctx)
			if err == nil {
				err = r.moveTo(ctx, &head)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	q := ledger.Query{From: ix.mark.Seq + 1, Types: []string{ledger.GateOpened, ledger.GateDecided, ledger.GateUsed, ledger.GateWithdrawn}}
	err := r.l.Each(ctx, q, func(e ledger.Event) error {
		if e.Seq > r.head.Size {
			return nil
		}
		return r.fold(ctx, ix, e)
	})
	return ix, err
}

func (r *reader) fold(ctx context.Context, ix *index, e ledger.Event) error {
	ix.mark, ix.changed = e.Mark(), true
	seq, _ := r.head.Locate(idPrefix, e.GateID)
	if e.Type == ledger.GateOpened {
		if g, err := FromEvent(e); err == nil && g.ID == r.head.ID(idPrefix, e.Seq) && !past(g.lapses()) {
			ix.slots = append(ix.slots, newSlot(&g))
		}
		return nil
	}
	i, found := ix.find(seq)
	if !found {
		return nil
	}
	s := &ix.slots[i]
	over := e.Type == ledger.GateUsed && s.approved || e.Type == ledger.GateWithdrawn && !s.approved
	if e.Type == ledger.GateDecided && !s.approved {
		g, err := r.opened(ctx, e.GateID)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		roster, err := r.approvers(ctx)
		if err != nil || g.apply(e, roster) != nil {
			return err
		}
		s.approved, s.until = true, unixNano(g.lapses())
		over = g.Status == Rejected || !g.Once && g.Subject == ""
	}
	if over {
		ix.slots = slices.Delete(ix.slots, i, i+1)
	}
	return nil
}

// save ignores failure: the next reader does the same work again.
func (r *reader) save(ix *index) {
	if r.sweep(ix); !ix.changed {
		return
	}
	data := append(binary.BigEndian.AppendUint64([]byte(indexMagic), uint64(ix.mark.Seq)), ix.mark.Sum[:]...)
	for _, s := range ix.slots {
		if !s.live() {
			continue
		}
		for _, n := range s.numbers() {
			data = binary.BigEndian.AppendUint64(data, uint64(*n))
		}
		if data = append(data, 0); s.approved {
			data[len(data)-1] = 1
		}
	}
	_ = durable.WriteCache(r.l.CachePath("gates"), binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func (s *slot) numbers() [5]*int64 { return [...]*int64{&s.seq, &s.until, &s.kind, &s.topic, &s.key} }

// decodeIndex returns the empty index for anything that save did not write.
func decodeIndex(data []byte) *index {
	const header = len(indexMagic) + 8 + sha256.Size
	ix, end := &index{}, len(data)-4
	if end < header || (end-header)%slotBytes != 0 || !bytes.HasPrefix(data, []byte(indexMagic)) ||
		crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return ix
	}
	ix.mark = ledger.Mark{Seq: int64(binary.BigEndian.Uint64(data[len(indexMagic):])), Sum: ledger.Sum(data[header-sha256.Size:])}
	for record := range slices.Chunk(data[header:end], slotBytes) {
		s := slot{approved: record[slotBytes-1] == 1}
		for i, n := range s.numbers() {
			*n = int64(binary.BigEndian.Uint64(record[8*i:]))
		}
		ix.slots = append(ix.slots, s)
	}
	return ix
}
