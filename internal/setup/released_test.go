package setup_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"warden/internal/testenv"
)

// releasedHome returns a home that the first release has set up, and the user's files from before that.
func releasedHome(t *testing.T) (h *testenv.Home, before map[string]string) {
	if runtime.GOOS == "windows" {
		t.Skip("the records hold POSIX paths")
	}
	t.Parallel()
	h, before = testenv.NewHome(t), map[string]string{}
	for _, f := range testenv.Must(txtar.ParseFile("testdata/released.txtar")).Files {
		if name, wanted := strings.CutPrefix(f.Name, "want/"); wanted {
			before[name] = string(f.Data)
		} else {
			h.Write(f.Name, strings.ReplaceAll(string(f.Data), "/home/user", h.Dir))
		}
	}
	return h, before
}

func TestWhatTheFirstReleaseSetUpIsUndone(t *testing.T) {
	h, before := releasedHome(t)
	testenv.Contains(t, h.Warden("list"), `"notes"`, `"db"`, "5d0c5cc5", "skills/pdf")
	h.Warden("restore", "--id", "5d0c5cc5")
	h.Warden("uninstall", "--yes")
	if d := cmp.Diff(before, theirFiles(h)); d != "" {
		t.Error(d)
	}
}

func TestWhatTheFirstReleaseSetUpIsUndoneAfterEdits(t *testing.T) {
	h, before := releasedHome(t)
	for name, change := range map[string][2]string{
		".cursor/mcp.json": {"// mine", "// still mine"}, ".codex/config.toml": {"# mine", "# still mine"}, ".gemini/settings.json": {"dark", "light"}, ".claude/CLAUDE.md": {"Mine", "Still mine"},
	} {
		h.Write(name, strings.Replace(h.Read(name), change[0], change[1], 1))
		before[name] = strings.Replace(before[name], change[0], change[1], 1)
	}
	h.Warden("uninstall", "--yes")
	if d := cmp.Diff(before, theirFiles(h)); d != "" {
		t.Error(d)
	}
}

func TestADamagedManifestChangesNothing(t *testing.T) {
	h, _ := releasedHome(t)
	const manifest = ".local/state/warden/manifests/9dc298e7.json"
	h.Write(manifest, strings.Replace(h.Read(manifest), `"key"`, `"lost"`, 1))
	before := theirFiles(h)
	if r := h.Run("", "uninstall", "--yes"); r.Code != 2 || !strings.Contains(r.Stderr, "this manifest is damaged") || !cmp.Equal(before, theirFiles(h)) {
		t.Errorf("%+v", r)
	}
}
