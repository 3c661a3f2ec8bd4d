package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A modern client cannot be sent a request. So the call that needs one is
// parked: it goes on running, while the client is answered with input_required
// and a state that resumes it. The state is random and works once, so it needs no MAC.

const statePrefix = "warden:"

// A client does not say when it gives up a parked call, and a server may serve
// nothing else until it has its answer. So the wait depends on what the client does.
const (
	personWait  = 15 * time.Minute // while the client is silent
	movedOnWait = time.Minute      // from when it makes another call to that server
	rootsWait   = 30 * time.Second // for what it answers without a person
	// sameTurn is how far apart the calls may be that a client makes side by side.
	sameTurn = 5 * time.Second
)

// parking is the part of a [Request] that waits for input.
type parking struct {
	questions map[string]*question
	asked     int
	outcome   *outcome // set once the handler has returned
}

// A parked request waits for its client to come back. Its server's lock guards it.
type parked struct {
	*Request
	since, until time.Time
	expiry       *time.Timer
}

type question struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params"`
	answer chan jsontext.Value
}

type outcome struct {
	result jsontext.Value
	err    error
}

// park puts a question to a modern client and waits for the answer.
func (r *Request) park(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	if params == nil {
		params = jsontext.Value("{}")
	}
	q := &question{Method: method, Params: params, answer: make(chan jsontext.Value, 1)}
	r.mu.Lock()
	if r.outcome != nil {
		r.mu.Unlock()
		return nil, ErrCannotAsk
	}
	if r.questions == nil {
		r.questions = map[string]*question{}
	}
	r.asked++
	key := "input-" + strconv.Itoa(r.asked)
	r.questions[key] = q
	if r.turn != nil {
		r.requireInput()
	}
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		delete(r.questions, key)
		r.mu.Unlock()
	}()
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-r.ended:
		return nil, ErrCannotAsk
	}
}

// requireInput ends the turn with the open questions. The caller holds r.mu.
func (r *Request) requireInput() {
	wait := rootsWait
	for _, q := range r.questions {
		if q.Method != ListRoots {
			wait = personWait
		}
	}
	if state, ok := r.server.keepParked(r, wait); ok {
		r.answer(Set(inputRequired(r.questions), "requestState", Quote(state)), nil)
	} else {
		r.cancel(errors.New("too many calls are waiting for input"))
	}
}

func inputRequired(questions map[string]*question) jsontext.Value {
	return With(jsontext.Value(`{"resultType":"input_required"}`), "inputRequests", Marshal(questions))
}

// askForLinks translates the error by which a legacy server wants links visited before the call is repeated.
// The modern era forbids its code. A client that has answered already is not asked in circles.
func (r *Request) askForLinks(failure jsontext.Value) (jsontext.Value, error) {
	questions := map[string]*question{}
	for i, link := range gjson.GetBytes(failure, "data.elicitations").Array() {
		if params := jsontext.Value(link.Raw); r.Can(elicit, params) {
			questions["link-"+strconv.Itoa(i+1)] = &question{Method: elicit, Params: params}
		}
	}
	if len(questions) == 0 || Get(r.Params, "inputResponses") != nil {
		return nil, &Error{Set(failure, "code", Marshal(CodeInternal))}
	}
	return inputRequired(questions), nil
}

// keepParked returns the state that resumes r within wait, if there is room for it.
func (s *Server) keepParked(r *Request, wait time.Duration) (state string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.parked) >= maxRunning {
		return "", false
	}
	if s.parked == nil {
		s.parked = map[string]*parked{}
	}
	state = statePrefix + rand.Text()
	s.parked[state] = &parked{r, time.Now(), time.Now().Add(wait), time.AfterFunc(wait, func() {
		if s.unpark(state, nil) != nil {
			r.cancel(errors.New("the client did not answer in time"))
		}
	})}
	return state, true
}

// movedOn shortens the wait of the parked requests that next may be stuck behind. One that it begins anew is given up.
// The others keep their time: a person may be answering while the agent works on.
func (s *Server) movedOn(next *Request) {
	if !next.mayAskForInput() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.parked {
		if time.Since(p.since) < sameTurn || s.Upstream != nil && s.Upstream(p.Request) != s.Upstream(next) {
			continue
		}
		wait := movedOnWait
		if p.isFor(next) && bytes.Equal(Get(p.Params, "arguments"), Get(next.Params, "arguments")) {
			wait = 0
		}
		if until := time.Now().Add(wait); until.Before(p.until) {
			p.until = until
			p.expiry.Reset(wait)
		}
	}
}

// unpark takes out the request that a state stands for, if retry is nil or repeats it.
func (s *Server) unpark(state string, retry *Request) *Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.parked[state]
	if p == nil || retry != nil && !p.isFor(retry) {
		return nil
	}
	p.expiry.Stop()
	delete(s.parked, state)
	return p.Request
}

func (p *parked) isFor(retry *Request) bool {
	return retry.Method == p.Method && subject(retry.Params) == subject(p.Params)
}

func subject(params jsontext.Value) string {
	return GetString(params, "name") + GetString(params, "uri")
}

// resume gives a parked request the input that retry brings, if it names one.
func (s *Server) resume(retry *Request) (resumed bool, err error) {
	if !retry.Modern {
		return false, nil
	}
	state := GetString(retry.Params, "requestState")
	if !strings.HasPrefix(state, statePrefix) { // It may be a modern server's own.
		return false, nil
	}
	r := s.unpark(state, retry)
	if r == nil {
		return false, Errorf(CodeInvalidParams, "requestState is unknown, expired, already used or for another call")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.attach(retry.turn); err != nil {
		r.cancel(err)
		return false, err
	}
	r.supply(retry.Params)
	if r.outcome != nil {
		r.answer(r.outcome.result, r.outcome.err)
	} else if len(r.questions) > 0 {
		r.requireInput()
	}
	return true, nil
}

// supply hands out the answers in params. The caller holds r.mu.
func (r *Request) supply(params jsontext.Value) {
	for key, q := range r.questions {
		if answer := Get(params, "inputResponses."+key); answer.Kind() == '{' {
			q.answer <- answer
			delete(r.questions, key)
		}
	}
}
