package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"warden/internal/config"
)

// GitOptions are the flags with a value that git takes before its command.
const GitOptions = "-C -c --git-dir --work-tree --namespace --exec-path --config-env"

// codeSettings hold a command that git runs.
const codeSettings = "core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external"

const gitCodeFlags = "-x --exec --extcmd --tree-filter --index-filter"

// git follows what git runs, lists, reads or sends. What it discards depends on
// the repository, and is for the rules to find out.
func (a *analysis) git(c invocation) string {
	return a.subshell(func() string {
		global := ParseLeading(c.args, GitOptions)
		p := Parse(global.From(1), "-m -e -f "+gitCodeFlags)
		a.dir = a.abs(cmp.Or(global.Value("-C"), "."))
		a.gitCode(global, p)
		if url := p.Operand(0); strings.HasPrefix(url, "http") && marked(url) && !strings.Contains(url, "@") { // A token before an @ is a login.
			a.send(url, url)
		}
		if out := a.gitFiles(global.Operand(0), p, c.in); out != "" {
			return out
		}
		return a.output("git", global.Operands...)
	})
}

// gitCode follows the shell code in git's settings and arguments.
func (a *analysis) gitCode(global, p Args) {
	run := func(code string) { a.show(a.childShell(code, "")) }
	for _, setting := range global.Values("-c") {
		key, value, _ := strings.Cut(setting, "=")
		if code, isCode := settingCode(key, value); isCode {
			run(code)
		} else if key == "alias."+global.Operand(0) {
			run("git " + value + " " + Quote(global.From(1)))
		}
	}
	switch global.Operand(0) {
	case "rebase", "difftool", "filter-branch":
		run(p.Value(gitCodeFlags))
	case "config":
		if code, isCode := settingCode(p.Operand(0), p.Operand(1)); isCode {
			a.guess(func() { run(code) })
		}
	case "bisect", "submodule":
		if rest := ParseLeading(global.From(1), ""); Among("run foreach", rest.Operand(0)) {
			run(strings.Join(ParseLeading(rest.From(1), "").Operands, " "))
		}
	}
}

func settingCode(key, value string) (code string, isCode bool) {
	code, isCode = strings.CutPrefix(value, "!")
	return code, isCode || Among(codeSettings, strings.ToLower(key))
}

// gitFiles follows what one of git's commands does with files. It returns "" if nothing is known of the output.
func (a *analysis) gitFiles(verb string, p Args, in string) string {
	switch first := p.Operand(0); verb {
	case "rev-parse":
		if p.Has("--show-toplevel") && !marked(a.dir) {
			return filepath.ToSlash(config.Checkout(a.dir)) + "\n"
		}
	case "ls-files", "status":
		if p.Has("-d --deleted -i --ignored") {
			break
		}
		if strings.Contains(first, "*") {
			return a.names(Object{Path: public(a.dir), Tree: true, Some: true, Names: []string{public(path.Base(first))}})
		}
		return a.names(Object{Path: public(path.Join(a.dir, first)), Tree: true, Some: true})
	case "hash-object":
		a.read(first, false, "")
	case "clone", "checkout", "restore", "apply", "pull", "reset":
		if !p.Has("--staged") && (verb != "reset" || p.Has("--hard")) {
			a.mayChange(append([]string{"."}, p.Operands...), true)
		}
	case "show", "cat-file":
		if _, file, named := strings.Cut(p.Operand(len(p.Operands)-1), ":"); named {
			return a.read(path.Join(a.dir, file), false, "")
		}
	case "diff":
		if p.Has("--no-index") {
			return mixed(a.readAll([]string{first, p.Operand(1)}, true, in))
		}
	case "push", "send-email":
		a.send(cmp.Or(first, "origin"), "")
	}
	return ""
}
