package mcp

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxSubscribed limits the resources of one listen request, or of one legacy session.
const maxSubscribed = 1024

func tooManySubscribed() error {
	return Errorf(CodeInvalidParams, "more than %d resources are subscribed to", maxSubscribed)
}

// A listener is an open subscriptions/listen request of a modern client.
type listener struct {
	id jsontext.Value
	filter
}

func (f filter) wants(method string, params jsontext.Value) bool {
	switch method {
	case ToolsChanged:
		return f.Tools
	case PromptsChanged:
		return f.Prompts
	case ResourcesChanged:
		return f.Resources
	case ResourceUpdated:
		return slices.Contains(f.URIs, GetString(params, "uri"))
	}
	return false
}

// listen serves subscriptions/listen, for as long as the client stays.
func (s *session) listen(ctx context.Context, r *Request) (jsontext.Value, error) {
	var asked filter
	if err := json.Unmarshal(Get(r.Params, "notifications"), &asked); err != nil {
		return nil, Errorf(CodeInvalidParams, "notifications must be an object that says what to listen for")
	}
	if len(asked.URIs) > maxSubscribed {
		return nil, tooManySubscribed()
	}
	info, err := s.server.Describe(ctx, r)
	if err != nil {
		return nil, err
	}
	offered := changesOf(info)
	l := &listener{id: r.turn.id, filter: filter{
		Tools: asked.Tools && offered.Tools, Prompts: asked.Prompts && offered.Prompts, Resources: asked.Resources && offered.Resources,
	}}
	for _, uri := range asked.URIs {
		if s.server.Subscribe != nil && s.server.Subscribe(ctx, r, uri, true) == nil {
			l.URIs = append(l.URIs, uri)
		}
	}
	// Under the lock, so that the acknowledgement comes before any event and none is missed after it.
	s.mu.Lock()
	s.peer.send(l.event(listening, Set(nil, "notifications", Marshal(l.filter))))
	s.listeners = append(s.listeners, l)
	s.mu.Unlock()

	select {
	case <-ctx.Done():
	case <-s.peer.ctx.Done():
	}
	s.mu.Lock()
	s.listeners = without(s.listeners, l)
	s.mu.Unlock()
	s.unsubscribe(r, l.URIs)
	return Set(nil, metaSubscription, l.id), nil
}

func (l *listener) event(method string, params jsontext.Value) *Message {
	return &Message{Method: method, Params: Set(params, metaSubscription, l.id), Related: l.id}
}

// subscribe serves a legacy client's resources/subscribe and its opposite.
func (s *session) subscribe(ctx context.Context, r *Request, uri string, on bool) error {
	if s.server.Subscribe == nil {
		return MethodNotFound(r.Method)
	}
	s.mu.Lock()
	was, full := slices.Contains(s.subscribed, uri), len(s.subscribed) >= maxSubscribed
	s.mu.Unlock()
	if was == on {
		return nil
	} else if on && full {
		return tooManySubscribed()
	}
	if err := s.server.Subscribe(ctx, r, uri, on); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscribed = without(s.subscribed, uri); on {
		s.subscribed = append(s.subscribed, uri)
	}
	return nil
}

func (s *session) unsubscribe(r *Request, uris []string) {
	leaving, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, uri := range uris {
		_ = s.server.Subscribe(leaving, r, uri, false)
	}
}

// unsubscribeAll withdraws what a legacy client that has left was subscribed to.
func (s *session) unsubscribeAll() {
	s.mu.Lock()
	uris := s.subscribed
	s.subscribed = nil
	s.mu.Unlock()
	s.unsubscribe(&Request{server: s.server}, uris)
}

// notify sends a notification that belongs to no request, in the way of the client's era.
func (s *session) notify(method string, params jsontext.Value) {
	var messages []*Message
	s.mu.Lock()
	for _, l := range s.listeners {
		if l.wants(method, params) {
			messages = append(messages, l.event(method, params))
		}
	}
	select {
	case <-s.ready:
		if (method != Log || logged(params, s.logLevel)) && (method != ResourceUpdated || len(s.subscribed) > 0) {
			messages = append(messages, &Message{Method: method, Params: params})
		}
	default:
	}
	s.mu.Unlock()
	for _, m := range messages {
		s.peer.send(m)
	}
}
