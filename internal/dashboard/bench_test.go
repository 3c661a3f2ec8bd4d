package dashboard_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"warden/internal/ledger/ledgertest"
)

// BenchmarkDashboard times the first screen, from navigation until every panel is painted, each time on a server that has just started.
func BenchmarkDashboard(b *testing.B) {
	b.Run("file", func(b *testing.B) { firstScreens(b, ledgertest.File) })
	b.Run("postgres", func(b *testing.B) {
		firstScreens(b, func(b testing.TB) *ledgertest.Store { return ledgertest.At(b, ledgertest.Shared(b).Database(b)) })
	})
}

func firstScreens(b *testing.B, newStore func(testing.TB) *ledgertest.Store) {
	var stores []*ledgertest.Store
	for _, size := range []int64{1000, 1_000_000} {
		s := newStore(b)
		s.Approver()
		for i := range int64(5) {
			ask(s.Ledger, fmt.Sprint("request ", i))
			ledgertest.Fill(b, s.Ledger, size*(i+1)/5)
		}
		stores = append(stores, s)
	}
	const rounds = 5
	for b.Loop() {
		var millis [2][]float64
		for round := range rounds {
			for i, s := range stores { // In turns, so that a busy machine slows both alike.
				link, stop := start(b, s.Home, "dashboard")
				p := newTab(b).open(link)
				if rows, gates := p.eval(`document.querySelectorAll(".event").length`).Int(), p.text("#gates-count"); rows != 50 || gates != "5" {
					b.Fatalf("the first screen has %d events and %q gates", rows, gates)
				}
				millis[i] = append(millis[i], p.eval(`performance.getEntriesByName("first-screen")[0].startTime`).Float())
				if began := time.Now(); i == 1 && round == rounds-1 {
					p.sees("#chain", "Chain verified · 1,000,000 events")
					b.ReportMetric(time.Since(began).Seconds(), "verify-1M-s")
				}
				p.close()
				stop()
			}
		}
		small, large := slices.Sorted(slices.Values(millis[0]))[rounds/2], slices.Sorted(slices.Values(millis[1]))[rounds/2]
		b.ReportMetric(small, "first-screen-1k-ms")
		b.ReportMetric(large/small, "first-screen-1M/1k")
	}
}
