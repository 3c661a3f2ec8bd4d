package compress

import (
	"path"
	"slices"
	"strings"
)

// A Kind is the sort of output that a command prints.
type Kind uint8

const (
	Other Kind = iota
	Test
	Build
	Lint
	Install
	Diff
	Log
	Status
	List
	Search
	Read  // the content of a file, or a format meant for a program
	quiet // prints little or nothing, and does not decide the kind of a chain
)

// Checks reports whether a command of this kind tells working code from broken code.
func (k Kind) Checks() bool { return k == Test || k == Build || k == Lint }

// Looks reports whether a command of this kind only looks at things.
func (k Kind) Looks() bool { return k >= Diff }

func isReader(name string) bool {
	return oneOf(name, "cat", "head", "tail", "sed", "awk", "less", "more", "bat", "nl", "tac", "cut", "sort", "uniq", "jq", "yq",
		"xxd", "od", "hexdump", "base64", "strings", "zcat", "column", "paste", "tr", "type", "Get-Content", "man", "warden")
}

func kindOf(args []string) Kind {
	if len(args) == 0 {
		return quiet
	}
	name, rest := args[0], args[1:]
	has := func(flags ...string) bool {
		return slices.ContainsFunc(rest, func(arg string) bool { return oneOf(arg, flags...) })
	}
	if isReader(name) || has("--help", "--porcelain", "--json", "--list", "--collect-only", "--dry-run", "--word-diff", "--color-words") {
		return Read
	}
	switch name {
	case "cd", "pushd", "popd", "export", "set", "unset", "source", ".", "echo", "printf", "true", "sleep", "pwd", "wc", "which":
		return quiet
	case "find", "xargs", "ssh", "docker", "podman", "kubectl":
		switch {
		case slices.ContainsFunc(rest, isReader):
			return Read
		case name == "find" && has("grep", "rg"):
			return Search
		case name == "find" && !has("-exec", "-execdir"):
			return List
		case has("build", "pull") && oneOf(name, "docker", "podman"):
			return Install
		}
	case "ls", "tree", "fd", "fdfind":
		return List
	case "grep", "egrep", "fgrep", "rg", "ag", "ack":
		if has("--files", "-l", "-rl", "-lr", "-rln", "-ril", "--files-with-matches") {
			return List
		}
		return Search
	case "diff":
		return Diff
	case "git":
		return gitKind(rest)
	case "pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "tap", "rspec", "phpunit", "pest",
		"ctest", "gotestsum", "prove", "bats":
		return Test
	case "node", "tsx", "playwright", "cypress", "rails":
		if has("--test", "test") {
			return Test
		}
	case "gcc", "g++", "cc", "c++", "clang", "clang++", "rustc", "javac", "kotlinc", "tsc", "vue-tsc", "ninja", "cmake", "meson",
		"msbuild", "xcodebuild", "webpack", "esbuild", "rollup", "py_compile", "compileall":
		return Build
	case "eslint", "biome", "oxlint", "stylelint", "ruff", "flake8", "pylint", "mypy", "pyright", "ty", "golangci-lint",
		"staticcheck", "shellcheck", "rubocop", "clang-tidy", "phpstan", "pre-commit":
		if !has("format", "fmt", "rule") {
			return Lint
		}
	case "make", "gmake", "mvn", "mvnw", "gradle", "gradlew":
		if kind := taskKind(rest); kind != Other || slices.ContainsFunc(rest, isTarget) {
			return kind
		}
		return Build
	case "go", "cargo", "dotnet", "npm", "pnpm", "yarn", "bun", "deno", "mix", "swift", "zig", "dart", "flutter", "bazel", "sbt",
		"just", "task", "rake", "turbo", "nx", "vite", "next", "pip", "pip3", "uv", "poetry", "bundle", "gem", "composer",
		"apt", "apt-get", "dnf", "apk", "brew", "conda", "mamba", "micromamba":
		switch {
		case name == "yarn" && len(rest) == 0:
			return Install
		case has("doc", "help", "view", "show"):
			return Read
		case oneOf(name, "go", "cargo", "dotnet") && len(rest) > 0 && rest[0] == "run":
			return Other
		}
		return taskKind(rest)
	}
	if has("--noEmit", "-fsyntax-only") || hasSuffix(name, "lint", "-check") {
		return Lint
	}
	if len(rest) > 0 && (hasPrefix(name, "python") || oneOf(name, "sh", "bash")) && !hasPrefix(rest[0], "-") {
		name = path.Base(rest[0])
	}
	if hasPrefix(name, "test_", "test.", "run_tests", "run-tests", "runtests") || name == "manage.py" && has("test") {
		return Test
	}
	if kind := taskKind([]string{name}); kind.Checks() && hasSuffix(name, ".sh") {
		return kind
	}
	return Other
}

func isTarget(arg string) bool {
	return arg != "" && isLetter(arg[0]) && !strings.Contains(arg, "=")
}

// taskKind goes by the first subcommand, target or script with a telling name, such as "test:unit".
func taskKind(args []string) Kind {
	for _, arg := range args {
		if !isTarget(arg) && !hasPrefix(arg, ":") {
			continue
		}
		for _, word := range strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(":-_.", r) }) {
			switch word {
			case "test", "tests", "t", "nextest", "spec", "e2e", "verify", "precommit", "jest", "vitest", "mocha":
				return Test
			case "build", "compile", "package", "assemble", "all", "tsc", "typecheck", "publish":
				return Build
			case "lint", "check", "vet", "clippy", "eslint", "credo", "dialyzer", "analyze":
				return Lint
			case "install", "i", "ci", "add", "get", "download", "tidy", "restore", "sync", "update", "upgrade", "fetch", "create":
				return Install
			}
		}
	}
	return Other
}

func gitKind(args []string) Kind {
	for len(args) > 1 && hasPrefix(args[0], "-") {
		if oneOf(args[0], "-C", "-c") {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return Other
	}
	switch args[0] {
	case "show":
		if slices.ContainsFunc(args, func(arg string) bool { return !hasPrefix(arg, "-") && strings.Contains(arg, ":") }) {
			return Read
		}
		return Diff
	case "diff":
		return Diff
	case "log":
		return Log
	case "status":
		return Status
	case "ls-files":
		return List
	case "grep":
		return Search
	case "blame", "cat-file", "format-patch", "config", "branch", "tag", "rev-parse", "rev-list", "reflog":
		return Read
	}
	return Other
}
