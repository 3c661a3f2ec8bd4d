// Package policy decides whether a tool may be called with given arguments.
//
// It sees arguments, not what the server does with them, and looks up no host
// names. A link can change between the check and the call; a sandbox has neither gap.
package policy

import (
	"errors"
	"net/netip"
	"slices"

	"warden/internal/config"
	"warden/internal/guard/capability"
)

// A Waiver switches off one of the call path's own protections for a tool.
type Waiver string

// The waivers, as a policy spells them.
const (
	MarkerInArguments Waiver = "marker-in-arguments"
	SecretInArguments Waiver = "secret-in-arguments"
	ResultRedaction   Waiver = "result-redaction"
)

// A shape is the section of a policy that governs one capability.
type shape struct {
	name string
	flag capability.Flag
	keys []string // the last names an argument
}

var shapes = []shape{
	{"filesystem_write", capability.Write, []string{"allow_paths", "deny_paths", "path_arg"}},
	{"filesystem_read", capability.Read, []string{"allow_paths", "deny_paths", "path_arg"}},
	{"shell_exec", capability.Shell, []string{"allow", "allow_commands", "command_arg"}},
	{"http_request", capability.HTTP, []string{"allow_hosts", "deny_cidrs", "deny_private", "url_arg"}},
	{"sql_query", capability.SQL, []string{"deny_statements", "allow_readonly_only", "query_arg"}},
}

// limits are the settings of one shape. A nil list is absent, which differs from empty.
type limits struct {
	allowPaths, denyPaths []pathGlob
	allowShell            bool
	allowCommands         []string
	allowHosts            []string
	denyCIDRs             []netip.Prefix
	allowPrivate          bool
	denyStatements        []string
	allowWrites           bool
	argument              string
}

// A section holds the limits for one tool, or the defaults.
type section struct {
	limits  map[capability.Flag]limits
	waivers []Waiver
}

// A Policy is the argument policy of one server. A nil Policy restricts and waives nothing.
type Policy struct {
	active   bool // false for a file that only sets up a sandbox, or only waives
	dir      string
	file     string
	defaults section
	tools    map[string]section
	messages config.MessageLimits
}

// New reads the defaults and tools sections of a file, which may be nil.
// Relative paths start at dir, the server's working directory; "" is Warden's own.
func New(file *config.Policy, dir string) (*Policy, error) {
	if file == nil {
		return nil, nil
	}
	r := read(file, dir)
	for _, problem := range r.problems {
		if problem.IsError() {
			return nil, &config.InputError{File: file.Path, Line: problem.Line, Err: errors.New(problem.Message)}
		}
	}
	return r.Policy, nil
}

// Waives reports whether a protection is switched off for a tool.
func (p *Policy) Waives(tool string, w Waiver) bool {
	return p != nil && slices.Contains(p.tools[tool].waivers, w)
}
