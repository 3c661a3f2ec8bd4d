package scan

import (
	"strings"

	"warden/internal/config"
	"warden/internal/plain"
)

// CommandLine returns a command as one line for a person to read, with its secrets masked.
// A word with a space is quoted, so that it does not pass for two.
func CommandLine(argv []string) string {
	var words []string
	for _, word := range MaskArgs(argv) {
		if word = plain.Line(word); word == "" || strings.Contains(word, " ") {
			word = plain.ShellWord(word)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// ServerLine is [CommandLine] for what a server is: its command, or its URL.
func ServerLine(s config.Server) string {
	if s.URL != "" {
		return plain.Line(Mask(s.URL))
	}
	return CommandLine(append([]string{s.Command}, s.Args...))
}
