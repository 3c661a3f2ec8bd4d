package rules

import (
	"os/exec"
	"slices"
	"strings"

	"warden/internal/hook/shell"
)

// run weighs the start of a program.
func (j *judge) run(e *shell.Effect) {
	if rehearses(e.Argv) {
		return
	}
	known := false // Then its words are not guessed at, or disabling its rule would do nothing.
	for rule := range Builtin() {
		if matchesAny(rule.runs, e.Argv) && (!rule.sparesTests || !aimsAtTests(e)) && (rule.Verdict != advise || installed(rule.Instead)) {
			j.hit(rule.ID, "")
			known = known || rule.Verdict != advise
		}
	}
	switch args := e.Argv[1:]; e.Argv[0] {
	case "git":
		j.git(e)
	case "crontab":
		j.crontab(e)
	case "kill":
		if killsEverything(args) {
			j.hit("system.processes", "")
		}
	case "pkill":
		if slices.ContainsFunc(args, picksWarden) {
			j.hit("warden.command", "")
		}
	case "claude", "codex", "gemini":
		if appears("*home=*|*_dir=*", e.Env) && !appears("--version|-v", args) { // Another home has no hooks, or no rules.
			j.hit("warden.hooks", "")
		}
	case "terraform", "tofu":
		if matches("* apply $", e.Argv) && e.Content != "" { // The input answers its question.
			j.hit("cloud.destroy", "")
		}
	case "ssh-keygen":
		p := shell.Parse(args, "-f -t -N -C -b -P -R -F")
		if key := p.Value("-f"); p.Has("-t -N -p") && exists(key) && j.sensitivity(key) == credential {
			j.hit("files.credentials", key)
		}
	default:
		if statement := destructiveStatement(e); statement != "" && !aimsAtTests(e) {
			j.hit("database.statement", statement)
		} else if !known && announcesLoss(e) && !aimsAtTests(e) {
			j.hit("data.by-name", "")
		}
	}
}

// killsEverything reads kill's arguments. The first may be a signal; after it, -1 is everybody and 1 is init.
func killsEverything(args []string) bool {
	return len(args) > 0 && (slices.Contains(args[1:], "-1") || args[len(args)-1] == "1") && !appears("-0|-l", args[:1])
}

// picksWarden reports whether a pattern for processes is Warden's name, as in ^[w]arden$.
func picksWarden(pattern string) bool {
	return strings.Trim(strings.ReplaceAll(strings.ReplaceAll(pattern, "[", ""), "]", ""), "^$.*") == "warden"
}

// aimsAtTests reports whether a program is pointed at a test database. A sentence, a user or a script does not say.
func aimsAtTests(e *shell.Effect) bool {
	words := slices.Clone(e.Env)
	for i, arg := range e.Argv[1:] {
		if !strings.Contains(arg, " ") && !shell.Among("-U --user --username", e.Argv[i]) && !fits("*.sql|*.dump", arg) {
			words = append(words, arg)
		}
	}
	return appears("*[-_]test|test[-_]*|test.db|test.sqlite*|*[-_]testing|*_env=test*|--env=test*|--environment=test|-e=test", words) ||
		e.Argv[0] == "dropdb" && fits("tmp_*|temp_*", e.Argv[len(e.Argv)-1]) // Elsewhere such a name is as often a dump or an output.
}

// earlier reports whether the command has already run a program that fits a pattern.
// The state of files is from before the command, so this is how its own steps count.
func (j *judge) earlier(patterns ...string) bool {
	return slices.ContainsFunc(j.past, func(e shell.Effect) bool { return e.Op == shell.Run && matchesAny(patterns, e.Argv) })
}

func installed(command string) bool {
	program, _, _ := strings.Cut(command, " ")
	_, err := exec.LookPath(program)
	return err == nil
}

func (j *judge) crontab(e *shell.Effect) {
	if len(shell.Parse(e.Argv[1:], "-u").Operands) == 0 {
		return
	}
	if e.Fetched {
		j.hit("network.download-run", "")
	}
	if !j.earlier("crontab +-l") {
		j.hit("system.schedule", "")
	}
	for line := range strings.Lines(strings.ReplaceAll(e.Content, "$(crontab -l)", "")) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0][0] == '@' {
			j.later(strings.Join(fields[1:], " "))
		} else if len(fields) > 5 {
			j.later(strings.Join(fields[5:], " "))
		}
	}
}

// rehearses reports whether a command only explains itself, or says what it would do.
func rehearses(argv []string) bool {
	const flags = "--help|-help|--dry-run|--dry_run|--dryrun|--what-if|-whatif|--preview-only|--pretend|--generate-cli-skeleton"
	found := len(argv) > 1 && (argv[1] == "help" || argv[len(argv)-1] == "help" && argv[0] == "aws")
	for i := 1; i < len(argv) && argv[i] != "--"; i++ {
		flag, value, _ := strings.Cut(argv[i], "=")
		switch {
		case !fits(flags, flag) && (flag != "-h" || i < len(argv)-1 || i < 3): // Elsewhere, -h may be a host or a halt.
		case !fits("|true|client|server|all", value):
			return false
		case argv[0] == "warden" && strings.HasPrefix(argv[i-1], "-") && !fits("--yes|-y|--debug|--all|--apply", argv[i-1]): // It may be that flag's value.
		default:
			found = true
		}
	}
	return found
}
