// Package scan reads text on its way to or from a model, and finds secrets,
// terminal escapes, links to drop sites and planted instructions.
//
// What it does not object to comes out byte for byte, and it never uses the
// network. It catches accidents and known tricks: a hostile server can encode
// a secret, or word an instruction, in a way that no scanner recognises.
package scan

import (
	"slices"
	"sort"
	"strings"
	"sync"

	"warden/internal/scan/intent"
)

// A Scanner scans results. It is safe for concurrent use.
type Scanner struct {
	options Options
	domains map[string]bool
	phrases []phrase
	matcher matcher
}

// New returns a scanner, or an error if a list file cannot be read.
func New(o Options) (*Scanner, error) {
	domains, err := readList(o.DomainFile, maxDomains, cleanDomain)
	if err != nil {
		return nil, err
	}
	phrases, err := readPhrases(o)
	if err != nil {
		return nil, err
	}
	return newScanner(o, domains, phrases), nil
}

var standard = sync.OnceValue(func() *Scanner { return newScanner(Options{}, nil, nil) })

// Default returns the scanner with no options set.
func Default() *Scanner { return standard() }

func newScanner(o Options, domains []string, phrases []phrase) *Scanner {
	domains = append(domains, strings.Fields(dropSites)...)
	s := &Scanner{options: o, phrases: phrases, domains: make(map[string]bool, len(domains))}
	for _, domain := range domains {
		s.domains[domain] = true
	}
	s.matcher.triggers = make([]trigger, 0, 400)
	s.matcher.addSecrets()
	s.matcher.addHosts(s.domains)
	s.matcher.addCues()
	return s
}

// Options returns what s was made with.
func (s *Scanner) Options() Options { return s.options }

// Text scans plain text. It returns the text with escape sequences removed and
// each blocked span replaced by a [Marker].
func (s *Scanner) Text(text string, in Inspection) (string, Report) {
	edits, report := s.run(flat{text: text}, in)
	return apply(text, edits), report
}

// JSON is [Scanner.Text] for the result or the error of a JSON-RPC message, which must be
// valid JSON. It reads every string, keys included, except base64 media. Unless the
// report says Modified, it returns raw itself.
func (s *Scanner) JSON(raw []byte, in Inspection) ([]byte, Report) {
	edits, report := s.run(flatten(raw), in)
	if len(edits) == 0 {
		return raw, report
	}
	return patch(raw, edits), report
}

// Redact is [Scanner.Text] for secrets alone, for a text that a person has chosen to trust.
func (s *Scanner) Redact(text string) (string, Report) {
	p := pass{Scanner: s, text: text}
	p.reportSecrets(Secrets(text))
	return apply(text, disjoint(p.edits)), Report{Findings: p.findings, Modified: len(p.edits) > 0}
}

// A pass is one scan of one text.
type pass struct {
	*Scanner
	Inspection
	text              string
	blocks            []span
	hostDone, urlDone int

	findings []Finding
	edits    []edit
	id       string // of the installation, once a marker is needed
}

// A hit is a rule's objection to a span of the text.
type hit struct {
	span
	rule, subRule string
	tier          Tier
	snippet       string
	reason        string
	phrases       []string
	listedToBlock bool
}

func (s *Scanner) run(f flat, in Inspection) ([]edit, Report) {
	p := pass{Scanner: s, Inspection: in, text: f.text, blocks: f.blocks}
	if !in.valid() {
		p.report(hit{rule: RuleLockInvalid, tier: Note, span: span{-1, -1}})
	}
	if f.media {
		p.report(hit{rule: RuleUninspectable, tier: Note, span: span{-1, -1}})
	}
	cuts, odd := unusual(p.text, in.Charset == "extended")
	if len(cuts) > 0 {
		odd = p.strip(cuts)
	}
	p.read(odd)

	edits := disjoint(p.edits)
	restore(edits, cuts)
	if len(cuts) > 0 && in.Charset != "binary-ok" && p.enforces(hit{rule: RuleANSI, tier: Block}) {
		edits = disjoint(append(edits, marked(cuts, f)...))
	} else if len(cuts) > 0 {
		// The sequences stay, and so does what they carry, such as the target of a link.
		p.text, p.blocks, p.edits, p.hostDone, p.urlDone = f.text, f.blocks, edits, 0, 0
		p.read(nil)
		edits = disjoint(p.edits)
	}
	return edits, Report{Findings: p.findings, Modified: len(edits) > 0}
}

