package scan

import (
	"strings"

	"warden/internal/config"
	"warden/internal/plain"
)

// CommandLine returns a command as one line for a person to read, with its secrets masked.
func CommandLine(argv []string) string { return plain.Line(strings.Join(MaskArgs(argv), " ")) }

// ServerLine is [CommandLine] for what a server is: its command, or its URL.
func ServerLine(s config.Server) string {
	if s.URL != "" {
		return plain.Line(Mask(s.URL))
	}
	return CommandLine(append([]string{s.Command}, s.Args...))
}
