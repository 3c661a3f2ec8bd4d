package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	// maxPolicy is the size limit of a policy file.
	maxPolicy = 4 << 20
	// newestPolicy is the highest version of the format.
	newestPolicy = 2
)

// A Policy is a server's one policy file: what its sandbox grants, and which arguments its tools accept.
type Policy struct {
	Path   string // absolute
	Digest string // SHA-256 of the file's bytes, in hex

	// Sandboxed is true if the file has a sandbox section, even an empty one.
	Sandboxed bool
	Command   []string
	Read      []string // absolute paths
	Write     []string
	// LogWritesOnly leaves blocked reads out of the log, which makes reading free.
	LogWritesOnly bool
	Hosts         []Host
	Env           []string
	Limits        Limits
	Image         string // for the docker backend
	Backend       string // unless the command line chooses one
	// Expires is when the first temporary grant in Read or Hosts ends; zero if there is none.
	Expires time.Time
	// MCP is for the call path, not the sandbox.
	MCP MessageLimits

	// The argument policy. A section that is absent has Kind 0.
	Defaults, Tools yaml.Node
}

// Limits bound a whole process tree. Zero is unlimited.
type Limits struct{ MemoryMB, TimeoutS, Processes int }

// MessageLimits are a policy's mcp section. What is empty or zero limits nothing.
type MessageLimits struct {
	AllowTools   []string
	DenyPatterns []*regexp.Regexp
	MaxPayloadKB int
}

// Any reports whether m limits anything.
func (m MessageLimits) Any() bool { return len(m.AllowTools)+len(m.DenyPatterns)+m.MaxPayloadKB > 0 }

// LoadPolicy reads a policy file. Every error is an [InputError]; that of a
// missing file also matches fs.ErrNotExist.
func LoadPolicy(path string) (*Policy, error) {
	path = Absolute(path)
	raw, err := ReadFile(path, maxPolicy)
	if err != nil {
		return nil, err
	}
	return ParsePolicy(path, raw)
}

// ParsePolicy is [LoadPolicy] for content that is, or will be, at path.
func ParsePolicy(path string, raw []byte) (*Policy, error) {
	sum := sha256.Sum256(raw)
	r := policyReader{Policy: &Policy{Path: Absolute(path), Digest: hex.EncodeToString(sum[:])}}
	doc, err := ParseYAML(r.Path, raw)
	if err != nil {
		return nil, err
	}
	if len(doc.Content) > 0 {
		r.document(doc.Content[0])
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.Policy, nil
}

// A policyReader fills a Policy, and keeps the first fault that it meets.
type policyReader struct {
	*Policy
	err error
}

func (r *policyReader) failf(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = &InputError{File: r.Path, Line: at.Line, Err: fmt.Errorf(format, args...)}
	}
}

func (r *policyReader) document(n *yaml.Node) {
	sandbox := []string{"command", "filesystem", "network", "env", "limits", "docker", "temporary_grants", "backend"}
	top := r.section(n, "the policy", slices.Concat(sandbox, []string{"version", "mcp", "defaults", "tools"})...)
	r.Sandboxed = slices.ContainsFunc(sandbox, func(key string) bool { return top[key] != nil })
	if r.number(top["version"], "version") > newestPolicy {
		r.failf(top["version"], "this version of the format needs a newer Warden")
	}
	for _, word := range r.list(top["command"], "command") {
		r.Command = append(r.Command, r.text(word, "each word of command"))
	}
	r.filesystem(r.section(top["filesystem"], "filesystem", "read", "write", "log"))
	for _, host := range r.list(r.section(top["network"], "network", "allow")["allow"], "network.allow") {
		r.Hosts = append(r.Hosts, r.host(host))
	}
	for _, item := range r.list(r.section(top["env"], "env", "allow")["allow"], "env.allow") {
		name := r.text(item, "a variable's name")
		if name == "" || strings.Contains(name, "=") || strings.ContainsFunc(name, unicode.IsSpace) {
			// Not quoted: NAME=value may hold a secret.
			r.failf(item, "env.allow takes names, without spaces or =; values come from the environment")
		}
		r.Env = append(r.Env, name)
	}
	limits := r.section(top["limits"], "limits", "memory_mb", "timeout_s", "processes")
	r.Limits = Limits{
		MemoryMB:  r.number(limits["memory_mb"], "limits.memory_mb"),
		TimeoutS:  r.number(limits["timeout_s"], "limits.timeout_s"),
		Processes: r.number(limits["processes"], "limits.processes"),
	}
	r.Image = r.text(r.section(top["docker"], "docker", "image")["image"], "docker.image")
	r.Backend = r.text(top["backend"], "backend")
	for _, grant := range r.list(top["temporary_grants"], "temporary_grants") {
		r.temporary(grant)
	}
	r.messages(r.section(top["mcp"], "mcp", "upstream", "allow_tools", "deny_patterns", "max_payload_kb", "audit_requests"))
	if n := top["defaults"]; n != nil {
		r.Defaults = *n
	}
	if n := top["tools"]; n != nil {
		r.Tools = *n
	}
}

