//go:build !linux

package sandbox_test

import (
	"os/exec"
	"runtime"
)

func systemSubjects() []subject {
	if runtime.GOOS == "darwin" {
		return []subject{{name: "seatbelt", backend: "seatbelt", lacks: both(unloggedBecause("Seatbelt reports only to the system's log"),
			because("macOS has no root or network for one process alone", "an ungranted file seems not to exist", "the sandbox's own TCP servers work", "an allowed name works by raw TCP"),
		)}}
	}
	online := map[string]string{}
	for _, p := range networkProperties() {
		if p.name != "an empty list denies all" {
			online[p.name] = "the windows backend has no network"
		}
	}
	return []subject{{name: "windows", backend: "windows", lacks: both(online, unloggedBecause("only an administrator can see what Windows blocks"),
		because("the windows backend refuses such a policy", "read inside write stays read-only", "Warden's files are out of reach inside a grant", "a link to the policy cannot be replaced inside a grant"),
		because("an ACL entry only adds rights", "start-up files inside a write grant stay read-only"),
		because("Windows says that access is denied", "an ungranted file seems not to exist"),
		because("Windows has no signals", "signals pass through"),
		because("an AppContainer cannot make links", "a planted link does not widen the next run"),
	)}}
}

func linuxProperties() []property { return nil }
func (*world) asUser(*exec.Cmd)   {}
