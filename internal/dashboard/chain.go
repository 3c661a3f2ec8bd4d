package dashboard

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"warden/internal/ledger"
	"warden/internal/ledger/history"
)

// lines streams the stored bytes from the event "from" on, for the browser to check.
func (s *Server) lines(w http.ResponseWriter, r *http.Request) {
	// The checkpoint comes first: it may lag the lines, but must never be ahead of them.
	known, err := s.ledger.Remembered(r.Context())
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Warden-Checkpoint", fmt.Sprintf("%d %x", known.Size, known.Last().Sum))
	out, began := bufio.NewWriterSize(w, 64<<10), false
	err = s.ledger.Lines(r.Context(), ledger.Query{From: number(r.URL.Query(), "from")}, func(line []byte) bool {
		began = true
		_, _ = out.Write(line)
		return out.WriteByte('\n') == nil
	})
	switch {
	case err == nil:
		_ = out.Flush()
	case began:
		panic(http.ErrAbortHandler) // A reply that ended cleanly would read as a ledger that was cut.
	default:
		fail(w, err)
	}
}

// signatures gives the verdict of `warden replay`, for what the browser does not check.
func (s *Server) signatures(ctx context.Context, _ url.Values) (history.Verdict, error) {
	return history.Verify(ctx, s.ledger, ledger.Check{})
}
