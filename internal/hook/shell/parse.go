package shell

import (
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script follows shell code that is given some input, and returns its output.
func (a *analysis) script(code, in string) string {
	if !a.spend(len(code)) {
		return opaque
	}
	if code == "" {
		return ""
	}
	outer := a.text
	defer func() { a.text = outer }()
	a.text = code
	for _, dialect := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(a.feed(code), ""); err == nil {
			return a.parsed(file.Stmts, in)
		}
	}
	return a.broken(code, in)
}

// parsed follows statements fresh from the parser. That reads a run of operators, as in
// 1+1+1, without recursing, but makes of it a tree on which everything else would.
func (a *analysis) parsed(list []*syntax.Stmt, in string) string {
	depth := 0
	for _, stmt := range list {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			switch {
			case node == nil:
				depth--
			case depth > 2*maxSteps:
				a.exceed(tooDeep)
			default:
				depth++
			}
			return !a.exceeded
		})
	}
	return a.statements(list, in)
}

// A shallowReader feeds the parser, which recurses once for each level of
// nesting, and fails when it is called from too deep a stack.
type shallowReader struct {
	io.Reader
	*analysis
}

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(100*maxDepth, make([]uintptr, 1)) > 0 {
		r.exceed(tooDeep)
		return 0, io.ErrUnexpectedEOF
	}
	return r.Reader.Read(p)
}

func (a *analysis) feed(code string) io.Reader { return shallowReader{strings.NewReader(code), a} }

// broken follows code that does not parse. A shell runs what comes before the
// fault, and may accept what this parser does not, so each piece that parses counts.
func (a *analysis) broken(code, in string) (out string) {
	// A shell ends an open here-document at the end of its input.
	parser := syntax.NewParser(syntax.RecoverErrors(8))
	if _, err := parser.Parse(a.feed(code), ""); err != nil {
		if _, rest, open := strings.Cut(err.Error(), "unclosed here-document "); open {
			a.text = code + "\n" + strings.Trim(rest, "`'\"") + "\n"
			if file, err := parser.Parse(a.feed(a.text), ""); err == nil {
				return a.parsed(file.Stmts, in)
			}
		}
	}
	for code != "" && a.spend(len(code)) {
		a.text = code
		end := 0
		for stmt, err := range syntax.NewParser().StmtsSeq(a.feed(code)) {
			if err != nil {
				continue // The parser stops by itself, and may report again after a break, which panics.
			}
			out += a.parsed([]*syntax.Stmt{stmt}, in)
			end = min(int(stmt.End().Offset()), len(code))
		}
		next := strings.IndexAny(code[end:], "\n;")
		if next < 0 {
			break
		}
		code = code[end+next+1:]
	}
	return out
}