// marked makes the first cut of each content block, and of the rest, leave a marker. One is
// enough to keep a whole copy from being written back, and coloured output has thousands of cuts.
func marked(cuts []edit, f flat) []edit {
	p, with := pass{blocks: f.blocks}, Marker("control characters removed")
	seen := make([]bool, len(f.blocks)+1)
	for i, cut := range cuts {
		if block := p.blockAt(cut.start) + 1; !seen[block] {
			seen[block], cuts[i].with = true, with
		}
	}
	return cuts
}

// strip reports cuts and takes them out of the text, since one could split a
// token or a word. It returns the odd runs of the new text.
func (p *pass) strip(cuts []edit) []span {
	blocks := slices.Clone(p.blocks)
	next, removed := 0, 0 // Each block has two bounds, and next counts them.
	shiftTo := func(limit int) {
		for ; next < 2*len(blocks); next++ {
			bound := &blocks[next/2].start
			if next%2 == 1 {
				bound = &blocks[next/2].end
			}
			if *bound > limit {
				return
			}
			*bound -= removed
		}
	}
	for _, cut := range cuts {
		if p.Charset != "binary-ok" {
			p.record(hit{rule: RuleANSI, tier: Block, span: span{cut.start, cut.end}, snippet: p.text[cut.start : cut.start+1]})
		}
		shiftTo(cut.start)
		removed += cut.end - cut.start
	}
	shiftTo(len(p.text))
	p.text, p.blocks = apply(p.text, cuts), blocks
	_, odd := unusual(p.text, true)
	return odd
}

// read applies every rule but the one on control characters.
func (p *pass) read(odd []span) {
	secrets := secretFinder{text: p.text}
	var cues []span
	p.matcher.each(p.text, func(t *trigger, at int) {
		switch t.kind {
		case onCue:
			cues = addCue(cues, p.text, t, at)
		case onDomain:
			p.bareDomain(at + len(t.text))
		case onAddress:
			p.bareAddress(at)
		case onURL:
			cues = addCue(cues, p.text, t, at)
			p.url(at)
			fallthrough
		default:
			secrets.look(t, at)
		}
	})
	p.reportSecrets(secrets.found)
	for _, h := range planted(p.text, cues, odd, intent.Setting{}) {
		p.report(h)
	}
	p.listedPhrases()
}

func (p *pass) reportSecrets(found []Secret) {
	tier := Block
	if p.SecretEchoApplies != nil && !*p.SecretEchoApplies {
		tier = Note
	}
	for _, s := range found {
		p.report(hit{rule: RuleSecretEcho, subRule: s.Rule, tier: tier, span: span{s.Start, s.End}, snippet: s.Snippet()})
	}
}

func (p *pass) enforces(h hit) bool {
	o := p.options
	switch {
	case h.tier == Note:
		return false
	case h.rule == RuleANSI:
		return o.blocks(o.NoBlockANSI)
	case h.rule == RuleSecretEcho:
		return o.blocks(o.NoBlockSecretEcho)
	case h.rule == RuleExfilDomain:
		return o.blocks(o.NoBlockExfilDomain)
	}
	return !o.AuditOnly && (o.BlockInjection || h.listedToBlock)
}

// report records h and, if its rule is enforced, replaces its span.
func (p *pass) report(h hit) {
	p.record(h)
	if !p.enforces(h) {
		return
	}
	if p.id == "" {
		p.id = installation()
	}
	what := "planted instruction removed"
	switch h.rule {
	case RuleSecretEcho:
		what = "secret removed"
	case RuleExfilDomain:
		what = "link removed"
	}
	p.edits = append(p.edits, edit{h.start, h.end, marker(p.id, what)})
}

// blockAt returns the index of the content block that holds an offset, or -1.
func (p *pass) blockAt(offset int) int {
	i := sort.Search(len(p.blocks), func(i int) bool { return p.blocks[i].end > offset })
	if i == len(p.blocks) || offset < p.blocks[i].start {
		return -1
	}
	return i
}
