package config_test

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/testenv"
)

const registryFile = ".config/warden/config.json"

func TestRegistryAsEditorsSaveIt(t *testing.T) {
	home := testenv.Enter(t)
	const clean = "{\n\"mcp_servers\": {\"a\": {\"command\": \"x\"}}\n}\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		home.Write(registryFile, text)
		if r, err := config.Load(); err != nil || r.Servers["a"].Command != "x" {
			t.Errorf("%q: %+v, %v", text, r, err)
		}
	}
}

func TestRegistryErrorsNameThePlace(t *testing.T) {
	home := testenv.Enter(t)
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n}": "config.json:2: not valid JSON",
		`{"mcp_servers": {"a": {"env": {"K": 31337}}}}`: "config.json:1: /mcp_servers/a/env/K must be a string",
		`{"mcp_servers": {"a": {}, "a": {}}}`:           "duplicate",
		`{"version": 2}`:                                "newer Warden",
		`[]`:                                            "the file must be an object",
	} {
		home.Write(registryFile, text)
		_, err := config.Load()
		if _, ok := errors.AsType[*config.InputError](err); !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "31337 ") {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	testenv.Enter(t)
	var wg sync.WaitGroup
	for n := range 20 {
		wg.Go(func() {
			entry := config.Entry{Name: strconv.Itoa(n), Server: config.Server{Command: "x"}}
			if err := config.Update(func(r *config.Registry) error { return r.Add(entry) }); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if r, err := config.Load(); err != nil || len(r.Servers) != 20 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestAnEmptyAllowListSurvivesAndAllowsNothing(t *testing.T) {
	home := testenv.Enter(t)
	home.Write(registryFile, `{"mcp_servers": {"none": {"allow_tools": []}, "some": {"allow_tools": ["*"], "deny_tools": ["admin*"]}}}`)
	if err := config.Update(func(*config.Registry) error { return nil }); err != nil {
		t.Fatal(err)
	}
	r, _ := config.Load()
	if some := r.Servers["some"]; r.Servers["none"].Offers("x") || !some.Offers("a/b") || some.Offers("admin/drop") {
		t.Errorf("%+v", r.Servers)
	}
}

func TestExpandVariables(t *testing.T) {
	testenv.Enter(t)
	t.Setenv("A", "${B}")
	t.Setenv("EMPTY", "")
	got, unset := config.Expand("${A} $A ${B} ${B:-x} ${EMPTY:-y} [${EMPTY}] ${open")
	if want := "${B} $A ${B} x y [] ${open"; got != want || !slices.Equal(unset, []string{"B"}) {
		t.Errorf("got %q, %v; want %q", got, unset, want)
	}
}

func TestAWorktreeBelongsToItsRepository(t *testing.T) {
	home := testenv.Enter(t)
	home.Write("project/.git/HEAD", "ref: refs/heads/main\n")
	home.Write("project/.git/worktrees/w/commondir", "../..\n")
	home.Write("w/.git", "gitdir: ../project/.git/worktrees/w\n")
	for _, file := range []string{"project/src/a", "w/src/a"} {
		if got := config.Project(filepath.Dir(home.Write(file, ""))); got != home.Project {
			t.Errorf("%s is in %s", file, got)
		}
	}
}

// FuzzRegistry checks that a registry is refused as bad input, or else survives being saved, unknown keys included.
func FuzzRegistry(f *testing.F) {
	f.Add(`{"mcp_servers": {"a": {"command": "${X:-x}", "allow_tools": [], "mine": 12345678901234567890}}, "skill_dirs": ["s"], "migrations": [{"id": "1"}], "note": null}`)
	f.Add("\ufeff" + `{"projects": {"/p": {"mcp_servers": {"b": {"url": "https://example.com", "ask_tools": ["*", "!a"]}}}}, "routing": {"rules": [{"when": {"extension": ["go"]}}]}}`)
	f.Setenv("WARDEN_CONFIG", filepath.Join(f.TempDir(), "config.json"))
	f.Fuzz(func(t *testing.T, text string) {
		if err := durable.WriteCache(config.RegistryPath(), []byte(text)); err != nil {
			t.Fatal(err)
		}
		before, err := config.Load()
		if _, isInput := errors.AsType[*config.InputError](err); isInput {
			return
		} else if err = cmp.Or(err, config.Update(func(*config.Registry) error { return nil })); err != nil {
			t.Fatal(err)
		}
		before.Version = 1
		saved := func(r *config.Registry) string {
			return string(testenv.Must(json.Marshal(r, json.Deterministic(true))))
		}
		if after := testenv.Must(config.Load()); saved(after) != saved(before) {
			t.Fatalf("%s became %s", saved(before), saved(after))
		}
	})
}
