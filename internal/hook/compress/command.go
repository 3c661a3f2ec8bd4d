package compress

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Command is what a command line says about its output.
type Command struct {
	Kind  Kind
	Piped bool // some output goes to a pipe or a file, so the caller has chosen what to see
	// Check is the last test, build or lint command of the line, without its pipes; "" if it has none.
	Check string
}

// Classify reads a shell command line. One that does not parse counts as [Read], which is never touched.
func Classify(command string) Command { return classify(command, 0) }

func classify(command string, depth int) Command {
	file, err := parse(command)
	if err != nil || depth > 3 {
		return Command{Kind: Read}
	}
	c := Command{Kind: quiet}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Word:
			return false // What a substitution prints is not output.
		case *syntax.BinaryCmd:
			c.Piped = c.Piped || n.Op == syntax.Pipe || n.Op == syntax.PipeAll
		case *syntax.Redirect:
			c.Piped = c.Piped || takesStdout(n)
		case *syntax.CallExpr:
			args := unwrap(words(n))
			one := Command{Kind: kindOf(args)}
			if len(args) > 2 && oneOf(args[0], "sh", "bash", "zsh") && oneOf(args[1], "-c", "-lc", "-ec") {
				one = classify(args[2], depth+1)
			} else if one.Kind.Checks() {
				one.Check = strings.Join(args, " ")
			}
			c.Kind, c.Piped = merge(c.Kind, one.Kind), c.Piped || one.Piped
			if one.Check != "" {
				c.Check = one.Check
			}
		}
		return true
	})
	if c.Kind == quiet {
		c.Kind = Read
		if isBlank(command) {
			c.Kind = Other
		}
	}
	return c
}

// maxCommand bounds the parser's recursion. Longer lines are scripts or here-documents.
const maxCommand = 16 << 10

func parse(command string) (*syntax.File, error) {
	if len(command) > maxCommand {
		return nil, syntax.ParseError{Text: "too long"}
	}
	return syntax.NewParser().Parse(strings.NewReader(command), "")
}

func takesStdout(r *syntax.Redirect) bool {
	switch r.Op {
	case syntax.RdrAll, syntax.AppAll:
		return true
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob:
		return r.N == nil || r.N.Value == "1"
	}
	return false
}

// merge returns the kind of two commands' output in a row.
func merge(a, b Kind) Kind {
	switch {
	case a == quiet || a == b:
		return b
	case b == quiet:
		return a
	case min(a, b) >= Diff && max(a, b) <= Status:
		return Diff // Which touches nothing outside hunks.
	case a.Looks() || b.Looks():
		return Read // There is no telling where one output ends.
	}
	return min(a, b)
}

// words returns a call's arguments without their quotes. Expansions are left out.
func words(call *syntax.CallExpr) []string {
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		syntax.Walk(word, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.Lit:
				args[i] += n.Value
			case *syntax.SglQuoted:
				args[i] += n.Value
			case *syntax.CmdSubst, *syntax.ParamExp:
				return false
			}
			return true
		})
	}
	return args
}

// unwrap skips programs that only start another, and reduces that one to its bare name.
func unwrap(args []string) []string {
	for len(args) > 0 {
		name := strings.TrimSuffix(path.Base(args[0]), ".exe")
		switch {
		case oneOf(name, "env", "time", "timeout", "nice", "sudo", "command", "exec", "npx", "bunx", "pnpx", "uvx", "xvfb-run"):
			args = args[1:]
		case len(args) > 2 && oneOf(name+" "+args[1], "uv run", "poetry run", "pipenv run", "pdm run", "hatch run",
			"bundle exec", "pnpm exec", "pnpm dlx", "npm exec", "yarn exec", "yarn dlx", "go tool"),
			len(args) > 2 && strings.HasPrefix(name, "python") && args[1] == "-m":
			args = args[2:]
		default:
			return append([]string{name}, args[1:]...)
		}
		for len(args) > 0 && (args[0] == "" || args[0][0] == '-' || isDigit(args[0][0]) || strings.Contains(args[0], "=")) {
			args = args[1:]
		}
	}
	return nil
}
