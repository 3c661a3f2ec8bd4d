package scan

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"warden/internal/finding"
)

// maxSecret is the longest secret looked for, private keys aside.
const maxSecret = 16 << 10

// A Secret is a credential found in a text.
type Secret struct {
	Rule       string // a WRD-SEC id
	Severity   finding.Severity
	Value      string
	Start, End int // byte offsets in the text
}

// Snippet identifies the secret to a person without giving it away.
func (s Secret) Snippet() string {
	n := utf8.RuneCountInString(s.Value)
	if n <= 3 {
		return "…(len<=3)"
	}
	return fmt.Sprintf("%.*s…(len=%d)", min(4, n/2), s.Value, n)
}

// Secrets returns the credentials in text, in order: tokens of known formats,
// private keys, and random values that their name or place in a URL marks as secret.
func Secrets(text string) []Secret { return secretFinder{text: text}.find() }

// SecretsInJSON is [Secrets] for the strings of a JSON value, keys included.
// The offsets are not those of raw.
func SecretsInJSON(raw []byte) []Secret { return Secrets(flatten(raw).text) }

var secretMatcher = sync.OnceValue(func() *matcher {
	m := new(matcher)
	m.addSecrets()
	m.add("curl ", onCommand, 0)
	m.add("mysql", onCommand, 0)
	m.add("sshpass ", onCommand, 0)
	m.add("redis-cli ", onCommand, 0)
	m.add(" login ", onCommand, 0)
	return m
})

func (m *matcher) addSecrets() {
	for i := range formats {
		for prefix := range strings.FieldsSeq(formats[i].prefixes) {
			m.add(strings.ToLower(prefix), onToken, i)
		}
	}
	for word := range strings.FieldsSeq("secret token pass pwd apikey _key -key accesskey privatekey accountkey credential auth cookie") {
		m.add(word, onKeyword, 0)
	}
	m.add("bearer ", onBearer, 0)
	m.add("private key", onPEM, 0)
	m.add("://", onURL, 0)
}

type secretFinder struct {
	text  string
	eager bool // a false alarm costs little
	done  int  // nothing before this offset is looked at again
	found []Secret
}

func (f secretFinder) find() []Secret {
	secretMatcher().each(f.text, f.look)
	return f.found
}

func (f *secretFinder) look(t *trigger, at int) {
	// A value found by its name may prove to be a token, whose rule says more.
	if n := len(f.found) - 1; t.kind == onToken && n >= 0 && f.found[n].Start == at {
		inner := secretFinder{text: f.found[n].Value, eager: f.eager}
		if inner.token(&formats[t.arg], 0, min(len(t.text), len(inner.text))); inner.found != nil {
			f.found[n].Rule, f.found[n].Severity = inner.found[0].Rule, inner.found[0].Severity
		}
	}
	if at < f.done {
		return
	}
	switch after := at + len(t.text); t.kind {
	case onToken:
		f.token(&formats[t.arg], at, after)
	case onKeyword:
		f.named(at, after)
	case onBearer:
		f.credential(after, false)
	case onPEM:
		f.privateKey(at)
	case onURL:
		f.urlPassword(after)
	case onCommand:
		f.shortFlag(t.text, after)
	}
}

// add records a secret and moves past it.
func (f *secretFinder) add(rule string, start, end int) {
	f.done = max(f.done, end)
	f.insert(rule, start, end)
}

// insert records a secret, joined with any that it overlaps. Some are found
// ahead of the current position, so they can come out of order.
func (f *secretFinder) insert(rule string, start, end int) {
	i := len(f.found)
	for i > 0 && f.found[i-1].Start >= end {
		i--
	}
	j := i
	for ; i > 0 && f.found[i-1].End > start; i-- {
		start, end = min(start, f.found[i-1].Start), max(end, f.found[i-1].End)
	}
	f.found = slices.Replace(f.found, i, j, Secret{rule, ruleByID(rule).Severity, f.text[start:end], start, end})
}
