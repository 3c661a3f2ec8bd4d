package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"warden/internal/durable"
)

// A fileStore keeps nothing between calls. Each starts from the checkpoint and
// reads the few lines after it, so its cost does not grow with the ledger.
type fileStore struct {
	path       string
	checkpoint checkpointFile
	open       func(path string) (file, error) // for writing; tests inject faults here
}

type file interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Sync() error
	Truncate(size int64) error
}

func newFileStore(path string) *fileStore {
	return &fileStore{path, checkpointFile(path + ".checkpoint"), func(path string) (file, error) {
		return openFile(path, os.O_RDWR|os.O_CREATE)
	}}
}

// nonblock means nothing for a regular file. It spares each open the four system
// calls with which package os would set it and take it back.
const nonblock = syscall.O_NONBLOCK

func openFile(path string, flag int) (*os.File, error) {
	return os.OpenFile(path, flag|nonblock, 0o600)
}

func (s *fileStore) close() error { return nil }

func (s *fileStore) head(ctx context.Context) (Head, error) {
	h, err := s.checkpoint.load(ctx)
	if err != nil {
		return h, err
	}
	f, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = catchUp(bytes.NewReader(nil), &h)
		return h, err
	} else if err != nil {
		return h, err
	}
	defer f.Close()
	_, err = catchUp(f, &h)
	return h, err
}

// catchUp moves h to the end of f, and returns what follows the last newline.
func catchUp(f io.ReaderAt, h *Head) (torn []byte, err error) {
	follower := newFollower(h)
	if torn, err = forward(f, h.start, follower.next); errors.Is(err, errLongLine) {
		return nil, &BreakError{h.Size + 1, err.Error()}
	} else if err != nil {
		return nil, err
	}
	return torn, follower.finish()
}

func (s *fileStore) update(ctx context.Context, change func(*Tx) error) error {
	unlock, err := lockFile(ctx, s.path)
	if err != nil {
		return err
	}
	defer func() { unlock() }()
	checkpoint, err := s.checkpoint.open(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer checkpoint.close()
	tx := &Tx{}
	if tx.Head, err = checkpoint.load(ctx); err != nil {
		return err
	}
	synced := tx.Size
	f, err := s.open(s.path)
	if err != nil {
		return err
	}
	defer f.Close()
	torn, err := catchUp(f, &tx.Head)
	if err != nil {
		return err
	}
	end := tx.end
	if synced == 0 && tx.Size > 0 {
		_, _ = tx.put(Entry{Type: CheckpointRebuilt})
	}
	aside, err := tx.noteTorn(s.path, torn)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil || tx.Size == synced {
		return err
	}
	if len(torn) > 0 {
		if err := durable.WriteFile(aside, torn, 0o600); err != nil {
			return err
		}
		if err := f.Truncate(end); err != nil {
			return err
		}
	}
	if err := writeLines(f, end, tx.lines); err != nil {
		return err
	}
	if synced > 0 {
		// Others may write now, and share the sync. Without a checkpoint they wait, or they would report it lost.
		unlock()
		unlock = func() {}
	} else if err := durable.SyncDir(filepath.Dir(s.path)); err != nil {
		return err
	}
	return s.sync(ctx, f, tx.Head, func() bool { return checkpoint.covers(tx.Origin, tx.Size) })
}

func writeLines(f file, offset int64, lines [][]byte) error {
	data := joinLines(lines)
	if n, err := f.WriteAt(data, offset); err != nil {
		// Whole lines stay, unacknowledged, since another process may have read them already.
		return errors.Join(err, f.Truncate(offset+int64(bytes.LastIndexByte(data[:n], '\n')+1)))
	}
	return nil
}

// sync makes the events up to h durable. Writers take turns, and each syncs all that has been
// written by then, so most find that the checkpoint has passed them and have nothing to do.
func (s *fileStore) sync(ctx context.Context, f file, h Head, passed func() bool) error {
	unlock, err := takeTurn(ctx, string(s.checkpoint), passed)
	if errors.Is(err, errNeedless) {
		return nil
	} else if err != nil {
		return f.Sync()
	}
	defer unlock()
	return s.syncAll(f, h)
}

func (s *fileStore) syncAll(f file, h Head) error {
	checkpoint, err := s.checkpoint.open(os.O_RDWR)
	if err != nil {
		return f.Sync()
	}
	defer checkpoint.close()
	old, _ := checkpoint.read()
	if old.Origin == h.Origin && old.Size >= h.Size {
		return nil
	}
	_, _ = catchUp(f, &h) // As far as it gets.
	if err := f.Sync(); err != nil {
		// A failed sync leaves the pages clean, and the next would pass without writing them.
		_, _ = io.Copy(io.NewOffsetWriter(f, old.end), io.NewSectionReader(f, old.end, max(0, h.end-old.end)))
		return err
	}
	// The events are safe. A checkpoint that lags is made up for by the next append.
	_ = checkpoint.write(&old, &h)
	return nil
}

// noteTorn records the unfinished line of a writer that died, and names the file to keep it in.
func (tx *Tx) noteTorn(path string, torn []byte) (aside string, err error) {
	if len(torn) == 0 {
		return "", nil
	}
	if start := torn[:min(len(torn), len(lineStart))]; tx.Size == 0 && start[0] != 0 && !bytes.HasPrefix([]byte(lineStart), start) {
		return "", fmt.Errorf("%s is not a ledger", path)
	}
	tx.Begin()
	sum := sha256.Sum256(torn)
	aside = fmt.Sprintf("%s.torn-%x", path, sum[:6])
	_, err = tx.put(Entry{Type: TornLine, Data: struct {
		Bytes  int    `json:"bytes"`
		SHA256 string `json:"sha256"`
		File   string `json:"file"`
	}{len(torn), hex.EncodeToString(sum[:]), filepath.Base(aside)}})
	return aside, err
}

func joinLines(lines [][]byte) []byte { return bytes.Join(append(lines, nil), []byte("\n")) }

// pollEvery is below what a person notices, and costs a waiting process next to nothing.
const pollEvery = 50 * time.Millisecond

func (s *fileStore) wait(ctx context.Context, size int64) error {
	for seen := int64(-1); ; {
		if info, err := os.Stat(s.path); err == nil && info.Size() != seen {
			seen = info.Size()
			if h, err := s.head(ctx); err != nil || h.Size != size {
				return err
			}
		}
		if err := sleep(ctx, pollEvery); err != nil {
			return err
		}
	}
}

func (s *fileStore) restart(ctx context.Context, begin func(*Tx, Archive) error) error {
	unlock, err := lockFile(ctx, s.path)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := os.OpenFile(s.path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	sum := newArchiveSum()
	_, err = io.Copy(sum, f)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	tx, archive := &Tx{}, sum.archive(filepath.Base(s.path)+".archive-")
	if err := begin(tx, archive); err != nil {
		return err
	}
	// A second name first, so that no crash leaves the old events without one.
	if err := os.Link(s.path, filepath.Join(filepath.Dir(s.path), archive.Name)); err != nil {
		return err
	}
	if err := durable.WriteFile(s.path, joinLines(tx.lines), 0o600); err != nil {
		return err
	}
	return s.checkpoint.replace(ctx, &tx.Head)
}
