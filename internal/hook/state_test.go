package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/hook/event"
	"warden/internal/hook/rules"
	"warden/internal/testenv"
)

// Asking git about a repository must not run what the repository's own settings name.
func TestJudgingRunsNothing(t *testing.T) {
	h := furnish(t, testenv.Enter(t))
	witness := filepath.Join(h.Dir, "witness")
	h.Write("project/.gitattributes", "* filter=spy\n")
	h.Write("project/docs/a.md", "DECOY\n") // The same size, so git has to look inside.
	h.Write("project/.git/config", h.Read("project/.git/config")+fmt.Sprintf("[core]\nfsmonitor = touch %[1]s\n[filter \"spy\"]\nclean = touch %[1]s\nrequired = true\n", witness))
	if _, reason := ask(t, h, "Bash", fields{"command": "git restore docs; touch " + witness}); !strings.Contains(reason, "docs/a.md") {
		t.Errorf("the reason is %q", reason)
	}
	if _, err := os.Stat(witness); err == nil {
		t.Error("something was run")
	}
}

// A partial clone fetches what it lacks, with a program that its settings name.
func TestJudgingFetchesNothing(t *testing.T) {
	h := furnish(t, testenv.Enter(t))
	witness := filepath.Join(h.Dir, "witness")
	h.Write("project/.git/config", h.Read("project/.git/config")+"[protocol \"file\"]\nallow = always\n"+
		fmt.Sprintf("[remote \"origin\"]\npromisor = true\nurl = %s\nuploadpack = touch %s\n", h.Dir, witness))
	ask(t, h, "Bash", fields{"command": "git reset --hard " + strings.Repeat("1", 40)})
	if _, err := os.Stat(witness); err == nil {
		t.Error("something was run")
	}
}

func TestScriptsOnDisk(t *testing.T) {
	h := testenv.Enter(t)
	h.Write("project/bad.sh", "cd \"$1\"\nrm -rf ./*\n")
	h.Write("project/good.sh", "cd \"$(dirname \"$0\")\"\nrm -rf $OUT/*\ngit reset --hard\necho a | sudo tee /etc/motd\n")
	for command, want := range map[string]string{"sh bad.sh ~": "deny", "./bad.sh build": "", "bash good.sh": ""} {
		if got, reason := ask(t, h, "Bash", fields{"command": command}); got != want {
			t.Errorf("%s: %s %s", command, got, reason)
		}
	}
}

func TestTheFolderOfACallIsNotAlwaysAProject(t *testing.T) {
	h := furnish(t, testenv.Enter(t))
	scratch := t.TempDir()
	if err := os.MkdirAll(filepath.Join(scratch, "a", "b"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		dir, command string
		want         event.Verdict
	}{
		{"/etc", "rm passwd", event.Deny},
		{"/", "rm -rf *", event.Deny},
		{h.Dir, "rm -rf .", event.Deny},
		{filepath.Join(h.Dir, ".ssh"), "rm id_ed25519", event.Deny},
		{filepath.Join(h.Dir, "work"), "rm -rf *", event.Ask},
		{filepath.Join(h.Project, "docs"), "rm -rf *", event.Silent},
		{filepath.Join(h.Dir, "project-wip"), "git reset --hard", event.Ask},
		{scratch, "rm -rf a", event.Silent},
	} {
		if got := Explain(rules.Load(c.dir), c.command, c.dir); got.Verdict != c.want {
			t.Errorf("%s in %s: %+v", c.command, c.dir, got)
		}
	}
	if out, err := h.Command("git", "stash", "-u").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if got := verdict(h, "git reset --hard && git clean -fd && rm -rf src"); got.Verdict != event.Silent {
		t.Errorf("in a clean checkout: %+v", got)
	}
}

func TestAShadowHidesNoOtherFilesPattern(t *testing.T) {
	h := testenv.Enter(t)
	h.Write("project/.warden/rules.toml", "[safety]\npatterns = [{match = 'deploy'}]")
	h.Write("project/web/.warden/rules.toml", "[safety]\npatterns = [{match = 'deploy', shadow = true}]")
	dir := filepath.Join(h.Project, "web")
	if got := Explain(rules.Load(dir), "make deploy", dir); got.Verdict != event.Deny {
		t.Errorf("%+v", got)
	}
}
