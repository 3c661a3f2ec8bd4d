package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"time"

	"warden/internal/audit"
)

const (
	pollEvery = 25 * time.Millisecond
	// grace is the time between asking a tree to end and killing it.
	grace = 750 * time.Millisecond
)

// A LimitError reports that a command was ended for passing a limit of its policy.
type LimitError struct{ Limit, Detail string }

func (e *LimitError) Error() string {
	return fmt.Sprintf("the command was stopped by %s: %s", e.Limit, e.Detail)
}

// catchSignals works alongside the start of a sandbox, which takes far longer,
// since each signal costs a round trip to another thread. Release does not wait either.
func catchSignals() (signals chan os.Signal, release func()) {
	signals, released := make(chan os.Signal, 16), make(chan struct{})
	go func() {
		for _, s := range forwarded() {
			if !signal.Ignored(s) { // As under nohup.
				signal.Notify(signals, s)
			}
		}
		<-released
		signal.Stop(signals)
	}()
	return signals, func() { close(released) }
}

// supervise waits for a tree, passing signals on and holding it to its limits.
// If it ends the tree itself, the error says why.
func supervise(ctx context.Context, t tree, j *job, signals <-chan os.Signal) (int, error) {
	var code int
	ended := make(chan error, 1)
	go func() {
		var err error
		code, err = t.Wait()
		ended <- err
	}()
	limits := j.policy.Limits
	var timeout, expiry, poll, watchParent, force <-chan time.Time
	if limits.TimeoutS > 0 {
		timeout = time.After(time.Duration(limits.TimeoutS) * time.Second)
	}
	if !j.policy.Expires.IsZero() {
		expiry = time.Tick(200 * time.Millisecond) // A single timer would stand still while the machine sleeps.
	}
	if limits.MemoryMB > 0 || limits.Processes > 0 {
		poll = time.Tick(pollEvery)
	}
	var orphaned func() bool
	if info, err := j.stdio[0].Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		// Many servers ignore the end of their input, and would outlive a client that was killed.
		watchParent, orphaned = time.Tick(time.Second), parentWatcher()
	}
	var why error
	cancelled := ctx.Done()
	end := func(reason error) {
		why, force = reason, time.After(grace)
		timeout, expiry, poll, watchParent, cancelled = nil, nil, nil, nil, nil
		t.Terminate()
	}
	breach := func(limit, format string, args ...any) {
		err := &LimitError{limit, fmt.Sprintf(format, args...)}
		end(err)
		j.report.record(audit.Event{Type: "limit", Action: "terminate", Resource: limit, Reason: err.Detail, Rule: ruleLimit})
	}
	for {
		select {
		case err := <-ended:
			if why != nil {
				err = why
			}
			return code, err
		case s := <-signals:
			t.Signal(s)
		case <-force:
			t.Kill()
		case <-cancelled:
			end(context.Cause(ctx))
		case <-watchParent:
			if orphaned() {
				end(nil)
			}
		case <-timeout:
			breach("limits.timeout_s", "it ran for %d s", limits.TimeoutS)
		case now := <-expiry:
			if now.After(j.policy.Expires) {
				breach("temporary_grants", "a grant expired at %s", j.policy.Expires.Format(time.RFC3339))
			}
		case <-poll:
			switch memory, processes := t.Usage(); {
			case limits.MemoryMB > 0 && memory > int64(limits.MemoryMB)<<20:
				breach("limits.memory_mb", "it used %d MB, and %d are allowed", memory>>20, limits.MemoryMB)
			case limits.Processes > 0 && processes > limits.Processes:
				breach("limits.processes", "it had %d processes, and %d are allowed", processes, limits.Processes)
			}
		}
	}
}
