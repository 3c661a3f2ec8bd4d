package docker

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"warden/internal/sandbox/egress"
	"warden/internal/sandbox/exact"
)

// A Process is a running container.
type Process struct {
	name   string
	client *exec.Cmd
	stderr bytes.Buffer // Docker's and the keeper's, not the command's
	link   *ssh.ServerConn

	started, closed     chan struct{}
	output, connections sync.WaitGroup
	usage               atomic.Pointer[usage]
	code                atomic.Pointer[int]
}

// Start returns once the command runs. With an error, it has not run and its input is untouched.
func Start(c *Container, stdio [3]*os.File, network *egress.Network) (*Process, error) {
	p := &Process{name: "warden-" + strings.ToLower(rand.Text()), started: make(chan struct{}), closed: make(chan struct{})}
	p.usage.Store(&usage{})
	theirIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	in, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirIn.Close(), out.Close())
	}
	// However Warden ends, these close; then the keeper ends, and the daemon removes its container.
	streams := pipes{in: in, out: out}
	p.client = exec.Command("docker", c.args(p.name)...)
	p.client.Stdin, p.client.Stdout, p.client.Stderr, p.client.SysProcAttr = theirIn, theirOut, &p.stderr, ownGroup()
	if err := errors.Join(p.client.Start(), theirIn.Close(), theirOut.Close()); err != nil {
		return nil, errors.Join(err, streams.Close())
	}
	defer p.killLater().Stop()
	if err = p.serve(streams, c, stdio, network); err == nil {
		return p, nil
	}
	_ = streams.Close()
	err = cmp.Or(p.client.Wait(), err)
	p.remove()
	if said := p.stderr.String(); strings.Contains(said, "No such image") {
		return nil, fmt.Errorf("the image %s is not on this machine. Run 'docker pull %[1]s', or name another as docker.image in the policy", c.Image)
	}
	return nil, errors.New(complaint(p.stderr.Bytes(), err))
}

func (p *Process) killLater() *time.Timer {
	return time.AfterFunc(patience, func() { _ = p.client.Process.Kill() })
}

func (p *Process) remove() { _, _ = ask("rm", "--force", "--volumes", p.name) }

func (p *Process) serve(streams pipes, c *Container, stdio [3]*os.File, network *egress.Network) error {
	_, key, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(key)
	settings := &ssh.ServerConfig{NoClientAuth: true}
	settings.AddHostKey(signer)
	link, channels, requests, err := ssh.NewServerConn(streams, settings)
	if err != nil {
		return err
	}
	p.link = link
	go p.answer(requests, c)
	go func() {
		defer close(p.closed)
		for opened := range channels {
			p.accept(opened, stdio, network)
		}
	}()
	select {
	case <-p.started:
	case <-p.closed:
	}
	select {
	case <-p.started:
		return nil
	default:
		return errors.New("the container ended before the command started")
	}
}

func (p *Process) answer(requests <-chan *ssh.Request, c *Container) {
	for r := range requests {
		var reply []byte
		switch u := new(usage); {
		case r.Type == askContainer:
			reply, _ = exact.Marshal(c)
		case r.Type == tellUsage && ssh.Unmarshal(r.Payload, u) == nil:
			p.usage.Store(u)
		case r.Type == tellEnded && len(r.Payload) == 1:
			p.code.Store(new(int(r.Payload[0])))
		}
		_ = r.Reply(true, reply)
	}
}

func (p *Process) accept(opened ssh.NewChannel, stdio [3]*os.File, network *egress.Network) {
	channel, requests, err := opened.Accept()
	if err != nil {
		return
	}
	if opened.ChannelType() == channelStdio {
		select {
		case <-p.started: // The keeper opens only one.
			_ = channel.Close()
		default:
			go ssh.DiscardRequests(requests)
			p.carry(channel, stdio)
			close(p.started)
		}
		return
	}
	conn := newStream(channel, requests)
	p.connections.Go(func() {
		defer conn.Close()
		switch at, err := netip.ParseAddrPort(string(opened.ExtraData())); {
		case opened.ChannelType() == channelDNS:
			network.DNS(conn)
		case opened.ChannelType() == channelProxy:
			network.Proxy(conn)
		case opened.ChannelType() == channelConnect && err == nil:
			network.Relay(conn, at)
		}
	})
}

func (p *Process) carry(channel ssh.Channel, stdio [3]*os.File) {
	go func() {
		_, _ = io.Copy(channel, stdio[0])
		_ = channel.CloseWrite()
	}()
	p.output.Go(func() { _, _ = io.Copy(stdio[1], channel) })
	p.output.Go(func() { _, _ = io.Copy(stdio[2], channel.Stderr()) })
}

// Wait returns the command's exit code once its container is gone.
func (p *Process) Wait() (int, error) {
	<-p.closed
	p.output.Wait()
	defer p.killLater().Stop()
	err := p.client.Wait()
	egress.Finish(p.connections.Wait)
	if code := p.code.Load(); code != nil {
		return *code, nil
	}
	p.remove()
	return 0, fmt.Errorf("the container ended unexpectedly: %s", complaint(p.stderr.Bytes(), err))
}

// Signal passes a signal to the command. Linux numbers those that end a program as every system does.
func (p *Process) Signal(s os.Signal) {
	if n := s.(syscall.Signal); n <= syscall.SIGTERM || runtime.GOOS == "linux" {
		go p.tell(askSignal, byte(n))
	}
}

// Terminate asks every process to end.
func (p *Process) Terminate() { go p.tell(askTerminate, 0) }

func (p *Process) tell(what string, value byte) {
	_, _, _ = p.link.SendRequest(what, false, []byte{value})
}

// Kill ends the container.
func (p *Process) Kill() { _ = p.link.Close() }

// Usage returns the memory and the number of processes, as last measured.
func (p *Process) Usage() (memory int64, processes int) {
	u := p.usage.Load()
	return int64(u.Memory), int(u.Processes)
}
