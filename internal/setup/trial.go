package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
	"warden/internal/plain"
	"warden/internal/scan"
)

// trialLimit leaves room for the server's own start timeout, which is usually 30 s.
const trialLimit = 45 * time.Second

// trialsAtOnce bounds the servers that are started side by side.
const trialsAtOnce = 6

// sideBySide does work that starts a server for each element of list, a few at a time.
func sideBySide[T any](list []T, work func(i int, element T)) {
	var all errgroup.Group
	all.SetLimit(trialsAtOnce)
	for i, element := range list {
		all.Go(func() error { work(i, element); return nil })
	}
	_ = all.Wait()
}

// answers starts a registered server as an assistant in dir would, through `warden
// serve --server`, and returns how many tools it offers. Env is added to Warden's own.
func answers(ctx context.Context, e config.Entry, dir string, env ...string) (tools int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, trialLimit+e.StartTimeout.Duration())
	defer cancel()
	endpoint := mcp.Endpoint{Argv: []string{self, "serve", "--server", e.Name}, Env: append(os.Environ(), env...), Dir: dir, Grace: 5 * time.Second}
	client, err := mcp.Connect(ctx, endpoint, mcp.Options{Legacy: true})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	declared, err := surface.Capture(ctx, client)
	if failed, ok := errors.AsType[*surface.ListError](err); ok && failed.Method == "tools/list" {
		return 0, failed.Err
	}
	return len(declared.Tools), nil
}

func trialsDir() string { return filepath.Join(config.StateDir(), "trials") }

// scratchHome returns the variables that give a Warden process an empty home of its own.
func scratchHome() (dir string, env []string, err error) {
	if err := os.MkdirAll(trialsDir(), 0o700); err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(trialsDir(), "")
	return dir, []string{"WARDEN_HOME=" + dir, "WARDEN_CONFIG=", "WARDEN_LEDGER="}, err
}

// rehearse is [answers] for a server that is not registered yet. It leaves nothing
// behind, and returns the lock that Warden made of what it saw.
func rehearse(ctx context.Context, e config.Entry, dir string, policy []byte) (tools int, lock []byte, err error) {
	home, env, err := scratchHome()
	if err != nil {
		return 0, nil, err
	}
	defer os.RemoveAll(home)
	there := func(path string) string { return filepath.Join(home, strings.TrimPrefix(path, config.Dir())) }
	var r config.Registry
	r.In(e.Scope)[e.Name] = e.Server
	err = durable.WriteCache(filepath.Join(home, "config.json"), edit.Value(r))
	if policy != nil && err == nil {
		err = durable.WriteCache(there(config.PolicyPath(e.Scope, e.Name)), policy)
	}
	if err == nil {
		tools, err = answers(ctx, e, dir, env...)
	}
	if err != nil {
		return 0, nil, err
	}
	lock, err = os.ReadFile(there(config.LockPath(e.Scope, e.Name)))
	return tools, lock, err
}

// needsLogin reports whether Warden's answer was that the user has to sign in.
func needsLogin(err error) bool { return err != nil && strings.Contains(err.Error(), "warden login") }

// brief returns the start of a failure that may quote a server.
func brief(err error) string {
	text := err.Error()
	if answer, ok := errors.AsType[*mcp.Error](err); ok {
		text = mcp.GetString(answer.Raw, "message")
	}
	return plain.Clip(plain.Line(scan.Mask(text)), 240)
}
