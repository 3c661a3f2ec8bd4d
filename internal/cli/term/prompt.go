package term

import (
	"errors"
	"os"
	"os/signal"
	"strings"

	xterm "golang.org/x/term"
)

// ErrNoTerminal reports that nobody can be asked.
var ErrNoTerminal = errors.New("this needs a person at a terminal")

// A TTY is the controlling terminal. Questions go there and never to stdin,
// which may belong to a protocol or be piped by an agent.
type TTY struct {
	*Printer
	in, out *os.File
}

// OpenTTY returns the controlling terminal, or [ErrNoTerminal].
func OpenTTY() (*TTY, error) {
	in, err := os.OpenFile(ttyIn, os.O_RDWR, 0)
	if err != nil {
		return nil, ErrNoTerminal
	}
	out, err := os.OpenFile(ttyOut, os.O_RDWR, 0)
	if err != nil {
		_ = in.Close()
		return nil, ErrNoTerminal
	}
	return &TTY{Printer: New(out), in: in, out: out}, nil
}

// Close releases the terminal, and ends a pending [TTY.Ask], which would otherwise take a part of the next answer.
func (t *TTY) Close() error {
	cancelRead(t.in)
	return errors.Join(t.in.Close(), t.out.Close())
}

// Ask prints a question and returns the line typed, trimmed.
func (t *TTY) Ask(question string) (string, error) {
	t.Printf("%s ", question)
	var line []byte
	// One byte at a time: what is typed ahead belongs to the next question.
	for b := []byte{0}; b[0] != '\n'; line = append(line, b[0]) {
		awaitInput(t.in)
		if _, err := t.in.Read(b); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(line)), nil
}

// Confirm asks a question whose answer is no unless the person says yes.
func (t *TTY) Confirm(question string) (bool, error) {
	answer, err := t.Ask(question + " [y/N]")
	return Yes(answer), err
}

// Yes reports whether an answer agrees.
func Yes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// Secret prints a prompt and reads a line without showing it.
func (t *TTY) Secret(prompt string) ([]byte, error) {
	fd := int(t.in.Fd())
	state, err := xterm.GetState(fd)
	if err != nil {
		return nil, err
	}
	// Without this, Ctrl-C would leave the terminal with its echo off.
	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt)
	defer func() { signal.Stop(interrupt); close(interrupt) }()
	go func() {
		if _, interrupted := <-interrupt; interrupted {
			_ = xterm.Restore(fd, state)
			t.Println()
			os.Exit(130)
		}
	}()
	echoOff(fd)
	defer func() { _ = xterm.Restore(fd, state) }()
	t.Printf("%s ", prompt)
	defer t.Println()
	return xterm.ReadPassword(fd)
}
