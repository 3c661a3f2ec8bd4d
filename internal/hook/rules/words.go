package rules

import (
	"path"
	"slices"
	"strings"

	"warden/internal/hook/shell"
)

const (
	packageManagers = "npm|pnpm|yarn|bun|pip|uv|poetry|cargo|go|gem|composer|brew|apt*|dnf|conda"
	// What these destroy, they made themselves.
	scaffolders = "rails|ember|hanami"
	testRigs    = "molecule|kitchen|tilt|ctlptl"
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
			if !strings.ContainsAny(arg, "/. $") && !strings.HasPrefix(arg, "-") && !strings.HasPrefix(e.Argv[i], "-") {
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
	words := strings.FieldsFunc(strings.ToLower(strings.Join(names, " ")), func(r rune) bool { return r < 'a' || r > 'z' })
	has := func(list string) bool { return shell.AnyAmong(list, words) }
	const (
		harmless = "test tests spec pytest jest vitest mocha rspec help list ls get show describe log logs status plan search check " +
			"lint build install create new make add generate g migration controller scaffold component cache password tmp temp config " +
			"context"
		final  = "destroy nuke wipe obliterate"
		erases = "drop reset flush truncate purge delete erase teardown terminate"
		stores = "db dbs database databases tables schema data cluster volume volumes bucket pool tenant org account users customers " +
			"backup backups snapshot snapshots vm keychain everything"
		inUse   = "prod production live"
		removes = "rm remove clear down stop"
	)
	if e.Unfamiliar && appears("--force-reset|--accept-data-loss|--drop-database|--drop-tables|--nuke", e.Argv[1:]) {
		return true
	}
	if has(harmless) || fits(scaffolders+"|"+testRigs, e.Argv[0]) {
		return false
	}
	live := has(inUse) || appears("--env=prod*|--environment=prod*|--stage=prod*|--prod|--production", e.Argv[1:])
	return has(final) || has(erases) && (has(stores) || live) || has(removes) && has(inUse) || has("drop") && has("all") ||
		has("migrate") && (has("fresh reset") || live && has("down rollback undo")) || e.Unfamiliar && deletesResource(e.Argv, names)
}

// deletesResource recognises the grammar that the clients of hosted services share: a verb of
// deletion with a kind of resource, or with a flag that skips the question which the client would ask.
func deletesResource(argv, names []string) bool {
	const (
		verbs     = "delete|rb|terminate|purge|drop|deprovision|decommission|delete-*|*:delete|remove-all*"
		resources = "project|app|application|service|site|server|instance|cluster|node|stack|namespace|environment|deployment|domain|" +
			"zone|team|user|topic|queue|stream|index|indice|collection|table|dataset|repo|repository|branch|dag|pipeline|warehouse|" +
			"disk|store|vm|machine|monitor|dashboard|alert|record|registry"
		// These keep nothing that is not rebuilt, or have exact rules of their own.
		local = "pm2|forever|tmux|zellij|task|xcrun|defaults|jj|hg|gt|make|just|kubectl|oc|k|aws|awslocal|gcloud|az|minikube|k3d|ip|" +
			"nmcli|ufw|direnv|jupyter|" + packageManagers
	)
	at := slices.IndexFunc(names, func(name string) bool { return fits(verbs, name) })
	if at < 1 || at > 4 || fits(local, argv[0]) || appears("*localhost*|*127.0.0.1*|--local", argv[1:]) {
		return false
	}
	isResource := func(word string) bool { return fits(resources, strings.TrimSuffix(word, "s")) || word == "indexes" }
	inVerb := strings.FieldsFunc(names[at], func(r rune) bool { return r == '-' || r == ':' }) // As in delete-topic.
	return slices.ContainsFunc(names[1:], isResource) || slices.ContainsFunc(inVerb, isResource) ||
		appears("--yes|-y|--force|--confirm|--all|--app|--project|*://*", argv[1:])
}
