package config

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// AskingExcept returns the ask_tools that ask about every tool but the allowed ones.
func AskingExcept(allowed []string) []string {
	if slices.Contains(allowed, "*") {
		return nil
	}
	globs := []string{"*"}
	for _, glob := range allowed {
		globs = append(globs, "!"+glob)
	}
	return globs
}

// AlsoAsking returns ask_tools that ask about whatever either list does.
func AlsoAsking(a, b []string) []string {
	isException := func(glob string) bool { return strings.HasPrefix(glob, "!") }
	if slices.ContainsFunc(b, isException) {
		a, b = b, a
	}
	// The last glob that fits decides, so exceptions in the second list could undo the first.
	if slices.ContainsFunc(b, isException) && !slices.Equal(a, b) {
		b = slices.DeleteFunc(slices.Clone(b), isException)
	}
	return KeepLast(slices.Concat(a, b))
}

// KeepLast removes from a list of globs each that comes again later.
func KeepLast(globs []string) []string {
	left := make(map[string]int, len(globs))
	for _, glob := range globs {
		left[glob]++
	}
	return slices.DeleteFunc(globs, func(glob string) bool {
		left[glob]--
		return left[glob] > 0
	})
}

// Offers reports whether the allow and deny lists let an agent see and call a tool.
func (s Server) Offers(tool string) bool {
	return !MatchTool(s.DenyTools, tool) && (s.AllowTools == nil || MatchTool(s.AllowTools, tool))
}

// MatchTool reports whether a tool's name fits one of the globs.
func MatchTool(globs []string, tool string) bool {
	// Names are not paths: a star has to cross a slash, or a deny list would miss.
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(flat(glob), flat(tool))
		return matched || glob == tool || glob == FlatName(tool)
	})
}

// Asks reports whether a tool needs a person's approval behind the five tools.
// The last glob that fits decides, and one that starts with ! exempts.
func (s Server) Asks(tool string) bool {
	for _, glob := range slices.Backward(s.AskTools) {
		if glob, exempts := strings.CutPrefix(glob, "!"); MatchTool([]string{glob}, tool) {
			return !exempts
		}
	}
	return false
}

// FlatName returns a server's or a tool's name as assistants spell it in their rules.
func FlatName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name)
}
