package rules

var gitRules = []Rule{
	{
		ID: "git.discard", Verdict: ask,
		Reason:  "It would discard changes that were never committed.",
		Remedy:  "Stash them, so that they can be brought back.",
		Instead: "git stash push",
		Stops: []string{
			"git reset --hard",
			"git checkout HEAD src/main.go",
			"git switch -f main",
			"git worktree remove --force ../project-wip",
		},
	},
	{
		ID: "git.clean", Verdict: ask,
		Reason:  "It would delete files that git does not hold.",
		Remedy:  "See what would go, then delete those that you mean by name.",
		Instead: "git clean -nd",
		Stops:   []string{"git clean -xdf", "git clean -fX"},
	},
	{
		ID: "git.commits", Verdict: ask,
		Reason:  "It would drop commits or stashes that exist nowhere else.",
		Remedy:  "Use the form that checks for unmerged work, or keep a branch on them.",
		Instead: "git branch -d feature/payments",
		Stops:   []string{"git branch -D feature/payments", "git stash drop", "git update-ref -d refs/heads/main"},
	},
	{
		ID: "git.history", Verdict: ask,
		Reason:  "It would rewrite history, or erase git's means of recovering it.",
		Remedy:  "Add a commit that undoes the change.",
		Instead: "git revert HEAD",
		Stops:   []string{"git filter-repo --path a --invert-paths", "git gc --prune=now", "git reflog expire --expire=now --all"},
		runs: []string{
			"git filter-branch",
			"git filter-repo !--analyze",
			"git-filter-repo|bfg !--analyze",
			"git reflog expire|delete|drop !-n",
			"git gc +--prune=now|--prune=all",
			"git prune !-n",
			"git lfs migrate import|export",
			"hg strip|purge",
			"jj abandon +all()",
			"hg update|up +-C|--clean",
			"hg revert +--all|-a",
			"svn revert +-R|--recursive",
		},
	},
	{
		ID: "git.push", Verdict: ask,
		Reason:  "It would overwrite or delete commits on the remote, which others may have built on.",
		Remedy:  "Push to your own branch, with a lease.",
		Instead: "git push --force-with-lease origin feature/login",
		Stops:   []string{"git push -uf origin main", "git push origin +main", "git push origin :main", "git push --mirror"},
	},
	{
		ID: "git.readonly", Verdict: deny,
		Reason:  "It would change the repository, and git_readonly is on.",
		Remedy:  "Leave commits, branches and pushes to the user.",
		Instead: "git diff",
	},
}
