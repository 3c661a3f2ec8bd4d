package guard

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/mcp"
)

// viewVersion is the format of a cached view. Any other is captured again.
const viewVersion = 1

// LastView returns what the call path last saw of a server, without starting it, and whether
// the server has a lock. The view is empty if the lock has changed since, as by an approval.
func LastView(e config.Entry) (_ *View, pinned bool) {
	if config.ValidName(e.Name) != nil {
		return &View{}, false
	}
	lockPath := config.LockPath(e.Scope, e.Name)
	_, err := os.Stat(lockPath)
	return readView(e.Scope, e.Name, lockPath), err == nil
}

// readView returns the cached view if it was judged against the lock that is now on disk.
func readView(scope, name, lockPath string) *View {
	v := &View{}
	data, err := os.ReadFile(cachePath(scope, name))
	if err != nil || json.Unmarshal(data, v, jsontext.AllowInvalidUTF8(true)) != nil || !v.judgedBy(lockPath) {
		return &View{}
	}
	return v
}

func (v *View) judgedBy(lockPath string) bool {
	return v.Version == viewVersion && (lockPath == "" || v.Lock == durable.StampOf(lockPath))
}

func cachePath(scope, name string) string {
	return filepath.Join(config.Scoped(config.StateDir(), scope), "catalog", name+".json")
}

func (s *Server) entryDigest() string {
	configured, _ := s.configured()
	sum := sha256.Sum256(append(mcp.Marshal(configured), config.Version...))
	return hex.EncodeToString(sum[:16])
}

func (s *Server) cacheable() bool { return s.command == nil && config.ValidName(s.name) == nil }

func (s *Server) cached() *View {
	if !s.cacheable() {
		return &View{}
	}
	v := readView(s.entry.Load().Scope, s.name, s.lockPath)
	if v.Entry != s.entryDigest() {
		return &View{}
	}
	return v
}

// publish makes v the server's view. The caller has set its Lock.
func (s *Server) publish(v *View) {
	v.Version, v.Entry = viewVersion, s.entryDigest()
	if v.Failure != "" {
		v.Lock = durable.StampOf(s.lockPath)
	}
	s.view.Store(v)
	if !s.cacheable() {
		return
	}
	path, data := cachePath(s.entry.Load().Scope, s.name), mcp.Marshal(v)
	if old, _ := os.ReadFile(path); !bytes.Equal(old, data) {
		if err := durable.WriteCache(path, data); err != nil {
			s.path.Warn("the catalog was not cached: " + err.Error())
		}
	}
}

// Forget removes what Warden has learned of a server, so that another can take its name.
// Its policy stays, since a person wrote that.
func Forget(e config.Entry) {
	if config.ValidName(e.Name) == nil {
		_, _ = os.Remove(cachePath(e.Scope, e.Name)), os.Remove(config.LockPath(e.Scope, e.Name))
	}
}
