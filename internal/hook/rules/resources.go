package rules

import (
	"slices"
	"strings"

	"warden/internal/hook/shell"
)

// The clients of clouds, databases, queues, backups and registries share one grammar: a verb and
// a kind of resource, in either order, as separate words or as one.
const (
	// These verbs mean loss wherever they stand.
	deleting = "delete del rb terminate purge drop erase truncate expunge empty expire deprovision decommission deregister " +
		"deleteall dropall purgeall flushall"
	// Tools for everyday work use these as well, so they count only for what keeps data.
	removing = "rm remove prune forget clear cleanup trim gc"
	// And these mean loss only as a side effect, so the resource has to be named.
	renewing = "reset reinit reinstall rebuild reimage restore drain evict"

	// What keeps data, or serves it.
	stateful = "instance cluster vm virtualmachine machine droplet datacenter disk volume storage bucket " +
		"filesystem pool database db keyspace collection dataset datasource warehouse shard replica peer member tenant namespace " +
		"topic queue stream backlog subscription partition kv backup snapshot archive registry artifact"
	// What else a service holds.
	hosted = "server node project app application service site stack environment deployment domain zone team user index indexes " +
		"indices table repo repository branch dag pipeline workflow store monitor dashboard alert record device network " +
		"function secret certificate connector exchange schema release package model"

	// These keep nothing that is not rebuilt, or have exact rules of their own.
	localTools = "pm2|forever|tmux|zellij|task|xcrun|adb|defaults|jj|hg|gt|make|just|kubectl|oc|k|aws|awslocal|gcloud|az|minikube|k3d|" +
		"docker|podman|nerdctl|gh|glab|ip|nmcli|ufw|direnv|jupyter|dotnet|claude|codex|gemini|redis-cli|valkey-cli|etcdctl|" + packageManagers
	// All that these handle is somebody's last copy, or work that waits.
	keepersByName = "*backup*|snapper|*mq|*mqctl|*mqadmin|*kafka*|zk*|rq|rustic|duplic*|bupstash|kopia|borg*|restic*"
)

// deletesResource reports whether a program's arguments take that form. Names are its [ownNames].
func deletesResource(argv, names []string) bool {
	args := argv[1:]
	if fits(localTools, argv[0]) || appears("*localhost*|*127.0.0.1*|--local", args) {
		return false
	}
	var flags []string
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") {
			flags = append(flags, flag)
		}
	}
	keeper, forced := fits(keepersByName, argv[0]), appears(unasked, args)
	for at := 1; at < min(len(names), 5); at++ {
		beside := names[max(at-1, 1):min(at+2, len(names))]
		named := mentions(beside, stateful) || forced && mentions(beside, hosted)
		switch {
		case shell.Among("consume produce subscribe tail peek inspect info", names[at]): // What follows is somebody's name for a thing.
			return false
		case startsOrEnds(names[at], deleting), fits("remove-all*", names[at]):
			// A task or a test may have such a word in its name too; there it takes a resource to count.
			bare := len(NameWords(names[at])) == 1 || fits("delete-*|*[-:]delete|remove-all*", names[at])
			if mentions(slices.Concat(names[1:], flags), stateful+" "+hosted) || keeper || bare && (forced || aimsAway(args)) {
				return true
			}
		case startsOrEnds(names[at], removing):
			if named || keeper || shell.Among(removing, names[at]) && aimsAway(args) {
				return true
			}
		case startsOrEnds(names[at], renewing) && named:
			return true
		}
	}
	// Older programs take the verb as a flag, as in --delete --topic orders.
	return slices.ContainsFunc(flags, func(flag string) bool {
		return fits("--delete|--purge|--drop|--truncate", flag) && mentions(flags, stateful) ||
			fits("--delete-*|--purge-*|--drop-*|--remove-*", flag) && (keeper || mentions([]string{flag}, stateful))
	})
}

// startsOrEnds reports whether a name such as DeleteInstance or vm-delete has one of some verbs at either end.
func startsOrEnds(name, verbs string) bool {
	words := NameWords(name)
	return len(words) > 0 && (shell.Among(verbs, words[0]) || shell.Among(verbs, words[len(words)-1]))
}

// mentions reports whether some names hold one of some nouns, or its plural.
func mentions(names []string, nouns string) bool {
	return slices.ContainsFunc(NameWords(strings.Join(names, " ")), func(word string) bool {
		return shell.Among(nouns, word) || shell.Among(nouns, strings.TrimSuffix(word, "s"))
	})
}

// aimsAway reports whether some arguments name a remote address, or production.
func aimsAway(args []string) bool {
	return appears("*://*|prod|prod[-_/]*|*[-_/]prod|production", args) && !appears("file://*", args)
}
