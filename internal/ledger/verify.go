package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// A Seal is a checkpoint that the ledger must agree with.
type Seal struct {
	Checkpoint
	Line int64 // the event in which a person signed it, or zero if it was kept outside the ledger
}

// A Check says what to do besides following the chain.
type Check struct {
	Seals []Seal
	// Visit is given each event that follows. Its line and data are valid only during the call.
	Visit func(Event)

	node func(level int, n int64, hash tlog.Hash)
}

// Verify streams the whole ledger, and checks every link, this machine's
// checkpoint and the seals. With a [BreakError], the head is as far as it got.
func (l *Ledger) Verify(ctx context.Context, c Check) (Head, error) {
	// The checkpoint comes first: it may lag the lines, but must never be ahead of them.
	known, err := l.Remembered(ctx)
	if err != nil {
		return Head{}, err
	}
	v := &verifier{Check: c, known: &known, file: l.checkpointFile()}
	if v.Seals = slices.Clone(c.Seals); known.Size > 0 {
		v.Seals = append(v.Seals, Seal{Checkpoint: known.Checkpoint()})
	}
	slices.SortStableFunc(v.Seals, func(a, b Seal) int { return cmp.Compare(a.Size, b.Size) })
	if c.node != nil {
		v.tell = func(level int, hash tlog.Hash) { c.node(level, v.head.Size>>level, hash) }
	}
	switch err := l.store.lines(ctx, Query{}, v.next); {
	case v.broken != nil:
		return v.head, v.broken
	case errors.Is(err, errLongLine):
		return v.head, &BreakError{v.head.Size + 1, errLongLine.Error()}
	case err != nil:
		return v.head, err
	case len(v.Seals) > 0:
		return v.head, cutShort(v.head.Size, v.Seals[len(v.Seals)-1].Size)
	}
	return v.head, nil
}

type verifier struct {
	Check
	known   *Head
	file    checkpointFile
	tell    func(int, tlog.Hash)
	head    Head
	agreed  int64 // the size of the last seal that held
	broken  *BreakError
	suspect *Sum // of a line that does not follow, until the next shows which of the two was changed
}

func (v *verifier) next(line []byte) bool {
	if v.suspect != nil {
		if p, err := split(line); err == nil && p.follows(*v.suspect) {
			v.blamePrevious()
		}
		return false
	}
	p, err := v.head.add(line, v.tell)
	if err != nil {
		v.broken, _ = errors.AsType[*BreakError](err)
		if p.data == nil || p.seq != v.broken.Line || p.seq == 1 || p.follows(v.head.last) {
			return false
		}
		if v.suspect = new(sha256.Sum256(line)); *v.suspect == v.known.last {
			v.blamePrevious()
			return false
		}
		return true
	}
	if p.seq == 1 {
		if i := slices.IndexFunc(v.Seals, func(s Seal) bool { return s.Origin != v.head.Origin }); i >= 0 {
			v.broken = &BreakError{1, "this is another ledger than the one in the checkpoint, " + v.Seals[i].Origin}
			if string(p.members[memberType]) == Restarted && v.Seals[i].Origin == v.known.Origin {
				v.broken.Reason += "; if an approver confirms having restarted it on another machine, delete " + string(v.file)
			}
			return false
		}
	}
	for ; len(v.Seals) > 0 && v.Seals[0].Size <= v.head.Size; v.Seals = v.Seals[1:] {
		if seal := v.Seals[0]; seal.Checkpoint != v.head.Checkpoint() {
			v.broken = v.disagree(seal)
			return false
		}
		v.agreed = v.head.Size
	}
	if h, known := &v.head, v.known; h.Size == known.Size && (h.LastGate != known.LastGate || h.changes != known.changes || h.base != known.base) {
		v.broken = &BreakError{h.Size, "the events hold, but " + string(v.file) + " was changed to hide some; delete it"}
		return false
	}
	if v.Visit != nil {
		v.Visit(p.event(line))
	}
	return true
}

func (v *verifier) blamePrevious() {
	v.broken = &BreakError{v.head.Size, fmt.Sprintf("it was changed: its hash is not the one that line %d holds", v.head.Size+1)}
}

// disagree narrows a wrong root down as far as the checkpoint's subtrees allow.
func (v *verifier) disagree(seal Seal) *BreakError {
	first, last, witness := v.agreed+1, seal.Size, "the checkpoint"
	if seal.Line > 0 {
		witness = fmt.Sprintf("the checkpoint that was signed at line %d", seal.Line)
	}
	if own := seal.Checkpoint == v.known.Checkpoint(); own && v.known.prev == v.head.prev {
		first = last
	} else if own {
		for level := maxLevels - 1; level >= 0; level-- {
			if v.known.peaks[level] != v.head.peaks[level] {
				last = seal.Size >> level << level
				first = max(first, last-1<<level+1)
				break
			}
		}
	}
	if first >= last {
		return &BreakError{last, "it was changed: it does not match " + witness}
	}
	return &BreakError{first, fmt.Sprintf("history was rewritten between here and line %d: the chain holds, but does not match %s", last, witness)}
}

// Prove returns, for each of the events, the proof that the checkpoint includes it.
func (l *Ledger) Prove(ctx context.Context, c Checkpoint, seqs []int64) ([]tlog.RecordProof, error) {
	// A dry run learns which nodes the proofs need, so that only those are kept.
	nodes := map[int64]tlog.Hash{}
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hash := nodes[index]
			nodes[index], hashes = hash, append(hashes, hash)
		}
		return hashes, nil
	})
	proofs := make([]tlog.RecordProof, len(seqs))
	prove := func() (err error) {
		for i := 0; i < len(seqs) && err == nil; i++ {
			proofs[i], err = tlog.ProveRecord(c.Size, seqs[i]-1, reader)
		}
		return err
	}
	if err := prove(); err != nil {
		return nil, err
	}
	_, err := l.Verify(ctx, Check{Seals: []Seal{{Checkpoint: c}}, node: func(level int, n int64, hash tlog.Hash) {
		index := tlog.StoredHashIndex(level, n)
		if _, needed := nodes[index]; needed {
			nodes[index] = hash
		}
	}})
	if err != nil {
		return nil, err
	}
	err = prove()
	return proofs, err
}
