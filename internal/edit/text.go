package edit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"warden/internal/config"
)

func (d *Doc) findLine(line string) (from, to int) {
	for candidate := range bytes.Lines(d.text) {
		if to += len(candidate); string(bytes.TrimSpace(candidate)) == line {
			return to - len(candidate), to
		}
	}
	return -1, -1
}

func (d *Doc) addLine(line string) {
	if from, _ := d.findLine(line); from < 0 {
		d.text = slices.Concat(d.terminated(), []byte(line+lineEnd(d.text)))
	}
}

func (d *Doc) dropLine(line string) {
	if from, to := d.findLine(line); from >= 0 {
		d.text = splice(d.text, from, to)
	}
}

// terminated returns the text with its last line ended.
func (d *Doc) terminated() []byte {
	if len(d.text) == 0 || d.text[len(d.text)-1] == '\n' {
		return d.text
	}
	return slices.Concat(d.text, []byte(lineEnd(d.text)))
}

// findBlock returns the lines from begin to end, or -1. A marker counts only on
// a line of its own, so that prose may mention it.
func (d *Doc) findBlock(begin, end string) (from, to int, err error) {
	if from, _ = d.findLine(begin); from < 0 {
		return -1, -1, nil
	}
	if _, to = (&Doc{text: d.text[from:]}).findLine(end); to < 0 {
		return 0, 0, &config.InputError{File: d.Path, Line: config.LineAt(d.text, from), Err: fmt.Errorf("%s has no %s after it", begin, end)}
	}
	return from, from + to, nil
}

// setBlock replaces a block where it stands, appends it after a blank line, or for "" removes it.
func (d *Doc) setBlock(begin, end, block string) error {
	from, to, err := d.findBlock(begin, end)
	eol := lineEnd(d.text)
	lines := []byte(strings.ReplaceAll(block+"\n", "\n", eol))
	switch {
	case err != nil || from < 0 && block == "":
		return err
	case block == "":
		rest := slices.DeleteFunc([][]byte{bytes.Trim(d.text[:from], "\r\n"), bytes.Trim(d.text[to:], "\r\n")}, blank)
		d.text = nil
		for _, part := range rest {
			d.text = slices.Concat(d.text, part, []byte(eol))
		}
	case from >= 0:
		d.text = splice(d.text, from, to, lines)
	case len(d.text) == 0 || bytes.HasSuffix(d.text, []byte(eol+eol)):
		d.text = slices.Concat(d.text, lines)
	default:
		d.text = slices.Concat(d.terminated(), []byte(eol), lines)
	}
	return nil
}

// blank reports whether text holds only what JSON takes for white space.
func blank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

func splice(text []byte, from, to int, parts ...[]byte) []byte {
	return bytes.Join([][]byte{text[:from], slices.Concat(parts...), text[to:]}, nil) // Unlike Concat, it does not clear the room first.
}

// lineEnd returns the line ending of a text, judged by its first line.
func lineEnd(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// commonPrefix and commonSuffix compare in strides, because a file may hold megabytes of history.
func commonPrefix(a, b []byte) (n int) {
	for _, stride := range []int{4096, 1} {
		for n+stride <= min(len(a), len(b)) && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
			n += stride
		}
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	for _, stride := range []int{4096, 1} {
		for n+stride <= min(len(a), len(b)) && bytes.Equal(a[len(a)-n-stride:len(a)-n], b[len(b)-n-stride:len(b)-n]) {
			n += stride
		}
	}
	return n
}
