package docker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"warden/internal/sandbox/egress"
	"warden/internal/sandbox/exact"
	"warden/internal/sandbox/linux"
)

// Keep is the keeper's main function. When it returns, the kernel ends every process of the container.
func Keep([]string) int {
	if err := keep(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func keep() error {
	if os.Getpid() != 1 { // Anywhere else, signalling every process would reach the user's own.
		return errors.New("this is an internal command, for the first process of a container")
	}
	// The command has the same user, and must not read the link or stop the measuring.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	link, _, requests, err := ssh.NewClientConn(pipes{in: os.Stdin, out: os.Stdout}, "", &ssh.ClientConfig{HostKeyCallback: ssh.InsecureIgnoreHostKey()})
	if err != nil {
		return err
	}
	go func() {
		_ = link.Wait()
		os.Exit(1)
	}()
	var c Container
	_, reply, err := link.SendRequest(askContainer, true, nil)
	if err = errors.Join(err, exact.Unmarshal(reply, &c)); err != nil {
		return err
	}
	table, err := os.ReadFile("/proc/self/mounts")
	if point := writableInside(c.mounts(), string(table)); point != "" || err != nil {
		return errors.Join(err, fmt.Errorf("this Docker cannot make the mount at %s read-only; version 25 can", point))
	}
	doors, err := openDoors(link, c.Ports)
	if err != nil {
		return err
	}
	// The image says where its programs are. Docker's client adds the user's proxy, which may hold a password.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasSuffix(strings.ToUpper(name), "_PROXY")
	})
	env = slices.Concat(env, []string{"HOME=/tmp"}, c.Env, []string{"PATH=" + os.Getenv("PATH")})
	if len(c.Ports) > 0 {
		env = append(env, egress.ProxyVariables(doors.proxy)...)
	}
	command, output, err := start(link, c.Argv, env)
	if err != nil {
		return fmt.Errorf("in the image %s: %w", c.Image, err)
	}
	go obey(requests, command)
	if c.MemoryMB > 0 || c.Processes > 0 {
		go measure(link)
	}
	code := linux.Reap(command)
	_ = unix.Kill(-1, unix.SIGKILL)
	output.Wait()
	if len(c.Ports) > 0 {
		egress.Finish(doors.close)
	}
	_, _, err = link.SendRequest(tellEnded, true, []byte{byte(code)})
	return err
}

// start runs the command, and only then opens the channel for its streams, which tells the supervisor so.
func start(link ssh.Conn, argv, env []string) (pid int, output *sync.WaitGroup, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.SysProcAttr = env, &syscall.SysProcAttr{Setsid: true}
	stdin, err0 := cmd.StdinPipe()
	stdout, err1 := cmd.StdoutPipe()
	stderr, err2 := cmd.StderrPipe()
	if err := errors.Join(err0, err1, err2, cmd.Start()); err != nil {
		return 0, nil, err
	}
	channel, requests, err := link.OpenChannel(channelStdio, nil)
	if err != nil {
		return 0, nil, err
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(stdin, channel)
		_ = stdin.Close()
	}()
	output = new(sync.WaitGroup)
	output.Go(func() { _, _ = io.Copy(channel, stdout) })
	output.Go(func() { _, _ = io.Copy(channel.Stderr(), stderr) })
	return cmd.Process.Pid, output, nil
}

func obey(requests <-chan *ssh.Request, command int) {
	for r := range requests {
		if r.Type == askTerminate {
			_ = unix.Kill(-1, unix.SIGTERM)
		} else if r.Type == askSignal && len(r.Payload) == 1 {
			linux.Pass(command, syscall.Signal(r.Payload[0]))
		}
	}
}

func measure(link ssh.Conn) {
	for range time.Tick(25 * time.Millisecond) {
		memory, processes := linux.UsageUnder(os.Getpid())
		_, _, _ = link.SendRequest(tellUsage, false, ssh.Marshal(usage{uint64(memory), uint64(processes)}))
	}
}
