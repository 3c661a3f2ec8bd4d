package lock

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/guard/digest"
	"warden/internal/guard/surface"
	"warden/internal/testenv"
)

// parseSurface reads a surface as a server with a pageSize would send it.
func parseSurface(text string) *surface.Surface {
	s := testenv.Must(func() (s *surface.Surface, err error) { return s, json.Unmarshal([]byte(text), &s) }())
	for _, list := range s.Lists() {
		first := len(*list.Entries)
		if size := gjson.Get(text, "pageSize"); size.Exists() {
			first = min(first, int(size.Int()))
		}
		s.FirstPage = append(s.FirstPage, first)
	}
	return s
}

// A recording is one run of mcp-warden.
type recording struct {
	dir           string
	before, after *surface.Surface
	server        config.Server
	verdict       gjson.Result
}

func recordings(t *testing.T, run func(*testing.T, recording)) {
	files := testenv.Must(filepath.Glob("testdata/*/expected.json"))
	if len(files) == 0 {
		t.Fatal("no recordings")
	}
	for _, file := range files {
		r := recording{dir: filepath.Dir(file), verdict: gjson.ParseBytes(testenv.Must(os.ReadFile(file)))}
		r.before = parseSurface(string(testenv.Must(os.ReadFile(filepath.Join(r.dir, "before.json")))))
		r.after = parseSurface(string(testenv.Must(os.ReadFile(filepath.Join(r.dir, "after.json")))))
		for _, word := range r.verdict.Get("argv").Array() {
			r.server.Args = append(r.server.Args, word.Str)
		}
		r.server.Command, r.server.Args = r.server.Args[0], r.server.Args[1:]
		t.Run(filepath.Base(r.dir), func(t *testing.T) { run(t, r) })
	}
}

func (r recording) lock() *Lock { return testenv.Must(Read(filepath.Join(r.dir, "warden.lock"))) }

func TestDigestsAreThoseOfTheOriginal(t *testing.T) {
	recordings(t, func(t *testing.T, r recording) {
		old := r.lock()
		live := testenv.Must(old.live(config.Server{Command: old.Server.Command, Args: old.Server.Args}, r.before))
		if live.Overall != old.Overall {
			t.Errorf("overall digest differs; entries (-theirs +ours):\n%s", cmp.Diff(digest.Canonical(testenv.Must(json.Marshal(old.Entries))), digest.Canonical(testenv.Must(json.Marshal(live.Entries)))))
		}
		if err := old.Intact(); err != nil {
			t.Error(err)
		}
	})
}

