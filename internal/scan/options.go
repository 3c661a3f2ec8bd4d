package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
)

// Options are the switches of the guard. The zero value blocks what is certain and warns of the rest.
type Options struct {
	AuditOnly bool // report everything and change nothing

	// Each of these reports its rule without blocking.
	NoBlockANSI          bool
	NoBlockSecretEcho    bool
	NoBlockExfilDomain   bool
	NoBlockListChanged   bool
	NoBlockPolicy        bool
	NoBlockDeterministic bool // all five

	BlockInjection bool // remove planted instructions instead of warning of them

	// Files with one entry a line, and comments that start with #.
	DomainFile      string // more exfiltration domains
	PhraseFile      string // more phrases to warn of
	BlockPhraseFile string // phrases to remove
}

// BlocksDrift reports whether the call path withholds tools that differ from the lock.
func (o Options) BlocksDrift() bool { return o.blocks(o.NoBlockListChanged) }

// BlocksPolicy reports whether the call path refuses arguments that the policy denies.
func (o Options) BlocksPolicy() bool { return o.blocks(o.NoBlockPolicy) }

func (o Options) blocks(off bool) bool { return !off && !o.NoBlockDeterministic && !o.AuditOnly }

// An Inspection relaxes the scan for one tool. It is the "inspection" block of a lock.
type Inspection struct {
	Charset           string `json:"expected_output_charset,omitzero"` // text (the default), extended or binary-ok
	MayReturnURLs     bool   `json:"may_return_urls,omitzero"`
	SecretEchoApplies *bool  `json:"secret_echo_applies,omitzero"` // true if absent; if false, secrets are notes
}

// ParseInspection reads a lock's block, which may be nil. A faulty one relaxes nothing, and scans say so.
func ParseInspection(block []byte) (in Inspection) {
	if len(block) > 0 && json.Unmarshal(block, &in) != nil {
		return Inspection{Charset: "invalid"}
	}
	return in
}

func (in Inspection) valid() bool {
	return slices.Contains([]string{"", "text", "extended", "binary-ok"}, in.Charset)
}

// The bounds of a list file. Each phrase takes a pass over every result.
const (
	maxDomains = 1_000_000
	maxPhrases = 5000
	maxEntry   = 1000
)

// readList returns the entries of a list file, each passed through clean.
func readList(path string, limit int, clean func(string) (string, error)) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	data, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	var entries []string
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		entry, err := clean(line)
		if len(entries) == limit {
			err = fmt.Errorf("more than the limit of %d entries", limit)
		} else if len(line) > maxEntry {
			err = fmt.Errorf("longer than the limit of %d bytes", maxEntry)
		}
		if err != nil {
			return nil, &config.InputError{File: path, Line: number, Err: err}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func cleanDomain(line string) (string, error) {
	line, _, _ = strings.Cut(line, "#")
	domain := strings.Trim(strings.ToLower(strings.TrimSpace(line)), "*.")
	if domain == "" || forward(domain, 0, isDotted) < len(domain) {
		return "", fmt.Errorf("%q is not a domain such as example.com", Mask(line))
	}
	return domain, nil
}

func cleanPhrase(line string) (string, error) {
	return strings.Join(strings.Fields(strings.ToLower(line)), " "), nil
}
