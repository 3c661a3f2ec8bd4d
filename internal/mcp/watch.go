package mcp

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A filter says which events a subscriptions/listen request wants.
type filter struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

// changesOf returns the list changes that a server says it announces.
func changesOf(i Info) filter {
	return filter{Tools: i.Has("tools.listChanged"), Prompts: i.Has("prompts.listChanged"), Resources: i.Has("resources.listChanged")}
}

// A watch is a client's one listen request to a modern server.
type watch struct {
	change sync.Mutex
	uris   []string // once for each subscriber
	stop   context.CancelFunc
	ack    chan struct{} // guarded by Client.mu
}

// Watch makes a modern server announce changes to its lists, as a legacy one does unasked.
func (c *Client) Watch(ctx context.Context) {
	c.watch.change.Lock()
	defer c.watch.change.Unlock()
	c.relisten(ctx)
}

// Subscribe asks for the updates of a resource, or withdraws one such wish.
func (c *Client) Subscribe(ctx context.Context, uri string, on bool) error {
	w := &c.watch
	w.change.Lock()
	defer w.change.Unlock()
	at, method := slices.Index(w.uris, uri), "resources/subscribe"
	if on {
		w.uris = append(w.uris, uri)
	} else if method = "resources/unsubscribe"; at >= 0 {
		if w.uris = slices.Delete(w.uris, at, at+1); slices.Contains(w.uris, uri) {
			return nil
		}
	}
	if c.Modern() {
		c.relisten(ctx)
		return nil
	}
	_, err := c.Request(ctx, method, Set(nil, "uri", Quote(uri)))
	if err != nil && on {
		w.uris = w.uris[:len(w.uris)-1]
	}
	return err
}

// Subscribed returns the resources whose updates are asked for, once for each subscriber.
func (c *Client) Subscribed() []string {
	c.watch.change.Lock()
	defer c.watch.change.Unlock()
	return slices.Clone(c.watch.uris)
}

// relisten replaces the listen request, and waits briefly until the server has taken it. One that breaks is made again.
func (c *Client) relisten(ctx context.Context) {
	if !c.Modern() {
		return
	}
	w := &c.watch
	if w.stop != nil {
		w.stop()
	}
	wanted := changesOf(c.Info)
	wanted.URIs = slices.Compact(slices.Sorted(slices.Values(w.uris)))
	if !wanted.Tools && !wanted.Prompts && !wanted.Resources && len(wanted.URIs) == 0 {
		return
	}
	ack := make(chan struct{}, 1)
	c.mu.Lock()
	w.ack = ack
	c.mu.Unlock()
	listening, stop := context.WithCancel(c.peer.ctx)
	w.stop = stop
	go func() {
		defer stop()
		var backoff Backoff
		for {
			began := time.Now()
			_, err := c.Request(listening, Listen, Set(nil, "notifications", Marshal(wanted)))
			if is[*Error](err) || listening.Err() != nil {
				return
			}
			if c.opts.Interrupted != nil {
				c.opts.Interrupted()
			}
			if backoff.Lasted(began); !backoff.Wait(listening) {
				return
			}
		}
	}()
	select {
	case <-ack:
	case <-listening.Done():
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
}

func (c *Client) acknowledged() {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.watch.ack <- struct{}{}:
	default:
	}
}
