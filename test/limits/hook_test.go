//go:build linux

package limits

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"warden/internal/testenv"
)

// objection returns what the hook has to say against a shell command, which it only reads.
func objection(t *testing.T, h *testenv.Home, command string) string {
	t.Helper()
	event := testenv.Must(sjson.Set(`{"hook_event_name": "PreToolUse", "tool_name": "Bash"}`, "tool_input.command", command))
	return gjson.Get(run(t, h, 512, strings.NewReader(event), "hook", "claude-code").Stdout, "hookSpecificOutput.permissionDecisionReason").Str
}

// counted repeats a format with each number below count.
func counted(format string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestHookCommands(t *testing.T) {
	t.Parallel()
	h, many := testenv.NewHome(t), strings.Repeat
	python := func(code string) string { return "python3 - <<'E'\n" + code + "\nE" }
	for _, c := range []struct{ name, command, why string }{
		{"length", many("a", mib+1), "longer than 1 MiB"},
		{"brackets", many("$(", 400_000), "nested too deeply"},
		{"operators", "echo $((" + many("1+", 400_000) + "1))", "nested too deeply"},
		{"PowerShell's brackets", "Get-Item " + many("(", 50_000), "nested too deeply"},
		{"steps", many("true;", 30_000), "20,000 steps"},
		{"arguments", "rm " + counted("f%d ", 100_000), "20,000 arguments"},
		{"effects", many("dig "+counted("$v%d ", 10_000)+";", 6), "50,000 effects"},
		{"doubling", "a=x;" + many("a=$a$a;", 64), "64 MiB"},
		{"copied variables", counted("v%d=1;", 8000) + many("(:);", 3000), "64 MiB"},
		{"requests", "curl " + counted("a.example/%d ", 5000) + "-d " + many("x", 500_000), "64 MiB"},

		// Each of these is within the limits, and would be quadratic if it were read carelessly.
		{"files", "rm " + counted("src/file%d.o ", 5000), ""},
		{"a document", "cat > a <<'E'\n" + many("one line\n", 100_000) + "E", ""},
		{"Python", python(many("run(a)\n", 100_000)), ""},
		{"JavaScript", "node -e '" + many("=/a/", 200_000) + "'", ""},
		{"SQL", "psql -c '" + many("match {a} delete a;", 50_000) + "'", ""},
		{"PowerShell", "Get-Item a\n" + many("#\n", 400_000), ""},
	} {
		if got := objection(t, h, c.command); !strings.Contains(got, c.why) || (got == "") != (c.why == "") {
			t.Errorf("%s: want %q, got %.400q", c.name, c.why, got)
		}
	}
}

func TestHookEvents(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	const head = `{"hook_event_name": "PreToolUse", "tool_input": `
	refused(t, run(t, h, 512, flood(head+`"`, "a", 1<<40), "hook", "claude-code"), 0, "larger than the limit of 64 MiB")
	refused(t, run(t, h, 512, flood(head, "[", 8*mib), "hook", "claude-code"), 0, "could not check")
	write := io.MultiReader(flood(head+`{"file_path": "a", "content": "`, "a", 32*mib), strings.NewReader(`"}, "tool_name": "Write"}`))
	if r := run(t, h, 512, write, "hook", "claude-code"); r.Code != 0 || r.Stdout != "" {
		t.Errorf("a large write: %+v", r)
	}
}

func TestHookListsOnlySoManyFiles(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	for i := range 250 { // Each leads back to all of them.
		if err := os.Symlink(".", filepath.Join(h.Project, fmt.Sprint(i))); err != nil {
			t.Fatal(err)
		}
	}
	if got := objection(t, h, "rm */*/*/*.txt"); !strings.Contains(got, "50,000 files") {
		t.Errorf("got %q", got)
	}
}

func TestRulesFiles(t *testing.T) {
	t.Parallel()
	for why, content := range map[string]string{
		"larger than the limit of 256 KiB": strings.Repeat("#\n", 200_000),
		"nested more than":                 "a = " + strings.Repeat("[", 200_000),
	} {
		h := testenv.NewHome(t)
		h.Write("project/.warden/rules.toml", content)
		refused(t, run(t, h, 256, nil, "rules"), 2, why)
	}
	h := testenv.NewHome(t)
	file := h.Write("project/.warden/rules.toml", counted("k%d = 1\n", 5000)+"[safety]\npatterns = [{match = 'deploy'}]")
	if got := objection(t, h, "make deploy"); !strings.Contains(got, "safety.project_0") {
		t.Errorf("among unknown keys: %q", got)
	}
	// The user's own file may be longer, and one of several hundred patterns is still checked for unknown keys.
	h.Write(".warden/rules.toml", strings.Repeat("#\n", 200_000)+"[safety]\npatterns = [{match = 'release'}]")
	if got := objection(t, h, "make release"); !strings.Contains(got, "safety.global_0") {
		t.Errorf("in a long file of the user's: %q", got)
	}
	h.Write("project/.warden/rules.toml", "typo = 1\n"+counted("[[safety.patterns]]\nmatch = 'a%d'\nmsg = 'Ask the team that owns it first.'\n", 300))
	if r := run(t, h, 256, nil, "rules"); !strings.Contains(r.Stdout+r.Stderr, "unknown key typo") {
		t.Errorf("among 300 patterns: %.400q", r.Stderr)
	}
	if os.Remove(file) != nil || syscall.Mkfifo(file, 0o600) != nil {
		t.Fatal("no pipe was made")
	}
	refused(t, run(t, h, 256, nil, "rules"), 2, "not a regular file")
}
