package shell

import (
	"os"
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"warden/internal/plain"
)

func (a *analysis) statements(list []*syntax.Stmt, in string) string {
	var out strings.Builder
	for _, stmt := range list {
		before := a.dir
		out.WriteString(a.statement(stmt, in))
		if a.dir != before && a.strayed(stmt) {
			a.dir = before
		}
	}
	return out.String()
}

// strayed reports whether a statement was a cd that would fail, and so leave the next
// statement where it was: nothing ties the two, and nothing earlier names the folder.
func (a *analysis) strayed(stmt *syntax.Stmt) bool {
	if _, alone := stmt.Cmd.(*syntax.CallExpr); !alone || a.away != nil || a.errexit || marked(a.dir) || strings.ContainsAny(a.dir, "*?") {
		return false
	}
	_, err := os.Stat(a.dir)
	earlier := a.text[:min(int(stmt.Pos().Offset()), len(a.text))]
	return err != nil && !strings.Contains(earlier, path.Base(a.dir))
}

func (a *analysis) statement(stmt *syntax.Stmt, in string) string {
	if !a.enter() {
		return opaque
	}
	outer := a.part
	defer func() { a.part = outer; a.leave() }()
	if from, to := int(stmt.Pos().Offset()), int(stmt.End().Offset()); from < to && to <= len(a.text) {
		// Code that another statement printed is known by that one.
		if code := a.text[from:to]; a.spend(len(code)) && a.leading(code).part == "" && stmt != a.piped {
			a.part = a.spell(strings.TrimRight(code, "; \n"))
		}
	}
	if len(stmt.Redirs) > 0 {
		return a.redirected(stmt, in)
	}
	return a.command(stmt.Cmd, in)
}

func (a *analysis) command(cmd syntax.Command, in string) string {
	switch c := cmd.(type) {
	case nil:
		return in
	case *syntax.CallExpr:
		return a.simple(c, in)
	case *syntax.BinaryCmd:
		return a.chain(c, in)
	case *syntax.Subshell:
		return a.subshell(func() string { return a.statements(c.Stmts, in) })
	case *syntax.Block:
		return a.statements(c.Stmts, in)
	case *syntax.IfClause:
		return a.condition(c, in)
	case *syntax.WhileClause:
		return a.while(c, in)
	case *syntax.ForClause:
		return a.loop(c, in)
	case *syntax.CaseClause:
		return a.cases(c, in)
	case *syntax.FuncDecl:
		if c.Name != nil {
			a.functions[c.Name.Value] = function{c.Body, a.text}
		}
	case *syntax.DeclClause:
		return a.declare(c)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return a.statement(c.Stmt, in)
		}
	case *syntax.CoprocClause:
		return a.statement(c.Stmt, in)
	case *syntax.TestClause:
		a.testClause(c)
	default:
		a.substitutions(c)
	}
	return ""
}

// declare follows export and its like, which without a name print all the variables.
func (a *analysis) declare(c *syntax.DeclClause) string {
	named := false
	for _, as := range c.Args {
		a.assign(as)
		named = named || as.Name != nil || !strings.HasPrefix(as.Value.Lit(), "-")
	}
	if named {
		return ""
	}
	return a.environment()
}

func (a *analysis) testClause(c *syntax.TestClause) {
	syntax.Walk(c, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord {
			a.test([]string{"-e", a.literal(word, expand.Literal)})
		}
		return !isWord
	})
}

// while follows the body once, or once for each line that is known to come in.
func (a *analysis) while(c *syntax.WhileClause, in string) (out string) {
	if breeds(c) {
		a.emit(Effect{Op: Spawn})
	}
	lines := strings.Split(strings.TrimSuffix(in, "\n"), "\n")
	if len(lines) > 200 { // One line then stands for all.
		lines = []string{mixed(in)}
	}
	for _, line := range lines {
		out += a.statements(c.Cond, line) + a.statements(c.Do, "")
	}
	return out
}

func (a *analysis) loop(c *syntax.ForClause, in string) (out string) {
	each, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		a.substitutions(c.Loop)
		return a.statements(c.Do, in)
	}
	items := a.fields(each.Items)
	if !each.InPos.IsValid() {
		items = a.params
	}
	for i, item := range items {
		if _, err := strconv.Atoi(item); err == nil && i > 0 { // One number does what another does.
			continue
		}
		a.vars[each.Name.Value] = text(item)
		out += a.statements(c.Do, in)
	}
	return out
}

func (a *analysis) simple(c *syntax.CallExpr, in string) string {
	argv := a.fields(c.Args)
	run := func() string {
		for _, as := range c.Assigns {
			a.assign(as)
		}
		if len(argv) == 0 {
			return ""
		}
		if f, defined := a.functions[argv[0]]; defined {
			// The definition may have been in a branch that was not taken, and most shells that run a script ignore aliases.
			return a.invoke(f, argv, in) + a.faint(a.call(argv, ""))
		}
		return a.call(argv, in)
	}
	if len(c.Assigns) > 0 && len(argv) > 0 && !Among("read cd eval source .", argv[0]) {
		return a.subshell(run)
	}
	return run()
}

// Quote returns shell code for these very words.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = plain.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}
