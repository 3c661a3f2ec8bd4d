package mcp

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxRunning limits the requests that one peer may have open at once.
const maxRunning = 1024

// errWithdrawn is the cause of a request's end when its sender cancelled it. It gets no answer.
var errWithdrawn = errors.New("the request was cancelled")

// A ClosedError reports that the connection ended. A request that meets it may or may not have run.
type ClosedError struct{ Cause error }

func (e *ClosedError) Error() string { return e.Cause.Error() }
func (e *ClosedError) Unwrap() error { return e.Cause }

// A peer is JSON-RPC over a transport: it pairs answers with requests, in both directions.
type peer struct {
	transport Transport
	ctx       context.Context // ends, with a ClosedError, when nothing more can be received
	end       context.CancelCauseFunc

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]*waiter
	running map[string]context.CancelCauseFunc
	open    atomic.Int32 // the peer's requests, until their answers are out; ids may repeat
}

type waiter struct {
	method   string
	answer   chan *Message
	progress func(params jsontext.Value)
}

func newPeer(t Transport) *peer {
	p := &peer{transport: t, waiting: map[int64]*waiter{}, running: map[string]context.CancelCauseFunc{}}
	p.ctx, p.end = context.WithCancelCause(context.Background())
	return p
}

// receive passes requests, notifications and faults to handle, in order, until the transport ends.
func (p *peer) receive(handle func(*Message)) {
	for {
		m, err := p.transport.Receive()
		if err != nil {
			p.end(&ClosedError{err})
			return
		}
		switch {
		case m.Method == "" && (m.ID != nil || m.Fault == nil):
			p.waiter(m.ID).give(m)
		case m.ID == nil && m.Method == Cancelled:
			p.cancelled(Get(m.Params, "requestId"))
		case m.ID == nil && m.Method == Progress:
			if w := p.waiter(Get(m.Params, "progressToken")); w != nil && w.progress != nil {
				w.progress(m.Params)
			}
		default:
			handle(m)
		}
	}
}

// cancelled ends the peer's own request. A modern server, which has none, ends Warden's listen request so.
func (p *peer) cancelled(id jsontext.Value) {
	p.mu.Lock()
	cancel := p.running[string(id)]
	p.mu.Unlock()
	if cancel != nil {
		cancel(errWithdrawn)
	} else if w := p.waiter(id); w != nil && w.method == Listen {
		w.give(&Message{Fault: errWithdrawn})
	}
}

// waiter takes an id that comes back as a string too, as some servers send it.
func (p *peer) waiter(id jsontext.Value) *waiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting[gjson.ParseBytes(id).Int()]
}

// give drops an answer that nobody waits for, and a second one.
func (w *waiter) give(answer *Message) {
	if w != nil && len(w.answer) == 0 {
		w.answer <- answer
	}
}

// request sends m under a new id and waits for the answer. With progress, that
// id is the progress token too, since callers' own tokens may collide.
func (p *peer) request(ctx context.Context, m Message, progress func(jsontext.Value)) (jsontext.Value, error) {
	w := &waiter{method: m.Method, answer: make(chan *Message, 1), progress: progress}
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.waiting[id] = w
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		delete(p.waiting, id)
		p.mu.Unlock()
	}()
	m.ID = strconv.AppendInt(nil, id, 10)
	if progress != nil {
		m.Params = Set(m.Params, metaProgress, m.ID)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := p.transport.Send(ctx, &m); err != nil && ctx.Err() == nil {
		return nil, err
	}
	select {
	case answer := <-w.answer:
		return answer.outcome()
	case <-ctx.Done():
		p.withdraw(m)
		return nil, context.Cause(ctx)
	case <-p.ctx.Done():
		if len(w.answer) > 0 { // It answered, and then left.
			return (<-w.answer).outcome()
		}
		return nil, context.Cause(p.ctx)
	}
}

// withdraw tells the peer that nobody waits for m any more. A handshake may not be cancelled.
func (p *peer) withdraw(m Message) {
	if m.Method == initialize || m.Method == discover {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, time.Second)
	defer cancel()
	_ = p.transport.Send(ctx, &Message{Method: Cancelled, Params: Set(nil, "requestId", m.ID), Related: m.Related})
}

func (m *Message) outcome() (jsontext.Value, error) {
	switch {
	case m.Fault != nil:
		return nil, m.Fault
	case m.Error != nil:
		return nil, &Error{m.Error}
	case m.Result.Kind() == 'n':
		return jsontext.Value("{}"), nil
	}
	return m.Result, nil
}

// admit notes that the peer's request id is running, so that the peer can cancel it.
func (p *peer) admit(id jsontext.Value, cancel context.CancelCauseFunc) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open.Load() >= maxRunning {
		return Errorf(CodeInternal, "more than %d requests are open at once", maxRunning)
	}
	p.open.Add(1)
	p.running[string(id)] = cancel
	return nil
}

// finish answers a request that was admitted, unless the peer has withdrawn it.
func (p *peer) finish(id, result jsontext.Value, err error) {
	defer p.open.Add(-1)
	p.mu.Lock()
	delete(p.running, string(id))
	p.mu.Unlock()
	if !errors.Is(err, errWithdrawn) {
		p.send(Response(id, result, err))
	}
}

// send sends what nobody waits on. If that fails, the receiver finds out that the peer has gone.
func (p *peer) send(m *Message) { _ = p.transport.Send(context.Background(), m) }
