package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"warden/internal/config"
	"warden/internal/guard/lock"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
)

// An UnreachableError reports a server that did not start or answer. One that answers wrongly is not unreachable.
type UnreachableError struct {
	Err    error
	Stderr string // its last lines, not masked
}

func (e *UnreachableError) Error() string {
	text := "cannot capture the server: " + e.Err.Error()
	if stderr := strings.TrimSpace(e.Stderr); stderr != "" {
		text += "\n    " + strings.ReplaceAll(stderr, "\n", "\n    ")
	}
	return text
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// capture greets a server as the maker of old did, or as the gateway does if old
// is nil, and gives its surface to use while the server shuts down.
func capture(ctx context.Context, server config.Server, old *lock.Lock, timeout time.Duration, use func(*surface.Surface) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	unreachable := func(err error, stderr string) error {
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v; --timeout allows more", timeout)
		}
		return &UnreachableError{err, stderr}
	}
	var options mcp.Options
	if old != nil {
		options = old.Options()
	}
	server, unset := server.Expanded()
	client, err := mcp.Connect(ctx, endpoint(server), options)
	if err != nil {
		if start, ok := errors.AsType[*mcp.StartError](err); ok {
			return unreachable(err, start.Stderr+"\n"+unset)
		}
		return unreachable(err, unset)
	}
	s, err := lists(ctx, client, old)
	closed := make(chan error)
	go func() { closed <- client.Close() }()
	defer func() { <-closed }()
	if _, ended := errors.AsType[*mcp.ClosedError](err); ended || err != nil && ctx.Err() != nil {
		return unreachable(err, client.Stderr())
	} else if err != nil {
		return err
	}
	return use(s)
}

func lists(ctx context.Context, client *mcp.Client, old *lock.Lock) (*surface.Surface, error) {
	if old == nil || old.Full() {
		return surface.Capture(ctx, client)
	}
	// mcp-warden asked for these three whatever the server declared, and before level 4 took an error for an empty list.
	s, err := surface.CaptureLists(ctx, client, func(list surface.List, _ bool) bool {
		return list.Member == lock.Tools || list.Member == lock.Resources || list.Member == lock.Prompts
	})
	if old.Level < 4 && client.Err() == nil && ctx.Err() == nil {
		return s, nil
	}
	return s, err
}

func endpoint(server config.Server) mcp.Endpoint {
	if server.URL != "" {
		return mcp.Remote("", server)
	}
	// It has been asked for nothing that it would need time to finish.
	e := mcp.Endpoint{Argv: server.Argv(), Env: []string{}, Grace: 100 * time.Millisecond}
	if config.FromHome(server.Command) {
		e.Argv[0] = config.Absolute(server.Command)
	}
	if server.Cwd != "" {
		e.Dir = config.Absolute(server.Cwd)
	}
	// The server is not yet trusted, and CI's environment is full of tokens.
	passed := "HOME LOGNAME PATH SHELL TERM USER"
	if runtime.GOOS == "windows" {
		passed = "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"
	}
	for name := range strings.FieldsSeq(passed) {
		if value, set := os.LookupEnv(name); set {
			e.Env = append(e.Env, name+"="+value)
		}
	}
	for name, value := range server.Env {
		e.Env = append(e.Env, name+"="+value)
	}
	return e
}
