package inspect

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/mcp"
	"warden/internal/scan"
	"warden/internal/testenv"
)

func inspector(t testing.TB, found func(finding.Record)) *Inspector {
	scanner, err := scan.New(scan.Options{AuditOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	return &Inspector{Scanner: scanner, Found: found}
}

func TestRepliesArePairedWithRequests(t *testing.T) {
	const trace = "\ufeff" + `{"id":"\u0061","method":"tools/call","params":{"name":"first"}}
{"direction":"s2c","frame":{"id":"a","method":"roots/list"}}
{"direction":"c2s","frame":{"id":"a","result":{"x":"\u0007"}}}

{"direction":"s2c","frame":{"id":"a","error":{"message":"\u0007` + "\u2028" + `"}},"at":{}}
[{"id":1,"method":"resources/read","params":{"uri":"a:b"}},{"id":2,"method":"tools/list"}]
{"id":2,"result":{"x":"\u0007"}}
{"frame":{"id":1,"result":{"x":"\u0007"}},"direction":"s2c"}
{"jsonrpc":"2.0","id":9,"result":{"x":"\u0007","x":1}}`
	var got []string
	in := inspector(t, func(r finding.Record) { got = append(got, fmt.Sprint(r.Line, " ", r.RuleID, " ", r.Target)) })
	if err := in.Read("trace", strings.NewReader(strings.ReplaceAll(trace, "\n", "\r\n"))); err != nil {
		t.Fatal(err)
	}
	const want = "5 WRD-RES-ANSI tools/first, 8 WRD-RES-ANSI resources/a:b, 9 WRD-RES-FRAME-ERROR messages, 9 WRD-RES-ANSI messages"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

// A trace is read to its end or refused at one of its lines, findings come in order, and what came before hides no reply.
func FuzzTrace(f *testing.F) {
	f.Add(`{"direction":"c2s","frame":{"id":1,"method":"tools/call","params":{"name":"a"}}}` + "\n" + `{"direction":"s2c","frame":{"id":1.0,"result":{"a":"\u001b"}}}`)
	f.Add(`[{"id":"a","method":"tasks/get"},{"id":"a","error":{}}]` + "\r\n\n" + `{"frame":{"jsonrpc":"2.0","id":2,"id":3},"direction":""}`)
	const last = `{"id":"last","method":"tools/call","params":{"name":"last"}}` + "\n" + `{"id":"last","result":{"a":"\u0007"}}`
	var found []finding.Record
	in := inspector(f, func(r finding.Record) { found = append(found, r) })
	f.Fuzz(func(t *testing.T, trace string) {
		found, trace = nil, "\n"+trace+"\n"+last
		err, lines := in.Read("trace", strings.NewReader(trace)), 1+strings.Count(trace, "\n")
		if input, ok := errors.AsType[*config.InputError](err); err != nil && (!ok || input.Line < 2 || input.Line > lines-2) {
			t.Fatalf("the error has no place: %v", err)
		}
		if !slices.IsSortedFunc(found, func(a, b finding.Record) int { return a.Line - b.Line }) {
			t.Errorf("out of order: %v", found)
		}
		if err == nil && (len(found) == 0 || found[len(found)-1].Line != lines || found[len(found)-1].Target != "tools/last") {
			t.Errorf("the last reply was missed: %v", found)
		}
		for _, r := range found {
			if err := r.WriteJSON(io.Discard); err != nil {
				t.Errorf("%v cannot be reported: %v", r, err)
			}
		}
	})
}

// BenchmarkInspect streams 128 MB of results that hold source files, and reports how much memory that took.
// Warden's own are the harder case, being about agents throughout.
func BenchmarkInspect(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	b.Run("library", func(b *testing.B) {
		benchmarkFolder(b, filepath.Join(strings.TrimSpace(string(root)), "src", "encoding"))
	})
	b.Run("warden", func(b *testing.B) { benchmarkFolder(b, filepath.Join(testenv.Root(), "internal")) })
}

func benchmarkFolder(b *testing.B, folder string) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*", "*.go"))
	var trace strings.Builder
	for id, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		fmt.Fprintf(&trace, `{"direction":"c2s","frame":{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read"}}}`+"\n", id)
		fmt.Fprintf(&trace, `{"direction":"s2c","frame":{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":%s}]}}}`+"\n", id, mcp.Quote(string(source)))
	}
	parts := make([]io.Reader, 128e6/trace.Len())
	b.SetBytes(int64(len(parts) * trace.Len()))
	for b.Loop() {
		for i := range parts {
			parts[i] = strings.NewReader(trace.String())
		}
		if err := inspector(b, func(finding.Record) {}).Read("trace", io.MultiReader(parts...)); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys)/1e6, "peak-heap-MB")
}
