package compress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// Copy writes the shortened form of in to out.
//
// With patience, in is the output of a command that is still running, under a time limit.
// Once patience is over, what has come is shortened and shown, and the rest passes as it
// is. The same is shown if ctx ends, or if the command has ended and only something that
// it left in the background holds the pipe open.
func Copy(ctx context.Context, out io.Writer, in io.Reader, call Call, patience time.Duration) error {
	chunks, failed := make(chan []byte), make(chan error, 1)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 64<<10); ; {
			n, err := in.Read(buffer)
			chunks <- bytes.Clone(buffer[:n])
			if err != nil {
				failed <- err
				return
			}
		}
	}()
	var impatient, tick <-chan time.Time
	if patience > 0 {
		impatient, tick = time.After(patience), time.Tick(time.Second)
	}
	var held strings.Builder
	holding, idle := true, false
	release := func() (err error) {
		if holding {
			holding = false
			_, err = io.WriteString(out, Text(held.String(), call))
		}
		return err
	}
	for {
		var err error
		select {
		case chunk, open := <-chunks:
			switch idle = false; {
			case !open:
				if err = <-failed; errors.Is(err, io.EOF) {
					err = nil
				}
				return errors.Join(release(), err)
			case !holding:
				_, err = out.Write(chunk)
			default:
				if held.Write(chunk); held.Len() > maxInput {
					err = release()
				}
			}
		case <-impatient:
			err = release()
		case <-tick:
			if idle && lastInPipeline() {
				return release()
			}
			idle = true
		case <-ctx.Done():
			return release()
		}
		if err != nil {
			return err
		}
	}
}

// lastInPipeline reports whether the shell has no other child left. Some shells make
// the writer a child of the reader, so this process must have none either.
func lastInPipeline() bool {
	self := strconv.Itoa(os.Getpid())
	siblings, known := children(os.Getppid())
	own, _ := children(os.Getpid())
	return known && siblings == self && own == ""
}

func children(pid int) (list string, known bool) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	if runtime.GOOS == "darwin" { // -a includes pgrep's ancestors, of which this process is one.
		data, err = exec.Command("/usr/bin/pgrep", "-a", "-P", strconv.Itoa(pid)).Output()
	}
	return strings.TrimSpace(string(data)), err == nil
}
