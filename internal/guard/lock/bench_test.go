package lock

import (
	"fmt"
	"testing"

	"warden/internal/config"
	"warden/internal/testenv"
)

func BenchmarkLock(b *testing.B) {
	for _, tools := range []int{30, 3000} {
		live := parseSurface("{}")
		for i := range tools {
			live.Tools = append(live.Tools, fmt.Appendf(nil, `{"name":"tool_%d","description":"Lists the records of a table that match a filter, newest first, one page at a time.",`+
				`"inputSchema":{"type":"object","required":["table"],"properties":{"table":{"type":"string","description":"The name of the table"},`+
				`"order":{"type":"string","enum":["asc","desc"]},"fields":{"type":"array","items":{"type":"string"}},"limit":{"type":"integer","maximum":100}}}}`, i))
		}
		var server config.Server
		l := reread(testenv.Must(New(server, live)))
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"pin", func() { testenv.Must(testenv.Must(New(server, live)).Marshal()) }},
			{"read", func() { testenv.Must(Parse("", l.data)) }},
			{"compare", func() { l.Compare(server, live) }},
			{"check", func() { Drift(l, testenv.Must(l.live(server, live))) }},
		} {
			b.Run(fmt.Sprintf("%s/%d-tools", step.name, tools), func(b *testing.B) {
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
