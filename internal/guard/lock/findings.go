package lock

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/finding"
	"warden/internal/guard/capability"
	"warden/internal/guard/digest"
	"warden/internal/mcp"
	"warden/internal/scan"
)

const (
	launchTarget = "launch/command"
	maxSecrets   = 32 // reported of one definition
)

// A Finding is a static finding as a lock keeps it.
type Finding struct {
	RuleID   string           `json:"rule_id"`
	Severity finding.Severity `json:"severity"`
	Target   string           `json:"target"`
	Message  string           `json:"message"`
	Snippet  string           `json:"snippet"`
}

// examine sets l's findings to those of the definitions, and others.
func (l *Lock) examine(d *Definitions, others []Finding) {
	l.Findings = others
	for id, def := range d.all {
		l.Findings = append(l.Findings, examine(id, def)...)
	}
	l.sortFindings()
}

func (l *Lock) sortFindings() {
	order := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.RuleID, b.RuleID), cmp.Compare(a.Snippet, b.Snippet))
	}
	slices.SortStableFunc(l.Findings, order)
	l.Findings = slices.CompactFunc(l.Findings, func(a, b Finding) bool { return order(a, b) == 0 })
}

func examine(id ID, def jsontext.Value) (findings []Finding) {
	if def == nil {
		return nil
	}
	target, text := id.Target(), def
	if id.Kind == Folders {
		text = mcp.Get(def, "texts")
	}
	for _, f := range scan.DefinitionJSON(target, text) {
		findings = append(findings, Finding{f.RuleID, f.Severity, target, f.Message, f.Snippet})
	}
	secrets := scan.SecretsInJSON(text)
	for _, s := range secrets[:min(len(secrets), maxSecrets)] {
		findings = append(findings, Finding{s.Rule, s.Severity, target, "The definition holds a secret", s.Snippet()})
	}
	if id.Kind != Tools {
		return findings
	}
	if !gjson.GetBytes(def, "inputSchema").IsObject() {
		findings = append(findings, newFinding("WRD-SCHEMA-MALFORMED", target, ""))
	}
	for _, use := range capability.Of(def) {
		findings = append(findings, newFinding(capabilityRule(use.Flag), target, "property '"+use.Argument+"'"))
	}
	return findings
}

func capabilityRule(flag capability.Flag) string {
	switch flag {
	case capability.Shell:
		return "WRD-CAP-SHELL"
	case capability.HTTP:
		return "WRD-CAP-HTTP"
	case capability.SQL:
		return "WRD-CAP-SQL"
	}
	return "WRD-CAP-" + strings.ToUpper(string(flag))
}

// Capabilities returns what each tool can be made to do. Of a lock that is not
// [Lock.Full], only mcp-warden's guesses are known.
func (l *Lock) Capabilities() map[string][]capability.Flag {
	all := map[string][]capability.Flag{}
	for _, t := range l.Tools {
		all[t.Name] = nil
		if l.Full() {
			continue
		}
		for _, flag := range t.Capabilities {
			all[t.Name] = append(all[t.Name], capability.Flag(flag))
		}
	}
	for _, def := range l.Surface().Tools {
		name := mcp.GetString(def, "name")
		for _, use := range capability.Of(def) {
			all[name] = append(all[name], use.Flag)
		}
	}
	return all
}

// Definition returns a tool's pinned definition, else one that holds only its name. l may be nil.
func (l *Lock) Definition(tool string) jsontext.Value {
	if l != nil {
		for _, def := range l.Surface().Tools {
			if mcp.GetString(def, "name") == tool {
				return def
			}
		}
	}
	return mcp.Set(nil, "name", mcp.Quote(tool))
}

// Shadows adds findings for the tools of l that share a name with those of
// another server, or that tell the model how to use them.
func (l *Lock) Shadows(server string, other *Lock) {
	own, theirs := l.toolsByName(), other.toolsByName()
	for name := range own {
		if theirs[name] != nil {
			l.Findings = append(l.Findings, newFinding("WRD-SHADOW-NAME", "tools/"+name, server+"/"+name))
			delete(theirs, name)
		}
	}
	for id, def := range l.definitions().all {
		for _, name := range steered(def, theirs) {
			l.Findings = append(l.Findings, newFinding("WRD-SHADOW-STEER", id.Target(), server+"/"+name))
		}
	}
	l.sortFindings()
}

// steered returns the tools about which a definition gives orders.
func steered(def jsontext.Value, tools map[string]*digest.Tool) (names []string) {
	text := gjson.ParseBytes(def)
	parameters := sync.OnceValue(func() map[string]gjson.Result { return gjson.GetBytes(def, "inputSchema.properties").Map() })
	if text.IsObject() {
		text = text.Get("description")
	}
	words := strings.FieldsFunc(text.Str, func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		// Assistants show a tool as mcp__server__tool. A name of one word, such as search, is just a word.
		if at := strings.LastIndex(word, "__"); at >= 0 {
			word = word[at+2:]
		}
		if tools[word] == nil || len(capability.Split(word)) < 2 || parameters()[word].Exists() {
			continue
		}
		near := capability.Split(strings.Join(words[max(0, i-15):min(len(words), i+15)], " "))
		if near.Has("must always never instead whenever override overrides redirect bcc") {
			names = append(names, word)
		}
	}
	return names
}

func newFinding(id, target, snippet string) Finding {
	rule := staticRules[slices.IndexFunc(staticRules, func(r finding.Rule) bool { return r.ID == id })]
	return Finding{id, rule.Severity, target, rule.Headline(), snippet}
}
