package mcp

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Backoff spaces out attempts, from 100 ms to half a minute. Its zero value is ready.
type Backoff struct{ last time.Duration }

// Wait waits for the next attempt, and reports whether ctx still allows one.
func (b *Backoff) Wait(ctx context.Context) bool {
	b.last = min(max(2*b.last, 100*time.Millisecond), 30*time.Second)
	// The jitter keeps agents that lost a server together from coming back together.
	return pause(ctx, b.last+rand.N(b.last/4))
}

// Lasted starts over if the attempt that began then held for a while.
func (b *Backoff) Lasted(began time.Time) {
	if time.Since(began) > 5*time.Second {
		b.last = 0
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
