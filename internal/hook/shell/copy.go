package shell

import (
	"path"
	"slices"
	"strings"
)

// into returns where a file lands when it is copied or moved to a target.
func (a *analysis) into(target, file string, several bool) string {
	if several || strings.HasSuffix(target, "/") || a.isDir(target) {
		if a.leading(file).list || strings.ContainsAny(file, "*?") || path.Base(file) == "." {
			return target + "/" + opaque
		}
		return target + "/" + path.Base(file)
	}
	// A glob here comes from a loop's variable, and stands for one new name.
	return strings.ReplaceAll(target, "*", opaque)
}

// copy follows cp, mv, ln and their like.
func (a *analysis) copy(c invocation) {
	p := Parse(c.args, "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
	files, target := p.Operands, p.Value("-t --target-directory")
	switch {
	case len(files) == 0, c.name == "install" && p.Has("-d"):
		return
	case target != "":
		target += "/"
	case len(files) == 1:
		target = "./"
	default:
		files, target = files[:len(files)-1], files[len(files)-1]
	}
	if c.name == "mv" && a.abs(target) == "/dev/null" {
		a.touchAll(Effect{Op: Delete, Object: Object{Tree: true}}, files)
		return
	}
	keeps := p.Has("-n --no-clobber -i -b --backup") || c.name == "ln" && !p.Has("-f --force")
	literal := p.Has("-T --no-target-directory") || c.name == "ln" && p.Has("-n")
	tree := p.Has("-r -R -a --recursive --archive")
	for _, file := range files {
		to, content := target, ""
		if !literal {
			to = a.into(target, file, len(files) > 1)
		}
		switch c.name {
		case "mv":
			a.move(file, a.path(to))
			a.moved[a.abs(to)] = a.abs(file)
			if content = a.written(file); content == "" || a.extended[a.abs(file)] {
				content += a.content(Object{Path: a.path(file)})
			}
		case "ln":
			content = a.content(Object{Path: a.path(file)})
		default:
			content = a.contents(file, tree)
		}
		if !keeps || !a.exists(to) {
			a.write(Write, to, content)
		}
		if c.name == "ln" && len(a.links) < maxLinks {
			a.links[a.abs(to)] = a.abs(file)
			delete(a.files, a.abs(to))
		}
	}
}

// maxLinks bounds the links that are remembered, since each path is tried against them all.
const maxLinks = 100

// remoteHost returns the host of a target such as user@host:path or s3://bucket, or "".
func remoteHost(word string) string {
	host, _, found := strings.Cut(word, ":")
	if !found || len(host) < 2 || strings.Contains(host, "/") {
		return ""
	}
	if strings.Contains(word, "://") {
		return word
	}
	return host
}

// transfer follows the programs that copy between machines.
func (a *analysis) transfer(c invocation) {
	valued := "-i -P -o -F -J -l -c -S"
	if c.name != "scp" {
		valued = "-e -f --rsh --exclude --include --filter --exclude-from --files-from --port --chmod --chown --config"
	}
	p := Parse(c.args, valued)
	prunes := slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "--del") })
	if c.name == "rclone" {
		if Among("purge delete", p.Operand(0)) && remoteHost(p.Operand(1)) == "" && !p.Has("-n --dry-run") {
			a.remove(p.Operand(1))
		}
		if !Among("copy copyto sync move moveto", p.Operand(0)) {
			return
		}
		prunes, p.Operands = p.Operand(0) == "sync", p.From(1)
	}
	if len(p.Operands) < 2 || c.name != "scp" && p.Has("-n --dry-run --list-only") {
		return
	}
	files, target := p.Operands[:len(p.Operands)-1], p.Operands[len(p.Operands)-1]
	moves := p.Has("--remove-source-files")
	for _, file := range files {
		content := a.download()
		if remoteHost(file) == "" {
			content = a.contents(file, true)
			if moves {
				a.move(file, "")
			}
		}
		if host := remoteHost(target); host != "" {
			a.send(host, content)
			if _, dir, _ := strings.Cut(target, ":"); prunes && strings.HasSuffix(file, "/") && Among("/ . ~", path.Clean(dir)) {
				a.emit(Effect{Op: Delete, Object: Object{Path: "/", Tree: true}, Remote: true})
			}
			continue
		}
		to := a.into(target, file, len(files) > 1)
		if c.name != "scp" && strings.HasSuffix(file, "/") {
			to = target + "/" + opaque
		}
		a.write(Write, to, content)
		if prunes {
			a.remove(strings.TrimSuffix(to, opaque))
		}
	}
}
