package linux

import (
	"net/netip"
)

// A Mode says how a command is held.
type Mode int

// The modes.
const (
	Namespaces Mode = iota // a root, network and process list of its own, with Landlock and seccomp on top
	Landlock               // Landlock and seccomp alone
	Trace                  // watched, not confined
)

// A Spec is all that the keeper needs to know.
type Spec struct {
	Mode      Mode
	Path, Dir string
	Argv, Env []string

	// Mounts, parents first, make the root in mode Namespaces. In mode Landlock
	// the Bind and Device entries say what can be opened.
	Mounts []Mount
	// Canary is a file that exists and that the sandbox must be unable to open.
	Canary string
	// Scratch is a folder that the keeper removes at the end.
	Scratch   string
	ScratchMB int
	Processes int

	// LogReads adds reads to the file accesses that the supervisor sees.
	LogReads bool
	// NeedsNetwork makes a missing network an error rather than a stricter sandbox.
	NeedsNetwork bool
	// ProxyEnv is added to Env if UseProxy is set or notifications are unavailable.
	ProxyEnv []string
	UseProxy bool
	// Ports are those that work without the proxy when notifications are unavailable.
	Ports []uint16
}

// A Mount is one entry of a sandbox's file system.
type Mount struct {
	Kind  Kind
	Path  string
	Write bool
	Text  string // a link's target or a file's content
}

// A Kind of [Mount].
type Kind int

// The kinds.
const (
	Bind    Kind = iota // the same path of the host
	Device              // the same, with device files working
	Tmp                 // an empty folder in memory
	Hide                // a cover that nothing can open
	Symlink             // made unless something is there
	File                // made unless something is there
	Folder              // made unless something is there
)

// The addresses inside a sandbox at which its supervisor answers.
const (
	Nameserver   = "127.0.0.53"
	dnsPort      = 53
	ProxyAddress = Nameserver + ":18080"
)

func isProxy(at netip.AddrPort) bool { return at.String() == ProxyAddress }

// An Unsupported error says that this machine lacks something. The command has not run.
type Unsupported struct{ Reason string }

func (u *Unsupported) Error() string { return u.Reason }
