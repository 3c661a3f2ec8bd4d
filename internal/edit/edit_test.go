package edit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"warden/internal/config"
	"warden/internal/testenv"
)

type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// ordinary changes one server, removes another and adds a hook.
func ordinary(path string) *Plan {
	p := &Plan{Kind: "test"}
	f := testenv.Must(p.Open(path))
	f.Set(server{"warden", []string{"serve"}}, "servers", "a")
	f.Set(nil, "servers", "b")
	f.Append("hook", "hooks", "Start")
	return p
}

var layouts = []struct{ name, before, after string }{
	{"plain.json", `{
    "servers": {
        "a": {
            "command": "x",
            "env": {"K": "v"}
        },
        "b": {"command": "y"}
    },
    "mine": 12345678901234567890
}
`, `{
    "servers": {
        "a": {
            "command": "warden",
            "args": [
                "serve"
            ]
        }
    },
    "mine": 12345678901234567890,
    "hooks": {
        "Start": [
            "hook"
        ]
    }
}
`},
	{"compact.json", `{"servers":{"b":{},"a":{"command":"x","args":[]}},"mine":1,"hooks":{"Start":["own"]}}`,
		`{"servers":{"a":{"command":"warden","args":["serve"]}},"mine":1,"hooks":{"Start":["own", "hook"]}}`},
	{"comments.json", `// top
{
	"servers": {
		"b": {"command": "y"},
		"a": {
			"command": /* why, */ "x", // note
			"args": ["serve"],
		},
	},
	"mine": 1, // last
	"hooks": {"Start": ["own"]} // really
} // end`, `// top
{
	"servers": {
		"a": {
			"command": /* why, */ "warden", // note
			"args": ["serve"],
		},
	},
	"mine": 1, // last
	"hooks": {"Start": ["own", "hook"]} // really
} // end`},
	{"tables.toml", `mine = 1 # mine

[servers.b]
# about b
command = "y"

# about a
[servers.a]
command = 'x' # note

[servers.a.env]
K = "v"

[other]
n = nan
`, `mine = 1 # mine

# about a
[servers.a]
command = "warden" # note
args = ["serve"]

[other]
n = nan

[hooks]
Start = ["hook"]
`},
	{"dotted.toml", `mine = 1
hooks.Start = [
  "own",
]
[servers]
a.command = "x"
b = { command = "y" }
`, `mine = 1
hooks.Start = ["own", "hook"]
[servers]
a.command = "warden"
a.args = ["serve"]
`},
}

