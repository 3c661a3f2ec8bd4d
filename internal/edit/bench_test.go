package edit

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"warden/internal/durable"
	"warden/internal/testenv"
)

// BenchmarkLargeFile changes 20 entries beside 10 MB of history, and compares
// that with writing the file and its backup.
func BenchmarkLargeFile(b *testing.B) {
	h := testenv.Enter(b)
	content := `{"history": [` + strings.Repeat(`{"display": "a prompt of ordinary length", "pasted": {}},`+"\n", 180_000) + `{}], "servers": {}}`
	for b.Loop() {
		path, began := h.Write("large.json", content), time.Now()
		for range 2 {
			if err := durable.WriteFile(path, testenv.Must(os.ReadFile(path)), 0o600); err != nil {
				b.Fatal(err)
			}
		}
		floor, p := time.Since(began), &Plan{}
		f := testenv.Must(p.Open(path))
		for i := range 20 {
			f.Set(server{Command: "x"}, "servers", fmt.Sprint(i))
		}
		testenv.Must(p.Apply())
		b.ReportMetric(float64(time.Since(began)-floor)/float64(floor), "x-writing")
	}
}
