package rules

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/hook/shell"
)

// maxListed bounds the folder entries looked at for one call.
const maxListed = 50_000

// Locate returns a file that a tool names from dir, spelt as an effect spells it.
func Locate(dir, file string) string {
	if !filepath.IsAbs(file) && !config.FromHome(file) {
		file = filepath.Join(dir, file)
	}
	return filepath.ToSlash(config.Absolute(file))
}

// within reports whether name is dir or lies below it.
func within(dir, name string) bool {
	if runtime.GOOS != "linux" { // The other systems' disks ignore case by default.
		dir, name = strings.ToLower(dir), strings.ToLower(name)
	}
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

func withinAny(dirs, name string) bool {
	for dir := range strings.FieldsSeq(dirs) {
		if within(dir, name) {
			return true
		}
	}
	return false
}

// rooted returns a path in lower case and without its drive, or the /private that macOS puts before /etc and /var.
func rooted(name string) string {
	if len(name) >= 2 && name[1] == ':' {
		name = path.Clean("/" + name[2:])
	}
	if withinAny("/private/etc /private/var /private/tmp", name) {
		name = name[len("/private"):]
	}
	return strings.ToLower(name)
}

// root returns the top of the checkout in which the assistant works, or "" if it works in no project.
func (j *judge) root() string {
	if j.checkout == nil {
		top := filepath.ToSlash(config.Checkout(j.dir))
		_, inHome := j.inHome(top)
		// A call can name any folder to run in, and that does not make the folder a project.
		system := shell.Among(systemFolders, rooted(top)) || withinAny(vitalPlaces+" "+settingPlaces, rooted(top))
		scratch := inTemp(top) && !exists(top+"/.git")
		if j.holdsCredentials(top) != harmless || within(top, j.realHome()) || !inHome && (system || scratch) {
			top = ""
		}
		j.checkout = &top
	}
	return *j.checkout
}

func (j *judge) realHome() string {
	if j.resolvedHome == "" {
		j.resolvedHome = resolved(j.home, true)
	}
	return j.resolvedHome
}

func (j *judge) inProject(name string) bool { return j.root() != "" && within(j.root(), name) }

// real is [resolved] for the current effect, which may be on another machine.
func (j *judge) real(name string, follow bool) string {
	if j.effect.Remote {
		return name
	}
	return resolved(name, follow)
}

// resolved follows the symbolic links in a path that need not exist, and in its last part only if follow is set.
func resolved(name string, follow bool) string {
	if strings.Count(name, "/") > 100 {
		return name
	}
	dir, rest := name, ""
	if !follow {
		dir, rest = path.Dir(name), path.Base(name)
	}
	for hops := 0; dir != path.Dir(dir); {
		if exists(dir) { // One call, where resolving takes one for each part.
			if real, err := filepath.EvalSymlinks(dir); err == nil {
				return path.Join(filepath.ToSlash(real), rest)
			}
			if target, err := os.Readlink(dir); err == nil && hops < 8 { // A link to a file that a write would create.
				if !filepath.IsAbs(target) {
					target = path.Join(path.Dir(dir), filepath.ToSlash(target))
				}
				dir, hops = target, hops+1
				continue
			}
		}
		dir, rest = path.Dir(dir), path.Join(path.Base(dir), rest)
	}
	return path.Join(dir, rest)
}

// An alias is a place that is known by another name than its real one.
type alias struct{ real, known string }

// spellings returns the names of one file: as written, as it really is, and as
// it is known where a folder such as ~/.ssh is a link to somewhere else.
func (j *judge) spellings(name, real string) []string {
	const oftenLinked = ".ssh .aws .gnupg .kube .config .warden .claude .codex .gemini .claude/settings.json .gemini/settings.json .netrc"
	if j.aliases == nil {
		j.aliases = []alias{{j.realHome(), j.home}}
		for place := range strings.FieldsSeq(oftenLinked) {
			if known := j.home + "/" + place; isLink(known) {
				j.aliases = append(j.aliases, alias{resolved(known, true), known})
			}
		}
	}
	names := []string{name, real}
	for _, a := range j.aliases {
		if within(a.real, real) {
			names = append(names, a.known+real[min(len(a.real), len(real)):])
		}
	}
	return slices.Compact(names)
}

// exists counts a symbolic link, wherever it leads.
func exists(name string) bool { return durable.Taken(name) }

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}

// inHome returns a path relative to the home folder that it lies in, the user's or another's, in lower case.
func (j *judge) inHome(name string) (rest string, ok bool) {
	for _, home := range []string{j.home, j.realHome()} {
		if within(home, name) {
			return strings.ToLower(strings.TrimPrefix(name[min(len(home), len(name)):], "/")), true
		}
	}
	parts := strings.SplitN(strings.TrimPrefix(rooted(name), "/mnt/c"), "/", 4)
	switch {
	case len(parts) > 2 && (parts[1] == "home" || parts[1] == "users"):
		return strings.Join(parts[3:], "/"), true
	case len(parts) > 1 && parts[1] == "root":
		return strings.Join(parts[2:], "/"), true
	}
	return "", false
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// expand returns the files that a glob matches, as the shell would, or the name itself if it is no glob.
func (j *judge) expand(pattern string) []string {
	if !isGlob(pattern) || j.effect.Remote || exists(pattern) {
		return []string{pattern}
	}
	parts := strings.Split(pattern, "/")
	found := parts[:1:1]
	for _, part := range parts[1:] {
		var next []string
		for _, dir := range found {
			if !isGlob(part) {
				next = append(next, dir+"/"+part)
				continue
			}
			for _, entry := range j.list(dir + "/") {
				if ok, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name()); ok && (entry.Name()[0] != '.' || part[0] == '.') {
					next = append(next, dir+"/"+entry.Name())
				}
			}
		}
		found = next
	}
	return slices.DeleteFunc(found, func(name string) bool { return !exists(name) })
}

// list returns the entries of a folder. Past the limit it returns none, and a deletion that needed them is asked about.
func (j *judge) list(dir string) []os.DirEntry {
	if j.listed > maxListed {
		if j.effect.Op == shell.Delete {
			j.hit("warden.limit", "it takes in more than 50,000 files")
		}
		return nil
	}
	entries, _ := os.ReadDir(dir)
	j.listed += len(entries) + 1
	return entries
}

// search returns the entries below dir whose names fit some globs, without entering what can be rebuilt.
func (j *judge) search(dir, names string) (found []string) {
	for _, entry := range j.list(dir) {
		name := dir + "/" + entry.Name()
		if fits(names, entry.Name()) {
			found = append(found, name)
		} else if entry.IsDir() && entry.Name() != ".git" && !fits(rebuiltFolders, entry.Name()) {
			found = append(found, j.search(name, names)...)
		}
	}
	return found
}

// temporary reports whether a path lies in a folder for temporary files. A home or a project that happens to be there does not count.
func (j *judge) temporary(name string) bool {
	if _, home := j.inHome(name); home || j.inProject(name) || j.root() != "" && within(name, j.root()) {
		return false
	}
	return inTemp(path.Dir(name))
}

func inTemp(dir string) bool {
	dir = rooted(dir)
	return withinAny("/tmp /var/tmp /var/folders /dev/shm /run/user /windows/temp", dir) || within(rooted(filepath.ToSlash(os.TempDir())), dir)
}

// unknown reports whether a path begins with something that only running the command would tell.
func unknown(name string) bool { return strings.HasPrefix(name, "/"+shell.Unknown) }
