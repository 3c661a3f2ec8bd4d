package dashboard

import (
	"context"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/ledger"
	"warden/internal/ledger/history"
	"warden/internal/plain"
)

const (
	pageRows = 50
	// pageScan bounds the lines that one request searches. The page asks again, and shows how far it is.
	pageScan = 25_000
	// maxShown bounds the characters of one text. The commands show all of it.
	maxShown = 16_000
	// damaged is the type of a row that is no event.
	damaged = "DAMAGED"
)

type row struct {
	Labels  labels    `json:",embed"`
	Seq     int64     `json:"seq,omitzero"`
	Hash    string    `json:"hash"`
	Time    time.Time `json:"time,omitzero"`
	Type    string    `json:"type"`
	Gate    string    `json:"gate,omitempty"`
	Summary string    `json:"summary"`
	Data    string    `json:"data"`
}

type rows struct {
	Rows   []row `json:"rows"`   // the newest first
	Newest int64 `json:"newest"` // the first event that was looked at
	Older  int64 `json:"older"`  // where to go on from, or zero if all was seen
}

// timeline reads backward from the event "from", or from the end, until the event "after".
func (s *Server) timeline(ctx context.Context, q url.Values) (found rows, err error) {
	filter, after, onlyRefused := filterOf(q), number(q, "after"), q.Has("refused")
	scanned := 0
	err = s.ledger.Lines(ctx, ledger.Query{From: number(q, "from"), Backward: true}, func(line []byte) bool {
		scanned++
		e, err := ledger.Parse(line)
		if err != nil {
			if len(found.Rows) < pageRows {
				found.Rows = append(found.Rows, row{
					Hash: ledger.Event{Line: line}.Hash(), Type: damaged, Summary: err.Error(), Data: plain.Clip(string(line), maxShown),
				})
			}
			return true
		}
		if found.Newest == 0 {
			found.Newest = e.Seq
		}
		switch {
		case e.Seq <= after:
			return false
		case len(found.Rows) == pageRows || scanned > pageScan:
			found.Older = e.Seq
			return false
		case (!onlyRefused || refused(e)) && filter.matches(labelsOf(e)):
			found.Rows = append(found.Rows, rowOf(e))
		}
		return true
	})
	return found, err
}

func rowOf(e ledger.Event) row {
	return row{
		Labels: labelsOf(e), Seq: e.Seq, Hash: e.Hash(), Time: e.Time, Type: plain.Clip(e.Type, 40), Gate: plain.Clip(e.GateID, 40),
		Summary: history.Describe(e), Data: indented(e.Data),
	}
}

func indented(data jsontext.Value) string { return plain.Clip(history.Indent(data), maxShown) }
