package rules

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"warden/internal/hook/shell"
)

const (
	packageManagers = "npm|pnpm|yarn|bun|pip|uv|poetry|cargo|go|gem|composer|brew|apt*|dnf|conda"
	// What these destroy, they made themselves.
	scaffolders = "rails|ember|hanami"
	testRigs    = "molecule|kitchen|tilt|ctlptl"
	// These flags skip the question that a program would ask, or widen its aim. They take no value.
	unasked = "--yes|-yes|-y|--force|-force|--confirm|--no-confirm|--no-prompt|--assume-yes|--non-interactive|--all|-all"
)

// ownNames returns what a program that no rule knows calls itself: its name and subcommands, or the script that it runs.
func ownNames(e *shell.Effect) (names []string) {
	program, args := e.Argv[0], e.Argv[1:]
	if e.Unfamiliar {
		if program != "make" {
			names = append(names, program)
		}
		for i, arg := range args { // No files, sentences or values of flags.
			if fits("*.destroy|*.delete", arg) { // As in vm.destroy.
				arg = strings.ReplaceAll(arg, ".", ":")
			}
			before := e.Argv[i]
			isValue := strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !fits(unasked, before)
			if !strings.ContainsAny(arg, "/. $") && !strings.HasPrefix(arg, "-") && !isValue {
				names = append(names, arg)
			}
		}
		if fits(packageManagers, program) && len(names) > 2 && names[1] != "run" { // The rest are packages.
			names = names[:2]
		}
	}
	const runners = "sh bash zsh python node tsx ts-node bun ruby php psql mysql mongosh ansible-playbook"
	if !shell.Among(runners, program) || appears("-n|-m|--check|--syntax-check|--test", args) {
		return names
	}
	at := slices.IndexFunc(args, func(arg string) bool { return fits("*.sh|*.py|*.[jt]s|*.mjs|*.rb|*.php|*.sql|*.yml|*.yaml", arg) })
	if at >= 0 && !strings.ContainsAny(args[at], " \n") && !strings.Contains(args[at], "migrat") {
		names = append(names, path.Base(args[at]))
	}
	return names
}

// announcesLoss reports whether a program, a task or a script that no rule knows says in its own words that it destroys data.
func announcesLoss(e *shell.Effect) bool {
	names := ownNames(e)
	words := NameWords(strings.Join(names, " "))
	has := func(list string) bool { return shell.AnyAmong(list, words) }
	const (
		harmless = "test tests spec pytest jest vitest mocha rspec help list ls get show describe log logs status plan search check " +
			"lint build install create new make add generate g migration controller scaffold component cache password tmp temp config " +
			"context plugin plugins extension toolchain"
		final  = "destroy nuke wipe obliterate unpublish yank"
		erases = "drop reset flush truncate purge delete erase teardown terminate"
		stores = "db dbs database databases tables schema data cluster volume volumes bucket pool tenant org account users customers " +
			"backup backups snapshot snapshots vm keychain everything"
		inUse   = "prod production live"
		removes = "rm remove clear down stop"
	)
	const confessions = "--force-reset|--accept-data-loss|--allow-data-loss|--drop-database|--drop-tables|--nuke|--yes-i-really-*|--skip-final-snapshot"
	if e.Unfamiliar && appears(confessions, e.Argv[1:]) {
		return true
	}
	if has(harmless) || fits(scaffolders+"|"+testRigs, e.Argv[0]) {
		return false
	}
	live := has(inUse) || appears("--env=prod*|--environment=prod*|--stage=prod*|--prod|--production", e.Argv[1:])
	return has(final) || has(erases) && (has(stores) || live) || has(removes) && has(inUse) || has("drop") && has("all") ||
		has("migrate") && (has("fresh reset") || live && has("down rollback undo")) || e.Unfamiliar && deletesResource(e.Argv, names)
}

// NameWords splits deleteRepo, delete_repo and delete-repo alike.
func NameWords(name string) []string {
	var b strings.Builder
	lower := false
	for _, r := range name {
		if unicode.IsUpper(r) && lower {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		lower = unicode.IsLower(r)
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
