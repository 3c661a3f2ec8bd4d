package mcp

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"warden/internal/mcp/oauth"
)

// An UnsentError reports that a request certainly did not run, or changes
// nothing if it did, and that the cause may pass. It is safe to repeat.
type UnsentError struct{ Cause error }

func (e *UnsentError) Error() string { return e.Cause.Error() }

func (e *UnsentError) Unwrap() error { return e.Cause }

// A StatusError is an HTTP answer that holds no message.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
}

// statusOf returns the code of the [StatusError] in err, or 0.
func statusOf(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// A LoginError reports that a server refused a request for want of authorization.
type LoginError struct {
	Challenge oauth.Challenge
	advice    string
}

func (e *LoginError) Error() string {
	return fmt.Sprintf("%v: %s", &StatusError{e.Challenge.Status}, e.advice)
}

// unreached leaves out the URL, which may hold a secret.
func unreached(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &UnsentError{err}
	}
	return err
}

// failure marks the error of a request as one after which it may be repeated, if that is so.
func failure(method string, err error) error {
	status := statusOf(err)
	passing := is[*net.OpError](err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
	if passing && harmless(method) || status == http.StatusTooManyRequests {
		return &UnsentError{err}
	}
	return err
}

// harmless reports whether a request only asks what the server has.
func harmless(method string) bool {
	return strings.HasSuffix(method, "/list") || method == discover || method == initialize || method == getTask || method == taskResult
}

// begun returns the error of a later step of a call, which is no longer safe to repeat as a whole.
func begun(err error) error {
	if unsent, ok := errors.AsType[*UnsentError](err); ok {
		return begun(unsent.Cause)
	}
	return err
}

// conclusive reports whether the other era's handshake would fail in the same way.
func conclusive(err error) bool {
	return is[*ClosedError](err) || is[*UnsentError](err) || is[*LoginError](err)
}

// refused reports whether the server is there, and does not take the request.
func refused(err error) bool {
	return is[*Error](err) || statusOf(err) != 0 && statusOf(err) < http.StatusInternalServerError
}
