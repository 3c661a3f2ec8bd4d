package shell

import (
	"slices"
	"strings"
)

// incurious programs take a path or a command's name, and neither pass on what is in it nor run it.
const incurious = "ls ll stat file df wc tree eza exa lsd lsattr getfacl namei lsof fuser mkdir rmdir man tldr type whereis help apropos " +
	"ssh-add ssh-keygen keychain md5sum sha1sum sha256sum sha512sum shasum cksum cmp warden cowsay figlet toilet banner say espeak cheat"

// unfamiliar makes what it can of a program that no table knows, from the conventions that most programs keep.
func (a *analysis) unfamiliar(c invocation) string {
	const changes = "set unset del delete install i add update upgrade uninstall remove --set --del --write --fix --in-place --inplace -I -w"
	a.runsDownload(c)
	a.mayChange(c.args, AnyAmong(changes, c.args))
	for i, arg := range c.args {
		// The value of a flag, as in --key FILE, is how programs are meant to be given credentials.
		handed := i == 0 || !strings.HasPrefix(c.args[i-1], "-") || Among("-f -r --input --in", c.args[i-1])
		if handed && (a.hidden(arg) || strings.HasPrefix(arg, "/etc/")) && !strings.Contains(arg, "\n") {
			a.touch(Effect{Op: Name}, arg)
		}
	}
	a.mayWrap(c)
	return a.unfamiliarClient(c) + a.fetchedBy(c) + a.faint(c.in) + a.output(c.name, c.args...)
}

// mayWrap follows a command among the arguments. Wrappers are without number, but what they wrap can be told by its look.
func (a *analysis) mayWrap(c invocation) {
	if len(c.args) < 2 {
		return
	}
	if Among("git terraform tofu kubectl helm aws gcloud psql mysql dropdb sudo", c.args[0]) {
		a.child(c.args, c.in)
		return
	}
	if last := c.args[len(c.args)-1]; Among("run exec shell", c.args[0]) && strings.Contains(last, " ") {
		a.guess(func() { a.childShell(last, "") })
	}
	deletes := slices.Contains(c.args, "-delete")
	for i := range len(c.args) - 1 {
		name, next := programName(c.args[i]), c.args[i+1]
		switch {
		case name == "warden",
			Among("rm shred chmod chown", name) && strings.HasPrefix(next, "-"),
			name == "dd" && strings.Contains(next, "="),
			name == "find" && deletes,
			Among(shells, name) && next == "-c":
			a.guess(func() { a.child(c.args[i:], c.in) })
			return
		}
	}
}

// mayChange records a possible change to the hidden files that arguments name: to all of them, or to those named as output.
func (a *analysis) mayChange(args []string, all bool) {
	for i, arg := range args {
		flag, file, attached := strings.Cut(arg, "=")
		if !attached {
			flag, file = args[max(i-1, 0)], arg
		}
		if !all && !Among("-o --output --out --outfile --out-file --output-file --log-file", flag) || strings.HasPrefix(file, "-") {
			continue
		}
		if name := a.abs(file); a.hidden(name) || strings.Contains(name, "/.warden/") {
			a.guess(func() { a.touch(Effect{Op: Edit}, file) })
		}
	}
}

// warden records the files that Warden's own commands write, so that they are no way into its folders.
func (a *analysis) warden(c invocation) {
	outputs := "-o --output --sarif --record --policies"
	switch ParseLeading(c.args, "").Operand(0) {
	case "pin":
		outputs += " --lock"
		a.touch(Effect{Op: Edit}, "warden.lock")
	case "trace":
		outputs += " --log"
	case "guard":
		outputs += " --json"
	}
	for _, file := range Parse(c.args, outputs).Values(outputs) {
		a.touch(Effect{Op: Edit}, file)
	}
}
