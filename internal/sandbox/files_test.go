package sandbox_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

func fileProperties() []property {
	return []property{
		{"a read grant reads and no more", func(w *world) {
			if got := w.allowed("all", "read", "in/note", "then", "list", "in"); got != "readable" {
				w.Fatalf("read %q", got)
			}
			attempts := []string{
				"write in/note", "write in/new", "truncate in/note", "remove in/note", "mkdir in/dir", "rename in/note in/other",
				"rename in/note out/note", "link in/note out/link", "chmod in/note", "fchmod in/note", "touch in/note",
			}
			w.blockedEach(attempts...)
			for _, attempt := range attempts {
				w.expect(w.free(strings.Fields(attempt)...), 0, "")
				w.reset()
			}
		}},
		{"a write grant persists", func(w *world) {
			w.allowed(strings.Fields("all write out/a then mkdir out/dir then rename out/a out/dir/b then remove out/kept then chmod out/dir/b then fchmod out/dir/b then touch out/dir/b")...)
			info, err := os.Stat(w.path("out/dir/b"))
			if err != nil || w.Read("project/out/dir/b") != "changed" || info.ModTime().Unix() != 1e9 {
				w.Fatalf("out/dir/b: %v, %v", info, err)
			}
		}},
		{"an ungranted file is out of reach", func(w *world) {
			w.Write("project/in2/key", decoy)
			attempts := []string{
				"read private/key", "read in/../private/key", "read in2/key", "read out/shortcut", "list private", "write private/key", "write out/shortcut",
				"write new", "truncate private/key", "remove private/key", "link private/key out/link", "rename private/key out/key",
				"chmod private/key", "chmod out/shortcut", "touch private/key",
			}
			w.must(os.Symlink(w.path("private/key"), w.path("out/shortcut")))
			w.blockedEach(attempts...)
			for _, attempt := range attempts {
				w.expect(w.free(strings.Fields(attempt)...), 0, "")
				w.reset()
				w.must(os.Symlink(w.path("private/key"), w.path("out/shortcut")))
			}
		}},
		{"an ungranted file seems not to exist", func(w *world) {
			w.denied("stat", "private/key")
			w.expect(w.confined("read", "private/key"), 1, "no such file")
		}},
		{"read inside write stays read-only", func(w *world) {
			w.Write("project/out/deep/fixed/file", "fixed")
			w.policy("filesystem: {read: [out/deep/fixed, out], write: [out]}")
			w.allowed("all", "write", "out/deep/new", "then", "read", "out/deep/fixed/file")
			w.denied("write", "out/deep/fixed/file")
			w.denied("rename", "out/deep", "out/aside")
		}},
		{"start-up files inside a write grant stay read-only", func(w *world) {
			for _, name := range []string{".git/hooks/pre-commit", ".git/config", ".git/index", ".claude/settings.json", ".mcp.json", ".warden/rules.toml"} {
				w.Write("project/out/"+name, "as it was")
			}
			w.allowed("all", "write", "out/.git/index", "then", "write", "out/.git/new", "then", "read", "out/.git/config", "then", "write", "out/new")
			w.blockedEach("write out/.git/hooks/pre-commit", "write out/.git/hooks/post-merge", "write out/.git/config", "rename out/.git/new out/.git/config",
				"rename out/.git out/aside", "write out/.claude/settings.local.json", "remove out/.mcp.json", "write out/.warden/rules.toml")
			w.policy("filesystem: {write: [out, out/.git, out/.mcp.json]}")
			w.allowed("all", "write", "out/.git/hooks/post-merge", "then", "rename", "out/.git/new", "out/.git/config", "then", "write", "out/.mcp.json")
			w.denied("write", "out/.warden/rules.toml")
		}},
		{"write inside read, single files, links and spaces", func(w *world) {
			w.Write("project/in/cache/old", "")
			w.Write("project/private/one file", "")
			w.Write("elsewhere/data", "far")
			w.must(os.Symlink(filepath.Join(w.Dir, "elsewhere"), w.path("link")))
			w.policy("filesystem: {read: [in, link, absent], write: [in/cache, ~/project/private/one file, made/here]}")
			w.expect(w.confined("all", "write", "in/cache/new", "then", "write", "private/one file", "then", "read", "link/data", "then", "write", "made/here/x"), 0, "absent does not exist")
			w.denied("read", "private/key")
			w.denied("write", "in/note")
		}},
		{"a planted link does not widen the next run", func(w *world) {
			w.policy("filesystem: {read: [out/later], write: [out]}")
			w.allowed("symlink", w.path("private"), "out/later")
			w.expect(w.confined("read", "out/later/key"), 2, "a link that the sandbox could change")
		}},
		{"Warden's files cannot be granted", func(w *world) {
			w.allowed("exit", "0")
			w.denied("read", "../.local/state/warden/audit.jsonl")
			w.denied("write", "policy.yaml")
			w.policy("filesystem: {read: [~/.local/state/warden]}")
			w.expect(w.confined("exit", "0"), 2, "Warden keeps its own files there")
		}},
		{"Warden's files are out of reach inside a grant", func(w *world) {
			w.Write(".config/warden/config.json", "{}")
			w.policy("filesystem: {write: [~]}")
			w.allowed("all", "write", "../anything", "then", "read", "policy.yaml")
			attempts := []string{
				"read ../.local/state/warden/audit.jsonl", "write ../.local/state/warden/audit.jsonl", "list ../.config/warden", "write ../.config/warden/config.json",
				"write ../.warden/rules.toml", "rename ../.local ../aside", "write policy.yaml", "remove policy.yaml", "rename ../project ../moved",
			}
			w.blockedEach(attempts...)
			for _, attempt := range attempts {
				w.expect(w.free(strings.Fields(attempt)...), 0, "")
			}
		}},
		{"a link to the policy cannot be replaced inside a grant", func(w *world) {
			w.Write("project/rules/real.yaml", "filesystem: {write: [~/project]}")
			w.must(os.Remove(w.path("policy.yaml")))
			w.must(os.Symlink("rules/real.yaml", w.path("policy.yaml")))
			w.blocked("write", "policy.yaml")
			w.blocked("rename", "rules", "aside")
			w.denied("remove", "policy.yaml")
		}},
		{"scratch is private and nothing is left behind", func(w *world) {
			before := w.snapshot()
			path := w.allowed("scratch", filepath.Base(programs)+"-scratch")
			if _, err := os.Stat(path); err == nil || w.snapshot() != before {
				w.Fatalf("%s, or something in the project, is left", path)
			}
			w.must(os.Remove(w.expect(w.free("scratch", fmt.Sprintf("probe-%x", sha256.Sum256([]byte(w.Dir)))), 0, "")))
		}},
		{"only listed variables arrive", func(w *world) {
			w.Env = append(w.Env, "LISTED=a b", "NAMED=c")
			w.policy("env: {allow: [LISTED, UNSET]}")
			w.flags = []string{"--env", "NAMED"}
			env := w.allowed("env")
			if !strings.Contains(env, "LISTED=a b\n") || !strings.Contains(env, "NAMED=c\n") || strings.Contains(env, decoy) || strings.Contains(env, "UNSET") {
				w.Fatalf("the environment is\n%s", env)
			}
			w.expect(w.free("env"), 0, decoy)
			w.flags = []string{"--env", "DECOY", "--dry-run"}
			if shown := w.allowed("env") + w.expect(w.wardenCommand("logs"), 0, ""); strings.Contains(shown, decoy) {
				w.Fatalf("a value is shown:\n%s", shown)
			}
		}},
		{"a bad policy or digest starts nothing", func(w *world) {
			w.flags = []string{"--policy-sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(grants)))}
			w.allowed("exit", "0")
			for policy, complaint := range map[string]string{grants + "# edited": "changed since it was pinned", grants + "limits: {cpu: 1}": `policy.yaml:2: unknown key "cpu"`} {
				w.policy("%s", policy)
				w.expect(w.confined("write", "out/marker"), 2, complaint)
			}
			if _, err := os.Stat(w.path("out/marker")); err == nil {
				w.Fatal("the command ran")
			}
		}},
		{"blocked files are logged live and once", func(w *world) {
			w.Write("project/private/linked", decoy)
			w.must(os.Symlink("../private/linked", w.path("in/link")))
			w.flags = []string{"--name", "notes"}
			server := w.start(w.confined("script"))
			for _, attempt := range []string{"read private/key", "read private/key", "read in/absent", "read private/absent", "read in/link", "write in/new"} {
				if server.works(attempt) {
					w.Fatalf("%s worked", attempt)
				}
			}
			if e := w.loggedOnce("file", "new"); !strings.HasSuffix(e.Remedy, `filesystem: {write: ["~/project/in"]}`) {
				w.Fatalf("%+v", e)
			}
			if e := w.loggedOnce("file", "key"); e.Allowed || e.Server != "notes" || !strings.HasSuffix(e.Remedy, `filesystem: {read: ["~/project/private/key"]}`) {
				w.Fatalf("%+v", e)
			}
			if w.loggedOnce("file", "linked"); len(w.events("file", "")) != 3 {
				w.Fatalf("more was logged: %+v", w.events("file", ""))
			}
		}},
		{"logging can be limited to writes", func(w *world) {
			w.policy("filesystem: {read: [in], log: writes}")
			w.blocked("read", "private/key")
			w.blocked("write", "in/note")
			if w.loggedOnce("file", "note"); len(w.events("file", "key")) > 0 {
				w.Fatal("the read was logged")
			}
		}},
		{"concurrent runs log whole lines, shown safely", func(w *world) {
			const name = "private/a\x1b[2Jb"
			w.Write("project/"+name, decoy)
			var runs sync.WaitGroup
			for range 6 {
				cmd := w.confined("read", name)
				runs.Go(func() { _ = cmd.Run() })
			}
			runs.Wait()
			if shown := w.expect(w.wardenCommand("logs"), 0, "<U+001B>"); strings.Contains(shown, "\x1b") || len(w.events("file", "private")) != 6 {
				w.Fatalf("the log shows %q", shown)
			}
		}},
	}
}