func TestOldLocksKeepTheirVerdicts(t *testing.T) {
	recordings(t, func(t *testing.T, r recording) {
		if r.verdict.Get("exit_code").Int() == 2 || filepath.Base(r.dir) == "blind-duplicate-name" {
			return // The original failed, or let one tool hide behind another.
		}
		old := r.lock()
		var got, want []string
		for _, d := range Drift(old, testenv.Must(old.live(r.server, r.after))) {
			severity := d.Severity
			if slices.Contains([]string{"description-modified", "schema-cosmetic-modified", "prompt-modified", "resource-modified"}, d.DriftClass()) && severity == finding.High {
				severity = finding.Low // as the original rates changed text
			}
			got = append(got, d.RuleID+" "+string(severity)+" "+d.Target+" "+d.Detail)
		}
		for _, d := range r.verdict.Get("drift").Array() {
			want = append(want, d.Get("rule_id").Str+" "+d.Get("severity").Str+" "+d.Get("target").Str+" "+d.Get("detail").Str)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestNewLocksSeeAllThatOldOnesDoAndMore(t *testing.T) {
	recordings(t, func(t *testing.T, r recording) {
		theirs := r.lock().Server
		old := reread(testenv.Must(New(config.Server{Command: theirs.Command, Args: theirs.Args}, r.before)))
		live, err := old.live(r.server, r.after)
		if duplicate := filepath.Base(r.dir) == "blind-duplicate-name"; duplicate != (err != nil) {
			t.Fatalf("error: %v", err)
		} else if duplicate {
			return
		}
		drift := Drift(old, live)
		if want := r.verdict.Get("exit_code").Int() != 0 || r.verdict.Get("should").Str == "drift"; want != (len(drift) > 0) {
			t.Errorf("drift is %v, want any: %v", drift, want)
		}
	})
}

// No lock of level 2 was recorded, so one is made by its rule: it has outlines, which do not follow $ref.
func TestLevel2(t *testing.T) {
	const tools = `{"tools":[{"name":"a","inputSchema":{"properties":{"x":{"$ref":"#/$defs/x"},"y":{"enum":[1]}},"$defs":{"x":{"enum":["p"]}}}}]}`
	server := config.Server{Command: "server"}
	old := testenv.Must((&Lock{Level: 2}).live(server, parseSurface(tools)))
	old.sent = nil
	if outline := string(old.Tools[0].Skeleton); !strings.Contains(outline, "[1]") || strings.Contains(outline, `"p"`) {
		t.Errorf("the outline is %s", outline)
	}
	for now, want := range map[string]bool{
		tools: false, strings.Replace(tools, "[1]", "[1,2]", 1): true, strings.Replace(tools, `"p"`, `"q"`, 1): true,
	} {
		if drift := Drift(old, testenv.Must(old.live(server, parseSurface(now)))); (len(drift) > 0) != want {
			t.Errorf("%s: drift is %v", now, drift)
		}
	}
}

func reread(l *Lock) *Lock { return testenv.Must(Parse("warden.lock", testenv.Must(l.Marshal()))) }

func TestCopiesInOldLocks(t *testing.T) {
	const a, b = `{"name":"t","description":"A","inputSchema":{}}`, `{"name":"t","description":"B","inputSchema":{}}`
	for _, c := range [][3]string{
		{a + "," + b, a + "," + b, ""},
		{a + "," + b, b + "," + a, "unapproved-change:high description-modified:high"},
		{a, a + "," + a, "unapproved-change:high"},
	} {
		old := testenv.Must((&Lock{Level: 3}).live(config.Server{Command: "s"}, parseSurface(`{"tools":[`+c[0]+`]}`)))
		old.Approve("someone", "")
		if got := check(old, `{"tools":[`+c[1]+`]}`); got != c[2] {
			t.Errorf("%s to %s: %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestOldLocksSeeWhatTheirMakerSaw(t *testing.T) {
	const a, b, odd = `{"name":"a","inputSchema":{}}`, `{"name":"b","inputSchema":{}}`, `{"name":"odd"}`
	tools := func(page int, entries ...string) string {
		return fmt.Sprintf(`{"pageSize":%d,"tools":[%s]}`, page, strings.Join(entries, ","))
	}
	for _, c := range []struct{ version, before, after, want string }{
		{"1.1.0", tools(2, a, b), tools(1, a, b), "tool-removed:medium"},
		{"1.2.0", tools(2, a, b), tools(1, a, b), ""},
		{"1.1.0", tools(1, a), tools(1, a, odd), ""},
		{"1.1.0", tools(3, a, b), tools(3, a, b, odd), "tool-removed:medium tool-removed:medium"},
		{"1.1.0", tools(1, a), tools(1, `{"name":"a"}`), "tool-removed:medium"},
		{"1.1.0", `{}`, `{"resources":[{"uri":"a:b","name":"b"},{"uri":"a:c"}]}`, ""},
	} {
		old := testenv.Must((&Lock{Level: 3}).live(config.Server{Command: "s"}, parseSurface(c.before)))
		old.Version = c.version
		if got := check(old, c.after); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	live := testenv.Must((&Lock{Level: 3}).live(config.Server{}, parseSurface(tools(2, a, odd))))
	if len(live.Findings) != 1 || live.Findings[0].Target != "tools/odd" {
		t.Errorf("the cause is not named: %v", live.Findings)
	}
}

func TestDetailsAreCutAndRedacted(t *testing.T) {
	tool := func(ref string) *surface.Surface {
		return parseSurface(`{"tools":[{"name":"a","inputSchema":{"$ref":"` + ref + `"}}]}`)
	}
	old := testenv.Must((&Lock{Level: 3}).live(config.Server{}, tool(strings.Repeat("é", 41))))
	drift := Drift(old, testenv.Must(old.live(config.Server{}, tool("ApiKey"))))
	if want := "$ref " + strings.Repeat("é", 40) + "…→<redacted>"; len(drift) != 1 || drift[0].Detail != want {
		t.Errorf("got %v, want %q", drift, want)
	}
}
