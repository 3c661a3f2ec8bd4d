package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/audit"
	"warden/internal/config"
	"warden/internal/plain"
)

// A Proposal is the policy that a trace suggests.
type Proposal struct {
	Grants []config.Grant
	// Withheld says what was used and is not granted, and why.
	Withheld []string
	// Policy is the file of the registered server that was traced, if one was.
	Policy string
}

// Propose reads a trace. It looks at the files as they are now.
func Propose(log string) (*Proposal, error) {
	f := folding{uses: map[Use][]string{}, links: map[string]string{}, grants: map[string]bool{}, withheld: map[string]string{}, runtimes: map[string]bool{}}
	p, events := &Proposal{}, 0
	hosts, variables := map[string]bool{}, map[string]string{}
	err := audit.Read(log, func(e audit.Event) {
		switch host, notHost := config.ParseHost(e.Resource); {
		case e.Type == "policy":
			p.Policy = e.Resource
			return
		case !e.Allowed:
		case e.Type == "network" && e.Action == "connect" && notHost == nil && !strings.HasPrefix(host.Name, "*"):
			hosts[host.String()] = true
		case e.Type == "env":
			variables[e.Resource] = e.Reason
		case e.Type == "link":
			f.links[e.Resource] = e.Reason
		case e.Type == "file" && filepath.IsAbs(e.Resource):
			f.uses[useOf(e)] = append(f.uses[useOf(e)], filepath.Clean(e.Resource))
		}
		events++
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &config.InputError{File: log, Err: errors.New("no such trace")}
	} else if err != nil {
		return nil, err
	} else if events == 0 {
		return nil, &config.InputError{File: log, Err: errors.New("the trace is empty: nothing ran while it was recorded")}
	}
	f.fold()
	// Empty lists say that nothing is allowed, and show where to add to them.
	p.Grants = []config.Grant{{List: config.GrantRead}, {List: config.GrantWrite}, {List: config.GrantHost}, {List: config.GrantEnv}}
	for _, path := range slices.Sorted(maps.Keys(f.grants)) {
		g := config.Grant{List: config.GrantRead, Value: Tilde(path)}
		if f.grants[path] {
			g.List = config.GrantWrite
		}
		if inside := credentialIn(path); inside != "" {
			g.Comment = "this also grants " + plain.Line(inside)
		} else if !f.opened[path] {
			g.Comment = "only looked at, never opened"
		}
		p.Grants = append(p.Grants, g)
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		p.Grants = append(p.Grants, config.Grant{List: config.GrantHost, Value: host})
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		p.Grants = append(p.Grants, config.Grant{List: config.GrantEnv, Value: name, Comment: plain.Line(variables[name])})
	}
	for _, path := range slices.Sorted(maps.Keys(f.withheld)) {
		p.Withheld = append(p.Withheld, plain.Line(fmt.Sprintf("%s: %s", Tilde(path), f.withheld[path])))
	}
	return p, nil
}

// useOf also reads traces that name only the system call.
func useOf(e audit.Event) Use {
	if use := Use(e.Reason); slices.Contains([]Use{Look, Read, Write, Create, Mkdir, Remove}, use) {
		return use
	}
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(e.Action, prefix) })
	}
	switch {
	case starts("mkdir"):
		return Mkdir
	case starts("creat", "unlink", "rename", "rmdir", "chmod", "fchmod", "chown", "fchown"):
		return Remove // Like those, it needs the folder.
	case starts("open", "exec"):
		return Read
	}
	return Look
}
