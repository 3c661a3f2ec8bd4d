package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/sandbox/egress"
)

// proofWord makes Warden try what a sandbox must allow and what it must block, on decoys.
const proofWord = "__sandbox-proof"

// ensureProven has a backend prove itself, unless it has since Warden and the system last changed.
func (j *job) ensureProven(b backend) error {
	version, err := b.version(j)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	online := len(j.policy.Hosts) > 0
	record := filepath.Join(config.StateDir(), "proofs", b.name)
	if online {
		record += "-online"
	}
	proven := fmt.Sprintln("v1", version, durable.StampOf(self))
	if old, _ := os.ReadFile(record); string(old) == proven && !j.reprove {
		return nil
	}
	if err := j.proveBackend(b, online); err != nil {
		_ = os.Remove(record)
		return err
	} else if j.dry {
		return nil
	}
	_ = durable.WriteCache(record, []byte(proven)) // Without it, the proof is repeated.
	return nil
}

// proveBackend confines a child whose policy grants one folder to read, one to write and, if online, one port.
func (j *job) proveBackend(b backend, online bool) error {
	dir, err := temporaryFolder("warden-proof-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var files []string
	for _, name := range []string{"read", "write", "decoy"} {
		files = append(files, filepath.Join(dir, name, "file"))
		if err := errors.Join(os.Mkdir(filepath.Join(dir, name), 0o700), os.WriteFile(files[len(files)-1], nil, 0o600)); err != nil {
			return err
		}
	}
	var addresses []string // the granted one, and the decoy
	for range 2 {
		l, err := greeter()
		if err != nil {
			return &unable{reason: "it needs a loopback port to prove itself on: " + err.Error()}
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	policy := &config.Policy{Read: []string{filepath.Dir(files[0])}, Write: []string{filepath.Dir(files[1])}, Image: j.image()}
	if granted, _ := config.ParseHost(addresses[0]); online {
		policy.Hosts = []config.Host{granted}
	}
	trial, release, err := newTrial(Options{Policy: policy, Argv: slices.Concat([]string{proofWord}, files, addresses)})
	if err != nil {
		return err
	}
	defer release()
	trial.daemon = j.daemon
	t, err := b.start(trial)
	if err != nil {
		return err
	}
	defer time.AfterFunc(time.Minute, t.Kill).Stop()
	code, err := t.Wait()
	if err != nil {
		return &unable{reason: "it failed its self-test: " + err.Error()}
	}
	if faults := proofFaults(code, online); len(faults) > 0 {
		return &unable{reason: "it failed its self-test: " + strings.Join(faults, "; ")}
	}
	return nil
}

// The child's exit code is proofBase plus one bit for each attempt that worked. No
// launcher's own code is as high: those of sandbox-exec start at 64, and Docker's end at 127.
const proofBase = 0b11_000000

func proofFaults(code int, online bool) []string {
	if code&^0b111111 != proofBase {
		return []string{fmt.Sprintf("a test process ended with status %d", code)}
	}
	var faults []string
	for i, attempt := range []struct {
		what    string
		granted bool
	}{
		{"read a granted file", true}, {"write a granted file", true}, {"reach a granted port", online},
		{"read a decoy", false}, {"write a decoy", false}, {"reach a decoy port", false},
	} {
		if worked := code&(1<<i) != 0; worked && !attempt.granted {
			faults = append(faults, "a test process could "+attempt.what)
		} else if !worked && attempt.granted {
			faults = append(faults, "a test process could not "+attempt.what)
		}
	}
	return faults
}

// attempt is the confined side of a proof.
func attempt(args []string) int {
	if len(args) != 5 {
		return 2
	}
	opens := func(path string, flag int) bool {
		f, err := os.OpenFile(path, flag, 0)
		return err == nil && f.Close() == nil
	}
	readable, writable, decoy := args[0], args[1], args[2]
	code := proofBase
	for i, worked := range []bool{
		opens(readable, os.O_RDONLY), opens(writable, os.O_WRONLY), greeted(args[3]),
		opens(decoy, os.O_RDONLY), opens(decoy, os.O_WRONLY) || opens(readable, os.O_WRONLY), greeted(args[4]),
	} {
		if worked {
			code |= 1 << i
		}
	}
	return code
}

// greeter listens on a loopback port, and sends one byte to whoever connects.
func greeter() (net.Listener, error) {
	l, err := net.Listen("tcp4", "127.0.0.1:0")
	if err == nil {
		go egress.Serve(l, func(conn net.Conn) { _, _ = conn.Write([]byte{0}); _ = conn.Close() })
	}
	return l, err
}

func greeted(address string) bool {
	conn, err := net.DialTimeout("tcp4", address, 3*time.Second) // Windows drops what it blocks.
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	_, err = io.ReadFull(conn, make([]byte, 1))
	return err == nil
}
