package config

import (
	"os"
	"path/filepath"
	"strings"
)

// maxPointer bounds the files in which git keeps one path.
const maxPointer = 64 << 10

// Project returns the project that dir belongs to: the main checkout of its git
// repository, from any worktree, or else dir itself. It does not run git, since
// every hook asks.
func Project(dir string) string {
	root := Checkout(dir)
	pointer, err := ReadFile(filepath.Join(root, ".git"), maxPointer)
	if err != nil { // .git is a folder, or there is none.
		return root
	}
	gitDir := from(root, strings.TrimPrefix(string(pointer), "gitdir:"))
	common, err := ReadFile(filepath.Join(gitDir, "commondir"), maxPointer)
	if err != nil { // A submodule is a project of its own.
		return root
	}
	shared := from(gitDir, string(common))
	if filepath.Base(shared) == ".git" {
		return filepath.Dir(shared)
	}
	return shared
}

// Checkout returns the top of the git work tree that holds dir, or else dir itself.
func Checkout(dir string) string {
	dir = Absolute(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = Spelled(resolved)
	}
	for at := dir; ; at = filepath.Dir(at) {
		if isCheckout(at) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// isCheckout passes over an empty .git folder, which Codex's sandbox puts in /tmp while a command runs.
func isCheckout(dir string) bool {
	git := filepath.Join(dir, ".git")
	info, err := os.Lstat(git)
	if err != nil || !info.IsDir() {
		return err == nil
	}
	_, err = os.Lstat(filepath.Join(git, "HEAD"))
	return err == nil
}

// from resolves a path as git writes it: on a line of its own, perhaps relative to dir.
func from(dir, line string) string {
	path := filepath.FromSlash(strings.TrimSpace(line))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