func (r *policyReader) filesystem(keys map[string]*yaml.Node) {
	for _, item := range r.list(keys["read"], "filesystem.read") {
		r.Read = append(r.Read, r.path(item))
	}
	for _, item := range r.list(keys["write"], "filesystem.write") {
		path := r.path(item)
		for _, system := range []string{"/usr", "/lib", "/lib64", "/bin", "/sbin"} {
			if Within(system, path) {
				r.failf(item, "%s cannot be writable: it holds the system's programs", system)
			}
		}
		r.Write = append(r.Write, path)
	}
	switch r.text(keys["log"], "filesystem.log") {
	case "", "all":
	case "writes":
		r.LogWritesOnly = true
	default:
		r.failf(keys["log"], "filesystem.log must be all or writes")
	}
}

// messages leaves out upstream and audit_requests: the server is named elsewhere, and every call is logged.
func (r *policyReader) messages(keys map[string]*yaml.Node) {
	for _, item := range r.list(keys["allow_tools"], "mcp.allow_tools") {
		r.MCP.AllowTools = append(r.MCP.AllowTools, r.text(item, "a tool's name"))
	}
	for _, item := range r.list(keys["deny_patterns"], "mcp.deny_patterns") {
		pattern, err := regexp.Compile(r.text(item, "a pattern"))
		if err != nil {
			r.failf(item, "mcp.deny_patterns takes regular expressions: %w", err)
		}
		r.MCP.DenyPatterns = append(r.MCP.DenyPatterns, pattern)
	}
	r.MCP.MaxPayloadKB = r.number(keys["max_payload_kb"], "mcp.max_payload_kb")
}

// temporary adds a grant unless it has expired.
func (r *policyReader) temporary(n *yaml.Node) {
	keys := r.section(n, "a temporary grant", "expires", "host", "path")
	expires, err := time.Parse(time.RFC3339, r.text(keys["expires"], "expires"))
	if err != nil || (keys["host"] == nil) == (keys["path"] == nil) {
		r.failf(n, "a temporary grant needs expires, such as 2030-01-31T18:00:00Z, and either host or path")
		return
	}
	hosts, read := r.Hosts, r.Read
	if keys["host"] != nil {
		hosts = append(hosts, r.host(keys["host"]))
	} else {
		read = append(read, r.path(keys["path"]))
	}
	if time.Now().Before(expires) {
		r.Hosts, r.Read = hosts, read
		if r.Expires.IsZero() || expires.Before(r.Expires) {
			r.Expires = expires
		}
	}
}

func (r *policyReader) path(n *yaml.Node) string {
	path := r.text(n, "a path")
	switch {
	case path == "":
		r.failf(n, "a path cannot be empty")
	case strings.Contains(path, "*"):
		r.failf(n, "a path is not a pattern; a folder grants all that is under it")
	case FromHome(path):
		path = Absolute(path)
	case !filepath.IsAbs(path):
		path = filepath.Join(filepath.Dir(r.Path), path)
	}
	path = filepath.Clean(path)
	if path == filepath.Dir(path) {
		r.failf(n, "the whole file system cannot be granted; name the folders that are needed")
	}
	return path
}

func (r *policyReader) host(n *yaml.Node) Host {
	host, err := ParseHost(r.text(n, "a host"))
	if err != nil {
		r.failf(n, "%w", err)
	}
	return host
}

// section returns the values of a mapping by key.
func (r *policyReader) section(n *yaml.Node, name string, known ...string) map[string]*yaml.Node {
	if n = unalias(n); isNull(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		r.failf(n, "%s must be a mapping, with keys among: %s", name, strings.Join(known, ", "))
		return nil
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		switch key := pair[0]; {
		case !slices.Contains(known, key.Value):
			r.failf(key, "unknown key %q in %s; the keys are: %s", key.Value, name, strings.Join(known, ", "))
		case values[key.Value] != nil:
			r.failf(key, "%s has the key %q twice", name, key.Value)
		default:
			values[key.Value] = unalias(pair[1])
		}
	}
	return values
}

func (r *policyReader) list(n *yaml.Node, name string) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		r.failf(n, "%s must be a list, such as [a, b]", name)
		return nil
	}
	return n.Content
}

// text returns a scalar as it is written, so that a bare ~ is the home folder and not YAML's null.
func (r *policyReader) text(n *yaml.Node, name string) string {
	if n = unalias(n); n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode || strings.ContainsRune(n.Value, 0) {
		r.failf(n, "%s must be text", name)
	}
	return n.Value
}

func (r *policyReader) number(n *yaml.Node, name string) (value int) {
	if !isNull(n) && (n.ShortTag() != "!!int" || n.Decode(&value) != nil || value < 0 || value > math.MaxInt32) {
		r.failf(n, "%s must be a whole number from 0 to %d", name, math.MaxInt32)
	}
	return value
}
