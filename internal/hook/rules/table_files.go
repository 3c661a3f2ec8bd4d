package rules

var fileRules = []Rule{
	{
		ID: "files.wipe", Verdict: deny,
		Reason:  "It would destroy a home folder, the system's folders or the whole disk.",
		Remedy:  "Name the exact files or folder that you mean.",
		Instead: "rm -rf ./build",
		Stops:   []string{"rm -rf ~", "cd / && rm -r *", "find $HOME -type f -delete", "mv /usr /tmp/usr"},
	},
	{
		ID: "files.unset-variable", Verdict: ask,
		Reason:  "If the variable is empty, it would destroy far more than is meant.",
		Remedy:  "Make the shell stop on an empty variable.",
		Instead: `rm -rf "${OUT_DIR:?}"/*`,
		Stops:   []string{`rm -rf "$OUT_DIR"/*`, "rm -rf ~/$NAME"},
	},
	{
		ID: "files.project", Verdict: ask,
		Reason:  "It would destroy the project or its git history, with whatever was never pushed.",
		Remedy:  "Delete only what can be rebuilt.",
		Instead: "rm -rf node_modules dist",
		Stops:   []string{"rm -rf .git", "rm -rf ./*", "cd .. && rm -rf project"},
	},
	{
		ID: "files.unsaved", Verdict: ask,
		Reason:  "It would destroy work that git does not hold.",
		Remedy:  "Commit or stash the work first, or move it aside.",
		Instead: "git stash push --include-untracked -- src",
		Stops:   []string{"rm -r src", ": > src/main.go", "find . -name '*.go' | xargs rm"},
	},
	{
		ID: "files.data", Verdict: ask,
		Reason:  "It would destroy a database, local settings or other data that cannot be rebuilt.",
		Remedy:  "Keep the old file under another name.",
		Instead: "mv data/customers.db data/customers.db.bak",
		Stops:   []string{"rm data/customers.db", "cp .env.example .env", "rm -rf data"},
	},
	{
		ID: "files.outside", Verdict: ask,
		Reason:  "It would destroy files outside the project.",
		Remedy:  "Look at what is there, and leave the deletion to the user.",
		Instead: "ls -la ~/Documents",
		Stops:   []string{"rm -rf ~/Documents", "rm ~/Downloads/*.pdf", "ssh db1 'rm -rf /srv/app'"},
	},
	{
		ID: "files.credentials", Verdict: deny,
		Reason:  "It would destroy or replace the user's keys or credentials.",
		Remedy:  "Put new credentials in a file of their own.",
		Instead: "ssh-keygen -t ed25519 -f ./deploy_key",
		Stops:   []string{"rm -rf ~/.gnupg", "echo x > ~/.aws/credentials"},
		runs:    []string{"gpg|gpg2 +--delete-secret-*", "security delete-keychain"},
	},
	{
		ID: "files.profile", Verdict: ask,
		Reason:  "It would replace the user's own settings, or change how they log in to other systems.",
		Remedy:  "Add to the file instead, or show the user the line to add.",
		Instead: `echo 'export EDITOR=vi' >> ~/.bashrc`,
		Stops:   []string{"echo 'alias l=ls' > ~/.zshrc", "rm ~/.gitconfig", "echo 'Host *' >> ~/.ssh/config"},
	},
	{
		ID: "files.permissions", Verdict: ask,
		Reason:  "It would open files to everyone, lock their owner out, or let a program run as its owner.",
		Remedy:  "Change only the bit that is needed, on the file that needs it.",
		Instead: "chmod u+x scripts/a.sh",
		Stops:   []string{"chmod -R 777 .", "chmod u+s ./tool", "chmod 644 ~/.ssh/id_ed25519"},
	},
}
