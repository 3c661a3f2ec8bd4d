package policy

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"warden/internal/config"
)

const (
	maxPath  = 32 << 10
	maxLinks = 255
)

// A pathGlob matches paths. ** crosses folders, * and ? do not, and nothing else is special.
type pathGlob struct {
	text    string
	bases   []string // the folder before the first wildcard, as written and with its links resolved
	pattern *regexp.Regexp
}

func newPathGlob(text, dir string) pathGlob {
	g, glob := pathGlob{text: text}, strings.ReplaceAll(text, `\`, "/")
	base, rest := glob, ""
	if wild := strings.IndexAny(glob, "*?"); wild >= 0 {
		cut := strings.LastIndexByte(glob[:wild], '/') + 1
		base, rest = glob[:cut], "/"+glob[cut:]
	}
	prefix := ""
	if !strings.HasPrefix(glob, "**") {
		base = filepath.Clean(absolute(base, dir))
		var quoted []string
		for _, form := range []string{base, resolve(base)} {
			form = folded(form)
			g.bases, quoted = append(g.bases, form), append(quoted, regexp.QuoteMeta(strings.TrimSuffix(form, "/")))
		}
		prefix = "(?:" + strings.Join(quoted, "|") + ")"
	} else {
		rest = glob
	}
	rest, under := strings.CutSuffix(folded(rest), "/**")
	rest = strings.NewReplacer(`/\*\*/`, "/(?:.*/)?", `\*\*`, ".*", `\*`, "[^/]*", `\?`, "[^/]").Replace(regexp.QuoteMeta(rest))
	if under {
		rest += "(?:/.*)?"
	}
	g.pattern = regexp.MustCompile("(?s)^" + prefix + rest + "/?$") // All but the wildcards is quoted.
	return g
}

// folded returns the one spelling of a path that the system would take for the same file.
func folded(path string) string {
	path = strings.ToValidUTF8(filepath.ToSlash(path), "\uFFFD")
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(norm.NFC.String(path))
	}
	return path
}

func isFileURL(s string) bool { return len(s) > 5 && strings.EqualFold(s[:5], "file:") }

func climbs(path string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(path, `\`, "/"), "/"), "..")
}

// absolute does not clean path: where .. leads depends on the links before it.
func absolute(path, dir string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return config.Home() + path[1:]
	case filepath.IsAbs(path):
		return path
	case strings.HasPrefix(path, "/"):
		return filepath.VolumeName(dir) + path
	}
	return dir + "/" + path
}

// resolve follows links as the system would. Unlike filepath.EvalSymlinks it
// goes on past what does not exist, because a write creates the target of a dangling link.
func resolve(path string) string {
	split := func(path string) (root string, parts []string) {
		volume := filepath.VolumeName(path)
		return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
	}
	done, parts := split(path)
	var missing []string // what lies beyond the last part that exists, where there can be no link
	for links := 0; len(parts) > 0; {
		part := parts[0]
		parts = parts[1:]
		switch {
		case part == "" || part == ".":
			continue
		case len(missing) > 0 && part == "..":
			missing = missing[:len(missing)-1]
			continue
		case len(missing) > 0:
			missing = append(missing, part)
			continue
		}
		next := filepath.Join(done, part)
		target, err := os.Readlink(next)
		if err == nil && links < maxLinks {
			root, inner := split(target)
			if filepath.IsAbs(target) {
				done = root
			}
			links, parts = links+1, append(inner, parts...)
		} else if _, err := os.Lstat(next); err != nil && part != ".." {
			missing = append(missing, part)
		} else {
			done = next
		}
	}
	return filepath.Join(done, filepath.Join(missing...))
}

// path judges a path, of which each reading has to pass. Whole is true if the tool takes a folder away with all that is in it.
func (l limits) path(value, dir string, whole bool) Verdict {
	if l.allowPaths == nil && l.denyPaths == nil {
		return allow()
	}
	if len(value) > maxPath || strings.ContainsRune(value, 0) {
		return deny(rulePath, "%s is not a usable path", quote(value))
	}
	spelled := value
	if isFileURL(value) {
		// Some servers parse it, some cut off the scheme and some open it as it is. They agree only on a plain one.
		u, err := url.Parse(value)
		if err != nil || u.Opaque != "" || u.Host != "" && u.Host != "localhost" || climbs(value) {
			return deny(rulePath, "%s is not a plain file URL such as file:///folder/name", quote(value))
		}
		spelled = u.Path
		if runtime.GOOS == "windows" {
			spelled = strings.TrimPrefix(spelled, "/")
		}
	}
	written, resolved := readings(spelled, dir)
	name := func(path string) string {
		if path == value {
			return quote(value)
		}
		return quote(value) + ", which is " + quote(path) + ","
	}
	for _, path := range slices.Concat(written, resolved) {
		form := folded(path)
		for _, glob := range l.denyPaths {
			if glob.pattern.MatchString(form) {
				return deny(rulePath, "%s matches %q in deny_paths", name(path), glob.text)
			}
			if whole && slices.ContainsFunc(glob.bases, func(base string) bool { return strings.HasPrefix(base, strings.TrimSuffix(form, "/")+"/") }) {
				return deny(rulePath, "%s holds %q of deny_paths", name(path), glob.text)
			}
		}
	}
	for _, path := range resolved {
		if l.allowPaths != nil && !slices.ContainsFunc(l.allowPaths, func(g pathGlob) bool { return g.pattern.MatchString(folded(path)) }) {
			return deny(rulePath, "%s is outside allow_paths", name(path))
		}
	}
	return allow()
}

// readings returns the files that servers might take a path for: as it is written, and with its links resolved.
func readings(spelled, dir string) (written, resolved []string) {
	// Some clean a path before they open it, and some take \ for /.
	for _, path := range slices.Compact([]string{spelled, strings.ReplaceAll(spelled, `\`, "/")}) {
		path = absolute(path, dir)
		clean := filepath.Clean(path)
		written, resolved = append(written, clean), append(resolved, resolve(path))
		if clean != path {
			resolved = append(resolved, resolve(clean))
		}
	}
	// Others open a file whose name differs only in how its accents are composed.
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		if path := form.String(written[0]); path != written[0] {
			written = append(written, path, resolve(path))
		}
	}
	return written, resolved
}
