package sandbox

import (
	"errors"
	"os"
	"slices"
	"strings"

	"warden/internal/config"
)

// Auto stands for the strongest backend that can enforce the whole policy.
const Auto = "auto"

// A backend is one way to confine a command.
type backend struct {
	name string
	// start launches the job's command, confined. If it returns an [unable],
	// the command has not run and another backend may be tried.
	start func(*job) (tree, error)
	// weaker lists what this machine's version of the backend does not give. It may be nil.
	weaker func() []string
	// version names what the backend is built on. When that changes, it has to prove itself again.
	version func(*job) (string, error)
}

// backends lists the backends of this system, strongest first.
func backends() []backend {
	return append(nativeBackends(), dockerBackend())
}

// A tree is a confined command and all its descendants.
type tree interface {
	// Wait returns the command's exit code, or 128 plus its signal, once no process of the tree is left.
	Wait() (int, error)
	// Signal passes a signal to the command.
	Signal(os.Signal)
	// Terminate asks every process to end, and Kill leaves them no choice.
	Terminate()
	Kill()
	// Usage is polled if the policy limits memory or processes.
	Usage() (memory int64, processes int)
}

// An unable says why a backend cannot run a job here, and what would change that.
type unable struct{ reason, fix string }

func (u *unable) Error() string {
	if u.fix == "" {
		return u.reason
	}
	return u.reason + ". " + u.fix
}

// A Refusal reports that no backend could confine the command, which has therefore not run.
type Refusal struct{ Reasons []string }

func (r *Refusal) Error() string {
	return "Warden refused to start: sandbox backend unavailable\n  " + strings.Join(r.Reasons, "\n  ") +
		"\nWarden fails closed: it never runs a command without a working sandbox. 'warden doctor' says more."
}

// start tries the chosen backend, or each in turn.
func (j *job) start(choice string) (string, tree, error) {
	if choice == "" || choice == Auto {
		choice = j.policy.Backend
	}
	candidates, err := choose(choice)
	if err != nil {
		return "", nil, err
	}
	refusal := &Refusal{}
	for _, b := range candidates {
		var t tree
		err := j.ensureProven(b)
		if err == nil {
			t, err = b.start(j)
		}
		if _, ok := errors.AsType[*unable](err); !ok {
			return b.name, t, err
		}
		refusal.Reasons = append(refusal.Reasons, b.name+": "+err.Error())
	}
	return "", nil, refusal
}

// Backend returns the proper name of a backend that may be known by an alias.
func Backend(name string) (string, error) {
	switch name {
	case "", Auto:
		return Auto, nil
	case "linux", "bwrap":
		return "linux", nil
	case "seatbelt", "macos", "darwin", "sandbox-exec":
		return "seatbelt", nil
	case "windows", "appcontainer", "lowbox":
		return "windows", nil
	case "landlock", "docker":
		return name, nil
	}
	return "", config.Invalid("no backend is named %q; there are: auto, linux, landlock, seatbelt, windows, docker", name)
}

func choose(choice string) ([]backend, error) {
	name, err := Backend(choice)
	if err != nil {
		return nil, err
	}
	candidates := slices.DeleteFunc(backends(), func(b backend) bool { return name != Auto && b.name != name })
	if len(candidates) == 0 {
		return nil, &Refusal{[]string{name + ": there is no such backend on this operating system"}}
	}
	return candidates, nil
}
