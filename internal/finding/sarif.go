package finding

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/plain"
)

// A SARIF writes a SARIF 2.1.0 log of one run. Results go out as they are
// added, and the list of rules after them, so that memory stays flat.
type SARIF struct {
	// FramesInspected, if set before Close, becomes a property of the run.
	FramesInspected *int

	w     *bufio.Writer
	known []Rule
	used  map[string]Rule
	root  string
	err   error

	file     string // of the last result
	artifact sarifArtifact
}

// sourceRoot is the name that code scanning has for the top of the checkout.
const sourceRoot = "%SRCROOT%"

// NewSARIF starts a log. Those of the rules that results name are described in it.
func NewSARIF(w io.Writer, rules []Rule) *SARIF {
	s := &SARIF{w: bufio.NewWriter(w), known: rules, used: map[string]Rule{}, root: config.Checkout(".")}
	// The root has no uri, which would give away a user's name and differ from run to run.
	s.raw(`{"version":"2.1.0","$schema":"https://json.schemastore.org/sarif-2.1.0.json","runs":[{"originalUriBaseIds":{"` + sourceRoot +
		`":{"description":{"text":"The top of the git checkout, or else the working directory."}}},"results":[` + "\n")
	return s
}

type (
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID       string             `json:"ruleId"`
		Level        string             `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    [1]sarifLocation   `json:"locations"`
		Suppressions []sarifSuppression `json:"suppressions"` // on every result or on none, says SARIF
		Properties   sarifProperties    `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation,omitzero"`
		Logical [1]struct {
			Name string `json:"fullyQualifiedName"`
			Kind string `json:"kind"`
		} `json:"logicalLocations"`
	}
	sarifArtifact struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
	sarifProperties struct {
		Severity   Severity      `json:"severity"`
		Target     string        `json:"target,omitempty"`
		Server     string        `json:"server,omitempty"`
		DriftClass string        `json:"driftClass,omitempty"`
		SchemaPath string        `json:"schemaPath,omitempty"`
		Detail     string        `json:"detail,omitempty"`
		Diff       string        `json:"diff,omitempty"`
		Traffic    *sarifTraffic `json:",embed"`
	}
	sarifTraffic struct {
		SubRule        string         `json:"subRule"`
		Tier           string         `json:"tier"`
		Action         string         `json:"action"`
		Direction      string         `json:"direction"`
		RPCID          jsontext.Value `json:"rpcId"`
		Tool           string         `json:"tool"`
		BlockIndex     int            `json:"contentBlockIndex"`
		MatchedPhrases []string       `json:"matchedPhrases"`
	}
	sarifRule struct {
		ID            string    `json:"id"`
		Name          string    `json:"name"`
		Short         sarifText `json:"shortDescription"`
		Full          sarifText `json:"fullDescription"`
		Help          sarifText `json:"help"`
		Configuration struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
		Properties struct {
			Tags  []string `json:"tags"`
			Score string   `json:"security-severity"`
		} `json:"properties"`
	}
)

// Add writes one result. An error is kept for Close.
func (s *SARIF) Add(r Record) {
	result := sarifResult{
		RuleID: r.RuleID, Level: r.Severity.Level(), Message: literal(r.sentence()),
		Properties: sarifProperties{
			Severity: r.Severity, Target: r.Target, Server: r.Server, DriftClass: r.DriftClass(),
			Detail: r.Detail, Diff: r.Diff, Traffic: (*sarifTraffic)(r.Traffic),
		},
	}
	if r.DriftClass() != "" {
		result.Properties.SchemaPath = r.Target
	}
	if r.Waiver != "" {
		result.Suppressions = []sarifSuppression{{"external", r.Waiver}}
	}
	place := &result.Locations[0]
	place.Logical[0].Name, place.Logical[0].Kind = r.Target, "resource"
	if r.File != "" && r.File != "-" {
		if r.File != s.file {
			s.file, s.artifact = r.File, s.locate(r.File)
		}
		place.Physical.Artifact, place.Physical.Region.StartLine = s.artifact, max(1, r.Line)
	}
	if len(s.used) > 0 {
		s.raw(",")
	}
	if _, seen := s.used[r.RuleID]; !seen {
		s.used[r.RuleID] = s.rule(r.Finding)
	}
	s.value(result)
}

// sentence names the target too, as code scanning shows nothing else of a result.
func (r Record) sentence() string {
	text := r.Message
	if r.Target != "" {
		text += " (" + plain.Line(r.Target) + ")"
	}
	if r.Snippet != "" {
		text += " [" + r.Snippet + "]"
	}
	return text
}

// rule returns the rule of f. For one that is not known, f stands in.
func (s *SARIF) rule(f Finding) Rule {
	if at := slices.IndexFunc(s.known, func(r Rule) bool { return r.ID == f.RuleID }); at >= 0 {
		return s.known[at]
	}
	return Rule{f.RuleID, f.Severity, f.Message, f.Remedy}
}

func describe(r Rule) sarifRule {
	d := sarifRule{ID: r.ID, Name: r.ID, Short: literal(r.Headline() + "."), Full: literal(r.Summary), Help: literal(strings.TrimSpace(r.Summary + " " + r.Remedy))}
	d.Configuration.Level = r.Severity.Level()
	// Code scanning turns these scores back into the same four words.
	d.Properties.Tags, d.Properties.Score = []string{"security"}, []string{"0.0", "2.0", "5.5", "8.0", "9.5"}[r.Severity.Rank()]
	return d
}

// literal keeps text, which may be a server's, from being read as a {0} placeholder or a [text](target)
// link. A link is broken with a space, since a backslash in the text would cancel an escape.
func literal(text string) sarifText {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
	return sarifText{strings.ReplaceAll(text, "](", "] (")}
}

// Close ends the log and returns the first error in writing it.
func (s *SARIF) Close() error {
	var rules []sarifRule
	for _, id := range slices.Sorted(maps.Keys(s.used)) {
		rules = append(rules, describe(s.used[id]))
	}
	s.raw(`],"tool":{"driver":{"name":"warden","version":`)
	s.value(config.Version)
	s.raw(`,"rules":`)
	s.value(rules)
	s.raw("}}")
	if s.FramesInspected != nil {
		s.raw(`,"properties":{"framesInspected":`)
		s.value(*s.FramesInspected)
		s.raw("}")
	}
	s.raw("}]}\n")
	return errors.Join(s.err, s.w.Flush())
}

func (s *SARIF) raw(text string) { _, _ = s.w.WriteString(text) } // Flush reports a failure.
func (s *SARIF) value(v any)     { s.err = cmp.Or(s.err, WriteLine(s.w, v)) }

// locate names a file as code scanning expects: relative to the top of the checkout, if it is in there.
func (s *SARIF) locate(file string) sarifArtifact {
	file = config.Absolute(file)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil { // As the root's links are.
		file = filepath.Join(dir, filepath.Base(file))
	}
	if rel, err := filepath.Rel(s.root, file); err == nil && filepath.IsLocal(rel) {
		return sarifArtifact{(&url.URL{Path: filepath.ToSlash(rel)}).String(), sourceRoot}
	}
	return sarifArtifact{URI: (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()}
}
