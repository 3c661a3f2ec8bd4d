// Package testenv gives tests a throwaway home, a built Warden and the real
// programs that `make tools` installs. Only tests import it.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// started is the environment of the test process, before any test empties it.
var started = os.Environ()

// root is found before any test changes the working directory.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Root returns the top of the source tree.
func Root() string { return root }

var built sync.Map // name to func() (string, error)

// Build compiles a main package, at most once per test process, and returns the binary.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	return BuildAs(t, pkg, filepath.Base(pkg))
}

// BuildAs is Build with a name for the binary, and flags for the go command.
func BuildAs(t testing.TB, pkg, name string, flags ...string) string {
	t.Helper()
	once, _ := built.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(pkg, name, flags) }))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build(pkg, name string, flags []string) (string, error) {
	// A fixed place lets the go command skip the link when nothing has changed.
	dir := filepath.Join(root, ".build")
	path := filepath.Join(dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", append(append([]string{"build", "-trimpath", "-o", path}, flags...), pkg)...)
	cmd.Dir, cmd.Env = root, append(started[:len(started):len(started)], "CGO_ENABLED=0")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".busy") // Test packages run side by side.
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return path, nil
}

// Binary returns Warden, built as it is released.
func Binary(t testing.TB) string { return Build(t, "warden/cmd/warden") }

// Tool returns a file under .tools, such as "npm/node_modules/.bin/claude".
func Tool(t testing.TB, name string) string {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(filepath.Join(root, ".tools"))
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is not installed; run `make tools`", name)
	}
	return path
}

// NPM returns a program of the pinned npm packages, such as "mcp-server-memory".
func NPM(t testing.TB, name string) string { return Tool(t, "npm/node_modules/.bin/"+name) }

// Path returns a PATH that holds the system's programs, Node and Python, and nothing else.
var Path = sync.OnceValue(func() string {
	var dirs []string
	for _, ask := range [][]string{{"node", "-p", "process.execPath"}, {"python3", "-c", "import sys; print(sys.executable)"}} {
		// Version managers' shims need the real home, so ask where the program itself is.
		cmd := exec.Command(ask[0], ask[1:]...)
		cmd.Env = started
		if out, err := cmd.Output(); err == nil {
			dirs = append(dirs, filepath.Dir(strings.TrimSpace(string(out))))
		}
	}
	return strings.Join(append(dirs, "/usr/bin", "/bin"), string(os.PathListSeparator))
})

// A Home is a throwaway home with one project in it.
type Home struct {
	Dir, Project string
	Env          []string // all that a command gets

	t testing.TB
}

// NewHome makes a home that is removed when the test ends.
func NewHome(t testing.TB) *Home {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := &Home{Dir: dir, Project: filepath.Join(dir, "project"), t: t}
	h.Env = []string{"HOME=" + dir, "USERPROFILE=" + dir, "LANG=C.UTF-8", "PATH=" + Path()}
	h.Env = append(h.Env, "DOCKER_HOST=unix://"+filepath.ToSlash(dir)+"/no-docker") // Never the machine's own.
	if runtime.GOOS == "windows" {                                                  // Its fallback for this is the system's folder.
		h.Env = append(h.Env, "TMP="+os.TempDir())
	}
	if err := os.Mkdir(h.Project, 0o755); err != nil {
		t.Fatal(err)
	}
	return h
}

// Enter makes a home and moves the test process itself into its project, for
// tests that call packages directly. Such a test cannot be parallel.
func Enter(t testing.TB) *Home {
	t.Helper()
	h := NewHome(t)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && name != "PATH" && name != "SystemRoot" {
			t.Setenv(name, "") // So that it is restored afterwards.
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", h.Dir)
	t.Setenv("USERPROFILE", h.Dir)
	t.Chdir(h.Project)
	return h
}

// Write creates a file under the home and returns its path.
func (h *Home) Write(name, content string) string {
	h.t.Helper()
	path := filepath.Join(h.Dir, filepath.FromSlash(name))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		h.t.Fatal(err)
	}
	return path
}

// Read returns a file under the home.
func (h *Home) Read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(filepath.Join(h.Dir, filepath.FromSlash(name)))
	if err != nil {
		h.t.Fatal(err)
	}
	return string(data)
}

// Command prepares a program to run in the project. It is killed when the test ends.
func (h *Home) Command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	h.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Project, h.Env, 5*time.Second
	return cmd
}

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs Warden to its end, with stdin as its input.
func (h *Home) Run(stdin string, args ...string) Result {
	h.t.Helper()
	var stdout, stderr strings.Builder
	cmd := h.Command(Binary(h.t), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		h.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Warden runs a command that must succeed, and returns its output.
func (h *Home) Warden(args ...string) string {
	h.t.Helper()
	r := h.Run("", args...)
	if r.Code != 0 {
		h.t.Fatalf("warden %s: exit %d\n%s%s", strings.Join(args, " "), r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// Eventually fails the test unless holds becomes true within half a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Must returns v, and panics if there is an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Contains fails the test for each of parts that text does not hold.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
