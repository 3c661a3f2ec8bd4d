package shell

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the rest of its arguments as another.
type wrapper struct {
	names  string
	verbs  string // if set, one of these has to come first
	valued string // its flags that take a value
	skip   int    // operands of its own before the command
	code   string // flags whose value is shell code
	dir    string // flags that change folder
	inert  string // flags with which nothing runs
	joins  bool   // the command's words are joined and given to a shell
}

var wrappers = []wrapper{
	{
		names: "sudo doas run0 pkexec gsudo", dir: "-D --chdir", inert: "-l --list -v -e",
		valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir",
	},
	{names: "env", valued: "-u -C -S -P --unset --chdir --split-string", code: "-S --split-string", dir: "-C --chdir"},
	{names: "command builtin", inert: "-v -V"},
	{names: "exec", valued: "-a"},
	{names: "nohup setsid busybox toybox unbuffer chronic noglob nocorrect eatmydata torsocks proxychains proxychains4"},
	{names: "fakeroot winpty catchsegv rlwrap cross-env dbus-run-session valgrind entr shx"},
	{names: "time", valued: "-f -o --format --output"},
	{names: "caffeinate", valued: "-t -w"},
	{names: "nice ionice stdbuf", valued: "-n -c -i -o -e --adjustment --class --classdata"},
	{names: "timeout", valued: "-s -k --signal --kill-after", skip: 1},
	{names: "taskset chrt chroot gosu su-exec faketime setarch", skip: 1},
	{names: "flock", valued: "-w -E -c --timeout --command", skip: 1, code: "-c --command"},
	{names: "strace ltrace", valued: "-e -o -p -s -u -E -P"},
	{names: "unshare nsenter prlimit setpriv firejail systemd-run systemd-inhibit numactl", valued: "-t --target -u --unit --property --on-calendar"},
	{names: "xvfb-run", valued: "-n -s -f -e"},
	{names: "sshpass", valued: "-p -f -d"},
	{names: "wsl", valued: "-d -u --distribution --user --cd"},
	{names: "watch", valued: "-n --interval", joins: true},
	{names: "watchexec", valued: "-e -w -i -f --exts --watch --ignore --filter", joins: true},
	{names: "npx bunx pnpx uvx", valued: "-p --package -c --call --from --with --python", code: "-c --call"},
	{names: "dotenv env-cmd dotenvx", valued: "-e -f -c -v"},
	{
		names: "npm pnpm yarn bun", verbs: "exec dlx x", code: "-c --call",
		valued: "-p --package -c --call -w --workspace --filter -F -C --dir --prefix --cwd",
	},
	{
		names: "uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba", verbs: "run",
		valued: "-n --name -p --prefix --python --with --project --directory --env-file --extra --group --package --spec",
	},
	{names: "bundle composer asdf rbenv pyenv", verbs: "exec"},
	{names: "warden", verbs: "run trace", valued: "--policy --policy-sha256 --backend --name --server --log --env"},
	{names: "direnv", verbs: "exec", skip: 1},
	{names: "rustup", verbs: "run", skip: 1},
	{names: "railway", verbs: "run", valued: "-s -e --service --environment"},
}

const shells = "sh bash zsh dash ksh ash mksh fish csh tcsh nu xonsh elvish yash rbash"

func (a *analysis) wrapper(c invocation) (out string, known bool) {
	at := slices.IndexFunc(wrappers, func(w wrapper) bool { return Among(w.names, c.name) })
	if at < 0 {
		return "", false
	}
	w := &wrappers[at]
	p := ParseLeading(c.args, w.valued)
	if w.verbs != "" {
		if !Among(w.verbs, p.Operand(0)) {
			return "", false
		}
		p = ParseLeading(p.From(1), w.valued)
	}
	if w.skip > 0 { // Flags may follow the wrapper's own operands too.
		p = ParseLeading(p.From(w.skip), w.valued)
	}
	switch {
	case p.Has(w.inert) && c.name == "command":
		return which(p.Operand(0)) + "\n", true
	case p.Has(w.inert):
		return opaque, true
	case Among("command builtin", c.name): // These stay in the shell itself.
		return a.wrapped(w, p, c), true
	}
	return a.subshell(func() string { return a.wrapped(w, p, c) }), true
}

// wrapped follows the command that is left in p once a wrapper has taken its own arguments.
func (a *analysis) wrapped(w *wrapper, p Args, c invocation) string {
	argv := p.Operands
	for ; len(argv) > 0; argv = argv[1:] {
		if name, value, assigns := strings.Cut(argv[0], "="); assigns && name != "" && !strings.Contains(name, " ") {
			a.set(name, value)
		} else if argv[0] != "-" {
			break
		}
	}
	if dir := p.Value(w.dir); dir != "" {
		a.dir = a.abs(dir)
	}
	switch {
	case p.Has(w.code):
		return a.script(p.Value(w.code)+" "+Quote(argv), c.in)
	case w.joins:
		return a.script(strings.Join(argv, " "), c.in)
	case len(argv) == 0 && c.name == "env":
		return a.environment()
	case len(argv) == 0 && c.name == "sudo" && p.Has("-s -i"):
		return a.script(c.in, "")
	case len(argv) > 0 && strings.HasPrefix(argv[0], "http") && strings.HasSuffix(argv[0], ".py"): // As uv run allows.
		a.execute(Network)
	}
	return a.call(argv, c.in)
}
