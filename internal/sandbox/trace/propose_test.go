//go:build unix

package trace_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/sandbox/trace"
	"warden/internal/testenv"
)

// propose makes the files and a trace from lines of "use path", where a path that ends in ! is gone afterwards.
func propose(t *testing.T, lines string) string {
	h := testenv.Enter(t)
	log := filepath.Join(t.TempDir(), "trace.jsonl")
	r, err := trace.NewRecorder(log, "", "")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(lines, ",") {
		use, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name, gone := strings.CutSuffix(name, "!"); strings.HasSuffix(name, "/") {
			h.Write(name+"file", "")
		} else if !gone {
			h.Write(name, "")
		}
		if path := filepath.Join(h.Dir, strings.TrimSuffix(name, "!")); use != "has" {
			r.File(trace.Access{Call: "call", Path: path, Use: trace.Use(use)}, path)
		}
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	return describe(t, log)
}

func describe(t *testing.T, log string) string {
	p, err := trace.Propose(log)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, g := range p.Grants {
		if g.Value != "" {
			all = append(all, strings.TrimSpace(fmt.Sprint(strings.TrimPrefix(g.List, "filesystem."), " ", g.Value, " ", g.Comment)))
		}
	}
	return strings.Join(append(all, p.Withheld...), ", ")
}

func TestFolding(t *testing.T) {
	for lines, want := range map[string]string{
		"read a/1, read a/2":                                               "read ~/a/1, read ~/a/2",
		"read a/1, read a/2, read a/3":                                     "read ~/a",
		"read 1, read 2, read 3":                                           "read ~/1, read ~/2, read ~/3",
		"read a/1, read a/2, read a/3, has a/.env":                         "read ~/a/1, read ~/a/2, read ~/a/3",
		"read a/, has a/.env":                                              "read ~/a this also grants .env",
		"read a/node_modules/x/node_modules/y/i.js":                        "read ~/a/node_modules",
		"read v/lib/x.py, has v/pyvenv.cfg":                                "read ~/v",
		"look a/, look a/b/, read a/b/1, look c/":                          "read ~/a/b/1, read ~/c only looked at, never opened",
		"write a/1, read a/1":                                              "write ~/a/1",
		"has a/1, create a/tmp!, read a/1":                                 "write ~/a",
		"has a/1, mkdir a/b!, create a/b/c!":                               "write ~/a",
		"create notes.txt":                                                 "write ~/notes.txt",
		"create a/__pycache__/m.pyc, read a/m.py":                          "read ~/a/m.py",
		"create .cache/uv/ab/cd, create .npm/_logs/1":                      "write ~/.cache/uv, write ~/.npm",
		"create a/new, write a/.git/config":                                "write ~/a, ~/a/.git/config: other programs run what it says, so it is writable only if it is listed itself",
		"create lock!":                                                     "~/lock: it would take a grant of all of ~",
		"read ./":                                                          "~: it would take a grant of all of ~",
		"read .aws/credentials, look .aws/":                                "~/.aws/credentials: it may hold credentials",
		"read .config/warden/config.json":                                  "~/.config/warden/config.json: it is Warden's own",
		"read t/a/, read t/b/, read t/c/, read t/d/, read t/e/, read t/f/": "read ~/t",
	} {
		t.Run(lines, func(t *testing.T) {
			if got := propose(t, lines); got != want {
				t.Errorf("got %s\nwant %s", got, want)
			}
		})
	}
}

func TestTracesThatNameOnlyTheCall(t *testing.T) {
	h := testenv.Enter(t)
	var lines strings.Builder
	event := func(kind, action, resource string, allowed bool) {
		fmt.Fprintf(&lines, `{"timestamp":"2026-01-02T03:04:05Z","type":%q,"action":%q,"resource":%q,"allowed":%v}`+"\n\n", kind, action, resource, allowed)
	}
	event("file", "openat", h.Write("in/a", ""), true)
	event("file", "openat", h.Write("in/refused", ""), false)
	event("file", "unlinkat", h.Write("out/b", ""), true)
	event("file", "openat", "/usr/bin/env", true)
	event("file", "openat", "relative", true)
	event("network", "connect", "api.example.test:443", true)
	if got := describe(t, h.Write("trace.jsonl", lines.String())); got != "read ~/in/a, write ~/out, network.allow api.example.test:443" {
		t.Error(got)
	}
}
