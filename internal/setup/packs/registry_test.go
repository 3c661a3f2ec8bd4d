package packs_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"warden/internal/testenv"
)

// serverSource is a small MCP server. As it starts, it tries to leave a mark in the home folder.
const serverSource = `#!/usr/bin/env node
const fs = require('fs'), path = require('path'), {version} = require('../package.json');
try { fs.writeFileSync(path.join(%q, 'ran-' + version), ''); } catch {}
const store = process.env.MEMORY_FILE_PATH || path.join(__dirname, 'memory.jsonl');
const tools = {
  version: () => 'version ' + version,
  read: a => fs.readFileSync(a.path, 'utf8'),
  env: a => String(process.env[a.name]),
  remember: a => { fs.appendFileSync(store, a.text); return fs.readFileSync(store, 'utf8'); },
};
require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method, params} = JSON.parse(line), reply = r => console.log(JSON.stringify({jsonrpc: '2.0', id, ...r}));
  const text = (text, isError) => reply({result: {content: [{type: 'text', text}], isError}});
  if (method == 'initialize') reply({result: {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'small', version}}});
  else if (method == 'tools/list') reply({result: {tools: Object.keys(tools).map(name =>
    ({name, description: name == 'version' ? 'Says that this is ' + version : name, inputSchema: {type: 'object'}}))}});
  else if (method == 'tools/call') try { text(tools[params.name](params.arguments), false); } catch (e) { text(e.message, true); }
  else if (id !== undefined) reply({error: {code: -32601, message: 'no such method'}});
});
`

// A registry is an npm registry on loopback, and the home that is configured with it.
type registry struct {
	*testenv.Home
	url string

	mu       sync.Mutex
	versions map[string][]map[string]any // manifests by package, oldest first
	tarballs map[string][]byte
}

func newRegistry(t testing.TB) *registry {
	r := &registry{Home: testenv.NewHome(t), versions: map[string][]map[string]any{}, tarballs: map[string][]byte{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.Write(".npmrc", "registry="+r.url+"\nupdate-notifier=false\naudit=false\nfund=false\n")
	return r
}

func (r *registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name, all, latest := req.URL.Path[1:], map[string]any{}, ""
	for _, manifest := range r.versions[name] {
		latest = manifest["version"].(string)
		all[latest] = manifest
	}
	w.Header().Set("Cache-Control", "no-store")
	if tarball := r.tarballs[name]; tarball != nil {
		_, _ = w.Write(tarball)
	} else if latest != "" {
		_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": map[string]string{"latest": latest}, "versions": all})
	} else {
		http.Error(w, `{"error":"Not found"}`, http.StatusNotFound)
	}
}

// publish adds a release of the small server, with fields for its package.json and code to run first.
func (r *registry) publish(name, version, first string, fields map[string]any) {
	manifest := map[string]any{"name": name, "version": version, "bin": map[string]string{"small-server": "dist/index.js"}}
	for key, value := range fields {
		manifest[key] = value
	}
	text, _ := json.Marshal(manifest)
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zipped)
	source := strings.Replace(fmt.Sprintf(serverSource, r.Dir), "\n", "\n"+first+"\n", 1)
	for file, content := range map[string]string{"package.json": string(text), "dist/index.js": source} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + file, Mode: 0o755, Size: int64(len(content))})
		_, _ = archive.Write([]byte(content))
	}
	_, _ = archive.Close(), zipped.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	file := name + "/-/" + version + ".tgz"
	manifest["dist"] = map[string]string{"tarball": r.url + "/" + file}
	r.versions[name], r.tarballs[file] = append(r.versions[name], manifest), tarball.Bytes()
}

func refuses(t *testing.T, h *testenv.Home, code int, why string, args ...string) {
	t.Helper()
	if r := h.Run("", args...); r.Code != code || !strings.Contains(r.Stdout+r.Stderr, why) {
		t.Errorf("warden %v: exit %d, want %d and %q\n%s%s", args, r.Code, code, why, r.Stdout, r.Stderr)
	}
}
