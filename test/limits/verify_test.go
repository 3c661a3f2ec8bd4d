//go:build linux

package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warden/internal/testenv"
)

// lister is a server whose tools are the page in tools.json. With an argument, its pages never end.
const lister = `
import json, sys
page = open("tools.json").read()
for request in map(json.loads, sys.stdin):
    result = {"initialize": '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}',
              "tools/list": '{"tools":[%s]%s}' % (page, ',"nextCursor":"x"' * len(sys.argv[1:]))}.get(request["method"])
    answer = '"result":' + result if result else '"error":{"code":-32601,"message":"unknown"}'
    if "id" in request:
        print('{"jsonrpc":"2.0","id":%s,%s}' % (json.dumps(request["id"]), answer), flush=True)
`

// numbered joins n copies of format, each with its index, by commas.
func numbered(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#N", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func nestedObject(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

// unfolding is a schema of under 3 KB whose references spell out millions of long paths.
func unfolding() string {
	var levels []string
	for i := range 12 {
		next := fmt.Sprintf(`{"$ref":"#/d/%d"}`, i+1)
		levels = append(levels, fmt.Sprintf(`{"properties":{"%s":%s,"b":%[2]s,"c":%[2]s}}`, strings.Repeat("a", 150), next))
	}
	return `{"items":{"$ref":"#/d/0"},"d":[` + strings.Join(levels, ",") + `]}`
}

func TestWhatAServerDeclares(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ why, tools, endless string }{
		{"limit of 256 pages", "", "endless"},
		{"limit of 100000 entries", strings.Repeat("1,", 4*mib) + "1", ""},
		{"deeper than the limit of 256", `{"name":"a","inputSchema":` + nestedObject(9000) + "}", ""},
		{"lock would be larger than the limit of 64 MiB", numbered(2000, `{"name":"t#N","inputSchema":`+unfolding()+"}"), ""},
		{"lock would be larger than the limit of 64 MiB", `{"name":"a","x":` + strings.Repeat("[", 250) + strings.Repeat("1,", mib) + "1" + strings.Repeat("]", 250) + "}", ""},
	} {
		h := testenv.NewHome(t)
		h.Write("project/tools.json", c.tools)
		h.Write("project/server.py", lister)
		refused(t, run(t, h, 384, nil, strings.Fields("pin -- python3 server.py "+c.endless)...), 2, c.why)
	}
}

func TestManyToolsThatAllChange(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("project/server.py", lister)
	for i, command := range []string{"pin", "check"} {
		h.Write("project/tools.json", numbered(10_000, fmt.Sprintf(`{"name":"t#N","description":"Version %d.","inputSchema":{}}`, i)))
		if r := run(t, h, 256, nil, command, "--", "python3", "server.py"); r.Code != i {
			t.Errorf("%s: exit %d: %.400s", command, r.Code, r.Stderr)
		}
	}
}

func TestALongKeyIsShownOnce(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("project/server.py", lister)
	h.Write("project/tools.json", `{"name":"a"}`)
	h.Warden("pin", "--", "python3", "server.py")
	h.Write("project/tools.json", `{"name":"a","x":{"`+strings.Repeat("k", mib/4)+`":{`+numbered(20_000, `"#N":1`)+"}}}")
	r := run(t, h, 256, nil, "check", "--", "python3", "server.py")
	if refused(t, r, 1, `"19999":1`); len(r.Stdout) > mib {
		t.Errorf("the report has %d bytes", len(r.Stdout))
	}
}

func TestLockFile(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	refused(t, run(t, h, 384, flood("{", " ", 1<<40), "lock", "rotate", "/dev/stdin"), 2, "larger than the limit of 64 MiB")
	refused(t, run(t, h, 192, flood("", "[", 8*mib), "lock", "rotate", "/dev/stdin"), 2, "deeper than the limit of 512")
	refused(t, run(t, h, 192, nil, "lock", "rotate", h.Write("empty.lock", `{"tools":[`+strings.Repeat("{},", 2*mib)+"{}]}")), 2, "not a lock")
}

func TestPinnedFolder(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	if err := os.Truncate(h.Write("project/large/data", ""), 2<<30); err != nil {
		t.Fatal(err)
	}
	// Each folder is linked twice from the one before, so that 16 of them make 65,000 entries.
	for i := range 16 {
		dir := filepath.Dir(h.Write(fmt.Sprintf("project/%d/file", i), ""))
		for _, name := range []string{"a", "b"} {
			if err := os.Symlink(fmt.Sprint("../", i+1), filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, folder := range []string{"large", "0"} {
		refused(t, run(t, h, 192, nil, "pin", "--skill", folder), 2, "limit of 20000 files or 1 GiB")
	}
}

func TestArgumentPolicy(t *testing.T) {
	t.Parallel()
	const paths = "version: 1\ndefaults: {filesystem_write: {allow_paths: [out/**]}}"
	for _, c := range []struct {
		policy, arguments, why string
		code                   int
	}{
		{"version: 1\ntools: {" + numbered(100_000, "t#N: {}") + "}", "{}", "limit of 20000 keys and values", 2},
		{"version: 1\ndefaults: &d {filesystem_read: {deny_paths: [" + numbered(3000, "p#N") + "]}}\ntools: {" + numbered(3000, "t#N: *d") + "}", "{}", "limit of 20000 keys and values", 2},
		{"version: 1\ndefaults: {filesystem_read: {deny_paths: [" + strings.Repeat("a*", mib) + "]}}", "{}", "larger than the limit of 256 KiB", 2},
		{paths, nestedObject(5000), "deeper than the limit of 64", 1},
		{paths, `{"path":"out/` + strings.Repeat("a/", 32<<10) + `"}`, "not a usable path", 1},
		{paths, `{"paths":[` + numbered(100, `"out/#N/`+strings.Repeat("a/", 16_000)+`"`) + "]}", "within the policy", 0},
	} {
		h := testenv.NewHome(t)
		sample := h.Write("call.json", `{"tool":"write_files","arguments":`+c.arguments+"}")
		refused(t, run(t, h, 256, nil, "policy", "eval", h.Write("policy.yaml", c.policy), sample), c.code, c.why)
	}
}

func TestTrace(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	refused(t, run(t, h, 384, flood(`{"id":1,"result":"`, "a", 1<<40), "inspect", "-"), 2, "a message is larger than the limit")
	refused(t, run(t, h, 192, flood(`{"id":1,"result":`, "[", 8*mib), "inspect", "-"), 2, "not valid JSON")
	reply := `{"id":"` + strings.Repeat("a", 64<<10) + `","result":{}}` + "\n"
	refused(t, run(t, h, 192, flood("", reply, int64(3000*len(reply))), "inspect", "-"), 0, "results inspected: 3000;")
	for _, c := range [][3]string{
		{"--inject-phrases", strings.Repeat("a b\n", mib), "limit of 5000 entries"},
		{"--inject-phrases", strings.Repeat("a ", mib), "limit of 1000 bytes"},
		{"--exfil-denylist", strings.Repeat("a.test\n", 2*mib), "limit of 1000000 entries"},
	} {
		refused(t, run(t, h, 256, nil, "inspect", os.DevNull, c[0], h.Write("list.txt", c[1])), 2, c[2])
	}
}
