package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
)

// maxLine is above what [Log.Record] can write.
const maxLine = 1 << 20

// Read passes each event of one file to visit, oldest first. A line that is
// not an event hides no other: the first is reported at the end.
func Read(path string, visit func(Event)) error {
	r := reader{path: path}
	if err := r.read(visit); err != nil {
		return err
	}
	return r.damage
}

// A reader remembers how far it has come in a growing file.
type reader struct {
	path    string
	info    fs.FileInfo // nil until the file has been found
	offset  int64
	line    int   // how many were read
	midLine bool  // offset is inside a line, which is passed over
	damage  error // the first line that was no event
}

// poll is read for a file that need not exist.
func (r *reader) poll(visit func(Event)) error {
	if err := r.read(visit); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// read passes on what was appended since the last time. It starts again if the file was cut or replaced.
func (r *reader) read(visit func(Event)) error {
	f, info, err := openRegular(r.path)
	if err != nil {
		return err
	}
	defer f.Close()
	if r.info != nil && (!os.SameFile(r.info, info) || info.Size() < r.offset) {
		r.finishRotated(visit)
		r.offset, r.line, r.midLine = 0, 0, false
	}
	r.info = info
	return r.drain(f, info.Size(), visit)
}

// finishRotated reads the end of the file that was being followed, if it was moved aside.
func (r *reader) finishRotated(visit func(Event)) {
	f, info, err := openRegular(generation(r.path, 1))
	if err != nil {
		return
	}
	defer f.Close()
	if os.SameFile(r.info, info) {
		_ = r.drain(f, info.Size(), visit)
	}
}

func openRegular(path string) (*os.File, fs.FileInfo, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = config.Invalid("%s is not a regular file", path)
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

func (r *reader) drain(f io.ReaderAt, size int64, visit func(Event)) error {
	unread := max(0, size-r.offset)
	in := bufio.NewReaderSize(io.NewSectionReader(f, r.offset, unread), int(min(unread+1, maxLine)))
	for e := new(Event); r.offset < size; {
		line, err := in.ReadSlice('\n')
		long, unfinished := errors.Is(err, bufio.ErrBufferFull), errors.Is(err, io.EOF)
		if err != nil && !long && !unfinished {
			return err
		}
		*e = Event{}
		switch bad := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), e); {
		case unfinished && bad != nil: // The rest may still be on its way.
			return nil
		case r.midLine:
		case long:
			r.note(fmt.Errorf("longer than the limit of %d MiB", maxLine>>20))
		case bad == nil:
			visit(*e)
		case len(bytes.TrimSpace(line)) > 0:
			r.note(fmt.Errorf("not an audit event: %w", bad))
		}
		r.offset += int64(len(line))
		if r.midLine = long; err == nil {
			r.line++
		}
	}
	return nil
}

func (r *reader) note(damage error) {
	r.damage = cmp.Or[error](r.damage, &config.InputError{File: r.path, Line: r.line + 1, Err: damage})
}
