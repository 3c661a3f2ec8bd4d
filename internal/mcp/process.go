package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// keptStderr is how much of a server's last words an error quotes.
const keptStderr = 4 << 10

// An ExitError reports that a server's process ended.
type ExitError struct {
	Code int // 128 plus the signal, if one ended it
}

func (e *ExitError) Error() string { return fmt.Sprintf("the server exited with status %d", e.Code) }

// A process is a server that Warden started, with whatever that started in turn.
type process struct {
	*Stream
	tree   *tree
	grace  time.Duration
	stderr *tail
	exited chan struct{} // closed once the tree is gone and its stderr is read
	exit   ExitError
	stop   sync.Once
}

func startProcess(e Endpoint, stderr *tail) (*process, error) {
	if len(e.Argv) == 0 {
		return nil, errors.New("no command to start")
	}
	cmd := exec.Command(lookPath(e.Argv[0], e.Env), e.Argv[1:]...)
	cmd.Env, cmd.Dir = e.Env, e.Dir
	// Our own pipes rather than exec's: Wait would close those with output unread.
	var ours, theirs [3]*os.File
	var err error
	for i := 0; i < 3 && err == nil; i++ {
		ours[i], theirs[i], err = os.Pipe()
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	defer closeAll(theirs)
	p := &process{grace: cmp.Or(e.Grace, time.Second), stderr: stderr, exited: make(chan struct{})}
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
		p.tree, err = startTree(cmd)
	}
	if err != nil {
		closeAll(ours)
		return nil, err
	}
	widenPipe(ours[1])
	p.Stream = NewStream(ours[1], ours[0])
	p.Framed.Store(e.Framed)
	p.Limit = cmp.Or(e.Limit, MaxMessage)
	go p.wait(cmd, ours[1], ours[2], cmp.Or(e.Stderr, io.Discard))
	return p, nil
}

func closeAll(files [3]*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// lookPath finds a bare command on the PATH that the server gets, as assistants do.
func lookPath(command string, env []string) string {
	if filepath.Base(command) != command {
		return command
	}
	var path string
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, "PATH") {
			path = value
		}
	}
	for _, dir := range filepath.SplitList(path) {
		// A relative folder would let a repository supply the program.
		if found, err := exec.LookPath(filepath.Join(dir, command)); err == nil && filepath.IsAbs(dir) {
			return found
		}
	}
	return command
}

func (p *process) wait(cmd *exec.Cmd, stdout, stderr *os.File, also io.Writer) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer stderr.Close()
		_, _ = io.Copy(io.MultiWriter(p.stderr, also), stderr)
	}()
	_ = cmd.Wait()
	p.exit.Code = exitCode(cmd.ProcessState)
	p.tree.end(p.grace)
	// A descendant that left the process group may hold the pipes open for ever.
	limit := time.Now().Add(time.Second)
	_, _ = stdout.SetReadDeadline(limit), stderr.SetReadDeadline(limit)
	select {
	case <-drained:
	case <-time.After(2 * time.Second): // Nobody reads Warden's own stderr.
	}
	close(p.exited)
}

// Send implements [Transport].
func (p *process) Send(ctx context.Context, m *Message) error {
	if err := p.Stream.Send(ctx, m); err == nil || ctx.Err() != nil {
		return err
	}
	_ = p.Close()                             // How it exited says more than a broken pipe.
	if m.IsRequest() && !harmless(m.Method) { // It had died, unnoticed, before this call.
		return &UnsentError{&p.exit}
	}
	return &ClosedError{&p.exit}
}

// Receive implements [Transport].
func (p *process) Receive() (*Message, error) {
	m, err := p.Stream.Receive()
	if err == nil {
		return m, nil
	}
	if is[*TooLargeError](err) {
		go p.Close()
		return nil, err
	}
	_ = p.Close()
	return nil, &p.exit
}

// Close asks the server to leave by closing its input, then insists.
func (p *process) Close() error {
	p.stop.Do(func() {
		_ = p.w.Close()
		for _, insist := range []func(){p.tree.terminate, p.tree.kill} {
			select {
			case <-p.exited:
			case <-time.After(p.grace):
				insist()
			}
		}
		<-p.exited
		_ = p.r.Close()
	})
	return nil
}

// A tail keeps the last lines written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, data...); len(t.text) > keptStderr {
		t.text, t.cut = append(t.text[:0], t.text[len(t.text)-keptStderr:]...), true
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(string(t.text)), "\n")
	if t.cut { // The first line may start inside a secret, which could then not be recognised.
		lines = lines[1:]
	}
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
