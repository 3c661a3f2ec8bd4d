// Package egress is a sandbox's only way to the network.
//
// A name that is not allowed is never resolved or dialled. An allowed name that
// resolves to a private address is refused unless that address is granted too.
// Egress decides by destination alone: it does not look at what is sent there.
package egress

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"warden/internal/config"
)

const (
	localhost = "localhost"
	// resolveFor is how long a name's addresses are reused.
	resolveFor = 30 * time.Second
	// maxNames bounds what a sandbox can make its supervisor remember.
	maxNames = 1 << 16
)

// An Answer is a person's reply about a destination that the policy does not allow.
type Answer int

// The answers. All but Silence and Once last for the run.
const (
	Silence Answer = iota
	Never
	Once
	Always
)

// A Denial is the error for a destination that is not allowed.
type Denial struct {
	To     config.Host // the grant that is missing
	Reason string
}

func (d *Denial) Error() string { return fmt.Sprintf("Warden blocked %s: %s", d.To, d.Reason) }

// Options configure a [Network].
type Options struct {
	Allow []config.Host
	// AllowAll turns refusal off, for tracing.
	AllowAll bool
	// Ask, if set, is asked about each destination that is not allowed. It may take long.
	Ask func(config.Host) Answer
	// Allowed hears of each grant that is used, and Blocked of each refusal.
	Allowed func(config.Host)
	Blocked func(*Denial)
	// Resolve defaults to the system's resolver, or the server that WARDEN_DNS names.
	Resolve Resolver
}

// A Resolver is the part of [net.Resolver] that egress uses.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupSRV(ctx context.Context, service, proto, name string) (string, []*net.SRV, error)
	LookupTXT(ctx context.Context, name string) ([]string, error)
}

// A Network decides on, and carries, the connections of one sandbox.
type Network struct {
	Options
	upstream func(config.Host) (*url.URL, error)

	mu       sync.Mutex
	refused  map[config.Host]bool
	asking   map[config.Host]*sync.Mutex
	resolved map[string]resolution
	names    map[netip.Addr][]string // what each address given out stands for, newest last
	invented map[string]netip.Addr
	hosts    sync.Once
}

type resolution struct {
	addrs []netip.Addr
	err   error
	until time.Time
}

// New returns a network that goes through the user's own proxy, if the environment names one.
func New(o Options) *Network {
	n := &Network{
		Options: o, upstream: upstreamFromEnvironment(),
		refused: map[config.Host]bool{}, asking: map[config.Host]*sync.Mutex{},
		resolved: map[string]resolution{}, names: map[netip.Addr][]string{}, invented: map[string]netip.Addr{},
	}
	n.Allow = nil
	for _, grant := range o.Allow {
		n.Allow = append(n.Allow, canonical(grant))
	}
	if n.Resolve == nil {
		n.Resolve = resolverAt(os.Getenv("WARDEN_DNS"))
	}
	return n
}

func resolverAt(server string) *net.Resolver {
	if server == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

// canonical gives this machine one name.
func canonical(h config.Host) config.Host {
	if slices.Contains([]string{"127.0.0.1", "::1", "0.0.0.0", "::"}, h.Name) {
		h.Name = localhost
	}
	return h
}

func hostAt(addr netip.Addr, port uint16) config.Host {
	return canonical(config.Host{Name: addr.Unmap().WithZone("").String(), Port: port})
}

// IsLoopback reports whether a destination is this machine.
func IsLoopback(h config.Host) bool {
	addr, _ := netip.ParseAddr(h.Name)
	return canonical(h).Name == localhost || addr.IsLoopback()
}

// Grants reports whether to is allowed, without asking anybody.
func (n *Network) Grants(to config.Host) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	// This machine's own services are opened one port at a time.
	needsPort := IsLoopback(to)
	return n.AllowAll || slices.ContainsFunc(n.Allow, func(grant config.Host) bool {
		return grant.Covers(to) && (grant.Port != 0 || !needsPort)
	})
}

// Admits reports whether a connection to a destination is worth accepting: it
// is allowed, or somebody can be asked. If not, that is reported as a refusal.
func (n *Network) Admits(to config.Host) bool {
	return n.Ask != nil || n.permit(to, notAllowed) == nil
}

const notAllowed = "not in network.allow"

// permit returns a [*Denial] unless the policy or a person allows to.
func (n *Network) permit(to config.Host, reason string) error {
	if n.Grants(to) || n.ask(to) {
		return nil
	}
	return n.deny(to, reason)
}

func (n *Network) deny(to config.Host, reason string) error {
	denial := &Denial{To: to, Reason: reason}
	if n.Blocked != nil {
		n.Blocked(denial)
	}
	return denial
}

func (n *Network) ask(to config.Host) bool {
	if n.Ask == nil {
		return false
	}
	n.mu.Lock()
	if n.asking[to] == nil && len(n.asking) < maxNames {
		n.asking[to] = new(sync.Mutex)
	}
	turn := n.asking[to]
	n.mu.Unlock()
	if turn == nil {
		return false
	}
	// Connections that arrive together wait for one answer.
	turn.Lock()
	defer turn.Unlock()
	n.mu.Lock()
	refused := n.refused[to]
	n.mu.Unlock()
	if refused || n.Grants(to) {
		return !refused
	}
	answer := n.Ask(to)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refused[to] = answer == Never
	if answer == Always {
		n.Allow = append(n.Allow, to)
	}
	return answer == Once || answer == Always
}

func (n *Network) used(grant config.Host) {
	if n.Allowed != nil {
		n.Allowed(grant)
	}
}
