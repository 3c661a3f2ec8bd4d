package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/sumdb/tlog"
)

// A Sum is the SHA-256 of a line.
type Sum = [sha256.Size]byte

// A BreakError reports the first place at which the ledger is not what was written.
type BreakError struct {
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
}

func (e *BreakError) Error() string {
	return fmt.Sprintf("the ledger is broken at line %d: %s", e.Line, e.Reason)
}

// Broken reports whether err is a [BreakError], which no second attempt mends.
func Broken(err error) bool {
	_, broken := errors.AsType[*BreakError](err)
	return broken
}

func cutShort(size, had int64) *BreakError {
	return &BreakError{size + 1, fmt.Sprintf("it was cut: %d events are left of the %d that its checkpoint counts", size, had)}
}

// A Mark is the place and hash of one event.
type Mark struct {
	Seq int64
	Sum Sum
}

// maxLevels allows for 2^40 events, more than the twelve digits of a sequence number.
const maxLevels = 40

// A Head is all that a writer needs to know of the events so far.
type Head struct {
	Origin string // names this ledger among all others
	Size   int64
	// LastGate is the newest event about a gate. It tells a cache of gates whether it is current.
	LastGate Mark

	base  int64                // ids used up before the last restart
	last  Sum                  // of the last line
	prev  Sum                  // of the line before it
	peaks [maxLevels]tlog.Hash // the root of a full subtree, for each bit that is set in Size
	// changes are the places of the first events about approvers, signed or not, and then zeros.
	changes [32]int64
	// The last line's place, in a file.
	start, end int64
}

// add checks that line follows, and makes it the last. It tells node, if not
// nil, of each Merkle node that the line completes.
func (h *Head) add(line []byte, node func(level int, hash tlog.Hash)) (parts, error) {
	seq := h.Size + 1
	p, err := split(line)
	if err != nil {
		return p, &BreakError{seq, err.Error()}
	}
	if p.seq != seq {
		return p, &BreakError{seq, fmt.Sprintf("event %d stands here, so events were removed, repeated or moved", p.seq)}
	}
	if !p.follows(h.last) {
		return p, &BreakError{seq, "it does not hold the hash of the line before it"}
	}
	if seq == 1 {
		origin := gjson.GetBytes(p.data, "origin").Str
		if !validOrigin(origin) {
			return p, &BreakError{seq, "it does not begin a ledger"}
		}
		h.Origin, h.base = origin, gjson.GetBytes(p.data, "base").Int()
	}
	h.prev, h.last = h.last, sha256.Sum256(line)
	if bytes.HasPrefix(p.members[memberType], []byte("GATE_")) {
		h.LastGate = Mark{seq, h.last}
	} else if bytes.HasPrefix(p.members[memberType], []byte("APPROVER_")) {
		if i := slices.Index(h.changes[:], 0); i >= 0 {
			h.changes[i] = seq
		}
	}
	hash := tlog.RecordHash(line)
	for level := 0; ; level++ {
		if node != nil {
			node(level, hash)
		}
		if h.Size>>level&1 == 0 {
			h.peaks[level] = hash
			break
		}
		hash, h.peaks[level] = tlog.NodeHash(h.peaks[level], hash), tlog.Hash{}
	}
	h.Size = seq
	h.start, h.end = h.end, h.end+int64(len(line))+1
	return p, nil
}

// A follower moves a head over stored lines, the first of which must be the one that the head ends on.
type follower struct {
	head     *Head
	anchored bool
	err      error
}

func newFollower(h *Head) *follower { return &follower{head: h, anchored: h.Size == 0} }

func (f *follower) next(line []byte) bool {
	if !f.anchored {
		f.anchored = sha256.Sum256(line) == f.head.last
		return f.anchored
	}
	_, f.err = f.head.add(line, nil)
	return f.err == nil
}

func (f *follower) finish() error {
	if !f.anchored {
		return &BreakError{f.head.Size, "the event that this machine last saw is not there; 'warden replay' finds the first damage"}
	}
	return f.err
}

func (p *parts) follows(sum Sum) bool {
	var want [2 * sha256.Size]byte
	hex.Encode(want[:], sum[:])
	return bytes.Equal(p.members[memberPrev], want[:])
}

const originPrefix = "warden/"

func validOrigin(origin string) bool {
	id, ok := strings.CutPrefix(origin, originPrefix)
	_, err := hex.DecodeString(id)
	return ok && err == nil && len(id) == 32
}

// Last returns the last event. To a reader who follows the chain that far, its hash vouches for as much as the root does.
func (h *Head) Last() Mark { return Mark{h.Size, h.last} }

// Checkpoint returns the size and the RFC 6962 root of the events so far.
func (h *Head) Checkpoint() Checkpoint {
	// The reader cannot fail, and a root is made of peaks alone.
	root, _ := tlog.TreeHash(h.Size, tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, 0, bits.OnesCount64(uint64(h.Size)))
		for _, index := range indexes {
			level, _ := tlog.SplitStoredHashIndex(index)
			hashes = append(hashes, h.peaks[level])
		}
		return hashes, nil
	}))
	return Checkpoint{Origin: h.Origin, Size: h.Size, Root: root}
}

// ID names the task or gate that event seq opens, such as "T-12". An id thus says
// where its event is, and no index is needed to find it or to keep it unique.
func (h *Head) ID(prefix string, seq int64) string {
	return prefix + strconv.FormatInt(h.base+seq, 10)
}

// Locate is the inverse of [Head.ID]. The place is zero or less for an id from before a restart.
func (h *Head) Locate(prefix, id string) (seq int64, ok bool) {
	n, err := strconv.ParseInt(strings.TrimPrefix(id, prefix), 10, 64)
	seq = n - h.base
	return seq, err == nil && n > 0 && seq <= h.Size && h.ID(prefix, seq) == id
}
