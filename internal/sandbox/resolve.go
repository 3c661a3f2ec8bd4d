package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"warden/internal/config"
)

type link struct{ Path, Target string }

// resolve follows the symbolic links in an absolute path, and returns them too.
// With an error, it returns the path as far as it could be followed, plus the rest.
func resolve(path string) (real string, links []link, err error) {
	root := func(path string) (string, string) {
		volume := filepath.VolumeName(path)
		return volume + string(filepath.Separator), path[len(volume):]
	}
	real, rest := root(path)
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, string(filepath.Separator))
		next := filepath.Join(real, name)
		if name == "" {
			continue
		}
		info, err := os.Lstat(next)
		if err != nil {
			return filepath.Join(config.Spelled(real), name, rest), links, errors.Unwrap(err)
		}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			real = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil && info.Mode()&fs.ModeIrregular != 0 { // On Windows that is a junction, or else a file kept in the cloud.
			real = next
			continue
		}
		if err != nil || len(links) == 40 {
			return next, links, cmp.Or(err, errors.New("too many levels of symbolic links"))
		}
		links = append(links, link{next, target})
		if filepath.IsAbs(target) {
			real, target = root(target)
		}
		rest = target + string(filepath.Separator) + rest
	}
	return config.Spelled(real), links, nil
}

// realPath is [resolve] for a caller that needs neither the links nor the path to exist.
func realPath(path string) string {
	real, _, _ := resolve(path)
	return real
}

// temporaryFolder makes a private folder, and returns its real path.
func temporaryFolder(prefix string) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", &unable{"it needs a temporary folder: " + err.Error(), "Set TMPDIR to one"}
	}
	return realPath(config.Absolute(dir)), nil
}

// namesFile guesses from its extension whether a path that does not exist is meant as a file.
func namesFile(path string) bool {
	return filepath.Ext(strings.TrimPrefix(filepath.Base(path), ".")) != ""
}
