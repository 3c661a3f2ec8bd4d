package shell

import (
	"os"
	"path"
	"runtime"
	"strings"
	"unicode/utf8"
)

// abs returns the path that a word names, marks and all.
func (a *analysis) abs(word string) string {
	switch first, _ := utf8.DecodeRuneInString(word); {
	case len(word) >= 2 && word[1] == ':' && (len(word) == 2 || word[2] == '/' || word[2] == '\\'):
		if word = slashes(word); runtime.GOOS != "windows" {
			word = "/" + word[2:]
		}
	case runtime.GOOS == "windows" && len(word) > 2 && word[0] == '/' && word[2] == '/':
		word = word[1:2] + ":" + word[2:] // as Git Bash spells a drive
	case isMark(first):
		word = "/" + word
	case first != '/':
		word = a.dir + "/" + word
	}
	if !a.spend(len(word)) {
		return "/" + opaque
	}
	name := path.Clean(word)
	for link, target := range a.links {
		if rest, below := strings.CutPrefix(name+"/", link+"/"); below && (rest != "" || strings.HasSuffix(word, "/")) {
			return path.Join(target, rest)
		}
	}
	return name
}

// path is [analysis.abs] as an effect spells it.
func (a *analysis) path(word string) string { return public(a.abs(word)) }

// tilde expands the home at the start of a word, for the programs that do so themselves.
func (a *analysis) tilde(word string) string {
	if word == "~" || strings.HasPrefix(word, "~/") {
		return a.Home + word[1:]
	}
	return word
}

func slashes(word string) string { return strings.ReplaceAll(word, `\`, "/") }

// hidden reports whether a path is among the user's hidden files, where keys and settings are.
func (a *analysis) hidden(name string) bool { return strings.HasPrefix(name, a.Home+"/.") }

// isDir and exists look at the disk as it is before the command.
func (a *analysis) isDir(word string) bool {
	info, err := os.Stat(a.abs(word))
	return err == nil && info.IsDir()
}

func (a *analysis) exists(word string) bool {
	_, err := os.Lstat(a.abs(word))
	return err == nil
}

// objects returns the files that a word names.
func (a *analysis) objects(word string, tree bool) []Object {
	if s := a.leading(word); s.list {
		return []Object{s.Object}
	}
	if word == "" {
		return nil
	}
	name := a.path(word)
	if tree && (strings.HasSuffix(word, "/") || strings.HasSuffix(word, "/.")) && name != "/" {
		name += "/" // The slash makes a program follow a symbolic link.
	}
	return []Object{{Path: name, Tree: tree}}
}

// touch records an effect on the files that a word names.
func (a *analysis) touch(e Effect, word string) {
	if (e.Op == Delete || e.Op == Chmod) && (e.Tree || strings.HasSuffix(word, "*")) {
		a.touchIfEmpty(e, word)
	}
	if from := a.moved[a.abs(word)]; from != "" && e.Op == Delete && e.Tree {
		e.Path = public(from)
		a.emitFile(e)
	}
	for _, o := range a.objects(word, e.Tree) {
		e.Object = o
		a.emitFile(e)
	}
}

func (a *analysis) touchAll(e Effect, words []string) {
	for _, word := range words {
		a.touch(e, word)
	}
}

// remove records that what a word names is deleted, with all that is below it.
func (a *analysis) remove(word string) { a.touch(Effect{Op: Delete, Object: Object{Tree: true}}, word) }

// move records that what a word names leaves its place, for one that may not be known.
func (a *analysis) move(word, to string) {
	a.touch(Effect{Op: Move, Object: Object{Tree: true}, To: to}, word)
}

// touchIfEmpty records what a word would name if the variables in it, which nothing has checked, were empty.
func (a *analysis) touchIfEmpty(e Effect, word string) {
	emptied := func(text string) string {
		return replaceMarks(text, func(r rune) string {
			if name := a.source(r).Variable; name != "" && !a.checked[name] && !a.nounset {
				e.IfEmpty = name
				return ""
			}
			return string(r)
		})
	}
	if word = emptied(word); Among("* ./* .", word) && a.dir != "/" && emptied(a.dir) == "/" {
		word = a.Home + "/" + word // A cd with no argument goes home.
	}
	if e.IfEmpty != "" && word != "" {
		e.Path = a.path(word)
		a.emitFile(e)
	}
}

// emitFile records an effect on a file, as seen from this machine.
func (a *analysis) emitFile(e Effect) {
	if a.away != nil {
		switch local, mounted := a.away.local(e.Path); {
		case mounted:
			e.Path = local
		case a.away.throwaway:
			return
		default:
			e.Remote = true
		}
	}
	a.emit(e)
}
