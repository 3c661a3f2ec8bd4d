package linux

import (
	"sync"
	"time"

	"warden/internal/sandbox/trace"
)

// A batch delivers accesses many at a time, because waking a thread for each would cost more than the call.
type batch struct {
	deliver func(trace.Access)

	mu, delivering sync.Mutex
	queue, spare   []trace.Access
}

func (b *batch) add(a trace.Access) {
	b.mu.Lock()
	b.queue = append(b.queue, a)
	size := len(b.queue)
	b.mu.Unlock()
	switch {
	case size == 1:
		time.AfterFunc(25*time.Millisecond, b.flush)
	case size >= 8192:
		b.flush()
	}
}

func (b *batch) flush() {
	b.delivering.Lock()
	defer b.delivering.Unlock()
	b.mu.Lock()
	queue := b.queue
	b.queue = b.spare
	b.mu.Unlock()
	markDirect(queue)
	for _, a := range queue {
		b.deliver(a)
	}
	clear(queue)
	b.spare = queue[:0]
}
