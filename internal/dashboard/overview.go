package dashboard

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"warden/internal/config"
	"warden/internal/guard"
	"warden/internal/hook/session"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/task"
	"warden/internal/plain"
	"warden/internal/sandbox"
)

// shownGates and shownSessions bound two lists; the page says how many more there are.
const (
	shownGates    = 30
	shownSessions = 12
)

// A panel fails alone: a database that is down hides no server, and a bad registry no gate.
type panel[T any] struct {
	Items    []T    `json:"items"`
	Matching int    `json:"matching"`
	Total    int    `json:"total"`
	Error    string `json:"error,omitempty"`
}

// counts adds an item to the totals, and reports whether it is to be shown.
func (p *panel[T]) counts(matches bool, limit int) bool {
	if p.Total++; matches {
		p.Matching++
	}
	return matches && p.Matching <= limit
}

type overview struct {
	Shared   bool              `json:"shared"`
	Gates    panel[waiting]    `json:"gates"`
	Servers  panel[server]     `json:"servers"`
	Sessions panel[sessionRow] `json:"sessions"`
	Saved    int               `json:"saved"` // characters, by all sessions that match
}

// storeWait bounds the wait for a database, so that the other panels still come.
const storeWait = 5 * time.Second

func (s *Server) overview(ctx context.Context, q url.Values) (overview, error) {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	filter := filterOf(q)
	o := overview{Shared: s.ledger.Shared(), Gates: s.gates(ctx, filter), Servers: s.servers(filter.Project)}
	for _, summary := range session.Summaries("") {
		l := newLabels(s.projects.of(summary.Project), summary.Host, "", "")
		matches := labels{Project: filter.Project, Agent: filter.Agent}.matches(l)
		if matches {
			o.Saved += summary.Saved
		}
		if o.Sessions.counts(matches, shownSessions) {
			o.Sessions.Items = append(o.Sessions.Items, sessionRow{l, summary})
		}
	}
	return o, nil
}

type sessionRow struct {
	Labels  labels          `json:",embed"`
	Session session.Summary `json:"session"`
}

type waiting struct {
	Labels  labels    `json:",embed"`
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Summary string    `json:"summary"`
	Detail  string    `json:"detail"`
	Clipped bool      `json:"clipped,omitzero"`
	Opened  time.Time `json:"opened"`
	Expires time.Time `json:"expires,omitzero"`
}

func (s *Server) gates(ctx context.Context, filter labels) (p panel[waiting]) {
	gates, err := gate.List(ctx, s.ledger)
	if err != nil {
		p.Error = err.Error()
	}
	for _, g := range slices.Backward(gates) {
		l := newLabels(g.Project, g.Agent, g.TaskID, "")
		if filter.Rule != "" || p.Matching < shownGates { // It takes a query for each gate.
			l.Rule = s.ruleOf(ctx, &g)
		}
		if p.counts(filter.matches(l), shownGates) {
			detail := plain.Clip(g.Detail, maxShown)
			p.Items = append(p.Items, waiting{l, g.ID, plain.Clip(g.Kind, 40), plain.Clip(g.Summary, 500), detail, detail != g.Detail, g.Opened, g.Expires})
		}
	}
	return p
}

// ruleOf returns the rule of the refusal that opened a gate, which is recorded next to it.
func (s *Server) ruleOf(ctx context.Context, g *gate.Gate) string {
	if e, err := s.ledger.At(ctx, g.Request.Seq+1); err == nil && e.GateID == g.ID {
		return labelsOf(e).Rule
	}
	return ""
}

type envelope struct {
	Type    string `json:"type"`
	Payload string `json:"payload"`
}

// envelopes returns the work that a promotion covers. It is asked for apart, since it may take a search of the ledger.
func (s *Server) envelopes(ctx context.Context, q url.Values) (p panel[envelope], _ error) {
	g, err := gate.Get(ctx, s.ledger, q.Get("gate"))
	var events []ledger.Event
	if err == nil {
		events, err = task.Covered(ctx, s.ledger, &g)
	}
	for _, e := range events {
		if p.counts(true, pageRows) {
			work := task.EnvelopeOf(e)
			p.Items = append(p.Items, envelope{plain.Clip(work.Type, 40), indented(work.Payload)})
		}
	}
	return p, err
}

// A server is named and never quoted: its entry may hold secrets.
type server struct {
	Labels    labels `json:",embed"`
	Name      string `json:"name"`
	Remote    bool   `json:"remote"`
	Pinned    bool   `json:"pinned"`
	Drifted   bool   `json:"drifted"`
	Sandboxed bool   `json:"sandboxed"`
	Tools     int    `json:"tools"`
	Withheld  int    `json:"withheld"`
	Gate      string `json:"gate,omitempty"`
	Problem   string `json:"problem,omitempty"`
}

func (s *Server) servers(project string) (p panel[server]) {
	registry, err := config.Load()
	if err != nil {
		p.Error = ledger.Excerpt(err.Error(), 500)
		return p
	}
	for _, scope := range append([]string{""}, slices.Sorted(maps.Keys(registry.Projects))...) {
		l := newLabels(s.projects.of(scope), "", "", "")
		for _, entry := range registry.Entries(scope) {
			if entry.Scope == scope && p.counts(scope == "" || project == "" || project == l.Project, p.Total+1) {
				p.Items = append(p.Items, standing(entry, l))
			}
		}
	}
	return p
}

func standing(entry config.Entry, l labels) server {
	view, pinned := guard.LastView(entry)
	sandboxed, err := sandbox.Confined(config.PolicyPath(entry.Scope, entry.Name))
	problem := view.Failure
	if err != nil {
		problem = err.Error()
	}
	return server{
		Labels: l, Name: entry.Name, Remote: entry.URL != "", Pinned: pinned, Drifted: view.Gate != "" || view.Withheld > 0, Sandboxed: sandboxed,
		Tools: len(view.Tools), Withheld: view.Withheld, Gate: view.Gate, Problem: ledger.Excerpt(problem, 300),
	}
}
