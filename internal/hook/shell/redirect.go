package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Streams are where the redirections of a statement lead.
type streams struct {
	in      string
	outputs []output // of the standard output
	socket  bool     // one of them is on the network
}

type output struct {
	op   Op // Write or Edit
	word string
}

// redirected follows a statement that has redirections.
func (a *analysis) redirected(stmt *syntax.Stmt, in string) string {
	s := streams{in: in}
	for _, r := range stmt.Redirs {
		a.redirect(&s, r)
	}
	started := len(a.effects)
	out := a.command(stmt.Cmd, s.in)
	effects := a.effects[started:]
	if s.socket {
		a.connect(stmt, effects)
	}
	if len(s.outputs) == 0 {
		return out
	}
	if stmt.Cmd == nil {
		out = ""
	}
	for _, o := range s.outputs {
		// The shell empties the file before the program can read it.
		name := a.abs(o.word)
		readsIt := func(e Effect) bool { return e.Op == Read && e.Path == name && e.Part == a.part }
		if a.spend(len(effects)) && o.op == Write && slices.ContainsFunc(effects, readsIt) {
			a.touch(Effect{Op: Delete}, o.word)
		}
		a.write(o.op, o.word, out)
	}
	return ""
}

func (a *analysis) redirect(s *streams, r *syntax.Redirect) {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		s.in = a.document(r)
		return
	}
	word := strings.Join(a.fields([]*syntax.Word{r.Word}), " ")
	s.socket = s.socket || isSocket(word)
	op := Write
	switch r.Op {
	case syntax.WordHdoc:
		s.in = word + "\n"
		return
	case syntax.RdrIn, syntax.RdrInOut:
		s.in = a.read(word, false, s.in)
		return
	case syntax.DplIn, syntax.DplOut:
		if _, err := strconv.Atoi(word); err == nil || word == "-" {
			s.socket = s.socket || a.sockets[word]
			if word == "2" && r.N == nil {
				s.outputs = append(s.outputs, output{Write, "/dev/stderr"})
			}
			return
		}
	case syntax.AppOut, syntax.AppAll, syntax.AppClob, syntax.AppAllClob:
		op = Edit
	}
	if r.N != nil && r.N.Value != "1" {
		a.write(op, word, opaque)
	} else {
		s.outputs = append(s.outputs, output{op, word})
	}
}

func (a *analysis) document(r *syntax.Redirect) string {
	if r.Hdoc != nil && (r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)) { // Quoted: nothing expands.
		return r.Hdoc.Lit()
	}
	return a.literal(r.Hdoc, expand.Document)
}

// connect notes a statement that is redirected to the network: a descriptor
// opened for later, or a shell handed to the other end.
func (a *analysis) connect(stmt *syntax.Stmt, effects []Effect) {
	for _, r := range stmt.Redirs {
		if r.N != nil && r.Op == syntax.RdrInOut {
			a.sockets[r.N.Value] = true
		}
	}
	if slices.ContainsFunc(effects, func(e Effect) bool { return e.Op == Run && len(e.Argv) <= 2 && Among(shells, e.Argv[0]) }) {
		a.emit(Effect{Op: Expose})
	}
}

// process follows <(...) or >(...), and returns the name that stands for it.
func (a *analysis) process(p *syntax.ProcSubst) string {
	name, script := "/dev/fd/"+strconv.Itoa(63+len(a.files)), a.text
	run := func(in string) string {
		outer := a.text
		defer func() { a.text = outer }()
		a.text = script
		return a.subshell(func() string { return a.statements(p.Stmts, in) })
	}
	a.files[name] = run("")
	if p.Op == syntax.CmdOut {
		a.sinks[name] = func(in string) { a.show(run(in)) }
	}
	return name
}
