package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// A Host is one entry of network.allow, or one destination.
type Host struct {
	Name string // in lower case: a name, *.suffix or an IP address
	Port uint16 // 0 for every port
}

// ParseHost reads name, *.suffix or an IP address, each with an optional :port.
func ParseHost(s string) (Host, error) {
	if strings.ContainsAny(s, "/@") {
		// Not quoted: a URL may hold a password.
		return Host{}, errors.New("a host is a name or an address with an optional :port, not a URL or a range")
	}
	h := Host{Name: s}
	if name, port, err := net.SplitHostPort(s); err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return Host{}, fmt.Errorf("host %q: a port is a number from 1 to 65535", s)
		}
		h = Host{name, uint16(n)}
	}
	if addr, err := netip.ParseAddr(strings.Trim(h.Name, "[]")); err == nil && addr.Zone() == "" {
		h.Name = addr.Unmap().String()
		return h, nil
	}
	if !isHostName(strings.TrimPrefix(h.Name, "*.")) {
		return Host{}, fmt.Errorf("%q is not a host: write example.com, *.example.com or an IP address, with an optional :port", s)
	}
	h.Name = strings.ToLower(h.Name)
	return h, nil
}

func isHostName(name string) bool {
	unfit := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 || strings.ContainsFunc(label, unfit) {
			return false
		}
	}
	return len(name) <= 253
}

// String returns h as a policy spells it.
func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))
}

// Covers reports whether the grant h allows a destination. A destination
// without a port is covered if any of its ports is.
func (h Host) Covers(to Host) bool {
	if h.Port != 0 && to.Port != 0 && h.Port != to.Port {
		return false
	}
	if suffix, wild := strings.CutPrefix(h.Name, "*"); wild {
		_, err := netip.ParseAddr(to.Name)
		return err != nil && strings.HasSuffix(to.Name, suffix)
	}
	return h.Name == to.Name
}
