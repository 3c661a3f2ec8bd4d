package httpserve

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"warden/internal/mcp"
)

// keepAlive is how often a quiet stream shows proxies and clients that it is in use.
const keepAlive = 15 * time.Second

var errGone = errors.New("the client is no longer listening")

// A reply is the HTTP response that messages go out on. It is plain JSON if the
// answer is the only one, and otherwise an event stream.
type reply struct {
	w      http.ResponseWriter
	modern bool
	over   chan struct{}

	mu        sync.Mutex
	owed      int // answers; negative for a stream that is owed none
	streaming bool
	ended     bool
}

func newReply(w http.ResponseWriter, owed int) *reply {
	return &reply{w: w, owed: owed, over: make(chan struct{})}
}

func (r *reply) send(m *mcp.Message) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return errGone
	}
	if m.Method == "" {
		r.owed--
	}
	if r.owed == 0 && !r.streaming {
		writeJSON(r.w, r.status(m), m)
	} else {
		err = r.event(append(m.Append([]byte("event: message\ndata: ")), "\n\n"...))
	}
	if r.owed == 0 {
		r.end()
	}
	return err
}

// status returns the HTTP status that the modern era gives some errors.
func (r *reply) status(m *mcp.Message) int {
	if r.modern && m.Error != nil {
		switch (&mcp.Error{Raw: m.Error}).Code() {
		case mcp.CodeMethodNotFound:
			return http.StatusNotFound
		case mcp.CodeHeaderMismatch, mcp.CodeMissingCapability, mcp.CodeUnsupportedVersion:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

// event writes to the stream. The caller holds r.mu.
func (r *reply) event(text []byte) error {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-store")
		r.w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(stalled))
	if _, err := r.w.Write(text); err != nil || control.Flush() != nil {
		r.end()
		return errGone
	}
	return nil
}

func (r *reply) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
}

// end is close for a caller that holds r.mu.
func (r *reply) end() {
	if !r.ended {
		r.ended = true
		close(r.over)
	}
}

// comment makes the reply a stream, if it is not one yet, and keeps it alive.
func (r *reply) comment() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		_ = r.event([]byte(":\n\n"))
	}
}

// forgo gives up an answer that will not come, because the client has cancelled its request.
func (r *reply) forgo() {
	r.comment()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owed--; r.owed == 0 {
		r.end()
	}
}

// wait returns when the reply is complete or one of the channels is closed. Nothing is written after that.
func (r *reply) wait(left, ended, stopping <-chan struct{}) {
	tick := time.NewTicker(keepAlive)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			r.comment()
			continue
		case <-r.over:
			return
		case <-left:
		case <-ended:
		case <-stopping:
		}
		r.comment()
		r.close()
		return
	}
}

func writeJSON(w http.ResponseWriter, status int, m *mcp.Message) {
	body := m.Append(nil)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stalled))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
