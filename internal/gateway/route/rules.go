package route

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"warden/internal/config"
	"warden/internal/gateway/search"
)

// Matching takes time in proportion to a path's length, and to the patterns that a glob stands for.
const (
	maxPath         = 4096
	maxAlternatives = 1024
)

// A Context names the file that a task is about.
type Context struct {
	FilePath  string `json:"file_path,omitempty"`
	Extension string `json:"extension,omitempty"` // that of FilePath if empty
}

// apply returns what the rules that match c prefer and exclude.
func (c Context) apply(rules []config.RoutingRule) (prefer, exclude names, _ error) {
	if len(c.FilePath) > maxPath {
		return nil, nil, config.Invalid("file_path is longer than %d bytes; it takes a file's name, not its content", maxPath)
	}
	file := strings.ReplaceAll(c.FilePath, `\`, "/")
	extension := strings.TrimLeft(cmp.Or(c.Extension, path.Ext(file)), ".")
	isExtension := func(e string) bool { return strings.EqualFold(strings.TrimLeft(e, "."), extension) }
	for _, rule := range rules {
		if file != "" && spellings(rule.When.PathGlob) > maxAlternatives {
			return nil, nil, config.Invalid("the routing glob %.100q stands for more than %d patterns", rule.When.PathGlob, maxAlternatives)
		}
		if extension != "" && slices.ContainsFunc(rule.When.Extension, isExtension) || matchGlob(rule.When.PathGlob, file) {
			prefer, exclude = append(prefer, rule.Prefer...), append(exclude, rule.Exclude...)
		}
	}
	return prefer, exclude, nil
}

// spellings returns at most how many patterns without braces and /**/ a glob stands for.
func spellings(glob string) float64 {
	n := math.Pow(2, float64(strings.Count(glob, "/**")))
	for group := range strings.SplitSeq(glob, "{") {
		n *= float64(1 + strings.Count(group, ","))
	}
	return n
}

// matchGlob matches a shell pattern in which * crosses slashes. Agents mostly
// pass absolute paths, so a relative pattern may start at any folder.
func matchGlob(glob, file string) bool {
	if glob == "" || file == "" {
		return false
	}
	if !strings.HasPrefix(glob, "/") {
		glob, file = "*/"+strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "**/"), "/"+file
	}
	glob = strings.ReplaceAll(glob, "/**/", "/{,*/}") // no folder, or any number
	// The library stops * at a slash, so it is shown none.
	hide := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	matched, _ := doublestar.Match(hide(glob), hide(file)) // a bad pattern matches nothing
	return matched
}

// names are those of tools, skills or servers, or server/tool.
type names []string

// index returns the place of the first name that covers d, or -1.
func (n names) index(d *search.Doc) int {
	return slices.IndexFunc(n, func(name string) bool { return name != "" && name == d.Server || isEntry(name, d) })
}

// hasEntry reports whether d itself is named, not just its server.
func (n names) hasEntry(d *search.Doc) bool {
	return slices.ContainsFunc(n, func(name string) bool { return isEntry(name, d) })
}

func isEntry(name string, d *search.Doc) bool {
	rest, hasServer := strings.CutPrefix(name, d.Server)
	return name == d.Name || hasServer && strings.HasPrefix(rest, "/") && rest[1:] == d.Name
}
