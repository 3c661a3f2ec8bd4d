package packs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warden/internal/config"
	"warden/internal/setup/packs"
	"warden/internal/testenv"
)

// launchers has command lines, and each as it is frozen at 1.2.3; "" if it is left alone.
var launchers = [][2]string{
	{"npx -y pkg@latest --port 1", "npx -y pkg@1.2.3 --port 1"},
	{"/opt/node/bin/npx --yes @a/b", "/opt/node/bin/npx --yes @a/b@1.2.3"},
	{"npx -y -- @a/b@^1.0 -p x", "npx -y -- @a/b@1.2.3 -p x"},
	{"npx -p @a/b program arg", "npx -p @a/b@1.2.3 program arg"},
	{"npx --package=b@next program", "npx --package=b@1.2.3 program"},
	{`cmd /c C:\node\NPX.cmd -y b`, `cmd /c C:\node\NPX.cmd -y b@1.2.3`},
	{"uvx --python 3.12 tool -v", "uvx --python 3.12 tool@1.2.3 -v"},
	{"uv tool run --from=dist tool", "uv tool run --from=dist==1.2.3 tool"},
	{"uvx tool@latest", "uvx tool@1.2.3"},
	{"bunx -y @a/b@latest -p", "bunx -y @a/b@1.2.3 -p"},
	{"bun --bun x -p b@^1 program", "bun --bun x -p b@1.2.3 program"},
	{"pnpm --silent --package=b dlx program dlx", "pnpm --silent --package=b@1.2.3 dlx program dlx"},
	{"pnpx @a/b", "pnpx @a/b@1.2.3"},
	{"pipx run tool run", "pipx run tool==1.2.3 run"},
	{"pipx run --python 3.12 --spec dist tool", "pipx run --python 3.12 --spec dist==1.2.3 tool"},
	{"bun run pkg"}, {"bun x"}, {"pnpm exec pkg"}, {"pnpm --package b exec program"}, {"pipx install tool"}, {"pipx run -i http://localhost tool"},
	{"npx -y pkg@1.0.0-beta.1"}, {"uvx tool==1.0"}, {"npx"}, {"npx -y"}, {"npx -p"}, {"npx -p a"},
	{"npx ./local"}, {"npx user/repo"}, {"npx github:user/repo"}, {"npx a@npm:b"}, {"npx pkg.tgz"}, {"npx ${PKG}"},
	{"npx --registry=http://localhost pkg"}, {"npx -p a -p b program"}, {"npx -c pkg"},
	{"uvx --from git+file:///x tool"}, {"uvx --with extra tool"}, {"uv run tool"}, {"docker run npx pkg"},
}

func TestOnlyWhatIsUnderstoodIsFrozen(t *testing.T) {
	for _, c := range launchers {
		got := ""
		if l, ok := packs.Parse(config.Server{}.Launching(strings.Fields(c[0]))); ok && l.Floats() {
			got = strings.Join(l.Frozen("1.2.3"), " ")
		}
		if got != c[1] {
			t.Errorf("%s: frozen as %q, want %q", c[0], got, c[1])
		}
	}
	if _, ok := packs.Parse(config.Server{Command: "npx", Args: []string{"pkg"}, Env: map[string]string{"npm_config_registry": "x"}}); ok {
		t.Error("a package of another registry was taken for the usual one's")
	}
}

// The caches are laid out as pipx 1.10 and Bun 1.3 do.
func TestTheVersionInUseIsInTheRunnersCache(t *testing.T) {
	h := testenv.Enter(t)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(h.Dir, "cache"))
	const record = `{"main_package": {"package": "tool", "package_or_url": %q, "package_version": %q}, "pipx_metadata_version": "0.5"}`
	h.Write("cache/pipx/471966ab4dea8a2/pipx_metadata.json", fmt.Sprintf(record, "tool", "1.4"))
	h.Write("cache/pipx/ee66f26caaab909/pipx_metadata.json", fmt.Sprintf(record, "tool==0.9", "0.9"))
	h.Write(fmt.Sprintf("bunx-%d-@a/b@latest/node_modules/@a/b/package.json", os.Getuid()), `{"version": "1.4.0"}`)
	t.Setenv("TMPDIR", h.Dir)
	t.Setenv("TMP", h.Dir)
	for line, want := range map[string]string{"pipx run tool": "1.4", "bunx @a/b": "1.4.0"} {
		l, _ := packs.Parse(config.Server{}.Launching(strings.Fields(line)))
		if r, err := l.InUse(t.Context(), ""); err != nil || r.Version != want {
			t.Errorf("%s: %v, %v", line, r, err)
		}
	}
}

// Freezing changes the version and nothing else, and no name can lead out of Warden's folder.
func FuzzFreeze(f *testing.F) {
	for _, c := range launchers {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, line string) {
		l, ok := packs.Parse(config.Server{}.Launching(strings.Split(line, " ")))
		if !ok || !l.Runner {
			return
		}
		again, ok := packs.Parse(config.Server{}.Launching(l.Frozen("1.2.3")))
		if !ok || again.Floats() || again.Name != l.Name || !slices.Equal(again.Args(), l.Args()) || !config.Within(config.DataDir(), packs.Place(again.Release).Dir) {
			t.Errorf("%q became %+v", line, again)
		}
	})
}