func TestLayoutSurvives(t *testing.T) {
	savings := map[string]func(string) string{
		"as is":   func(s string) string { return s },
		"windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	}
	for _, c := range layouts {
		for how, saved := range savings {
			t.Run(c.name+" "+how, func(t *testing.T) {
				h := testenv.Enter(t)
				path := h.Write(c.name, saved(c.before))
				m := testenv.Must(ordinary(path).Apply())
				if d := cmp.Diff(saved(c.after), h.Read(c.name)); d != "" {
					t.Fatal(d)
				}
				if !ordinary(path).Empty() {
					t.Error("a second plan has changes")
				}
				testenv.Must(m.Undo())
				if d := cmp.Diff(saved(c.before), h.Read(c.name)); d != "" {
					t.Fatal(d)
				}

				// Now with an edit by the user in between.
				m = testenv.Must(ordinary(path).Apply())
				edited := strings.NewReplacer("mine = 1", "mine = 2", `"mine": 1`, `"mine": 2`, `"mine":1`, `"mine":2`)
				h.Write(c.name, edited.Replace(h.Read(c.name)))
				if kept := testenv.Must(m.Undo()); kept != nil {
					t.Error(kept)
				}
				want := testenv.Must(Read(h.Write("want-"+c.name, edited.Replace(c.before))))
				if got := testenv.Must(Read(path)); !Same(got.Get(), want.Get()) || strings.Count(string(got.text), "about") != strings.Count(c.before, "about") {
					t.Errorf("after undo:\n%s", got.text)
				}
			})
		}
	}
}

func TestUndoKeepsWhatTheUserChanged(t *testing.T) {
	h := testenv.Enter(t)
	path := h.Write("c.json", `{"servers": {"a": {"command": "x", "env": {"K": "v"}}, "b": {}}}`)
	m := testenv.Must(ordinary(path).Apply())
	h.Write("c.json", `{"servers": {"a": {"command": "warden", "args": ["serve"], "timeout": 5}, "b": {"command": "new"}}, "hooks": {"Start": ["hook", "own"]}}`)
	kept := testenv.Must(m.Undo())
	want := `{"servers": {"a": {"command": "x", "env": {"K": "v"}, "timeout": 5}, "b": {"command": "new"}}, "hooks": {"Start": ["own"]}}`
	if got := h.Read("c.json"); got != want || len(kept) != 2 || !strings.Contains(kept[0], "servers.b") {
		t.Errorf("got %s, kept %q", got, kept)
	}
}

func TestBadFilesNameTheirLine(t *testing.T) {
	h := testenv.Enter(t)
	for name, content := range map[string]string{
		"cut.json": "{\n\"a\": SECRET", "twice.json": "{\"a\": 1,\n\"a\": 2}", "bad.toml": "a = 1\nb = SECRET\n",
	} {
		_, err := Read(h.Write(name, content))
		if input, ok := errors.AsType[*config.InputError](err); !ok || input.Line != 2 || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLinksAndModesSurvive(t *testing.T) {
	h := testenv.Enter(t)
	history := `{"history": "` + strings.Repeat(`half a pair \ud83d `, 600_000) + `"}`
	real, link := h.Write("dotfiles/c.json", history), filepath.Join(h.Dir, "c.json")
	if err := errors.Join(os.Symlink("dotfiles/c.json", link), os.Chmod(real, 0o640)); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	m := testenv.Must(ordinary(link).Apply())
	if testenv.Must(os.Lstat(link)).Mode()&fs.ModeSymlink == 0 || testenv.Must(os.Stat(real)).Mode().Perm() != 0o640 || !strings.Contains(h.Read("dotfiles/c.json"), "warden") {
		t.Error("the link or the mode is gone")
	}
	if testenv.Must(m.Undo()); h.Read("c.json") != history {
		t.Error("the bytes differ")
	}
}

func TestALargeMemberCanBeChangedToo(t *testing.T) {
	h := testenv.Enter(t)
	large := `"history": {/* kept */ "old": "` + strings.Repeat("x", asideFrom) + `"`
	p := ordinary(h.Write("c.json", `{"servers": {}, `+large+`}}`))
	f := testenv.Must(p.Open(filepath.Join(h.Dir, "c.json")))
	size := p.Size()
	if f.Remove("absent", "history", "list"); p.Size() != size {
		t.Error("a change that changes nothing is in the plan")
	}
	f.Set(1, "history", "new")
	m := testenv.Must(p.Apply())
	h.Write("c.json", h.Read("c.json")+"\n")
	if !strings.Contains(h.Read("c.json"), large+`, "new": 1}`) {
		t.Errorf("%.200s", h.Read("c.json"))
	}
	if testenv.Must(m.Undo()); h.Read("c.json") != `{"servers": {}, `+large+"}}\n" {
		t.Errorf("after undo: %.200s", h.Read("c.json"))
	}
}

func TestACopiedFolderKeepsItsModes(t *testing.T) {
	h := testenv.Enter(t)
	secret, to := h.Write("from/token", "x"), filepath.Join(h.Dir, "to")
	if err := errors.Join(os.Chmod(secret, 0o600), copyFolder(filepath.Dir(secret), to)); err != nil {
		t.Fatal(err)
	}
	if got, want := testenv.Must(os.Stat(filepath.Join(to, "token"))).Mode(), testenv.Must(os.Stat(secret)).Mode(); got != want {
		t.Errorf("%v became %v", want, got)
	}
}

func TestAnotherWriterLosesNothing(t *testing.T) {
	h := testenv.Enter(t)
	p := ordinary(h.Write("c.json", `{"starts": 0}`))
	starts := 0
	step = func() { // The manifest is saved between reading the file and replacing it.
		if starts++; starts <= 3 {
			h.Write("c.json", fmt.Sprintf(`{"starts": %d}`, starts))
		}
	}
	defer func() { step = func() {} }()
	testenv.Must(p.Apply())
	if got := h.Read("c.json"); !strings.Contains(got, `"starts": 3`) || !strings.Contains(got, "warden") {
		t.Error(got)
	}
}

func snapshot(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		files = append(files, path+":"+string(data))
		return nil
	})
	return files
}

func TestStoppingAtAnyStepLosesNothing(t *testing.T) {
	defer func() { step = func() {} }()
	for stopAt, stopped := 1, true; stopped; stopAt++ {
		h := testenv.Enter(t)
		h.Write("project/skills/pdf/SKILL.md", "body")
		p := ordinary(h.Write("project/c.json", layouts[0].before))
		p.Move(filepath.Join(h.Project, "skills/pdf"), filepath.Join(h.Project, "moved/skills/pdf"))
		p.Block(h.Write("project/notes.md", "mine"), "<begin>\ntext\n<end>")
		p.Line(filepath.Join(h.Project, ".gitignore"), "x")
		p.Write(filepath.Join(h.Project, "new/own.txt"), []byte("own"), 0o600)
		before, steps := snapshot(h.Project), 0
		step = func() {
			if steps++; steps == stopAt {
				panic("killed")
			}
		}
		func() {
			defer func() { stopped = recover() != nil }()
			testenv.Must(testenv.Must(p.Apply()).Undo())
		}()
		testenv.Must(Recover())
		for _, m := range testenv.Must(Manifests()) { // It stopped between applying and undoing.
			testenv.Must(m.Undo())
		}
		if after := snapshot(h.Project); !slices.Equal(before, after) {
			t.Fatalf("stopped at step %d: %s", stopAt, cmp.Diff(before, after))
		}
		if !stopped && stopAt < 15 {
			t.Fatalf("only %d steps", stopAt)
		}
	}
}

func TestBlocks(t *testing.T) {
	const block = "<b>\nnew\n<e>"
	for _, c := range []struct{ before, with, without string }{
		{"", "<b>\nnew\n<e>\n", ""},
		{"mine", "mine\n\n<b>\nnew\n<e>\n", "mine\n"},
		{"a\r\n\r\n<b>\r\nold\r\n<e>\r\n\r\nz\r\n", "a\r\n\r\n<b>\r\nnew\r\n<e>\r\n\r\nz\r\n", "a\r\nz\r\n"},
	} {
		h := testenv.Enter(t)
		path := h.Write("x.md", c.before)
		add, remove := &Plan{}, &Plan{}
		add.Block(path, block)
		testenv.Must(add.Apply())
		with := h.Read("x.md")
		remove.RemoveBlock(path, "<b>", "<e>")
		testenv.Must(remove.Apply())
		if without := h.Read("x.md"); with != c.with || without != c.without {
			t.Errorf("%q became %q, then %q", c.before, with, without)
		}
	}
}

func TestBytesOutsideTheEncodingAreNotReplaced(t *testing.T) {
	p := &Plan{}
	p.Block(testenv.Enter(t).Write("x.md", "\xef\xbb\xbfcaf\xe9\n"), "<b>\n<e>")
	if _, err := p.Apply(); err == nil || !strings.Contains(err.Error(), "x.md") {
		t.Errorf("got %v", err)
	}
}

// FuzzEdited checks that validating part of a text agrees with validating all of it.
func FuzzEdited(f *testing.F) {
	const text = `{"a": {"b": [1, {"c": 2}], "d": {}}, "e": {"f": {"g": "h"}}}`
	for at := range len(text) {
		for _, insert := range []string{"", "7", `"b": 1, `, `}, "z": {`, "]"} {
			f.Add(text, uint8(at), uint8(at%3), insert)
		}
	}
	f.Fuzz(func(t *testing.T, text string, at, cut uint8, insert string) {
		before, err := parseJSON("", []byte(text))
		if err != nil || int(at)+int(cut) > len(text) {
			return
		}
		keys := [][]string{{"a", "b"}, {"a", "d", "x"}, {"e", "f", "g"}}
		for _, key := range keys {
			before.get(key)
		}
		got := before.edited(splice(before.text, int(at), int(at)+int(cut), []byte(insert)))
		if got == nil {
			return
		}
		want, err := parseJSON("", got.text)
		if err != nil {
			t.Fatalf("%s was taken for valid: %v", got.text, err)
		}
		for _, key := range keys {
			a, _ := got.walk(key)
			if b, _ := want.walk(key); !cmp.Equal(a, b, cmp.AllowUnexported(a)) {
				t.Fatalf("%s at %s: %+v, not %+v", got.text, key, a, b)
			}
		}
	})
}

// FuzzSplice checks that a change has exactly its meaning, and that undoing it restores the meaning.
func FuzzSplice(f *testing.F) {
	for _, c := range layouts {
		for _, key := range []string{"servers/a", "servers/a/env/K", "servers/c/d", "mine", "hooks/Start"} {
			f.Add(c.before, strings.HasSuffix(c.name, ".toml"), key, uint8(len(key)))
		}
	}
	usual := asideFrom
	defer func() { asideFrom = usual }()
	f.Fuzz(func(t *testing.T, content string, isTOML bool, path string, pick uint8) {
		asideFrom = 1 + int(pick)
		d := &Doc{Path: map[bool]string{true: "f.toml"}[isTOML], text: []byte(content)}
		key := strings.Split(strings.ToValidUTF8(path, ""), "/")
		if d.parse() != nil || len(key) > 8 {
			return
		}
		if whole := d.Get(); whole != nil && !whole.IsValid(lenient()) {
			t.Fatal("it was taken for valid")
		}
		c := &Change{Op: OpSet, Key: key, Old: Value(d.Get(key...)), New: Value([]any{nil, "x\n", []int{1}, server{Command: "y"}}[pick%4])}
		others := With(d.Get(), key[0], nil)
		if err := c.apply(d); err != nil {
			if !strings.Contains(err.Error(), "must be") {
				t.Fatal(err)
			}
			return
		}
		saved := &Doc{Path: d.Path, text: testenv.Must(d.Bytes())}
		if saved.parse() != nil || !Same(saved.Get(key...), c.New) || !Same(With(saved.Get(), key[0], nil), others) {
			t.Fatalf("after the change:\n%s", saved.text)
		}
		if _, err := c.undo(d); err == nil && !Same(d.Get(key...), c.Old) && !isTOML {
			t.Fatalf("after undo:\n%s", d.text)
		}
	})
}
