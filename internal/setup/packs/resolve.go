package packs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"warden/internal/batch"
	"warden/internal/plain"
	"warden/internal/scan"
)

// output runs a package manager in an empty folder, where no project's settings can steer it.
func output(ctx context.Context, stdin string, env []string, argv ...string) (string, error) {
	dir, err := os.MkdirTemp("", "warden-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	// Without this, npm would look for a project in the folders above.
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte("{}"), 0o600); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, strings.NewReader(stdin), time.Second
	cmd.Env = append(cmd.Environ(), env...)
	batch.Prepare(cmd)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		said := strings.Join(strings.Fields(strings.ReplaceAll(string(failed.Stderr), "npm error", "")), " ")
		err = errors.New(plain.Clip(plain.Line(scan.Mask(said)), 400))
	}
	return strings.TrimSpace(string(out)), cmp.Or(ctx.Err(), err)
}

// Resolve returns the release that a tag, a range or no version stands for today. It runs nothing of the package.
func Resolve(ctx context.Context, r Release) (Release, error) {
	if r.Exact() {
		return r, nil
	}
	ctx, cancel := context.WithTimeout(ctx, questionLimit)
	defer cancel()
	newest := newestNPM
	if r.Kind == Python {
		newest = newestPython
	}
	found := r
	var err error
	if found.Version, err = newest(ctx, r); err == nil && !found.Exact() {
		err = errors.New("no release matches")
	}
	if err != nil {
		return r, fmt.Errorf("looking up %s: %w", r, err)
	}
	return found, nil
}

// Newer reports whether version a comes after b.
func Newer(a, b string) bool {
	if !semver.IsValid("v"+a) || !semver.IsValid("v"+b) { // Python has more forms, and its newest is asked for by name.
		return a != b && a != ""
	}
	return semver.Compare("v"+a, "v"+b) > 0
}
