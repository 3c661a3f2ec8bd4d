//go:build unix

package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"warden/internal/sandbox/egress"
	"warden/internal/sandbox/seatbelt"
)

// standIn is set when a test links Warden, to try all but the profile itself on another system.
var standIn string

func nativeBackends() []backend {
	if runtime.GOOS != "darwin" && standIn == "" {
		return linuxBackends()
	}
	return []backend{{"seatbelt", startUnderSeatbelt, seatbeltWeaker, systemVersion}}
}

func nativeHelpers() []helper {
	return append(linuxHelpers(), helper{seatbelt.SweeperWord, seatbelt.Sweep})
}

func systemVersion(*job) (string, error) {
	var name unix.Utsname
	err := unix.Uname(&name)
	return unix.ByteSliceToString(name.Release[:]) + " " + unix.ByteSliceToString(name.Version[:]), err
}

func seatbeltWeaker() []string {
	return []string{
		"blocked files are not logged or asked about",
		"the names in the working directory are visible",
		"there is no private /tmp; TMPDIR names a private folder",
		"programs other than Node need the proxy variables, which are set, and none can listen on TCP",
		"a process that detaches itself stays confined, but may outlive the command and escape its limits",
	}
}

// A seatbeltTree also serves the ports through which its command reaches the network.
type seatbeltTree struct {
	*seatbelt.Process
	doors   []*net.TCPListener
	serving sync.WaitGroup
}

func (t *seatbeltTree) Wait() (int, error) {
	defer t.close()
	return t.Process.Wait()
}

func (t *seatbeltTree) open(handle func(net.Conn)) (uint16, error) {
	l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	t.doors = append(t.doors, l)
	t.serving.Go(func() {
		defer l.Close()
		egress.Serve(l, handle)
	})
	return l.Addr().(*net.TCPAddr).AddrPort().Port(), nil
}

func (t *seatbeltTree) close() {
	for _, l := range t.doors {
		egress.StopAccepting(l)
	}
	egress.Finish(t.serving.Wait)
}

func startUnderSeatbelt(j *job) (_ tree, err error) {
	scratch, err := temporaryFolder(seatbelt.ScratchPrefix)
	if err != nil {
		return nil, err
	}
	t := &seatbeltTree{}
	defer func() {
		if err != nil {
			t.close()
			_ = os.RemoveAll(scratch)
		}
	}()
	profile, env := j.keepingStartupFiles().profile(scratch), withEnv(j.env, "TMPDIR="+scratch)
	if j.needsNetwork() {
		preload := filepath.Join(scratch, "warden-egress.cjs")
		proxy, err1 := t.open(j.network.Proxy)
		direct, err2 := t.open(j.network.Direct)
		if err := errors.Join(err1, err2, os.WriteFile(preload, []byte(egress.NodePreload), 0o400)); err != nil {
			return nil, err
		}
		profile.Ports = append(profile.Ports, proxy, direct)
		env = withEnv(env, egress.ProxyVariables(fmt.Sprint("127.0.0.1:", proxy))...)
		env = withNodeOptions(withEnv(env, fmt.Sprint("WARDEN_EGRESS_PORT=", direct)), `--require "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(preload)+`"`)
	}
	if t.Process, err = seatbelt.Start(cmp.Or(standIn, "/usr/bin/sandbox-exec"), profile, j.argv, env, scratch, j.stdio); err != nil {
		return nil, &unable{reason: err.Error()}
	}
	return t, nil
}

func (j *job) profile(scratch string) *seatbelt.Profile {
	p := &seatbelt.Profile{Grants: []seatbelt.Grant{{Path: scratch, Write: true}}, Hidden: j.hidden, Guarded: j.guarded, Dir: j.dir}
	exceptions := slices.Concat(j.hidden, j.guarded)
	for _, g := range j.grants {
		if p.Grants = append(p.Grants, seatbelt.Grant{Path: g.Path, Write: g.Write}); !g.Write {
			exceptions = append(exceptions, g.Path)
		}
	}
	for _, path := range exceptions {
		p.Fixed = append(p.Fixed, j.movableParents(path)...)
	}
	p.Fixed = slices.Compact(slices.Sorted(slices.Values(p.Fixed)))
	for _, l := range j.links {
		p.Links = append(p.Links, l.Path)
	}
	for _, host := range j.policy.Hosts {
		if egress.IsLoopback(host) && host.Port != 0 {
			p.Ports = append(p.Ports, host.Port)
		}
	}
	return p
}
