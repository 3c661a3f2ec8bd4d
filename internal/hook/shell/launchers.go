package shell

import (
	"cmp"
	"slices"
	"strings"
)

// launcher follows the programs that run others in ways of their own.
func (a *analysis) launcher(c invocation) (out string, known bool) {
	switch c.name {
	case "su", "runuser", "sg", "script", "nix-shell":
		return a.su(c), true
	case "at", "batch":
		return a.childShell(c.in, ""), true
	case "tmux":
		return a.tmux(c)
	case "screen":
		return a.call(ParseLeading(c.args, "-S -c -p").Operands, ""), true
	case "concurrently", "hyperfine":
		for _, command := range Parse(c.args, "-n -c -w -r --names --warmup --runs").Operands {
			out += a.childShell(command, "")
		}
		return out, true
	case "gio":
		if p := Parse(c.args, ""); Among("trash remove", p.Operand(0)) {
			return a.call(append([]string{"trash"}, p.From(1)...), ""), true
		}
	case "xargs", "parallel":
		return a.xargs(c), true
	case "find":
		return a.find(c), true
	case "fd", "fdfind":
		return a.fd(c), true
	case "ssh", "mosh", "autossh":
		return a.ssh(c), true
	case "ansible", "pssh", "parallel-ssh", "vagrant", "gcloud", "fly", "flyctl", "salt", "salt-ssh":
		return a.fleet(c)
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose", "kubectl", "oc", "heroku":
		return a.container(c)
	case "powershell", "pwsh", "cmd":
		return a.subshell(func() string { return a.windowsShell(c) }), true
	case "npm", "pnpm", "yarn", "bun":
		a.packageScript(c)
		return a.packageProgram(c)
	case "go":
		p := Parse(c.args, "")
		if code := a.written(p.Operand(1)); p.Operand(0) == "run" && code != "" {
			return a.program("node", code, p.From(2), c.in), true // Its strings and comments are alike.
		}
	case "cargo", "dotnet", "deno", "swift", "zig", "git", "stack", "cabal":
		// What follows -- is for the user's own program, or for a later rule.
	default:
		if Among(shells, c.name) {
			return a.subshell(func() string { return a.shell(c) }), true
		}
		// The convention of doppler, op, aws-vault, mise and many more.
		if at := slices.Index(c.args, "--"); at > 0 && (Among("run exec x shell ssh", c.args[0]) || c.name == "warden") {
			return a.child(c.args[at+1:], c.in), true
		}
	}
	return "", false
}

// su follows the programs that start a shell, on the code in a flag or else on their input.
func (a *analysis) su(c invocation) string {
	const code = "-c --command --run"
	switch p := Parse(c.args, code+" -u -s -g"); {
	case p.Has("-u") && len(p.Operands) > 0:
		return a.call(ParseLeading(c.args, "-u -g").Operands, c.in)
	case p.Has(code):
		return a.childShell(p.Value(code), c.in)
	}
	return a.childShell(c.in, "")
}

func (a *analysis) tmux(c invocation) (out string, known bool) {
	p := ParseLeading(c.args, "-L -S -f")
	if !Among("new new-session new-window neww split-window splitw send-keys send run-shell", p.Operand(0)) {
		return "", false
	}
	words := slices.Clone(ParseLeading(p.From(1), "-s -t -n -c -x -y -e").Operands)
	words = slices.DeleteFunc(words, func(word string) bool { return Among("Enter C-m", word) })
	return a.childShell(strings.Join(words, " "), ""), true
}

// packageProgram follows a package's program that is run by its bare name, which all but npm allow.
func (a *analysis) packageProgram(c invocation) (out string, known bool) {
	const programs = "rimraf prisma drizzle-kit knex sequelize sequelize-cli typeorm mikro-orm supabase wrangler cdk sst serverless vercel firebase"
	p := ParseLeading(c.args, "--filter -F -C --dir --cwd")
	if p.Operand(0) == "workspace" {
		p.Operands = p.From(2)
	}
	if p.Operand(0) == "run" {
		p.Operands = p.From(1)
	}
	if c.name == "npm" || !Among(programs, p.Operand(0)) {
		return "", false
	}
	return a.call(p.Operands, c.in), true
}

func (a *analysis) xargs(c invocation) (out string) {
	args, items := c.args, strings.Fields(strings.ReplaceAll(c.in, "\x00", " "))
	if at := slices.Index(args, ":::"); at >= 0 {
		args, items = args[:at], args[at+1:]
	}
	p := ParseLeading(args, "-I -J -n -P -L -d -s -E -a -j --max-args --max-procs --delimiter --arg-file --jobs")
	if p.Has("-a --arg-file") {
		items = strings.Fields(a.read(p.Value("-a --arg-file"), false, c.in))
	}
	if len(items) == 0 || !a.affords(items) {
		items = []string{opaque}
	}
	if len(p.Operands) == 0 {
		if c.name == "parallel" {
			return a.script(strings.Join(items, " "), "")
		}
		return strings.Join(items, " ") + "\n"
	}
	argv, hole := p.Operands, cmp.Or(p.Value("-I -J --replace"), "{}")
	if c.name == "parallel" && len(argv) == 1 {
		if !strings.Contains(argv[0], hole) {
			argv = []string{argv[0] + " " + hole}
		}
		argv = []string{"sh", "-c", argv[0]}
	}
	if !slices.ContainsFunc(argv, func(word string) bool { return strings.Contains(word, hole) }) {
		return a.child(slices.Concat(argv, items), "")
	}
	for _, item := range items {
		out += a.child(a.fill(argv, hole, item), "")
	}
	return out
}

// fill puts an item in each hole of a command.
func (a *analysis) fill(argv []string, hole, item string) []string {
	filled := make([]string, len(argv))
	for i, word := range argv {
		if !a.spend(len(word) + strings.Count(word, hole)*len(item)) {
			return nil
		}
		filled[i] = strings.ReplaceAll(word, hole, item)
	}
	return filled
}
