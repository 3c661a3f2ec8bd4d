package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func (a *analysis) tar(c invocation) string {
	args := c.args
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		// In the old style the letters come in any order, and the archive follows them.
		letters := "-" + strings.ReplaceAll(args[0], "f", "")
		if strings.Contains(args[0], "f") {
			letters += "f"
		}
		args = append([]string{letters}, args[1:]...)
	}
	p := Parse(args, "-f --file -C --directory --exclude -X -T -I --strip-components")
	dir, archive := cmp.Or(p.Value("-C --directory"), "."), cmp.Or(p.Value("-f --file"), "-")
	if p.Has("-c --create -r -u --append") {
		files := slices.Clone(p.Operands)
		for i, file := range files {
			if !path.IsAbs(file) && !marked(file) {
				files[i] = dir + "/" + file
			}
		}
		return a.pack(archive, files, p.Has("--remove-files"), c.in)
	}
	if p.Has("-O --to-stdout") {
		return mixed(a.read(archive, false, c.in))
	}
	if p.Has("-x --extract") {
		a.unpack(dir, c.in+a.contents(archive, false))
	}
	return opaque
}

// unpack records that files of unknown names land in a folder.
func (a *analysis) unpack(dir, archive string) {
	a.unpacked = a.unpacked || a.fetched(archive)
	if a.abs(dir) == "/" { // They could land anywhere; this is where it would matter.
		dir = "/etc"
	}
	a.touch(Effect{Op: Edit}, dir+"/"+opaque)
}

// pack follows the making of an archive.
func (a *analysis) pack(archive string, files []string, removes bool, in string) string {
	content := mixed(a.faint(in) + a.readAll(files, true, ""))
	if removes {
		a.touchAll(Effect{Op: Move, Object: Object{Tree: true}}, files)
	}
	if archive == "-" {
		return content
	}
	a.write(Write, archive, content)
	return opaque
}

func (a *analysis) zip(c invocation) string {
	switch p := Parse(c.args, "-x -P"); {
	case c.name == "zip":
		return a.pack(p.Operand(0), p.From(1), p.Has("-m --move"), c.in)
	case p.Operand(0) == "a": // The others take a verb first.
		return a.pack(p.Operand(1), p.From(2), false, c.in)
	}
	return opaque
}

// recode follows the programs that compress or encrypt single files.
func (a *analysis) recode(c invocation) string {
	p := Parse(c.args, "-o --output -r --recipient -i -u")
	out := c.in
	if len(p.Operands) > 0 {
		out = a.readAll(p.Operands, false, c.in)
	}
	if Among("gzip bzip2 xz zstd", c.name) && !p.Has("-c -k -d -l -t --stdout --keep") {
		for _, file := range p.Operands {
			a.touch(Effect{Op: Move, To: a.path(file) + ".gz"}, file)
		}
	}
	if to := p.Value("-o --output"); to != "" {
		a.write(Write, to, mixed(out))
		out = ""
	} else if len(p.Operands) > 0 && !p.Has("-c --stdout") {
		out = a.faint(out)
	}
	return mixed(out) + a.output(c.name, c.args...)
}
