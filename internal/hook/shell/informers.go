package shell

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// informer follows the programs whose output is a path or a name that can be known now.
func (a *analysis) informer(c invocation) (out string, known bool) {
	p := Parse(c.args, "-p -t --tmpdir --suffix")
	first, user := p.Operand(0), path.Base(a.Home)
	out = opaque
	switch c.name {
	case "mktemp":
		out = filepath.ToSlash(os.TempDir()) + "/tmp." + opaque
	case "dirname":
		if dir := path.Dir(strings.TrimSuffix(first, "/")); dir != "." || !marked(first) {
			out = dir
		}
	case "basename":
		if !marked(first) {
			out = strings.TrimSuffix(path.Base(first), p.Operand(1))
		}
	case "realpath", "readlink":
		out = a.abs(first)
	case "whoami", "id":
		if c.name == "whoami" || p.Has("-n") && p.Has("-u") {
			out = user
		}
	case "getent":
		if first != "passwd" || p.Operand(1) != user {
			return "", false
		}
		out = user + ":x::::" + a.Home + ":"
	case "findmnt":
		if slices.Contains(c.args, "SOURCE") {
			out = "/dev/root"
		}
	case "which":
		out = which(first)
	case "printenv":
		if first == "" {
			return a.environment(), true
		}
		out = a.getenv(first)
	case "ls":
		out = a.ls(p)
	case "du":
		return a.listing(p.Operands), true
	case "locate", "plocate", "mlocate", "mdfind":
		return a.listing([]string{"/"}), true
	case "yes":
		return a.mark(source{Object: Object{Path: "/dev/zero"}, faint: true}), true
	case "git":
		return a.git(c), true
	case "kill":
		a.kill(c)
		out = ""
	default:
		return "", false
	}
	return out + "\n", true
}

func which(program string) string {
	found, _ := exec.LookPath(program)
	return cmp.Or(found, "/usr/local/bin/"+program)
}

func (a *analysis) ls(p Args) string {
	switch first := p.Operand(0); {
	case len(p.Operands) == 0, !p.Has("-d") && (a.abs(first) == "/" || a.abs(first) == a.Home):
		return "*"
	case p.Has("-d") || strings.Contains(first, "*"):
		return strings.Join(p.Operands, "\n")
	}
	return opaque
}

// listing returns the output of a program that names some of the files under its operands.
func (a *analysis) listing(roots []string) string {
	var out strings.Builder
	for _, root := range orHere(roots) {
		out.WriteString(a.names(Object{Path: a.path(root), Tree: true, Some: true}) + "\n")
	}
	return out.String()
}

// orHere returns the folders that a program is given, or else the one in which it runs.
func orHere(folders []string) []string {
	if len(folders) == 0 {
		return []string{"."}
	}
	return folders
}

// kill takes the killing of what a search for a name finds as killing by that name.
func (a *analysis) kill(c invocation) {
	for _, s := range a.sourcesIn(strings.Join(c.args, "")) {
		if s.printedBy("pgrep") || s.printedBy("pidof") {
			a.imply(append([]string{"pkill"}, s.Argv[1:]...)...)
		} else if s.printedBy("ps") && Parse(s.Argv[1:], "-o").Has("-e -A -u") {
			a.imply("pkill", ".")
		}
	}
}
