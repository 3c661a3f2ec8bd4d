package scan

import (
	"slices"
	"strings"
)

// Masked stands for a secret in logs. It is not the marker, which would make
// any text that quotes a log impossible to save.
const Masked = "[redacted]"

// Mask returns text without its secrets, for a log or a record. It errs on the side of
// hiding: any password in a URL, and any value of a flag or variable named like a secret, goes too.
func Mask(text string) string {
	var edits []edit
	for _, s := range (secretFinder{text: text, eager: true}).find() {
		edits = append(edits, edit{s.Start, s.End, Masked})
	}
	return apply(text, edits)
}

// MaskHidesCode reports whether [Mask] would hide something that a shell could read as more than one plain word.
func MaskHidesCode(text string) bool {
	return slices.ContainsFunc(secretFinder{text: text, eager: true}.find(), func(s Secret) bool {
		return strings.ContainsAny(text[s.Start:s.End], shellSyntax)
	})
}

const shellSyntax = " \t\r\n\"'`\\$;|&<>()"

// MaskArgsHidesCode is [MaskHidesCode] for [MaskArgs], which can hide all of a word.
func MaskArgsHidesCode(argv []string) bool {
	for i, shown := range MaskArgs(argv) {
		if MaskHidesCode(argv[i]) || shown != Mask(argv[i]) && strings.ContainsAny(argv[i], shellSyntax) {
			return true
		}
	}
	return false
}

// MaskArgs is [Mask] for a command line, where a flag and its value may be two words.
func MaskArgs(argv []string) []string {
	out := slices.Clone(argv)
	for i, arg := range argv {
		name, value, assigns := strings.Cut(arg, "=")
		switch {
		case i > 0 && slices.Contains([]string{"-c", "-lc", "-ec", "-ic"}, argv[i-1]) && strings.ContainsAny(arg, " \t\n"):
			out[i] = Mask(arg) // A script, which goes on after the variable that it starts with.
		case assigns && value != "" && isFlagOrVariable(name) && secrecy(name) > open && !isReference(value):
			out[i] = name + "=" + Masked
		case i > 0 && isFlagOrVariable(argv[i-1]) && argv[i-1][0] == '-' && secrecy(argv[i-1]) > open &&
			arg != "" && arg[0] != '-' && !isReference(arg):
			out[i] = Masked
		default:
			out[i] = Mask(arg)
		}
	}
	return out
}

func isFlagOrVariable(s string) bool { return s != "" && forward(s, 0, isDotted) == len(s) }
