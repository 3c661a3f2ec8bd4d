package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Each era has tasks, and the two do not fit together. So unless both peers
// speak the same kind, Warden waits for a server's task as for any other answer,
// and offers a client that takes tasks one of its own: see [Request.Working].

const (
	getTask    = "tasks/get"
	updateTask = "tasks/update"
	cancelTask = "tasks/cancel"
	taskResult = "tasks/result"

	// TasksExtension is the path of modern tasks among either peer's capabilities.
	TasksExtension = `extensions.io\.modelcontextprotocol/tasks`
	metaTask       = `_meta.io\.modelcontextprotocol/related-task`
)

// maxMissedPolls is how often in a row a task's server may be out of reach.
const maxMissedPolls = 10

// TaskID returns the task that a result of tools/call stands for, in either era, or "".
func TaskID(result jsontext.Value) string {
	var modern, legacy string
	isTask := false
	for name, value := range Members(result) {
		switch name {
		case "resultType":
			isTask = Unquote(value) == "task"
		case "taskId":
			modern = Unquote(value)
		case "task":
			legacy = GetString(value, "taskId")
		}
	}
	if isTask {
		return modern
	}
	return legacy
}

// wantsTasks reports whether a modern server refused a call only because the client did not offer to take a task.
func wantsTasks(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code() == CodeMissingCapability && bytes.Contains(Get(e.Raw, "data"), []byte("/tasks"))
}

// await returns the outcome of the task that a call has become. If it is given up, so is the task.
func (c *Client) await(ctx context.Context, created jsontext.Value, by Caller) (result jsontext.Value, err error) {
	task := Set(nil, "taskId", Quote(TaskID(created)))
	if c.Modern() {
		result, err = c.poll(ctx, task, created, by)
	} else {
		result, err = c.awaitLegacy(ctx, task, Get(created, "task"), by)
	}
	if err == nil || IsAnswer(err) {
		return result, err
	}
	leaving, cancel := context.WithTimeout(c.peer.ctx, time.Second)
	defer cancel()
	_, _ = c.Call(leaving, cancelTask, task, Caller{AsTask: true})
	return nil, begun(err)
}

// poll follows a task until it has ended. Only in the modern era does its state bring questions and the outcome.
func (c *Client) poll(ctx context.Context, task, state jsontext.Value, by Caller) (jsontext.Value, error) {
	answered, failures := map[string]bool{}, 0
	for first, said := true, ""; ; first = false {
		if message := GetString(state, "statusMessage"); by.Working != nil && (first || message != said) {
			by.Working(message)
			said = message
		}
		switch status := GetString(state, "status"); {
		case Get(state, "result") != nil && status == "completed":
			return Get(state, "result"), nil
		case Get(state, "error").Kind() == '{':
			return nil, &Error{Get(state, "error")}
		case status == "cancelled" || !first && status != "working" && status != "input_required":
			return nil, Errorf(CodeInternal, "the server's task ended as %.20q, without a result", status)
		}
		if err := c.supply(ctx, task, state, answered, by); err != nil {
			return nil, err
		}
		wait := time.Duration(cmp.Or(gjson.GetBytes(state, "pollIntervalMs").Int(), gjson.GetBytes(state, "pollInterval").Int(), 500))
		if !pause(ctx, min(max(wait, 10), 60_000)*time.Millisecond) {
			return nil, context.Cause(ctx)
		}
		next, err := c.Call(ctx, getTask, task, Caller{AsTask: true})
		switch {
		case err == nil:
			failures, state = 0, next
		case is[*UnsentError](err) && failures < maxMissedPolls:
			failures, state = failures+1, Set(state, "status", Quote("working"))
		default:
			return nil, err
		}
	}
}

// supply answers a task's questions, which it may go on showing for a while afterwards.
func (c *Client) supply(ctx context.Context, task, state jsontext.Value, answered map[string]bool, by Caller) error {
	responses, err := c.gather(ctx, state, by, answered)
	if err == nil && responses != nil {
		_, err = c.Call(ctx, updateTask, Set(task, "inputResponses", responses), Caller{AsTask: true})
	}
	return err
}

// awaitLegacy asks for the result at once: that waits for the task, and is how its questions arrive.
func (c *Client) awaitLegacy(ctx context.Context, task, state jsontext.Value, by Caller) (jsontext.Value, error) {
	if by.Working != nil {
		by.Working(GetString(state, "statusMessage")) // Before any question can.
		polling, stop := context.WithCancel(ctx)
		defer stop()
		go func() { _, _ = c.poll(polling, task, state, Caller{Working: by.Working}) }()
	}
	result, err := c.Request(ctx, taskResult, task)
	if err != nil {
		return nil, err
	}
	return withoutEra(Set(result, metaTask, nil)), nil
}
