package sandbox_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"warden/internal/sandbox/linux"
	"warden/internal/testenv"
)

const nobody = 65534

func systemSubjects() []subject {
	noMounts := both(
		because("the landlock backend refuses such a policy", "read inside write stays read-only", "Warden's files are out of reach inside a grant", "a link to the policy cannot be replaced inside a grant"),
		because("Landlock can only add rights", "start-up files inside a write grant stay read-only"),
		because("the landlock backend has no root or network of its own", "the sandbox's own TCP servers work", "an allowed name works by raw TCP"))
	oldNamespaces := because("it takes Landlock version 9", "a Unix socket in a read grant is unreachable")
	oldLandlock := both(noMounts, because("it takes Landlock version 9", "the sandbox's own Unix sockets work"))
	newNamespaces, newLandlock := map[string]string{}, noMounts
	if linux.ABI() < linux.ABIUnix {
		newNamespaces, newLandlock = oldNamespaces, oldLandlock
	}
	unlogged := unloggedBecause("it takes seccomp notifications")
	all := []subject{
		{name: "linux", backend: "linux", lacks: newNamespaces},
		{name: "landlock", backend: "landlock", lacks: newLandlock},
		{name: "linux without Landlock or notifications", backend: "linux", adapt: without("landlock,notifications"), lacks: both(oldNamespaces, unlogged)},
		{name: "landlock 4 in a container", backend: "landlock", lacks: oldLandlock, adapt: func(w *world) {
			w.warden = publish(w, testenv.BuildAs(w, "warden/cmd/warden", "warden-landlock-4", "-ldflags=-X warden/internal/sandbox/linux.olderABI=4"))
			without("namespaces")(w)
		}},
	}
	if os.Geteuid() == 0 {
		for _, s := range all[:2] {
			s.name, s.user = s.name+" as an ordinary user", nobody
			all = append(all, s)
		}
	}
	return append(all, dockerSubject())
}

// without makes a world's machine lack some of the features that the probe knows.
func without(features string) func(*world) {
	return func(w *world) { w.wrapper = []string{w.probe, "without", features} }
}

// asUser gives the home to the subject's user, and makes cmd run as that user.
func (w *world) asUser(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Away from the terminal of whoever runs the tests.
	if w.user == 0 {
		return
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(w.user), Gid: uint32(w.user)}
	w.must(filepath.WalkDir(filepath.Dir(w.Dir), func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, w.user, w.user) }))
}

// onTerminal gives cmd a controlling terminal, and returns both its ends.
func (w *world) onTerminal(cmd *exec.Cmd) (person, terminal *os.File) {
	person, terminal, err := pty.Open()
	w.must(err)
	w.Cleanup(func() { _, _ = person.Close(), terminal.Close() })
	cmd.Stderr, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = terminal, true, 2
	return person, terminal
}

// deniedIfPossible is denied, for what some machines and file systems refuse to everybody.
func (w *world) deniedIfPossible(args ...string) {
	w.Helper()
	w.blocked(args...)
	if r := w.run(w.free(args...)); r.Code != 0 {
		w.Logf("no control for %q: %s", args, r.Stderr)
	}
}

func linuxProperties() []property {
	return []property{
		{"git and the shell work", func(w *world) {
			w.Write(".gitconfig", "[user]\nname = unread\n")
			w.policy(grants + "env: {allow: [HOME]}")
			w.expect(w.confine("sh", "-c", "cd out && git init -q . && cp -a ../in . && tar cf in.tar in && tar xf in.tar && git add . && git status --short"), 0, "A  in/note")
			// The repository now has start-up files, which everyday work does not write.
			w.expect(w.confine("sh", "-c", "cd out && git -c user.name=a -c user.email=a@example.test commit -qm first && git switch -qc other && git gc -q && git log --oneline"), 0, "first")
		}},
		{"new files belong to the caller", func(w *world) {
			w.allowed("all", "write", "out/new", "then", "chown", "out/new")
			if info, err := os.Stat(w.path("out/new")); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != max(w.user, os.Geteuid()) {
				w.Fatalf("%+v, %v", info, err)
			}
		}},
		{"owners and attributes cannot be changed", func(w *world) {
			for _, file := range []string{"in/note", "private/key"} {
				w.denied("chown", file)
				w.deniedIfPossible("xattr", file)
				w.deniedIfPossible("flags", file)
			}
		}},
		{"there are no privileges", func(w *world) {
			status := w.allowed("read", "/proc/self/status")
			for _, line := range []string{"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
				if !strings.Contains(status, line) {
					w.Fatalf("no %q in\n%s", line, status)
				}
			}
			w.deniedIfPossible("userns")
		}},
		{"another process is out of reach", func(w *world) {
			sibling := w.start(w.free("linger"))
			sibling.line()
			pid := strconv.Itoa(sibling.Process.Pid)
			w.denied("signal", pid)
			w.denied("limit", pid)
			w.deniedIfPossible("ptrace", pid)
			w.denied("find-in-proc", decoy)
			w.allowed("signal-child")
		}},
		{"only three descriptors are inherited", func(w *world) {
			f, err := os.Open(w.path("private/key"))
			w.must(err)
			defer f.Close()
			confined, free := w.confined("inherited", "19"), w.free("inherited", "19")
			confined.ExtraFiles = append(make([]*os.File, 16), f)
			free.ExtraFiles = confined.ExtraFiles
			w.expect(confined, 1, "probe: ")
			w.expect(free, 0, "")
		}},
		{"nothing can be typed into the terminal", func(w *world) {
			types := func(cmd *exec.Cmd) bool {
				_, cmd.Stdin = w.onTerminal(cmd)
				cmd.SysProcAttr.Ctty = 0
				return w.run(cmd).Code == 0
			}
			if types(w.confined("type")) {
				w.Fatal("it typed")
			}
			if !types(w.free("type")) {
				w.Log("no control: this kernel lets only root type")
			}
		}},
		{"abstract sockets and fast open lead nowhere", func(w *world) {
			name := fmt.Sprintf("@warden-test-%d-%p", os.Getpid(), w)
			w.unreachable(w.echoServer("unix", name), "unix", name)
			w.deniedIfPossible("fastopen", w.tcpServer().address)
		}},
		{"arguments need not be UTF-8", func(w *world) {
			if got := w.allowed("args", "\xff\xfe"); got != "\xff\xfe" {
				w.Fatalf("got %q", got)
			}
		}},
	}
}

