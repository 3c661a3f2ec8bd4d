// Package plain makes text from a server or an agent safe to show to a person.
//
// It deals with characters that move the cursor, reorder text or cannot be
// seen. It does not judge what the text says, nor look-alike letters.
package plain

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Hidden reports whether r steers a terminal or takes no room on the screen.
// Tab and newline are not hidden.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r == 0x7f || r < ' ' && r != '\t' && r != '\n'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// ordinary reports whether s is all printable ASCII, as most text is.
func ordinary(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Text returns s without hidden characters. Its lines are kept.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if Hidden(r) {
			return -1
		}
		return r
	}, s)
}

// Line is [Text] on one line, so that s cannot pass for a line of Warden's own.
func Line(s string) string {
	if ordinary(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, Text(s))
}

// Reveal spells out hidden characters, as <U+200B>, for a reviewer who must see them.
func Reveal(s string) string {
	if ordinary(s) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if Hidden(r) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Clip returns s cut to at most n characters, the last of them an ellipsis if it was cut.
func Clip(s string, n int) string {
	count, last := 0, 0
	for i := range s {
		if count++; count > n {
			return s[:last] + "…"
		}
		last = i
	}
	return s
}

// JSON returns valid JSON with its hidden characters escaped. The value is the same, and so may be the slice.
func JSON(data []byte) []byte {
	if !slices.ContainsFunc(data, func(b byte) bool { return b > '~' }) {
		return data
	}
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r < 0x7f || !Hidden(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// ShellWord returns s as one word of a POSIX command line, quoted only if it has to be.
func ShellWord(s string) string {
	if quoted, err := syntax.Quote(s, syntax.LangPOSIX); err == nil {
		return quoted
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" // The library refuses control characters.
}
