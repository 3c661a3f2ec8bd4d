package shell

import (
	"cmp"
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// expander prepares the expansion of one word. Globs are left as they are, to be
// matched only where they name files that matter.
func (a *analysis) expander(word *syntax.Word) *expand.Config {
	env := environ{analysis: a}
	syntax.Walk(word, func(node syntax.Node) bool {
		p, ok := node.(*syntax.ParamExp)
		switch {
		case !ok || p.Param == nil:
		case p.Repl != nil && p.Repl.All && p.Repl.With != nil: // Each character could become the whole replacement.
			a.spend(len(a.vars[p.Param.Value].Str) * cmp.Or(len(p.Repl.With.Lit()), a.longestVariable()))
		case p.Slice != nil || p.Exp != nil && (p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull):
			env.checked = append(env.checked, p.Param.Value)
			a.checked[p.Param.Value] = p.Slice == nil
		case p.Exp != nil && p.Exp.Op >= syntax.DefaultUnset && p.Exp.Op <= syntax.AssignUnsetOrNull:
			env.defaulted = append(env.defaulted, p.Param.Value)
		}
		_, nested := node.(*syntax.CmdSubst)
		return !nested
	})
	return &expand.Config{
		Env: env,
		CmdSubst: func(w io.Writer, c *syntax.CmdSubst) error {
			_, err := io.WriteString(w, a.subshell(func() string { return a.statements(c.Stmts, "") }))
			return err
		},
		ProcSubst: func(p *syntax.ProcSubst) (string, error) { return a.process(p), nil },
	}
}

func (a *analysis) longestVariable() (length int) {
	for _, v := range a.vars {
		length = max(length, len(v.Str))
	}
	return length
}

// fields expands the words of a command.
func (a *analysis) fields(words []*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		if literal := word.Lit(); literal != "" && !strings.ContainsAny(literal, `~{\`) {
			fields = append(fields, literal)
		} else if expanded := a.split(word); a.spend(entrySize * len(expanded)) {
			fields = append(fields, expanded...)
		}
	}
	return fields
}

// split expands one word of a command.
func (a *analysis) split(word *syntax.Word) (fields []string) {
	for i, part := range word.Parts {
		if pattern, ok := part.(*syntax.ExtGlob); ok && pattern.Op == syntax.GlobExcept { // All but a few.
			word.Parts[i] = &syntax.Lit{Value: "*"}
		}
	}
	if !a.expands(word, func(c *expand.Config) (err error) { fields, err = expand.Fields(c, word); return err }) {
		return []string{opaque}
	}
	// The expander misses the home after a brace, and before a colon.
	if strings.HasPrefix(word.Lit(), "{") || strings.HasPrefix(word.Lit(), "~:") {
		for i, field := range fields {
			if fields[i] = a.tilde(field); strings.HasPrefix(field, "~:") {
				fields[i] = a.Home + field[1:]
			}
		}
	}
	return fields
}

// literal expands a word that is not split: an assignment, a redirection or a here-document.
func (a *analysis) literal(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	var value string
	if !a.expands(word, func(c *expand.Config) (err error) { value, err = how(c, word); return err }) {
		return opaque
	}
	return value
}

// expands reports whether the expander managed a word. If not, the word's commands still count.
func (a *analysis) expands(word *syntax.Word, how func(*expand.Config) error) (ok bool) {
	defer func() {
		// The expander panics on some patterns, such as one with half of a character in it.
		if _ = recover(); !ok {
			a.substitutions(word)
		}
	}()
	return !a.exceeded && how(a.expander(word)) == nil
}

// substitutions follows the commands inside a node whose own value does not matter.
func (a *analysis) substitutions(node syntax.Node) {
	if a.exceeded {
		return
	}
	syntax.Walk(node, func(node syntax.Node) bool {
		c, ok := node.(*syntax.CmdSubst)
		if ok {
			a.subshell(func() string { return a.statements(c.Stmts, "") })
		}
		return !ok
	})
}
