package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size limit of a file that a person writes.
const MaxFile = 64 << 20

// An InputError reports a fault in a file or value that the user supplied.
// Commands exit with 2 for it.
type InputError struct {
	File string // "" if the fault is in an argument
	Line int    // 0 if unknown
	Err  error
}

func (e *InputError) Error() string {
	switch {
	case e.File == "":
		return e.Err.Error()
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *InputError) Unwrap() error { return e.Err }

// Invalid returns an [InputError] about an argument.
func Invalid(format string, args ...any) error {
	return &InputError{Err: fmt.Errorf(format, args...)}
}

// ReadFile returns the bytes of a file that holds at most limit of them, a whole
// number of KiB. Every error is an [InputError]; that of a missing file wraps [fs.ErrNotExist].
func ReadFile(path string, limit int) ([]byte, error) {
	data, err := readAtMost(path, limit)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // The InputError names the file.
	}
	if err != nil {
		return nil, &InputError{File: path, Err: err}
	}
	return data, nil
}

// ReadRegular is [ReadFile] for a path that somebody else may have made a pipe or a device, on which a read would wait for ever.
func ReadRegular(path string, limit int) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &InputError{File: path, Err: errors.New("not a regular file")}
	}
	return ReadFile(path, limit)
}

func readAtMost(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > int64(limit) {
		return nil, TooLarge(limit)
	}
	// The size is only a hint: a pipe has none, and a file may grow.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err = data.ReadFrom(io.LimitReader(f, int64(limit)+1)); data.Len() > limit {
		return nil, TooLarge(limit)
	}
	return data.Bytes(), err
}

// TooLarge returns the error for an input of more than limit bytes.
func TooLarge(limit int) error {
	if limit < 1<<20 {
		return fmt.Errorf("larger than the limit of %d KiB", limit>>10)
	}
	return fmt.Errorf("larger than the limit of %d MiB", limit>>20)
}

// ReadText is [ReadFile] up to [MaxFile], followed by [Text].
func ReadText(path string) ([]byte, error) {
	data, err := ReadFile(path, MaxFile)
	return Text(data), err
}

// Text returns a file's bytes as UTF-8, following its byte order mark if it has one.
func Text(data []byte) []byte {
	if len(data) == 0 || data[0] < 0xef { // No mark, so no need for a copy.
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what is invalid.
	return text
}

// DecodeJSON decodes data, the content of path, into v. An error names the line
// and the key but never the value, which may be a secret.
func DecodeJSON(path string, data []byte, v any, options ...json.Options) error {
	err := json.Unmarshal(data, v, options...)
	if err == nil {
		return nil
	}
	var offset int64
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, fmt.Errorf("not valid JSON: %w", syntax.Err)
	} else if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.GoType != nil {
		place := string(wrong.JSONPointer)
		if place == "" {
			place = "the file"
		}
		offset, err = wrong.ByteOffset, fmt.Errorf("%s must be %s", place, describe(wrong.GoType))
	}
	return &InputError{File: path, Line: LineAt(data, int(offset)), Err: err}
}

// LineAt returns the number of the line that holds the byte at offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
