package compress

import (
	"fmt"
	"slices"
	"strings"
)

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		// Most candidates differ at once, and this runs for every line.
		if len(s) >= len(prefix) && s[0] == prefix[0] && s[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func contains(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func oneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

// only reports whether s has characters, all of them from set.
func only(s, set string) bool { return s != "" && strings.Trim(s, set) == "" }

func isBlank(s string) bool    { return strings.TrimSpace(s) == "" }
func isIndented(s string) bool { return hasPrefix(s, " ", "\t") }
func isDigit(c byte) bool      { return '0' <= c && c <= '9' }
func isLetter(c byte) bool     { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// digits returns the number of digits that s starts with.
func digits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// withoutColour removes the control sequences that colour text and move the cursor.
func withoutColour(s string) string {
	before, rest, found := strings.Cut(s, "\x1b[")
	if !found {
		return s
	}
	var b strings.Builder
	for found {
		b.WriteString(before)
		// A sequence that is cut short takes nothing after it along.
		if rest = strings.TrimLeft(rest, "0123456789;:?"); rest != "" && isLetter(rest[0]) {
			rest = rest[1:]
		}
		before, rest, found = strings.Cut(rest, "\x1b[")
	}
	return b.String() + before
}

// count returns "1 line" or "2 lines".
func count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// groupBy returns the items that share a key, groups and items in the order they first came.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i, index[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
