package policy

import (
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"warden/internal/plain"
	"warden/internal/scan"
)

// url judges where a URL, or a bare host, leads.
func (l limits) url(value string) Verdict {
	// Parsers that follow WHATWG end the host at a backslash and others do not. Both readings have to pass.
	v := allow()
	for _, reading := range slices.Compact([]string{value, strings.ReplaceAll(value, `\`, "/")}) {
		if v = l.host(hostOf(reading)); v.Denied() {
			break
		}
	}
	return v
}

func (l limits) host(host string) Verdict {
	listed := slices.ContainsFunc(l.allowHosts, func(glob string) bool {
		if name, _, err := net.SplitHostPort(glob); err == nil {
			glob = name
		}
		matched, _ := path.Match(strings.ToLower(strings.Trim(glob, "[]")), host)
		return matched
	})
	addr, literal := address(host)
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		if slices.Contains(l.allowHosts, host) {
			return allow()
		}
		addr, literal = netip.AddrFrom4([4]byte{127, 0, 0, 1}), true
	}
	for _, denied := range l.denyCIDRs {
		if denied.Contains(addr) {
			return deny(ruleRange, "%s is in %s of deny_cidrs", quote(host), denied)
		}
	}
	switch {
	case !l.allowPrivate && scan.IsPrivate(addr):
		return deny(rulePrivate, "%s is a private address, and deny_private is on", quote(host))
	case l.allowHosts != nil && !listed:
		return deny(ruleHost, "the host %s is not in allow_hosts", quote(host))
	case !literal && !listed && host != "":
		return Verdict{Verdict: "allow", Constraint: ruleUnresolved, Reason: "the host " + quote(host) + " is a name, and names are not looked up"}
	}
	return allow()
}

// bareURL leaves out what a browser ignores in a URL.
func bareURL(value string) string {
	const wrapper = "view-source:"
	value = strings.TrimFunc(strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(value), func(r rune) bool { return r <= ' ' })
	if len(value) >= len(wrapper) && strings.EqualFold(value[:len(wrapper)], wrapper) {
		return value[len(wrapper):]
	}
	return value
}

// hostOf finds the host as forgivingly as a browser: net/url rejects much that a server would fetch.
func hostOf(value string) string {
	rest := strings.ToLower(bareURL(value))
	switch scheme, after, _ := strings.Cut(rest, ":"); {
	case scheme == "file", scheme == "data", scheme == "about":
		return ""
	case strings.HasPrefix(after, "//") && !strings.Contains(scheme, "/"), slices.Contains([]string{"http", "https", "ws", "wss", "ftp"}, scheme):
		rest = strings.TrimLeft(after, "/")
	default:
		rest = strings.TrimPrefix(rest, "//")
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	host := rest[strings.LastIndexByte(rest, '@')+1:]
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if decoded, err := url.PathUnescape(host); err == nil {
		host = decoded
	}
	// As IDNA does: full-width digits are digits, and invisible characters are dropped.
	host = strings.ReplaceAll(norm.NFKC.String(plain.Text(host)), "。", ".")
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// address reads an IP address in any spelling that inet_aton takes, such as 0x7f.1 or 2130706433.
func address(host string) (netip.Addr, bool) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.WithZone("").Unmap(), true
	}
	parts := strings.Split(host, ".")
	var ip uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		if part == "0x" {
			part = "0"
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil || i > 3 {
			return netip.Addr{}, false
		}
		ip = ip<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)}), true
}