func TestAutoFallsBackOrRefuses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ lacking, backend, says string }{
		{"nothing", "linux", ""},
		{"namespaces", "landlock", "user namespaces cannot be created"},
		{"mounts", "landlock", "can be created but not used"},
		{"notifications", "linux", "blocked files are not logged"},
		{"namespaces,landlock", "", "it needs Landlock version 3"},
		{"seccomp", "", "a seccomp filter cannot be installed"},
	} {
		t.Run("without "+c.lacking, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, subject{backend: "auto", adapt: without(c.lacking)})
			w.Env = append(w.Env, "PATH="+programs) // No other backend's programs.
			if c.backend == "" {
				w.expect(w.confined("write", "out/marker"), 1, "Warden refused to start: sandbox backend unavailable")
				w.expect(w.wardenCommand("doctor"), 1, "Status: NOT READY")
				w.expect(w.wardenCommand("doctor", "--json"), 1, c.says)
				if _, err := os.Stat(w.path("out/marker")); err == nil {
					t.Fatal("the command ran")
				}
				return
			}
			w.denied("read", "private/key")
			if e := w.loggedOnce("sandbox", "probe"); e.Reason != "backend "+c.backend {
				t.Fatalf("%+v", e)
			}
			w.expect(w.wardenCommand("doctor"), 0, c.says)
		})
	}
}

func TestLandlockRefusesWhatItCannotEnforce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, subject{backend: "landlock"})
	for policy, reason := range map[string]string{
		"filesystem: {read: [out/kept], write: [out]}": "cannot keep " + w.path("out/kept"),
		"filesystem: {write: [.]}":                     "cannot keep " + w.path("policy.yaml"),
		"filesystem: {read: [~]}":                      "cannot hide Warden's own files",
	} {
		w.policy("%s", policy)
		w.expect(w.confined("exit", "0"), 1, reason)
	}
	without("notifications")(w)
	w.policy("network: {allow: [api.example.test]}")
	w.expect(w.confined("exit", "0"), 1, "seccomp notifications are unavailable")
	w.policy(grants)
	w.denied("chmod", "private/key")
	s := w.tcpServer()
	w.unreachable(s, "tcp", s.address)
}

func TestTemporaryGrantEndsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, subject{backend: "auto"})
	w.policy("version: 2\ntemporary_grants: [{path: private, expires: %s}]", time.Now().Add(3*time.Second).Format(time.RFC3339))
	if read := w.expect(w.confined("all", "read", "private/key", "then", "allocate", "1", "30000"), 1, "stopped by temporary_grants"); !strings.Contains(read, decoy) {
		t.Fatal("the grant did not work while it lasted")
	}
	w.blocked("read", "private/key")
}

func TestServerEndsWithAKilledClient(t *testing.T) {
	t.Parallel()
	w := newWorld(t, subject{backend: "auto"})
	w.wrapper = []string{"/bin/sh", "-c", `"$@"; exit`, "client"}
	client := w.start(w.confined("trap"))
	client.line()
	w.must(client.Process.Kill())
	client.ended()
}

func TestAShellIsNotMisledWhenItsJobsEnd(t *testing.T) {
	t.Parallel()
	const script = `i=0; while [ $i -lt 3000 ]; do i=$((i+1)); [ $((i%30)) = 0 ] && { true & }; [ -f in/note ] || exit 1; done; wait`
	for _, backend := range []string{"linux", "landlock"} {
		w := newWorld(t, subject{backend: backend})
		w.expect(w.confine("sh", "-c", script), 0, "")
	}
}

func TestWhatSucceedsIsNotLoggedAsBlocked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, subject{backend: "linux"})
	w.allowed("all", "symlink", w.path("private/key"), "out/link", "then", "rename", "out/link", "out/moved")
	w.expect(w.confine("python3", "-I", "-c", "import os; os.open('/tmp', os.O_TMPFILE | os.O_RDWR)"), 0, "")
	if logged := w.events("file", ""); len(logged) > 0 {
		t.Fatalf("%+v", logged)
	}
}
