package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

const (
	firstRead = 8 << 10 // most reads want a few lines
	fullRead  = 256 << 10
)

var firstBuffers = sync.Pool{New: func() any { return new([firstRead]byte) }}

var errLongLine = fmt.Errorf("a line is longer than the %d bytes that an event may take", maxLine)

// forward passes on each whole line from offset on. If it reaches the end, it
// returns what follows the last newline.
func forward(f io.ReaderAt, offset int64, yield func(line []byte) bool) (rest []byte, err error) {
	first := firstBuffers.Get().(*[firstRead]byte)
	defer firstBuffers.Put(first)
	for buf := first[:]; ; {
		n, err := f.ReadAt(buf, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		for rest = buf[:n]; ; {
			i := bytes.IndexByte(rest, '\n')
			if i < 0 {
				break
			}
			if !yield(rest[:i:i]) {
				return nil, nil
			}
			rest = rest[i+1:]
		}
		offset += int64(n - len(rest))
		switch {
		case len(rest) > maxLine:
			return nil, errLongLine
		case n < len(buf):
			return bytes.Clone(rest), nil
		case len(buf) < fullRead || len(rest) == n:
			buf = make([]byte, 4*len(buf))
		}
	}
}

// backward passes on each whole line that ends before offset, the last one first.
func backward(f io.ReaderAt, offset int64, yield func(line []byte) bool) error {
	for buf := make([]byte, 4*firstRead); offset > 0; {
		from := max(0, offset-int64(len(buf)))
		rest := buf[:offset-from]
		if _, err := f.ReadAt(rest, from); err != nil {
			return err
		}
		for rest = rest[:bytes.LastIndexByte(rest, '\n')+1]; len(rest) > 0; {
			i := bytes.LastIndexByte(rest[:len(rest)-1], '\n') + 1
			if i == 0 && from > 0 {
				break
			}
			if !yield(rest[i : len(rest)-1]) {
				return nil
			}
			rest = rest[:i]
		}
		stuck := from+int64(len(rest)) == offset
		if stuck && len(buf) > maxLine+1 {
			return errLongLine
		}
		if offset = from + int64(len(rest)); stuck || len(buf) < fullRead {
			buf = make([]byte, 4*len(buf))
		}
	}
	return nil
}

// seek returns the offset of the first event numbered seq or higher, by bisection.
func seek(f io.ReaderAt, size, seq int64) (int64, error) {
	// first returns the first event that starts at or after from and is numbered atLeast or higher.
	first := func(from, atLeast int64) (offset, found int64, err error) {
		offset = max(0, from-1)
		partial := from > 0
		_, err = forward(f, offset, func(line []byte) bool {
			if n, _, ok := cutSeq(line); ok && !partial && n >= atLeast {
				found = n
				return false
			}
			offset, partial = offset+int64(len(line))+1, false
			return true
		})
		return offset, found, err
	}
	low, high := int64(0), size
	for seq > 1 && high-low > firstRead {
		middle := low + (high-low)/2
		offset, found, err := first(middle, 1)
		if err != nil || found == seq { // Among long lines, each further step would read megabytes.
			return offset, err
		}
		if found == 0 || found > seq {
			high = middle
		} else {
			low = offset
		}
	}
	offset, _, err := first(low, seq)
	return offset, err
}

func (s *fileStore) lines(ctx context.Context, q Query, yield func([]byte) bool) error {
	f, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	count := 0
	each := func(line []byte) bool {
		count++
		return (count%4096 != 0 || ctx.Err() == nil) && yield(line)
	}
	var offset int64
	switch {
	case q.Backward && q.From == 0:
		offset = info.Size()
	case q.Backward:
		offset, err = seek(f, info.Size(), q.From+1)
	case q.From > 1:
		offset, err = seek(f, info.Size(), q.From)
	}
	if err != nil {
		return err
	}
	if q.Backward {
		err = backward(f, offset, each)
	} else {
		_, err = forward(f, offset, each)
	}
	return errors.Join(err, ctx.Err())
}
