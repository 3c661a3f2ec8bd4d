package config

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies under it. Both must be clean and absolute.
func Within(dir, path string) bool {
	if runtime.GOOS == "windows" { // Programs disagree even about the case of a drive's letter.
		dir, path = strings.ToLower(dir), strings.ToLower(path)
	}
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == filepath.Separator || strings.HasSuffix(dir, string(filepath.Separator)))
}

// WithinAny reports whether path is one of dirs or lies under one.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}
