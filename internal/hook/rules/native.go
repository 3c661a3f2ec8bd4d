package rules

import (
	"regexp"
	"strings"
	"sync"

	"warden/internal/hook/event"
)

// A Native is a rule in the terms that the assistants' own permission lists
// share. Exactly one of Prefix and Read is set.
type Native struct {
	ID     string
	Reason string
	Prefix []string // a command's first words; any arguments may follow
	Exact  bool     // of an allowed prefix: no arguments may follow
	Read   string   // a file that may not be read, as ~/path or /path
}

// NativeDeny returns the denials that an assistant can enforce by itself without
// stopping anything that the hook would let through. The rest depend on
// arguments or on the state of files, and stay with the hook.
func (s *Set) NativeDeny() []Native {
	var list []Native
	for path := range strings.FieldsSeq("~/.ssh/id_rsa ~/.ssh/id_ecdsa ~/.ssh/id_ed25519 ~/.aws/credentials ~/.netrc ~/.git-credentials ~/.pgpass") {
		list = append(list, Native{ID: "secret.read", Reason: "Warden: this file holds credentials", Read: path})
	}
	for _, command := range []string{"warden approve", "warden reject"} {
		list = append(list, Native{ID: "warden.command", Reason: "Warden: only a person decides a gate", Prefix: strings.Fields(command)})
	}
	for _, p := range s.Patterns {
		if p.Verdict != event.Deny || p.Paths || p.Shadow || s.Disabled(p.ID) {
			continue
		}
		if words, end := literalPrefix(p.Match); words != nil && end != "$" {
			list = append(list, Native{ID: p.ID, Reason: "Warden: " + p.Message, Prefix: words})
		}
	}
	return list
}

// NativeAllow returns the user's auto_allow patterns as prefixes, and those
// patterns that no prefix says without allowing more.
func (s *Set) NativeAllow() (list []Native, inexact []string) {
	for _, pattern := range s.AutoAllow {
		if words, end := literalPrefix(pattern); words != nil {
			list = append(list, Native{ID: "auto_allow", Prefix: words, Exact: end == "$"})
		} else {
			inexact = append(inexact, pattern)
		}
	}
	return list, inexact
}

// literalPrefix returns the words of a pattern such as ^git\s+push\b, and how it ends.
// Every command that starts with these words matches the pattern.
func literalPrefix(pattern string) (words []string, end string) {
	m := prefixShape().FindStringSubmatch(pattern)
	if m == nil {
		return nil, ""
	}
	return strings.Fields(strings.NewReplacer(`\s+`, " ", `\s`, " ", " +", " ", `\`, "").Replace(m[1])), m[2]
}

// prefixShape fits the text of such a pattern.
var prefixShape = sync.OnceValue(func() *regexp.Regexp {
	const (
		start  = `\^(?:\\s\*)?|\\b`
		letter = `[\w/=:@-]|\\[.-]`
		space  = `\\s\+?| \+?`
		end    = `\\b|\$|\((?:\?:)?(?:\\s\|\$| \|\$|\$\|\\s)\)|` // or nothing
	)
	return regexp.MustCompile(`^(?:` + start + `)((?:` + letter + `|` + space + `)*?(?:` + letter + `))(` + end + `)$`)
})
