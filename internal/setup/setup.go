// Package setup plans the changes that put Warden between an assistant and its
// tools, and takes them back.
//
// Everything is an [edit.Plan]: nothing here writes a file of the user's by
// another route. An assistant reads its settings when it starts, so a change
// takes effect in its next session.
package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
)

// Binary returns a path at which assistants can keep finding Warden. If this
// program is in a place that comes and goes, the plan copies it out first.
func Binary(p *edit.Plan) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// A package manager's link outlives the versioned file that it points at.
	if link, err := exec.LookPath("warden"); err == nil && SameFile(link, self) && lasting(link) && lasting(strings.Replace(self, "/Cellar/", "/", 1)) {
		return link, nil
	}
	if lasting(self) || SameFile(self, binaryCopy()) {
		return self, nil
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	size := p.Size()
	if p.Write(binaryCopy(), program, 0o755); p.Size() > size {
		p.Say("Copy Warden to %s, because %s may not last, or has another name", Short(binaryCopy()), Short(self))
	}
	return binaryCopy(), nil
}

func binaryName() string {
	if runtime.GOOS == "windows" {
		return "warden.exe"
	}
	return "warden"
}

func binaryCopy() string { return filepath.Join(config.StateDir(), "bin", binaryName()) }

// lasting reports whether path survives a clean-up, or a switch to another version of Node.
func lasting(path string) bool {
	passing := func(folder string) bool {
		return strings.HasPrefix(folder, "go-build") || slices.Contains([]string{
			".cache", "Caches", "_npx", "node_modules", ".nvm", "nvm", "fnm", ".fnm", "fnm_multishells", ".volta", ".nodenv", "installs", "Cellar",
		}, folder)
	}
	temporary := config.WithinAny([]string{os.TempDir(), "/tmp", "/private/tmp", "/private/var/folders", "/nix/store"}, path)
	// Warden knows its own entries and commands by the program's name, so that has to be the usual one.
	return filepath.Base(path) == binaryName() && !temporary && !slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), passing)
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// launcher returns the server entry that starts Warden with args. It names the
// variables that move Warden's files, because some clients pass on none.
func launcher(binary string, args ...string) config.Server {
	s := config.Server{Command: binary, Args: args, Env: map[string]string{}}
	for _, name := range Variables() {
		if value := os.Getenv(name); value != "" {
			s.Env[name] = config.Absolute(value)
		}
	}
	return s
}

// Variables lists the environment variables that move Warden's files.
func Variables() []string {
	return []string{"WARDEN_HOME", "WARDEN_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"}
}

// settle applies a plan that finishes an undo, and so is not itself to be undone.
func settle(p *edit.Plan) error {
	m, err := p.Apply()
	if m == nil || err != nil {
		return err
	}
	return m.Forget()
}

// forwarding returns a launcher that also gets the variables that servers refer
// to. Claude Code passes on its whole environment; the others do not.
func forwarding(c clients.Client, launcher config.Server, servers ...config.Server) config.Server {
	needed := map[string]string{}
	for _, s := range servers {
		for _, name := range clients.Needs(s) {
			if _, set := launcher.Env[name]; !set && c.ID != clients.ClaudeCode {
				needed[name] = "${" + name + ":-}"
			}
		}
	}
	return launcher.WithEnv(needed)
}
