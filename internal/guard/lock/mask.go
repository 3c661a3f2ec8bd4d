package lock

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/guard/digest"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
	"warden/internal/scan"
)

// A masker keeps the secrets that a server was given out of its lock, even when
// the server repeats them in a definition. Digests are of the masked text, so
// they cannot be used to guess a password, and a new token is no drift.
// A nil masker masks nothing.
type masker struct {
	written, expanded config.Server
	secrets           []string // the longest first
	replacer          *strings.Replacer
}

// launchWords returns the URL, the command and its arguments.
func launchWords(s config.Server) []string { return append([]string{s.URL, s.Command}, s.Args...) }

func newMasker(server config.Server) *masker { return maskerOf(server, true) }

// maskerOf learns the values that their name or shape shows to be secrets and, if it may guess, those that look random.
func maskerOf(server config.Server, guess bool) *masker {
	m := &masker{written: server}
	m.expanded, _ = server.Expanded()
	words := launchWords(m.expanded)
	for i, masked := range scan.MaskArgs(words) {
		m.learn(words[i], masked)
		if guess {
			m.learnUnnamed(masked)
		}
	}
	pairs := os.Environ()
	for name, value := range m.expanded.Env {
		pairs = append(pairs, name+"="+value)
		if guess && looksRandom(value) {
			m.add(value)
		}
	}
	for name, value := range m.expanded.Headers {
		if credential := value[strings.LastIndexByte(value, ' ')+1:]; guess && looksRandom(credential) || strings.EqualFold(name, "Authorization") {
			m.add(credential)
		}
		pairs = append(pairs, name+"="+value)
	}
	for _, pair := range pairs {
		m.learn(pair, scan.MaskArgs([]string{pair})[0])
	}
	if !guess { // SORT_KEY=created_at must not take an argument out of a schema.
		m.secrets = slices.DeleteFunc(m.secrets, func(s string) bool { return len(s) <= 16 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz_") == "" })
	}
	slices.SortFunc(m.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var swaps []string
	for _, secret := range m.secrets {
		swaps = append(swaps, secret, scan.Masked)
	}
	m.replacer = strings.NewReplacer(swaps...)
	return m
}

// learn adds the spans that were masked in text.
func (m *masker) learn(text, masked string) {
	if text == masked {
		return
	}
	kept := strings.Split(masked, scan.Masked)
	rest := strings.TrimSuffix(strings.TrimPrefix(text, kept[0]), kept[len(kept)-1])
	for _, between := range kept[1:max(1, len(kept)-1)] {
		var secret string
		secret, rest, _ = strings.Cut(rest, between)
		m.add(secret)
	}
	m.add(rest)
	if decoded, err := url.PathUnescape(rest); err == nil && decoded != rest {
		m.add(decoded)
	}
}

// learnUnnamed adds the parts of an argument or a URL that look like keys, though nothing says so.
func (m *masker) learnUnnamed(word string) {
	if strings.ContainsAny(word, `/\`) && !strings.Contains(word, "://") {
		return // a file or a package
	}
	if u, err := url.Parse(word); err == nil { // Elsewhere these names are too common to mean a secret.
		for _, name := range []string{"key", "sig", "signature"} {
			m.add(u.Query().Get(name))
		}
	}
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(`/=&?:, "'`, r) }) {
		mixed := strings.ContainsFunc(part, unicode.IsUpper) && strings.ContainsFunc(part, unicode.IsLower)
		// Longer runs of hex are commits and checksums, which must stay pinned.
		if _, err := hex.DecodeString(part); looksRandom(part) && (mixed && len(part) >= 20 && !strings.Contains(part, "@") || err == nil && len(part) == 32) {
			m.add(part)
		}
	}
}

// add leaves out what could be an ordinary word or a path: masking "postgres"
// everywhere, because it is also someone's password, would make locks differ between machines.
func (m *masker) add(secret string) {
	word := len(secret) <= 10 && (strings.TrimFunc(secret, unicode.IsLetter) == "" || strings.TrimFunc(secret, unicode.IsDigit) == "")
	if filepath.IsAbs(secret) {
		_, err := os.Stat(filepath.Dir(secret))
		word = err == nil && strings.Count(secret, "/") > 1
	}
	if len(secret) >= 6 && !word {
		m.secrets = append(m.secrets, secret)
	}
}

func looksRandom(s string) bool {
	return len(s) >= 16 && !strings.ContainsAny(s, ` /\.:`) && strings.ContainsFunc(s, unicode.IsDigit) && strings.ContainsFunc(s, unicode.IsLetter)
}

func (m *masker) text(s string) string {
	if m == nil || len(m.secrets) == 0 {
		return s
	}
	return m.replacer.Replace(s)
}

// list returns a copy of definitions with the secrets in their strings masked.
func (m *masker) list(definitions []jsontext.Value) []jsontext.Value {
	definitions = slices.Clone(definitions)
	if m == nil || len(m.secrets) == 0 {
		return definitions
	}
	for i, def := range definitions {
		definitions[i] = m.json(def)
	}
	return definitions
}

// json masks each string and key of a value, and keeps every other byte.
func (m *masker) json(value jsontext.Value) jsontext.Value {
	var out jsontext.Value
	done := 0
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for dec.PeekKind() != 0 {
		if dec.PeekKind() != '"' {
			if _, err := dec.ReadToken(); err != nil {
				break
			}
			continue
		}
		quoted, err := dec.ReadValue()
		if err != nil {
			break
		}
		text, end := gjson.ParseBytes(quoted).Str, int(dec.InputOffset())
		if masked := m.text(text); masked != text {
			out, done = append(append(out, value[done:end-len(quoted)]...), mcp.Quote(masked)...), end
		}
	}
	if out == nil {
		return value
	}
	return append(out, value[done:]...)
}

// launch keeps ${VARIABLES} as they are written, so that a lock is not tied to one machine.
func (m *masker) launch() Launch {
	words := scan.MaskArgs(launchWords(m.written))
	for i, word := range words {
		words[i] = m.text(word)
	}
	return Launch{words[1], words[2:], optional(words[0]), digest.Command(words[1], words[2:], words[0])}
}

func (m *masker) launchFindings() []Finding {
	launch := m.launch()
	findings := supplyFindings(append([]string{launch.Command}, launch.Args...))
	for _, s := range scan.Secrets(strings.Join(launchWords(m.written), " ")) {
		// The snippet leaves out even the first characters, as a short password has few more.
		findings = append(findings, Finding{s.Rule, s.Severity, launchTarget, "A secret is on the command line or in the URL; pass it in the environment or a header", scan.Masked})
	}
	return findings
}

// HideSecrets masks in s the secrets that its server was given. What only looks
// random may be an id that calls need, and stays; so does the name of each entry.
func HideSecrets(server config.Server, s *surface.Surface) {
	m := maskerOf(server, false)
	s.Server, s.Capabilities, s.Instructions = m.json(s.Server), m.json(s.Capabilities), m.text(s.Instructions)
	for _, list := range s.Lists() {
		masked := m.list(*list.Entries)
		for i, sent := range *list.Entries {
			if !bytes.Equal(sent, masked[i]) {
				masked[i] = mcp.Set(masked[i], list.Key, mcp.Get(sent, list.Key))
			}
		}
		*list.Entries = masked
	}
}

// AsSent returns the state of each change under the name that the server uses.
// A change has the name that is in the lock, where a secret in it is masked.
func (changes Changes) AsSent(server config.Server, live *surface.Surface) map[ID]State {
	if len(changes) == 0 {
		return nil
	}
	states := map[ID]State{}
	for _, c := range changes {
		states[c.ID] = c.State
	}
	m, sent := newMasker(server), definitions(live, nil)
	for id := range sent.all {
		if state, changed := states[ID{id.Kind, m.text(id.Name)}]; changed {
			states[id] = state
		}
	}
	return states
}

// Mask returns text with the server's secrets masked, and any others that their shape gives away.
func Mask(server config.Server, text string) string { return scan.Mask(newMasker(server).text(text)) }

// MaskError returns err with the server's secrets masked in its text. Its cause is kept.
func MaskError(server config.Server, err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{Mask(server, err.Error()), err}
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }
