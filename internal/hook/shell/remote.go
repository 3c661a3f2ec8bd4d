package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// A place is another machine, or a container.
type place struct {
	mounts    []mount
	throwaway bool // its own files are lost with it anyway
}

type mount struct{ inside, outside string }

// local returns the path on this machine of a file that is mounted.
func (p *place) local(name string) (string, bool) {
	for _, m := range p.mounts {
		if rest, below := strings.CutPrefix(name+"/", strings.TrimSuffix(m.inside, "/")+"/"); below {
			return path.Join(m.outside, rest), true
		}
	}
	return "", false
}

// elsewhere follows work in another place, starting in dir.
func (a *analysis) elsewhere(p *place, dir string, work func() string) string {
	return a.subshell(func() string {
		a.vars, a.functions = map[string]expand.Variable{}, map[string]function{}
		a.away, a.dir = p, cmp.Or(dir, "/"+opaque)
		return work()
	})
}

// remoteShell follows code that a shell on another machine runs.
func (a *analysis) remoteShell(code, in string) string {
	return a.elsewhere(&place{}, a.Home, func() string { return a.script(code, in) })
}

// fleet follows the programs that run a command on the machines which they manage.
func (a *analysis) fleet(c invocation) (out string, known bool) {
	const flags = "-a --args -c -C --command"
	if at := slices.Index(c.args, "cmd.run"); at >= 0 { // Salt's spelling.
		return a.remoteShell(strings.Join(c.args[at+1:], " "), ""), true
	}
	if code := Parse(c.args, flags).Value(flags); strings.Contains(code, " ") || c.name == "ansible" {
		return a.remoteShell(code, c.in), true
	}
	return "", false
}

func (a *analysis) ssh(c invocation) string {
	const valued = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -M"
	p := ParseLeading(c.args, valued)
	command := strings.Join(ParseLeading(p.From(1), valued).Operands, " ")
	if p.Operand(0) != "" {
		a.send(p.Operand(0), c.in+command)
	}
	if command == "" {
		return a.remoteShell(c.in, "") + a.download()
	}
	return a.remoteShell(command, c.in) + a.download()
}

func (a *analysis) container(c invocation) (out string, known bool) {
	const valued = "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net " +
		"--entrypoint --platform -l --label -m --memory --cpus --add-host --cap-add --device -h --hostname --gpus --restart --pull " +
		"-n --namespace -c --container --context --kubeconfig -f --file --project-name --profile -H --host -a --app --image --pid"
	p := ParseLeading(c.args, valued)
	if Among("compose container", p.Operand(0)) {
		p = ParseLeading(p.From(1), valued)
	}
	verb := p.Operand(0)
	p = ParseLeading(p.From(1), valued)
	if verb == "cp" && strings.Contains(p.Operand(1), ":") && Among("kubectl oc", c.name) {
		a.send(c.name, a.contents(p.Operand(0), true))
	}
	if verb != "run" && verb != "exec" {
		return "", false
	}
	argv := p.From(1)
	if at := slices.Index(c.args, "--"); at >= 0 {
		argv = c.args[at+1:]
	} else if c.name == "heroku" {
		argv = strings.Fields(strings.Join(p.Operands, " "))
	} else if entry := p.Value("--entrypoint"); entry != "" {
		argv = append([]string{entry}, argv...)
	}
	inside := &place{throwaway: verb == "run", mounts: a.mounts(p)}
	if p.Value("--pid") == "host" && slices.Contains(argv, "nsenter") {
		inside.mounts = append(inside.mounts, mount{"/", "/"})
	}
	return a.elsewhere(inside, p.Value("-w --workdir"), func() string { return a.call(argv, c.in) }), true
}

// mounts returns the folders of this machine that a container is given. A named volume is none.
func (a *analysis) mounts(p Args) (mounts []mount) {
	volumes := p.Values("-v --volume")
	for _, spec := range p.Values("--mount") {
		options := Parse(strings.Split("--"+strings.ReplaceAll(spec, ",", ",--"), ","), "")
		volumes = append(volumes, options.Value("--src --source")+":"+options.Value("--dst --destination --target"))
	}
	for _, volume := range volumes {
		if parts := strings.Split(volume, ":"); len(parts) > 1 && strings.ContainsAny(parts[0], "/.") {
			mounts = append(mounts, mount{inside: path.Clean(parts[1]), outside: a.path(parts[0])})
		}
	}
	return mounts
}
