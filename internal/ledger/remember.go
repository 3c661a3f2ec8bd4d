package ledger

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync"

	"warden/internal/durable"
)

// A checkpointFile remembers the newest durable [Head] that this machine has seen.
type checkpointFile string

// An openCheckpoint can be read again and again, at the cost of one system call.
type openCheckpoint struct {
	path string
	f    *os.File // nil if there is no such file
	data [checkpointBytes]byte
}

var openCheckpoints = sync.Pool{New: func() any { return new(openCheckpoint) }}

func (c checkpointFile) open(flag int) (*openCheckpoint, error) {
	f, err := openFile(string(c), flag)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	o := openCheckpoints.Get().(*openCheckpoint)
	o.path, o.f = string(c), f
	return o, nil
}

func (o *openCheckpoint) close() {
	o.drop()
	openCheckpoints.Put(o)
}

// drop lets go of the file, since Windows does not replace one that is open.
func (o *openCheckpoint) drop() {
	if o.f != nil {
		_ = o.f.Close()
		o.f = nil
	}
}

func (o *openCheckpoint) bytes() ([]byte, error) {
	if o.f == nil {
		return nil, nil
	}
	n, err := o.f.ReadAt(o.data[:], 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return o.data[:n], err
}

// read returns the empty head if the file is missing, torn, or being written just now.
func (o *openCheckpoint) read() (Head, error) {
	data, err := o.bytes()
	h, _ := decodeHead(data)
	return h, err
}

// covers reports whether the first size events are durable. Waiting writers ask often, so it decodes nothing.
func (o *openCheckpoint) covers(origin string, size int64) bool {
	data, _ := o.bytes()
	text, _, ok := cutHead(data)
	first, text, _ := bytes.Cut(text, []byte("\n"))
	second, _, _ := bytes.Cut(text, []byte("\n"))
	n, _ := strconv.ParseInt(string(second), 10, 64)
	return ok && string(first) == origin && n >= size
}

// load is read, except that it waits out a write that is half done.
func (o *openCheckpoint) load(ctx context.Context) (Head, error) {
	h, err := o.read()
	if err != nil || o.f == nil || h.Size > 0 {
		return h, err
	}
	o.drop()
	c := checkpointFile(o.path)
	unlock, err := c.lock(ctx)
	if err != nil {
		return Head{}, err
	}
	defer unlock()
	return c.read()
}

// write moves the checkpoint from old to h, unless it is already further. The caller holds the lock.
func (o *openCheckpoint) write(old, h *Head) error {
	switch {
	case old.Size == 0:
		o.drop()
		return durable.WriteCache(o.path, encodeHead(h))
	case old.Size >= h.Size || old.Origin != h.Origin:
		return nil
	}
	_, err := o.f.WriteAt(encodeHead(h), 0)
	return err
}

func (c checkpointFile) read() (Head, error) {
	o, err := c.open(os.O_RDONLY)
	if err != nil {
		return Head{}, err
	}
	defer o.close()
	return o.read()
}

func (c checkpointFile) load(ctx context.Context) (Head, error) {
	o, err := c.open(os.O_RDONLY)
	if err != nil {
		return Head{}, err
	}
	defer o.close()
	return o.load(ctx)
}

func (c checkpointFile) lock(ctx context.Context) (unlock func(), err error) {
	return lockFile(ctx, string(c))
}

// advance moves the checkpoint to h, whose events are durable, unless it is already further.
func (c checkpointFile) advance(ctx context.Context, h *Head) error {
	unlock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	o, err := c.open(os.O_RDWR)
	if err != nil {
		return err
	}
	defer o.close()
	old, err := o.read()
	if err != nil {
		return err
	}
	return o.write(&old, h)
}

// replace sets the checkpoint to that of a restarted ledger.
func (c checkpointFile) replace(ctx context.Context, h *Head) error {
	unlock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return durable.WriteFile(string(c), encodeHead(h), 0o600)
}

// Remembered returns the newest head that this machine has seen, without looking at the ledger. Its size is zero if there is none.
func (l *Ledger) Remembered(ctx context.Context) (Head, error) { return l.checkpointFile().load(ctx) }

func (l *Ledger) checkpointFile() checkpointFile { return checkpointFile(l.CachePath("checkpoint")) }
