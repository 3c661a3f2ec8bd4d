package sandbox

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"warden/internal/config"
	"warden/internal/sandbox/appcontainer"
)

func nativeBackends() []backend {
	return []backend{{"windows", startInAppContainer, appContainerWeaker, systemVersion}}
}

func nativeHelpers() []helper {
	return append(linuxHelpers(), helper{appcontainer.SweeperWord, appcontainer.Sweep})
}

func systemVersion(*job) (string, error) {
	var update uint64 // The monthly one, which the build number leaves out.
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows NT\CurrentVersion`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		update, _, _ = key.GetIntegerValue("UBR")
	}
	return fmt.Sprint(windows.RtlGetVersion().BuildNumber, update), nil
}

func appContainerWeaker() []string {
	return []string{
		"a policy that allows any host goes to Docker, or is refused",
		"so does one that needs an exception inside a grant: a read-only folder, or Warden's own files",
		"git hooks and other start-up files inside a write grant can be changed",
		"blocked files are not logged or asked about",
		"whatever Windows opens to all applications is readable, such as Program Files",
		"granting a large folder is slow, since each file's permissions are rewritten",
	}
}

func startInAppContainer(j *job) (tree, error) {
	if j.needsNetwork() {
		return nil, &unable{"allowing some hosts and not others takes an administrator", "The docker backend can do it without one"}
	}
	if err := j.refuseExceptions(); err != nil {
		return nil, err
	}
	var grants []appcontainer.Grant
	for _, g := range j.grants {
		grants = append(grants, appcontainer.Grant{Path: g.Path, Write: g.Write, Optional: g.implied})
	}
	system, err := windows.GetSystemWindowsDirectory()
	if err != nil {
		return nil, err
	}
	entries, err := appcontainer.Entries(grants, j.dir, system)
	if err != nil {
		return nil, &unable{reason: err.Error()}
	}
	p, err := appcontainer.Start(&appcontainer.Command{
		// Node otherwise looks at every folder above a script, up to C:\, which only an administrator could grant.
		Env:  withNodeOptions(j.env, "--preserve-symlinks --preserve-symlinks-main"),
		Argv: j.argv, Dir: j.dir, Stdio: j.stdio, Entries: entries, Leases: filepath.Join(config.StateDir(), "appcontainers"),
	})
	if err != nil {
		return nil, &unable{reason: err.Error()}
	}
	return p, nil
}
