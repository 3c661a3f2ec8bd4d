package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxWays bounds how often a command is followed again for the sake of another branch.
const maxWays = 32

// A way is one outcome of a fork: a place where branches leave the variables or the folder differently.
type way struct{ fork, end int }

// follow adds to the effects of a command's last branches those of each other branch, one fork at a time.
func follow(c Context, walk func(*analysis)) []Effect {
	first := newAnalysis(c)
	walk(first)
	if len(first.untaken) == 0 {
		return first.effects
	}
	type identity struct {
		op                 Op
		what, content, dir string
	}
	identify := func(e Effect) identity { return identity{e.Op, e.String(), e.Content, e.Dir} }
	effects, seen := first.effects, map[identity]bool{}
	for _, e := range effects {
		seen[identify(e)] = true
	}
	// All the repeats together cost no more than one command may.
	affordable := min(maxWays, maxSteps/(first.steps+1), maxText/(first.size+1))
	for _, taken := range first.untaken[max(len(first.untaken)-affordable, 0):] {
		again := newAnalysis(c)
		again.taken = taken
		walk(again)
		for _, e := range again.effects {
			if id := identify(e); !seen[id] {
				seen[id], effects = true, append(effects, e)
			}
		}
	}
	return effects
}

// branch follows statements that may not run. It notes how they leave the scope, and restores it.
func (a *analysis) branch(ends *[]scope, list []*syntax.Stmt, in string) string {
	start := a.snapshot()
	out := a.statements(list, in)
	if len(list) == 0 || !calls(list[len(list)-1], "exit return continue die") {
		*ends = append(*ends, a.scope)
	}
	a.scope = start
	return out
}

// settle goes on from one of the scopes in which branches ended.
func (a *analysis) settle(ends []scope) {
	if a.exceeded {
		return
	}
	ends = slices.CompactFunc(ends, func(x, y scope) bool {
		return x.dir == y.dir && maps.EqualFunc(x.vars, y.vars, sameValue)
	})
	if len(ends) == 0 {
		return
	}
	a.scope = ends[len(ends)-1]
	a.forks++
	for i, end := range ends[:len(ends)-1] {
		if here := (way{a.forks, i}); here != a.taken {
			a.untaken = append(a.untaken, here)
			continue
		}
		for name, v := range end.vars {
			if v.Str == "" && v.List == nil && a.vars[name].IsSet() { // Empty stands for "none", which later steps test for.
				end.vars[name] = a.vars[name]
			}
		}
		a.scope = end
	}
}

func sameValue(v, w expand.Variable) bool { return v.Str == w.Str && slices.Equal(v.List, w.List) }

func (a *analysis) condition(c *syntax.IfClause, in string) (out string) {
	var ends []scope
	exhaustive := false
	for ; c != nil; c = c.Else {
		out += a.statements(c.Cond, in) + a.branch(&ends, c.Then, in)
		exhaustive = len(c.Cond) == 0
	}
	if !exhaustive {
		ends = slices.Insert(ends, 0, a.scope)
	}
	a.settle(ends)
	return out
}

func (a *analysis) cases(c *syntax.CaseClause, in string) (out string) {
	a.substitutions(c.Word)
	var ends []scope
	if !slices.ContainsFunc(c.Items, func(item *syntax.CaseItem) bool { return item.Patterns[0].Lit() == "*" }) {
		ends = append(ends, a.snapshot())
	}
	for _, item := range c.Items {
		out += a.branch(&ends, item.Stmts, in)
	}
	a.settle(ends)
	return out
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// chain follows a pipeline, or a list joined by && and ||.
func (a *analysis) chain(c *syntax.BinaryCmd, in string) string {
	// They nest to the left, however long they are, so this does not recurse.
	links := []*syntax.BinaryCmd{c}
	for {
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(c) || len(c.X.Redirs) > 0 {
			break
		}
		c, links = left, append(links, left)
	}
	slices.Reverse(links)
	if isPipe(c) {
		return a.pipeline(links, in)
	}
	return a.andOr(links, in)
}

func (a *analysis) pipeline(links []*syntax.BinaryCmd, in string) string {
	pipe := func(stmt *syntax.Stmt) {
		a.piped = stmt
		in = a.subshell(func() string { return a.statement(stmt, in) })
	}
	pipe(links[0].X)
	for _, link := range links {
		pipe(link.Y)
	}
	return in
}

func (a *analysis) andOr(links []*syntax.BinaryCmd, in string) string {
	var ends []scope
	var out strings.Builder
	previous := links[0].X
	out.WriteString(a.statement(previous, in))
	for _, link := range links {
		// Other commands are taken to succeed, but a test is there because it may not.
		if _, isTest := previous.Cmd.(*syntax.TestClause); isTest || link.Op == syntax.OrStmt || calls(previous, "test [") {
			ends = append(ends, a.snapshot())
		}
		previous = link.Y
		out.WriteString(a.statement(previous, in))
	}
	a.settle(append(ends, a.scope))
	return out.String()
}

// calls reports whether a statement is a call of one of some programs.
func calls(stmt *syntax.Stmt, names string) bool {
	c, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && Among(names, c.Args[0].Lit())
}

// breeds reports whether a loop does nothing but start processes, for ever.
func breeds(c *syntax.WhileClause) bool {
	waits := slices.ContainsFunc(c.Do, func(stmt *syntax.Stmt) bool { return !stmt.Background })
	return !waits && !c.Until && len(c.Cond) == 1 && calls(c.Cond[0], "true :")
}
