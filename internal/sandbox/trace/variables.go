package trace

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxCode is the size of the largest program that is searched for the names of variables.
const maxCode = 128 << 20

// Environment proposes variables. No system call reads one, so the evidence is
// that a variable is set and that the command's code mentions its name. Values are never recorded.
func (r *Recorder) Environment(environ, named, argv []string) {
	for _, pair := range environ {
		switch name, _, _ := strings.Cut(pair, "="); {
		case slices.Contains(named, name):
			r.record("env", "pass", name, "set by the server's entry")
		case slices.Contains([]string{"PATH", "HOME", "LANG", "LC_ALL", "TZ", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "PYTHONPATH", "NODE_PATH"}, name):
			r.record("env", "pass", name, "")
		case len(name) > 2 && !slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "TMPDIR", "TMP", "TEMP"}, name) && !strings.HasSuffix(strings.ToUpper(name), "_PROXY"):
			r.unnamed[name] = true
		}
	}
	r.search([]byte(strings.Join(argv, " ")), "the command line")
	r.searched.Go(func() {
		// Not only at the end, since a server is often killed.
		for tick := time.Tick(100 * time.Millisecond); ; r.searchCode() {
			select {
			case <-tick:
			case <-r.closing:
				r.searchCode()
				return
			}
		}
	})
}

func (r *Recorder) searchCode() {
	r.mu.Lock()
	code := r.code
	r.code = nil
	r.mu.Unlock()
	for _, path := range code {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxCode && len(r.unnamed) > 0 {
			text, _ := os.ReadFile(path)
			r.search(text, filepath.Base(path))
		}
	}
}

func (r *Recorder) search(text []byte, where string) {
	for _, name := range slices.Sorted(maps.Keys(r.unnamed)) {
		if mentions(text, name) {
			delete(r.unnamed, name)
			r.record("env", "pass", name, "named in "+where)
		}
	}
}

// mentions reports whether name stands in text as a word. A compiled program
// runs its strings together, so there a name with an underscore counts anywhere.
func mentions(text []byte, name string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || 'A' <= text[i] && text[i] <= 'Z' || '0' <= text[i] && text[i] <= '9')
	}
	compiled := bytes.HasPrefix(text, []byte("\x7fELF"))
	for from := 0; ; from++ {
		at := bytes.Index(text[from:], []byte(name))
		if at < 0 {
			return false
		}
		if from += at; compiled && strings.Contains(name, "_") || !inWord(from-1) && !inWord(from+len(name)) {
			return true
		}
	}
}
