package shell

import (
	"cmp"
	"strings"
)

// A carrier is a program that, besides its own work, hands some of what it is given to a shell.
type carrier struct {
	names  string
	flags  string // those whose value is the code; without any, each line of the arguments and the input may be
	starts string // if set, the code comes after one of these, in lower case and separated by |
}

var carriers = []carrier{
	{names: "tar bsdtar", flags: "--to-command -I --use-compress-program"},
	{names: "tar", flags: "--checkpoint-action", starts: "exec="},
	{names: "zip", flags: "-TT --unzip-command"},
	{names: "rsync", flags: "-e --rsh"},
	{names: "ssh scp sftp autossh", flags: "-o", starts: "proxycommand=|proxycommand |localcommand="},
	{names: "nodemon", flags: "-x --exec"},
	{names: "chokidar mprocs npm-run-all", flags: "-c --command"},
	{names: "man bat", flags: "-P --pager"},
	{names: "split", flags: "--filter"},
	{names: "vi vim nvim ex ed ftp sftp lftp", starts: "!|+!|:!|silent !"},
	{names: "psql mysql mariadb", starts: `\!|system `},
	{names: "sqlite3 duckdb", starts: ".shell |.system "},
	{names: "gdb lldb", starts: "shell |!|platform shell "},
	{names: "expect tclsh wish", starts: "spawn |exec |system "},
}

// carried follows what a program does besides its own work, such as the shell code inside its arguments and input.
func (a *analysis) carried(c invocation) {
	for _, k := range carriers {
		if !Among(k.names, c.name) {
			continue
		}
		pieces := Parse(c.args, k.flags).Values(k.flags)
		if k.flags == "" {
			pieces = strings.Split(strings.Join(c.args, "\n")+"\n"+c.in, "\n")
		}
		for _, piece := range pieces {
			piece = strings.TrimSpace(piece)
			for start := range strings.SplitSeq(k.starts, "|") {
				if len(piece) > len(start) && strings.EqualFold(piece[:len(start)], start) {
					a.show(a.childShell(piece[len(start):], ""))
				}
			}
		}
	}
	switch c.name {
	case "make", "gmake":
		a.recipes(c)
	case "warden":
		a.warden(c)
	}
}

// recipes follows a makefile that the command itself supplies, whichever targets it names.
func (a *analysis) recipes(c invocation) {
	p := Parse(c.args, "-f --file --makefile -E --eval -C")
	file := cmp.Or(p.Value("-f --file --makefile"), "Makefile")
	makefile := a.written(file)
	if file == "-" || file == "/dev/stdin" {
		makefile = c.in
	}
	if p.Has("-n --dry-run") || a.foreign(makefile) {
		return
	}
	asShell := strings.NewReplacer("$$", "$", "$(HOME)", a.Home)
	for line := range strings.Lines(makefile + "\n" + p.Value("-E --eval")) {
		recipe, found := strings.CutPrefix(line, "\t")
		if !found {
			_, recipe, found = strings.Cut(line, ";")
		}
		if found {
			a.guess(func() { a.childShell(asShell.Replace(strings.TrimLeft(recipe, " @-+")), "") })
		}
	}
}
