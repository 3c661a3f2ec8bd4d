package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/sandbox/docker"
	"warden/internal/sandbox/egress"
	"warden/internal/sandbox/linux"
	"warden/internal/sandbox/trace"
)

func linuxBackends() []backend {
	return []backend{{"linux", startInNamespaces, namespacesWeaker, systemVersion}, {"landlock", startUnderLandlock, landlockWeaker, systemVersion}}
}

func linuxHelpers() []helper {
	return []helper{{linux.KeeperWord, linux.Keep}, {docker.KeeperWord, docker.Keep}}
}

func (j *job) spec(mode linux.Mode) *linux.Spec {
	return &linux.Spec{
		Mode: mode, Path: j.path, Dir: j.dir, Argv: j.argv, Env: j.env, Canary: j.canary(),
		LogReads: !j.policy.LogWritesOnly, ScratchMB: j.policy.Limits.MemoryMB, Processes: j.policy.Limits.Processes,
		NeedsNetwork: j.needsNetwork(), UseProxy: j.wantsProxy, Ports: j.ports(), ProxyEnv: egress.ProxyVariables(linux.ProxyAddress),
	}
}

// canary returns a path that exists and is not granted.
func (j *job) canary() string {
	for _, path := range slices.Concat(j.hidden, []string{"/var", "/sys/kernel"}) {
		if _, err := os.Stat(path); err == nil && !slices.ContainsFunc(j.grants, func(g grant) bool { return overlap(g.Path, path) }) && !overlap(j.dir, path) {
			return path
		}
	}
	return ""
}

func overlap(a, b string) bool { return config.Within(a, b) || config.Within(b, a) }

func (j *job) startLinux(spec *linux.Spec, host linux.Host) (tree, error) {
	host.Network = j.network
	p, err := linux.Start(spec, j.stdio, host)
	switch _, unsupported := errors.AsType[*linux.Unsupported](err); {
	case unsupported && spec.Mode == linux.Namespaces:
		return nil, &unable{err.Error(), namespacesFix()}
	case unsupported:
		return nil, &unable{reason: err.Error()}
	case err != nil:
		return nil, err
	}
	return p, nil
}

func startInNamespaces(j *job) (tree, error) {
	spec, v := j.spec(linux.Namespaces), newView(j.keepingStartupFiles(), true)
	var err error
	if spec.Mounts, err = v.mounts(); err != nil {
		return nil, err
	}
	return j.startLinux(spec, linux.Host{Files: v.judge})
}

func startUnderLandlock(j *job) (tree, error) {
	if err := j.refuseExceptions(); err != nil {
		return nil, err
	}
	spec, v := j.spec(linux.Landlock), newView(j, false)
	scratch, err := temporaryFolder("warden-scratch-")
	if err != nil {
		return nil, err
	}
	spec.Scratch, v.scratch = scratch, scratch
	spec.Mounts = append(v.binds(), linux.Mount{Path: spec.Scratch, Write: true})
	// There is no UDP here. The C library can resolve over TCP, and other resolvers get a proxy.
	spec.Env = withEnv(spec.Env, "TMPDIR="+spec.Scratch, "RES_OPTIONS=use-vc", "LOCALDOMAIN=")
	spec.UseProxy = spec.UseProxy || spec.NeedsNetwork
	t, err := j.startLinux(spec, linux.Host{Files: v.judge, Absent: v.absent, Writable: v.writable})
	if err != nil {
		_ = os.Remove(scratch)
	}
	return t, err
}

func startTraced(j *job, files func(trace.Access)) (tree, error) {
	spec := j.spec(linux.Trace)
	spec.Env = withEnv(spec.Env, "RES_OPTIONS=use-vc")
	return j.startLinux(spec, linux.Host{Files: files})
}

func namespacesFix() string {
	setting := func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + name)
		return strings.TrimSpace(string(value))
	}
	switch {
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts them: give Warden a profile with 'userns,' as docs/sandbox.md shows"
	case setting("user/max_user_namespaces") == "0":
		return "Set the sysctl user.max_user_namespaces above 0"
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "Set the sysctl kernel.unprivileged_userns_clone to 1"
	}
	return "Containers and other sandboxes usually forbid this: run Warden outside, or use the landlock backend"
}

func namespacesWeaker() []string {
	var weaker []string
	if linux.ABI() < linux.ABIUnix {
		weaker = append(weaker, "a Unix socket that lies in a granted folder can be connected to (closed by Landlock version 9)")
	}
	if linux.Notifications() != nil {
		weaker = append(weaker, "blocked files are not logged or asked about",
			"only ports 80, 443 and those that the policy names work directly, over IPv4; others need the proxy variables, which are set")
	}
	return weaker
}

func landlockWeaker() []string {
	weaker := []string{
		"a determined program can learn the names, sizes and times of ungranted files, though not their content",
		"other processes, their command lines and the network's interfaces are visible",
		"there is no private /tmp or /dev/shm; TMPDIR names a private folder",
		"a command cannot listen on TCP, use UDP or System V IPC, open a new terminal, or set extended attributes",
		"programs that do not resolve names with glibc need the proxy variables, which are set",
		"a policy is refused if it needs an exception inside a grant: a read-only folder, or Warden's own files",
		"git hooks and other start-up files inside a write grant can be changed",
		"processes survive if Warden's keeper process is killed with SIGKILL; they stay confined",
	}
	if linux.ABI() < linux.ABIUnix {
		weaker = append(weaker, "a command cannot use Unix sockets other than socket pairs")
	}
	if linux.Notifications() != nil {
		weaker = append(weaker, "a policy that allows any host is refused, no file's mode or times can be changed, and blocked files are not logged")
	}
	return weaker
}

// Primitives tries each feature of the system that the backends build on.
func Primitives(ctx context.Context) []Primitive {
	landlock := Primitive{"Landlock", "not in this kernel, or switched off", false}
	if abi := linux.ABI(); abi > 0 {
		landlock = Primitive{"Landlock", fmt.Sprintf("version %d", abi), true}
	}
	notifications := Primitive{"Seccomp notifications", "available", true}
	if err := linux.Notifications(); err != nil {
		notifications.Works, notifications.Detail = false, fmt.Sprintf("unavailable (%v), so 'warden trace' cannot run", err)
	}
	network := Primitive{"Network egress", "a confined test process reached the one port that it was granted", true}
	if err := tryEgress(ctx); err != nil {
		network.Works, network.Detail = false, "a confined test process could not reach a port that it was granted"
	}
	return []Primitive{landlock, notifications, network}
}

// tryEgress has a backend prove itself afresh, as for a policy with hosts.
func tryEgress(ctx context.Context) error {
	_, err := prove(ctx, Options{Policy: &config.Policy{Hosts: []config.Host{{Name: "localhost"}}}, reprove: true})
	return err
}
