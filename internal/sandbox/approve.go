package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"warden/internal/audit"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/sandbox/egress"
	"warden/internal/sandbox/trace"
)

const (
	maxRestarts = 10
	// maxQuestions keeps a server from burying a person in them. It holds for files and for hosts, in one run.
	maxQuestions = 25

	hostGate = "sandbox-host"
	// FileGate is the kind of gate whose approval [ApplyGate] carries out.
	FileGate = "sandbox-file"
)

var errRestart = errors.New("the policy has changed, and the command is to start again")

// An Approver is how a person is asked about what a policy does not grant.
type Approver struct {
	// Ask puts a question on a terminal and returns the line typed. If it is nil, questions become gates.
	Ask func(ctx context.Context, question string) (string, error)
	// Timeout is how long silence lasts before it denies; zero is for ever.
	Timeout time.Duration
}

// questions asks on behalf of one run.
type questions struct {
	Options
	ctx        context.Context
	report     *reporter
	stop       context.CancelCauseFunc
	mayRestart bool

	terminal sync.Mutex
	pending  sync.WaitGroup
	mu       sync.Mutex
	asked    map[string]map[string]bool // by list, then value
}

func newQuestions(ctx context.Context, o Options, report *reporter, stop context.CancelCauseFunc, mayRestart bool) *questions {
	return &questions{Options: o, ctx: ctx, report: report, stop: stop, mayRestart: mayRestart, asked: map[string]map[string]bool{}}
}

// room reports whether g was asked about before, and whether it may be now.
func (q *questions) room(g config.Grant) (before, may bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.asked[g.List] == nil {
		q.asked[g.List] = map[string]bool{}
	}
	before = q.asked[g.List][g.Value]
	if may = before || len(q.asked[g.List]) < maxQuestions; may {
		q.asked[g.List][g.Value] = true
	}
	return before, may
}

func (q *questions) patience() (context.Context, context.CancelFunc) {
	if q.Approver.Timeout == 0 {
		return context.WithCancel(q.ctx)
	}
	return context.WithTimeout(q.ctx, q.Approver.Timeout)
}

// prompt returns a person's answer, or an error for silence.
func (q *questions) prompt(what, choices string) (string, error) {
	q.terminal.Lock()
	defer q.terminal.Unlock()
	ctx, cancel := q.patience()
	defer cancel()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	answer, err := q.Approver.Ask(ctx, fmt.Sprintf("warden: %s\n  %s", plain.Line(plain.Reveal(q.report.server+" "+what)), choices))
	return strings.ToLower(answer), err
}

func (q *questions) decided(g config.Grant, decision string, allowed bool, err error) {
	e := audit.Event{Type: "approval", Action: decision, Resource: g.Value, Allowed: allowed && err == nil}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		e.Action, e.Reason = "timeout", "nobody answered"
	} else if err != nil {
		e.Action, e.Reason = "unavailable", err.Error()
		q.warn("%s stays blocked: %v", g.Value, err)
	}
	q.report.record(e)
}

func (q *questions) host(to config.Host) egress.Answer {
	g := config.Grant{List: config.GrantHost, Value: to.String()}
	if _, may := q.room(g); !may {
		return egress.Silence
	}
	ask := q.hostOnTerminal
	if q.Approver.Ask == nil {
		ask = q.hostByGate
	}
	decision, answer, err := ask(g)
	q.decided(g, decision, answer != egress.Never, err)
	if err != nil {
		return egress.Silence
	}
	return answer
}

func (q *questions) hostOnTerminal(g config.Grant) (string, egress.Answer, error) {
	answer, err := q.prompt("wants to connect to "+g.Value, "allow [o]nce, for this [s]ession, save to the [p]olicy, or [D]eny?")
	switch answer {
	case "o", "once":
		return "once", egress.Once, nil
	case "s", "session":
		return "session", egress.Always, nil
	case "p", "policy", "save":
		return "save", egress.Always, config.SaveGrants(q.Policy.Path, g)
	}
	return "deny", egress.Never, err
}

// file asks about a file that has been blocked already: a sandbox's files are fixed when it starts.
func (q *questions) file(g config.Grant) {
	if trace.Broad(config.Absolute(g.Value)) {
		return
	}
	if before, may := q.room(g); before || !may {
		return
	}
	q.pending.Go(func() {
		what := fmt.Sprintf("%s %s", strings.TrimPrefix(g.List, "filesystem."), g.Value)
		if trace.Credential(g.Value) {
			what += ", which may hold credentials"
		}
		if q.Approver.Ask == nil {
			q.decided(g, "gate", false, q.fileByGate(g, what))
			return
		}
		switch answer, err := q.prompt("was not allowed to "+what, "save and [r]estart, [s]ave for the next run, or [D]eny?"); answer {
		case "r", "restart", "s", "save":
			err = config.SaveGrants(q.Policy.Path, g)
			q.decided(g, "save", true, err)
			if err == nil && answer[0] == 'r' && q.mayRestart {
				q.stop(errRestart)
			} else if err == nil && answer[0] == 'r' {
				q.warn("saved; the command is not restarted more than %d times", maxRestarts)
			}
		default:
			if !errors.Is(context.Cause(q.ctx), errRestart) {
				q.decided(g, "deny", false, err)
			}
		}
	})
}

// finish waits for the questions that a command left behind, as it often fails
// at its first blocked file, and reports whether the answer was to restart.
func (q *questions) finish(signals <-chan os.Signal) bool {
	answered := make(chan struct{})
	go func() {
		q.pending.Wait()
		close(answered)
	}()
	for {
		select {
		case <-answered:
			return errors.Is(context.Cause(q.ctx), errRestart)
		case s := <-signals:
			if s == os.Interrupt || s == syscall.SIGTERM || s == syscall.SIGHUP {
				q.stop(nil)
			}
		}
	}
}
