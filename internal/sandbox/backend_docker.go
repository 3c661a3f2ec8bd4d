package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"warden/internal/config"
	"warden/internal/sandbox/docker"
	"warden/internal/sandbox/trace"
)

func dockerBackend() backend {
	return backend{name: "docker", start: startInDocker, weaker: dockerWeaker, version: func(j *job) (string, error) {
		daemon, err := docker.Find()
		if err != nil {
			return "", &unable{reason: err.Error()}
		}
		j.daemon = daemon
		return daemon.Version, nil
	}}
}

func dockerWeaker() []string {
	return []string{
		"the command runs on an image's system and runtime, not this machine's",
		"blocked files are not logged or asked about",
		"a Unix socket that lies in a granted folder can be connected to",
		"allowed names resolve to loopback addresses, and work directly on ports 80, 443 and those that the policy names; the rest needs the proxy variables, which are set",
	}
}

func startInDocker(j *job) (tree, error) {
	keeper, err := linuxBuild()
	if err != nil {
		return nil, err
	}
	program, mounted, err := j.programInImage()
	if err != nil {
		return nil, err
	}
	c := &docker.Container{
		Image: j.image(), Keeper: keeper, User: j.daemon.User, Dir: docker.Inside(j.dir), Argv: []string{program}, Env: j.env,
		MemoryMB: j.policy.Limits.MemoryMB, Processes: j.policy.Limits.Processes,
	}
	for _, arg := range j.argv[1:] {
		if runtime.GOOS == "windows" {
			arg = docker.Inside(arg)
		}
		c.Argv = append(c.Argv, arg)
	}
	if j.needsNetwork() {
		c.Ports = j.ports()
	}
	if c.Mounts, err = j.keepingStartupFiles().dockerMounts(mounted); err != nil {
		return nil, err
	}
	p, err := docker.Start(c, j.stdio, j.network)
	if err != nil {
		return nil, &unable{reason: err.Error()}
	}
	return p, nil
}

func (j *job) image() string { return docker.Image(j.policy.Image, j.path, interpreter(j.path)) }

// linuxBuild returns a Warden that runs in a container.
func linuxBuild() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if self = realPath(self); runtime.GOOS != "linux" {
		self = filepath.Join(filepath.Dir(self), "warden-linux-"+runtime.GOARCH)
	}
	path, _, err := resolve(config.Absolute(cmp.Or(os.Getenv("WARDEN_DOCKER_BRIDGE"), self)))
	if err != nil {
		return "", &unable{"it needs this version of Warden, built for Linux, at " + path, "Put it there, or name it in WARDEN_DOCKER_BRIDGE"}
	}
	return path, nil
}

// programInImage returns the container's name for the command, and its real path if it is this machine's rather than the image's.
func (j *job) programInImage() (name, mounted string, err error) {
	real := realPath(j.path)
	self, _ := os.Executable()
	self = realPath(self)
	_, notVirtual := os.Stat(filepath.Join(j.path, "..", "..", "pyvenv.cfg"))
	switch _, known := docker.Runtime(j.path); {
	case real == self:
		return docker.KeeperPath, "", nil
	case known != "" && notVirtual != nil:
		return known, "", nil
	case isSystems(real) && known == "":
		return filepath.Base(j.path), "", nil
	case known != "" && runtime.GOOS == "linux": // A virtual environment is found by the name that its Python was started under.
		return j.path, real, nil
	case runtime.GOOS != "linux" && interpreter(real) == "":
		return "", "", &unable{j.path + " is not a script, so it cannot run in a Linux container", "Start the server with node, npx, python or uvx"}
	}
	return docker.Inside(real), real, nil
}

// isSystems reports whether a path is one that an image has its own version of.
func isSystems(path string) bool {
	return config.WithinAny(trace.SystemPaths(), path) && trace.Packages(path) == ""
}

// dockerMounts turns the plan into mounts. The command's runtime is among them only if the command is mounted.
func (j *job) dockerMounts(command string) ([]docker.Mount, error) {
	type mount struct {
		path, source string
		write        bool
	}
	var all []mount
	for _, path := range j.guarded {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			all = append(all, mount{path, path, false})
		} else if !j.isPinned(path) {
			return nil, &unable{fmt.Sprintf("it cannot keep the link %s from being replaced inside a write grant", path), "Use the file that it leads to"}
		}
	}
	hidden, err := j.toCover(nil)
	if err != nil {
		return nil, err
	}
	for _, path := range hidden {
		m := mount{path: path}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			m.source = "/dev/null"
		}
		all = append(all, m)
	}
	for _, g := range j.grants {
		needed := !g.implied || command != "" && !isSystems(g.Path) && (runtime.GOOS == "linux" || config.Within(g.Path, command))
		if _, err := os.Stat(g.Path); err == nil && needed { // A dry run does not create what is missing.
			all = append(all, mount{g.Path, g.Path, g.Write})
		}
	}
	for _, m := range all {
		if !m.write {
			for _, dir := range j.movableParents(m.path) {
				all = append(all, mount{dir, dir, true})
			}
		}
	}
	var mounts []docker.Mount
	for _, m := range all {
		mounts = append(mounts, docker.Mount{Source: m.source, Target: docker.Inside(m.path), Write: m.write})
	}
	// Docker cannot make a link, so what lies behind one is mounted under that name too.
	for _, l := range slices.DeleteFunc(slices.Clone(j.links), func(l link) bool { return j.readable(l.Path) || isSystems(l.Path) }) {
		behind := realPath(l.Path)
		for _, m := range all {
			if config.Within(behind, m.path) {
				mounts = append(mounts, docker.Mount{Source: m.source, Target: docker.Inside(l.Path + m.path[len(behind):]), Write: m.write})
			}
		}
	}
	return mounts, nil
}
