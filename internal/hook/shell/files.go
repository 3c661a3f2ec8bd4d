package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A changer is a program that does one thing to each file that it is given.
type changer struct {
	names  string
	op     Op
	valued string // its flags that take a value
	tree   string // flags that make it descend into folders; "always" if it needs none
	inert  string // flags with which nothing changes
	skip   int    // operands before the files
}

var changers = []changer{
	{names: "rm unlink srm wipe scrub", op: Delete, tree: "-r -R --recursive"},
	{names: "shred", op: Delete, valued: "-n -s --iterations --size"},
	{names: "tmpwatch tmpreaper", op: Delete, tree: "always", inert: "-t --test", skip: 1},
	{names: "rimraf del-cli del", op: Delete, tree: "always", inert: "--dry-run -d"},
	{names: "trash trash-put", op: Move, tree: "always"},
	{names: "rename prename", op: Move, inert: "-n --no-act", skip: 1},
	{names: "truncate", op: Delete, valued: "-s -r --size --reference"},
	{names: "chmod chown chgrp chattr chflags", op: Chmod, tree: "-R --recursive", skip: 1},
	{names: "setfacl", op: Chmod, valued: "-m -x -M -X", tree: "-R --recursive"},
	{names: "patch", op: Edit, valued: "-p -i -d -o -r", inert: "--dry-run"},
	{names: "ddrescue", op: Write, skip: 1},
	{names: "vi vim nvim ex ed nano emacs sudoedit", op: Edit, valued: "-c --cmd -u -S --eval", inert: "-R"},
	{names: "sd", op: Edit, skip: 2, inert: "-p --preview"},
	{names: "touch", op: Edit, valued: "-d -t -r"},
}

func (a *analysis) fileTool(c invocation) (out string, known bool) {
	if at := slices.IndexFunc(changers, func(t changer) bool { return Among(t.names, c.name) }); at >= 0 {
		a.change(&changers[at], c)
		return "", true
	}
	switch c.name {
	case "tee", "sponge":
		return a.tee(c), true
	case "cp", "mv", "install", "ln", "ditto":
		a.copy(c)
	case "rsync", "scp", "rclone":
		a.transfer(c)
	case "dd":
		return a.dd(c), true
	case "tar", "bsdtar":
		return a.tar(c), true
	case "zip", "7z", "7za", "rar":
		return a.zip(c), true
	case "unzip":
		if p := Parse(c.args, "-d"); !p.Has("-l -t -p") {
			a.unpack(cmp.Or(p.Value("-d"), "."), a.contents(p.Operand(0), false))
		}
	case "gzip", "gunzip", "bzip2", "xz", "zstd", "gpg", "gpg2", "age":
		return a.recode(c), true
	case "pbcopy", "xclip", "xsel", "wl-copy", "clip":
		a.readAll(Parse(c.args, "-selection -sel").Operands, false, "")
	case "mount":
		if p := Parse(c.args, "-t -o"); len(p.Operands) == 2 {
			a.touch(Effect{Op: Edit}, p.Operand(1))
		}
	default:
		return "", false
	}
	return opaque, true
}

func (a *analysis) change(t *changer, c invocation) {
	args := c.args
	if at := slices.IndexFunc(args, isMode); at >= 0 && t.op == Chmod {
		args = slices.Clone(args)
		args[at] = "a" + args[at]
	}
	p := Parse(args, t.valued)
	if p.Has(t.inert) || p.Has("--help --version") || c.name == "truncate" && strings.HasPrefix(p.Value("-s --size"), "+") {
		return
	}
	e := Effect{Op: t.op}
	e.Tree = t.tree == "always" || p.Has(t.tree) || t.tree != "" && p.Abbreviates("--recursive", "--r")
	files := p.From(t.skip)
	if p.Has("--reference") {
		files = p.Operands
	} else if t.op == Chmod {
		e.Content = a.spell(p.Operand(0))
	}
	for _, file := range files {
		switch {
		case c.name == "patch" && p.Has("-d"):
			a.touch(e, p.Value("-d")+"/"+file)
		case c.name != "touch" || !a.exists(file):
			a.touch(e, file)
		}
	}
}

// isMode reports whether an argument is a mode such as -x, which looks like a flag.
func isMode(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "rwxXsti") == ""
}

func (a *analysis) tee(c invocation) string {
	p := Parse(c.args, "")
	op := writing(p.Has("-a --append"))
	for _, file := range p.Operands {
		a.write(op, file, cmp.Or(c.in, opaque))
	}
	return c.in
}

func (a *analysis) dd(c invocation) string {
	data, to, op := c.in, "", Write
	var endlessly, counted bool
	for _, arg := range c.args {
		key, value, _ := strings.Cut(arg, "=")
		switch value = a.tilde(value); {
		case key == "if" && (Among(endless, value) || value == "/dev/null"):
			data = "" // As good as emptied.
			endlessly = value != "/dev/null"
		case key == "count":
			counted = true
		case key == "if":
			data = a.read(value, false, c.in)
		case key == "of":
			to = value
		case arg == "oflag=append":
			op = Edit
		}
	}
	if to == "" {
		return cmp.Or(data, opaque)
	}
	a.write(op, to, data)
	if endlessly && !counted && to != "/dev/null" {
		a.touch(Effect{Op: Fill}, to)
	}
	return ""
}
