package sandbox

import (
	"strings"
)

// A helper is chosen by the first argument of Warden's command line.
type helper struct {
	word string
	main func(args []string) int
}

// inertWord makes Warden do nothing, as a command to try a sandbox on.
const inertWord = "__sandbox-inert"

// helpers lists the parts of a backend that run in a process of their own.
func helpers() []helper {
	return append(nativeHelpers(), helper{proofWord, attempt}, helper{inertWord, func([]string) int { return 0 }})
}

// Reenter runs the helper that args ask for, if any, and returns its exit code.
func Reenter(args []string) (code int, ran bool) {
	if len(args) > 0 && strings.HasPrefix(args[0], "__") {
		for _, h := range helpers() {
			if h.word == args[0] {
				return h.main(args[1:]), true
			}
		}
	}
	return 0, false
}
