package policy

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"warden/internal/config"
	"warden/internal/guard/capability"
)

// A Problem is a fault in a policy file, or something in it that is probably not meant.
type Problem struct {
	Code    string `json:"code"`
	Level   string `json:"level"` // error or warning
	Message string `json:"message"`
	Line    int    `json:"line,omitzero"`
}

// IsError reports whether p makes the policy unusable.
func (p Problem) IsError() bool { return p.Level == "error" }

// The bounds of the two sections together. An alias counts as what it stands for.
const (
	maxValues   = 20_000    // keys and values
	maxPatterns = 256 << 10 // bytes of path patterns, which are compiled
)

// A reader fills a Policy and collects its problems.
type reader struct {
	*Policy
	problems []Problem
	patterns int // the bytes of the path patterns so far
}

func read(file *config.Policy, dir string) *reader {
	r := &reader{Policy: &Policy{file: file.Path, dir: config.Absolute(dir), tools: map[string]section{}, messages: file.MCP}}
	if room := maxValues; !fits(&file.Defaults, &room) || !fits(&file.Tools, &room) {
		r.note("error", "TYPE", 0, "defaults and tools hold more than the limit of %d keys and values", maxValues)
		return r
	}
	r.defaults = r.section("defaults", &file.Defaults, section{})
	waives := false
	for _, tool := range r.mapping("tools", &file.Tools, nil) {
		s := r.section("tools."+tool.key, tool.value, r.defaults)
		r.tools[tool.key] = s
		r.active, waives = r.active || len(s.limits) > 0, waives || len(s.waivers) > 0
	}
	// Built-in limits deny every shell command. Someone who only asked for a sandbox or a waiver did not ask for that.
	r.active = r.active || file.Defaults.Kind != 0 || !file.Sandboxed && !waives && !file.MCP.Any()
	return r
}

// fits takes the size of n from room, and reports whether there was enough.
func fits(n *yaml.Node, room *int) bool {
	*room--
	if *room < 0 || n.Alias != nil && !fits(n.Alias, room) {
		return false
	}
	return !slices.ContainsFunc(n.Content, func(inner *yaml.Node) bool { return !fits(inner, room) })
}

func (r *reader) note(level, code string, line int, format string, args ...any) {
	r.problems = append(r.problems, Problem{"POL-LINT-" + code, level, fmt.Sprintf(format, args...), line})
}

type pair struct {
	key   string
	value *yaml.Node
}

// mapping returns the members of n, with aliases and merges resolved. Known may be nil to accept any key.
func (r *reader) mapping(name string, n *yaml.Node, known []string) []pair {
	var members map[string]yaml.Node
	if n.Kind != 0 && n.Decode(&members) != nil {
		r.note("error", "TYPE", n.Line, "%s must be a mapping, with each key once", name)
		return nil
	}
	var pairs []pair
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if value := members[key]; known == nil || slices.Contains(known, key) {
			pairs = append(pairs, pair{key, &value})
		} else {
			r.note("error", "UNKNOWN-KEY", value.Line, "unknown key %q in %s; the keys are: %s", key, name, strings.Join(known, ", "))
		}
	}
	return pairs
}

func (r *reader) section(name string, n *yaml.Node, base section) section {
	s := section{limits: map[capability.Flag]limits{}}
	var known []string
	for _, shape := range shapes {
		known = append(known, shape.name)
	}
	if name != "defaults" {
		known = append(known, "waive")
	}
	for _, member := range r.mapping(name, n, known) {
		place := name + "." + member.key
		if member.key != "waive" {
			shape := shapes[slices.Index(known, member.key)]
			s.limits[shape.flag] = r.limits(place, member.value, shape, base.limits[shape.flag])
			continue
		}
		for _, word := range r.list(place, member.value) {
			s.waivers = append(s.waivers, Waiver(word))
			if !slices.Contains([]Waiver{MarkerInArguments, SecretInArguments, ResultRedaction}, Waiver(word)) {
				r.note("error", "UNKNOWN-KEY", member.value.Line, "%s takes %s, %s and %s, not %q", place, MarkerInArguments, SecretInArguments, ResultRedaction, word)
			}
		}
	}
	return s
}

// limits returns l with the keys of n put over it.
func (r *reader) limits(name string, n *yaml.Node, shape shape, l limits) limits {
	setsPaths := false
	for _, member := range r.mapping(name, n, shape.keys) {
		switch place, value := name+"."+member.key, member.value; member.key {
		case "allow_paths":
			l.allowPaths, setsPaths = r.globs(place, value), true
			if len(l.allowPaths) == 0 {
				r.note("warning", "DENY-ALL", value.Line, "%s is empty, so every path is denied", place)
			}
		case "deny_paths":
			l.denyPaths, setsPaths = r.globs(place, value), true
		case "allow":
			l.allowShell = r.bool(place, value)
		case "allow_commands":
			l.allowCommands = r.list(place, value)
		case "allow_hosts":
			l.allowHosts = r.list(place, value)
		case "deny_cidrs":
			l.denyCIDRs = r.ranges(place, value)
		case "deny_private":
			l.allowPrivate = !r.bool(place, value)
		case "deny_statements":
			l.denyStatements = r.list(place, value)
		case "allow_readonly_only":
			l.allowWrites = !r.bool(place, value)
		default:
			if value.Decode(&l.argument) != nil {
				r.note("error", "TYPE", value.Line, "%s must be the name of an argument", place)
			}
		}
	}
	if !setsPaths { // Any conflict is in the defaults, and has been reported.
		return l
	}
	for _, glob := range l.allowPaths {
		if slices.ContainsFunc(l.denyPaths, func(g pathGlob) bool { return g.text == glob.text }) {
			r.note("warning", "CONFLICT", n.Line, "%s both allows and denies %q; the denial wins", name, glob.text)
		}
	}
	return l
}

func (r *reader) list(name string, n *yaml.Node) []string {
	list := []string{}
	if n.ShortTag() == "!!null" || n.Decode(&list) != nil {
		r.note("error", "TYPE", n.Line, "%s must be a list, such as [a, b]", name)
	}
	return list
}

func (r *reader) bool(name string, n *yaml.Node) (value bool) {
	if n.ShortTag() == "!!null" || n.Decode(&value) != nil {
		r.note("error", "TYPE", n.Line, "%s must be true or false", name)
	}
	return value
}

func (r *reader) globs(name string, n *yaml.Node) []pathGlob {
	globs := []pathGlob{}
	for _, text := range r.list(name, n) {
		if r.patterns += len(text); r.patterns > maxPatterns {
			r.note("error", "TYPE", n.Line, "with %s, the path patterns are %v", name, config.TooLarge(maxPatterns))
			break
		}
		globs = append(globs, newPathGlob(text, r.dir))
	}
	return globs
}

func (r *reader) ranges(name string, n *yaml.Node) (ranges []netip.Prefix) {
	for _, text := range r.list(name, n) {
		prefix, err := netip.ParsePrefix(text)
		if addr, single := netip.ParseAddr(text); single == nil {
			prefix = netip.PrefixFrom(addr, addr.BitLen())
		} else if err != nil {
			r.note("error", "TYPE", n.Line, "%s takes ranges such as 10.0.0.0/8, not %q", name, text)
		}
		ranges = append(ranges, prefix)
	}
	return ranges
}
