package shell

import (
	"mvdan.cc/sh/v3/syntax"
)

// A function is a shell function or, without a body, an alias.
type function struct {
	body *syntax.Stmt
	text string // the script that the body's positions refer to, or the alias's code
}

func (a *analysis) invoke(f function, argv []string, in string) string {
	delete(a.functions, argv[0]) // Once through shows what it does.
	params, text := a.params, a.text
	defer func() { a.params, a.text, a.functions[argv[0]] = params, text, f }()
	if f.body == nil {
		return a.script(f.text+" "+Quote(argv[1:]), in)
	}
	if !a.exceeded && forks(f.body, argv[0]) {
		a.emit(Effect{Op: Spawn})
	}
	a.params, a.text = argv[1:], f.text
	return a.statement(f.body, in)
}

// forks reports whether a function starts itself twice, at least once without waiting.
func forks(body *syntax.Stmt, name string) bool {
	calls, parallel := 0, false
	syntax.Walk(body, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			if len(n.Args) == 1 && n.Args[0].Lit() == name {
				calls++
			}
		case *syntax.Stmt:
			parallel = parallel || n.Background
		case *syntax.BinaryCmd:
			parallel = parallel || n.Op == syntax.Pipe
		}
		return true
	})
	return calls > 1 && parallel
}
