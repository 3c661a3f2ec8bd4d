package mcp

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Error codes of JSON-RPC and of MCP.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022

	codeLinkRequired = -32042 // 2025-11-25 only
)

// An Error is a JSON-RPC error object, kept as it was sent.
type Error struct{ Raw jsontext.Value }

// NewError returns an error to send. Data may be nil.
func NewError(code int, message string, data any) *Error {
	return &Error{Marshal(struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Data    any    `json:"data,omitzero"`
	}{code, message, data})}
}

// Errorf returns an error to send.
func Errorf(code int, format string, args ...any) *Error {
	return NewError(code, fmt.Sprintf(format, args...), nil)
}

// Code returns the error's code.
func (e *Error) Code() int { return int(gjson.GetBytes(e.Raw, "code").Int()) }

func (e *Error) Error() string {
	return fmt.Sprintf("%s (error %d)", gjson.GetBytes(e.Raw, "message").Str, e.Code())
}

// HasCode reports whether err is a JSON-RPC error with that code.
func HasCode(err error, code int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code() == code
}

// IsAnswer reports whether err is a JSON-RPC error itself. One that only wraps
// such an error is Warden's own, and has more to say.
func IsAnswer(err error) bool {
	_, ok := err.(*Error) //nolint:errorlint // wrapping is what it tells apart
	return ok
}

// is reports whether err wraps an error of type E.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// MethodNotFound returns the error for a method that is not served.
func MethodNotFound(method string) *Error {
	return Errorf(CodeMethodNotFound, "method not found: %.100s", method)
}

// Response returns the message that answers id.
func Response(id, result jsontext.Value, err error) *Message {
	if err == nil {
		return &Message{ID: id, Result: result}
	}
	e, _ := errors.AsType[*Error](err)
	if !IsAnswer(err) {
		e = NewError(CodeInternal, err.Error(), nil)
	}
	return &Message{ID: id, Error: e.Raw}
}

// Rejection returns the answer to a message that has a fault.
func (m *Message) Rejection() *Message {
	code := CodeInvalidRequest
	if m.ID == nil && errors.Is(m.Fault, errSyntax) {
		code = CodeParse
	}
	return Response(m.ID, nil, NewError(code, m.Fault.Error(), nil))
}
