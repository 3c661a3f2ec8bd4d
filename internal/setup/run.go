package setup

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
)

// Parts lists what a user can skip, besides clients and servers by name.
func Parts() []string { return []string{"hooks", "servers", "sandbox", "skills", "key"} }

// Options say what [Survey] is to plan.
type Options struct {
	Dir  string   // the project in hand
	Skip []string // of [Parts], or the names of clients or servers
}

// A Setup is the way from the user's assistants as they are to protected ones.
type Setup struct {
	Options
	// Clients are those that are installed and not skipped.
	Clients []clients.Client

	names      *config.Registry // as it will be with the candidates
	seen       map[string]bool  // entries, each by its key and file
	candidates []*candidate
	wardens    []clients.Entry // those that start Warden already
	gaps       []Outcome
	unprompted bool // some client runs call_tool without asking
}

// Survey finds the installed clients and their servers. It starts and changes nothing.
func Survey(o Options) (*Setup, error) {
	names, err := config.Load()
	if err != nil {
		return nil, err
	}
	s, skippable := &Setup{Options: o, names: names, seen: map[string]bool{}}, Parts()
	for _, c := range clients.All() {
		called := append(c.Aliases, c.ID)
		if skippable = append(skippable, called...); c.Installed() && !slices.ContainsFunc(called, s.skips) {
			s.Clients, skippable = append(s.Clients, c), append(skippable, s.survey(c)...)
		}
	}
	for _, name := range o.Skip {
		if !slices.Contains(skippable, name) {
			return nil, config.Invalid("cannot skip %q: it is no client, no server and none of %s", name, strings.Join(Parts(), ", "))
		}
	}
	return s, nil
}

func (o Options) skips(name string) bool { return slices.Contains(o.Skip, name) }

// survey considers each of a client's servers, and returns their names.
func (s *Setup) survey(c clients.Client) (names []string) {
	entries, err := c.Servers(s.Dir)
	if err != nil {
		s.gaps = append(s.gaps, Outcome{c.Name, err.Error(), "warden setup, once that is mended"})
	}
	settings, projects := c.Settings(), c.WithSettings(append(slices.Sorted(maps.Keys(c.Projects())), s.Dir))
	if gateway, has := Gateway(entries); has {
		rules, _ := settings.Permissions(gateway, s.Dir) // Each entry reports it below.
		s.unprompted = s.unprompted || config.MatchTool(rules.Allow, "call_tool")
	}
	for _, e := range entries {
		names = append(names, e.Name)
		file, _ := filepath.EvalSymlinks(e.Source.Path) // People link one file into several clients.
		place := subject(file, e.Key())
		if !s.seen[place] && s.admits(e) {
			if rules, err := settings.Everywhere(e, projects); err != nil {
				s.gap(e, "its permissions cannot be read: "+err.Error(), "warden setup, once that is mended")
			} else {
				s.nominate(listing{e, rules})
			}
		}
		s.seen[place] = true
	}
	return names
}

func (s *Setup) gap(e clients.Entry, why, next string) {
	s.gaps = append(s.gaps, Outcome{title(e), why, next})
}

// Plan returns the changes. Until [Setup.Try] has run, it assumes that every server will answer.
func (s *Setup) Plan() (*edit.Plan, Report, error) {
	p, report := &edit.Plan{Kind: "setup"}, Report{Gaps: slices.Clone(s.gaps)}
	binary, err := Binary(p)
	if err != nil {
		return nil, report, err
	}
	r, err := OpenRegistry(p)
	if err != nil {
		return nil, report, err
	}
	for _, c := range s.candidates { // A sandbox is in place before an entry leads to it.
		if c.variant.policy != nil {
			p.Write(config.PolicyPath(c.Scope, c.Name), c.variant.policy, 0o600)
		}
	}
	for _, c := range s.Clients {
		s.planHooks(p, c, binary, &report)
	}
	var loans []Loan
	for _, c := range s.candidates {
		if c.failure == nil || needsLogin(c.failure) && !c.registered {
			made, err := s.protect(p, r, c, binary)
			if err != nil {
				return nil, report, err
			}
			loans = append(loans, made...)
		}
		for _, e := range c.entries {
			report.add(e.Entry, c)
		}
	}
	for _, e := range s.wardens {
		report.addEarlier(r.Registry, e)
		if err := refresh(p, r, e, binary); err != nil {
			return nil, report, err
		}
	}
	p.Data = edit.Value(loans)
	return p, report, p.Err()
}

func (s *Setup) planHooks(p *edit.Plan, c clients.Client, binary string, report *Report) {
	what := c.Name + ": commands and files"
	switch {
	case events(c) == nil:
	case s.skips("hooks"):
		if !hooked(c) {
			report.gap(what, "you skipped the hooks", "warden install "+c.ID)
		}
	default:
		if err := Install(p, c, binary); err != nil {
			report.gap(what, err.Error(), "warden install "+c.ID+", once that is mended")
		} else if off := switchedOff(c, s.Dir); off != "" {
			report.gap(what, off, "warden doctor, once that setting is gone")
		} else {
			report.protected(what, "checked by hooks")
		}
	}
}

// Servers returns how many servers [Setup.Try] would start.
func (s *Setup) Servers() int { return len(s.candidates) }

// Try starts each server through Warden, to find out which of them can be protected.
func (s *Setup) Try(ctx context.Context) error {
	sideBySide(s.candidates, func(_ int, c *candidate) { s.try(ctx, c) })
	return ctx.Err()
}

// Apply makes the changes for the servers that have answered.
func (s *Setup) Apply(ctx context.Context) (Report, error) {
	p, report, err := s.Plan()
	if err == nil {
		_, err = p.Apply()
	}
	if err != nil {
		return report, fmt.Errorf("%w\nNothing has changed. --skip leaves out a client whose files cannot be written", err)
	}
	// Locks are not part of the plan, because approvals go on changing them.
	for _, c := range s.candidates {
		if path := config.LockPath(c.Scope, c.Name); c.lock != nil && !durable.Exists(path) {
			if err := durable.WriteFile(path, c.lock, 0o600); err != nil {
				return report, err
			}
		}
	}
	for _, c := range s.Clients {
		if !s.skips("skills") {
			pinFolders(ctx, c, &report)
		}
	}
	return report, Acknowledge(s.Dir, s.Clients...)
}

// Unpinned returns a line for each client that has skills or plugins to pin.
func (s *Setup) Unpinned() (lines []string) {
	for _, c := range s.Clients {
		folders := slices.DeleteFunc(loaded(c), pinnedFolder.pinned)
		if len(folders) > 0 && !s.skips("skills") {
			lines = append(lines, fmt.Sprintf("%s: pin its skills and plugins (%d) where they are", c.Name, len(folders)))
		}
	}
	return lines
}

// Crowded returns the clients that send every tool's definition with each request, and have servers.
func (s *Setup) Crowded() []clients.Client {
	entries := slices.DeleteFunc(slices.Clone(s.wardens), func(e clients.Entry) bool { return e.Protected() == "" })
	for _, c := range s.candidates {
		for _, e := range c.entries {
			entries = append(entries, e.Entry)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Clients), func(c clients.Client) bool {
		return c.ToolSearch || !slices.ContainsFunc(entries, func(e clients.Entry) bool { return e.Source.Client.ID == c.ID })
	})
}
