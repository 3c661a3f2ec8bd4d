// Package route picks the tool or skill for a task: search, steered by the
// user's priorities, exclusions and rules for kinds of file.
//
// It advises and runs nothing. An excluded entry can still be searched for and called.
package route

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"warden/internal/config"
	"warden/internal/gateway/search"
)

const (
	maxCandidates = 5
	// bestTextScore goes to the best fit, and the others get their share of it.
	// Both boosts together come to half, so they decide between entries that fit
	// about as well and cannot lift a poor one to the top.
	bestTextScore = 10
	ruleBoost     = 2
)

// A Request holds the arguments of the route tool.
type Request struct {
	Task    string  `json:"task"`
	Context Context `json:"context,omitzero"`
	Mode    string  `json:"mode,omitempty"` // the configured mode if empty
}

// A Reply is the route tool's answer.
type Reply struct {
	Mode         string      `json:"mode"`
	SingleOption bool        `json:"single_option"`
	Chosen       *Candidate  `json:"chosen"` // nil if nothing fits, or the caller is to choose
	Candidates   []Candidate `json:"candidates"`
}

// A Candidate is an entry that could do the task.
type Candidate struct {
	Type    search.Kind `json:"type"`
	Server  string      `json:"server,omitempty"`
	Name    string      `json:"name"`
	Score   int         `json:"score"`
	Reasons []string    `json:"reasons"`
}

// Route ranks the tools and skills of index for a task.
func Route(index *search.Index, routing config.Routing, req Request) (Reply, error) {
	reply := Reply{Mode: cmp.Or(req.Mode, routing.Mode, "auto"), Candidates: []Candidate{}}
	if err := (config.Routing{Mode: reply.Mode}).Validate(); err != nil {
		return Reply{}, err
	}
	prefer, exclude, err := req.Context.apply(routing.Rules)
	if err != nil {
		return Reply{}, err
	}
	exclude = append(exclude, routing.Exclude...)
	eligible := func(d *search.Doc) bool {
		return (d.Kind == search.Tool || d.Kind == search.Skill) && exclude.index(d) < 0
	}
	for _, r := range rank(index, req.Task, routing.PriorityOrder, prefer, eligible) {
		reply.Candidates = append(reply.Candidates, r.candidate())
	}
	reply.SingleOption = len(reply.Candidates) == 1
	if reply.SingleOption || reply.Mode == "auto" && len(reply.Candidates) > 0 {
		reply.Chosen = &reply.Candidates[0]
	}
	return reply, nil
}

// A ranked entry has the parts of its score.
type ranked struct {
	search.Hit
	text, priority, rule int
	position             int // in priority_order, from 0; past its end if absent
}

func rank(index *search.Index, task string, priorities, prefer names, eligible func(*search.Doc) bool) []ranked {
	docs := index.Docs()
	hits := index.Search(task, len(docs), eligible)
	// A rule that names an entry offers it for that kind of file, whatever the
	// task's words. One that names a server does not say which of its tools.
	for i := range docs {
		if d := &docs[i]; prefer.hasEntry(d) && eligible(d) && !slices.ContainsFunc(hits, func(h search.Hit) bool { return h.At == i }) {
			hits = append(hits, search.Hit{Doc: d, At: i})
		}
	}
	all := make([]ranked, len(hits))
	for i, hit := range hits {
		r := ranked{Hit: hit, position: len(priorities)}
		if hit.Score > 0 {
			r.text = max(1, int(math.Round(bestTextScore*hit.Score/hits[0].Score)))
		}
		if at := priorities.index(hit.Doc); at >= 0 {
			r.position, r.priority = at, max(3-at, 1)
		}
		if prefer.index(hit.Doc) >= 0 {
			r.rule = ruleBoost
		}
		all[i] = r
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(b.total()-a.total(), a.position-b.position, b.rule-a.rule,
			cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name), a.At-b.At)
	})
	return all[:min(len(all), maxCandidates)]
}

func (r ranked) total() int { return r.text + r.priority + r.rule }

func (r ranked) candidate() Candidate {
	c := Candidate{Type: r.Kind, Server: r.Server, Name: r.Name, Score: r.total()}
	if r.text > 0 {
		c.Reasons = append(c.Reasons, fmt.Sprintf("text score %d", r.text))
	}
	if r.priority > 0 {
		c.Reasons = append(c.Reasons, fmt.Sprintf("priority_order #%d (+%d)", r.position+1, r.priority))
	}
	if r.rule > 0 {
		c.Reasons = append(c.Reasons, fmt.Sprintf("rule prefer (+%d)", r.rule))
	}
	return c
}
