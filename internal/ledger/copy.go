package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// copyBatch is how many bytes share one sync.
const copyBatch = 2 << 20

// Copy appends to one ledger the lines of another that it lacks, unchanged, and
// returns how many. The target must be empty or a beginning of the source, so an
// interrupted copy can be run again.
func Copy(ctx context.Context, from, to *Ledger) (copied int64, err error) {
	source, err := from.Verify(ctx, Check{})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", from, err)
	}
	if source.Size == 0 {
		return 0, fmt.Errorf("%s has no events", from)
	}
	target, err := to.Verify(ctx, Check{})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", to, err)
	}
	if target.Size > 0 {
		if last, err := from.At(ctx, target.Size); err != nil || last.Mark() != target.Last() {
			return 0, fmt.Errorf("%s already has events that %s has not; two histories cannot be merged", to, from)
		}
	}
	for size := target.Size; size < source.Size; {
		var batch [][]byte
		room := copyBatch
		err := from.Lines(ctx, Query{From: size + 1, Limit: int(source.Size - size)}, func(line []byte) bool {
			batch, room = append(batch, bytes.Clone(line)), room-len(line)
			return room > 0
		})
		if err != nil {
			return copied, err
		}
		err = to.store.update(ctx, func(tx *Tx) error {
			if tx.Size != size || len(batch) == 0 {
				return errors.New("a ledger changed during the copy; stop the agents that write to it")
			}
			for _, line := range batch {
				if _, err := tx.putLine(line); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return copied, err
		}
		size, copied = size+int64(len(batch)), copied+int64(len(batch))
	}
	return copied, nil
}
