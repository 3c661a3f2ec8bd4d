package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/sandbox/linux"
	"warden/internal/sandbox/trace"
)

// A view is the file system as a command sees it: the plan, and what every program needs.
type view struct {
	*job
	private     bool // it has a root of its own
	system      []string
	systemLinks []link
	scratch     string
}

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

func newView(j *job, private bool) *view {
	v := &view{job: j, private: private}
	paths := trace.SystemPaths()
	if !private {
		paths = append(paths, "/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup")
		paths = append(paths, trace.IdentityFiles()...)
	}
	for _, path := range paths {
		if real, links, err := resolve(path); err == nil {
			v.systemLinks = append(v.systemLinks, links...)
			if !config.WithinAny(v.system, real) {
				v.system = append(v.system, real)
			}
		}
	}
	return v
}

// binds lists what the command may open.
func (v *view) binds() []linux.Mount {
	var all []linux.Mount
	for _, path := range devices() {
		if _, err := os.Stat(path); err == nil {
			all = append(all, linux.Mount{Kind: linux.Device, Path: path, Write: true})
		}
	}
	for _, path := range v.system {
		if !v.readable(path) {
			all = append(all, linux.Mount{Path: path})
		}
	}
	for _, g := range v.grants {
		m := linux.Mount{Path: g.Path, Write: g.Write}
		if info, err := os.Stat(g.Path); err != nil || !g.Write && config.WithinAny(v.system, g.Path) && !slices.Contains(v.system, g.Path) {
			continue // A dry run does not create what is missing.
		} else if info.Mode()&os.ModeDevice != 0 {
			m.Kind = linux.Device
		}
		all = append(all, m)
	}
	return all
}

// mounts lists all that makes up a private root, in order.
func (v *view) mounts() ([]linux.Mount, error) {
	all := v.binds()
	for _, path := range v.guarded {
		all = append(all, linux.Mount{Path: path})
	}
	hidden, err := v.toCover(v.system)
	if err != nil {
		return nil, err
	}
	for _, path := range hidden {
		all = append(all, linux.Mount{Kind: linux.Hide, Path: path})
	}
	add := func(m linux.Mount) {
		if !slices.ContainsFunc(all, func(old linux.Mount) bool { return old.Path == m.Path }) {
			all = append(all, m)
		}
	}
	// A mount point cannot be renamed. Its parents could, taking it out of the way, unless they are mount points too.
	for _, m := range all {
		if !m.Write {
			for _, dir := range v.movableParents(m.Path) {
				add(linux.Mount{Path: dir, Write: true})
			}
		}
	}
	for _, path := range []string{"/tmp", "/dev/shm"} {
		if !v.readable(path) {
			add(linux.Mount{Kind: linux.Tmp, Path: path, Write: true})
		}
	}
	// The folders that lead to a grant under /tmp are read-only like any others, lest a write there seem to be kept.
	for _, m := range append(all, linux.Mount{Path: v.dir}) {
		if rest, inTmp := strings.CutPrefix(m.Path, "/tmp/"); inTmp && !v.readable("/tmp") {
			top, _, _ := strings.Cut(rest, "/")
			add(linux.Mount{Kind: linux.Tmp, Path: "/tmp/" + top})
		}
	}
	slices.SortStableFunc(all, func(a, b linux.Mount) int { return cmp.Compare(a.Path, b.Path) })
	for _, l := range slices.Concat(v.systemLinks, v.links, []link{
		{"/dev/fd", "/proc/self/fd"}, {"/dev/ptmx", "pts/ptmx"},
		{"/dev/stdin", "/proc/self/fd/0"}, {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
	}) {
		if !v.readable(l.Path) {
			add(linux.Mount{Kind: linux.Symlink, Path: l.Path, Text: l.Target})
		}
	}
	return append(append(all, v.identity()...), linux.Mount{Kind: linux.Folder, Path: v.dir}), nil
}

// identity returns the files that tell a program who and where it is, without telling it about anybody else.
func (v *view) identity() []linux.Mount {
	machine, _ := os.Hostname()
	user, uid, gid := cmp.Or(os.Getenv("USER"), "user"), os.Geteuid(), os.Getegid()
	files := []linux.Mount{
		{Path: "/etc/passwd", Text: fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", user, uid, gid, config.Home())},
		{Path: "/etc/group", Text: fmt.Sprintf("%s:x:%d:\n", user, gid)},
		{Path: "/etc/hosts", Text: "127.0.0.1 localhost " + machine + "\n"},
		{Path: "/etc/nsswitch.conf", Text: "passwd: files\ngroup: files\nhosts: files dns\n"},
		{Path: "/etc/resolv.conf", Text: "nameserver " + linux.Nameserver + "\nsearch .\noptions timeout:15 attempts:1\n"},
	}
	for i := range files {
		files[i].Kind = linux.File
	}
	return slices.DeleteFunc(files, func(m linux.Mount) bool { return v.readable(m.Path) })
}

func (v *view) writable(path string) bool {
	return v.plan.writable(path) || v.scratch != "" && config.Within(v.scratch, path)
}

func (v *view) permits(path string, use trace.Use) bool {
	if use.Writes() {
		return v.writable(path) || v.private && (path == "/tmp" || filepath.Dir(path) == "/tmp") && !v.readable(path)
	}
	return v.readable(path) || config.WithinAny(v.system, path) && !v.isHidden(path) || v.writable(path)
}

// absent reports whether a read is of something that a private root would not have.
func (v *view) absent(a trace.Access) bool {
	if path := filepath.Clean(a.Path); a.Use.Writes() || trace.Ambient(path) || v.permits(path, a.Use) {
		return false
	}
	real, exists, _ := locate(a)
	return exists && !trace.Ambient(real) && !v.permits(real, a.Use) && !v.leadsSomewhere(real)
}

// judge logs an access if the policy blocks it and the host would not have.
func (v *view) judge(a trace.Access) {
	path := filepath.Clean(a.Path)
	if trace.Ambient(path) || a.Direct && v.permits(path, a.Use) {
		return
	}
	real, exists, possible := locate(a)
	if !possible || trace.Ambient(real) || v.permits(real, a.Use) {
		return
	}
	if a.Use == trace.Mkdir && exists {
		if a.Use = trace.Look; v.permits(real, a.Use) {
			return
		}
	}
	// The way to a grant, or to the working directory, is there to be walked.
	if (a.Use == trace.Look || a.Use == trace.Read && (real == v.dir || real == "/" || real == "/tmp")) && v.leadsSomewhere(real) {
		return
	}
	needed := config.Grant{List: config.GrantRead, Value: real}
	if a.Use.Writes() {
		needed.List = config.GrantWrite
		if g, _ := v.grantOver(real); g.liftedBy != "" {
			needed.Value = g.liftedBy
		} else if a.Use == trace.Remove || a.Use == trace.Create && !exists {
			needed.Value = filepath.Dir(real)
		}
	}
	v.report.blockedFile(a.Call, real, needed)
}

func (v *view) leadsSomewhere(dir string) bool {
	leads := func(path string) bool { return config.Within(dir, path) }
	return leads(v.dir) || leads(cmp.Or(v.scratch, "/tmp")) || slices.ContainsFunc(v.system, leads) ||
		slices.ContainsFunc(v.grants, func(g grant) bool { return leads(g.Path) }) ||
		slices.ContainsFunc(slices.Concat(v.links, v.systemLinks), func(l link) bool { return leads(l.Path) })
}
