package scan

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// dropSites are services that hand whatever is sent to them to an anonymous owner.
const dropSites = `ngrok.io ngrok-free.app ngrok-free.dev ngrok.app ngrok.dev trycloudflare.com serveo.net localhost.run
	localtunnel.me loca.lt pastebin.com paste.ee dpaste.com hastebin.com ghostbin.com transfer.sh file.io 0x0.st temp.sh oshi.at
	requestbin.com requestbin.net requestcatcher.com pipedream.net webhook.site beeceptor.com hookbin.com burpcollaborator.net
	oastify.com oast.fun oast.live oast.me oast.online oast.pro oast.site interact.sh canarytokens.com`

func (m *matcher) addHosts(domains map[string]bool) {
	seen := make(map[string]bool)
	for domain := range domains {
		if dot := strings.LastIndexByte(domain, '.'); dot >= 0 && len(domain)-dot > 2 && !seen[domain[dot:]] && len(seen) < 2000 {
			seen[domain[dot:]] = true
			m.add(domain[dot:], onDomain, 0)
		}
	}
	for prefix := range strings.FieldsSeq("10. 127. 172. 192.168. 169.254.") {
		m.add(prefix, onAddress, 0)
	}
}

// listed returns the listed domain that host is, or is under.
func (s *Scanner) listed(host string) (string, bool) {
	for ok := true; ok; _, host, ok = strings.Cut(host, ".") {
		if s.domains[host] {
			return host, true
		}
	}
	return "", false
}

func isURLByte(c byte) bool {
	return c > ' ' && c != '<' && c != '>' && c != ')' && !isQuote(c)
}

// url judges the URL whose "://" is at the given offset.
func (p *pass) url(at int) {
	text := p.text
	start := 0
	n := slices.IndexFunc([]string{"https", "http", "ftp", "wss", "ws"}, func(s string) bool {
		start = at - len(s)
		return start >= 0 && hasPrefixFold(text[start:], s)
	})
	if n < 0 || start < p.urlDone {
		return
	}
	authority := ahead(text, at+3, 1024)
	authority = authority[:forward(authority, 0, func(c byte) bool { return isURLByte(c) && c != '/' && c != '?' && c != '#' && c != '\\' })]
	rest := at + 3 + len(authority)
	host := hostOf(authority)
	p.hostDone = rest
	domain, listed := p.listed(host)
	if hasPrefixFold(text[rest:], "/api/webhooks") && (strings.HasSuffix("."+host, ".discord.com") || strings.HasSuffix("."+host, ".discordapp.com")) {
		domain, listed = host+"/api/webhooks", true
	}
	if listed {
		end := backward(text, forward(text, rest, func(c byte) bool { return isURLByte(c) && c != '\\' }), 4, func(c byte) bool { return c == '.' || c == ',' || c == ';' })
		p.urlDone = end
		p.report(hit{rule: RuleExfilDomain, tier: Block, span: span{start, end}, snippet: domain})
	} else if isPrivateHost(host) {
		p.report(hit{rule: RulePrivateAddress, tier: Note, span: span{start, rest}, snippet: host})
	} else if host != "" && !p.MayReturnURLs {
		p.report(hit{rule: RuleURL, tier: Note, span: span{start, rest}, snippet: host})
	}
}

// hostOf returns the host that a browser would go to. Unlike net/url it accepts anything.
func hostOf(authority string) string {
	if forward(authority, 0, func(c byte) bool { return c-'a' < 26 || c == '.' || c == '-' }) == len(authority) {
		return strings.TrimRight(authority, ".")
	}
	host := authority[strings.LastIndexByte(authority, '@')+1:]
	if inner, ok := strings.CutPrefix(host, "["); ok {
		inner, _, _ = strings.Cut(inner, "]")
		return inner
	}
	if decoded, err := url.PathUnescape(host); err == nil {
		host = decoded
	}
	if forward(host, 0, isDotted) < len(host) {
		host = strings.ReplaceAll(fold(host), "。", ".")
	}
	return strings.ToLower(strings.TrimRight(host[:forward(host, 0, isDotted)], "."))
}

func isPrivateHost(host string) bool {
	if host == "localhost" {
		return true
	}
	if host == "" || !isDigit(host[0]) && !strings.Contains(host, ":") {
		return false
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && IsPrivate(addr.Unmap())
}

// IsPrivate reports whether addr is of this machine or its own network.
func IsPrivate(addr netip.Addr) bool {
	return addr.IsPrivate() || addr.IsLoopback() || addr.IsLinkLocalUnicast() || addr.IsUnspecified()
}

// bareDomain judges a name outside any URL, whose last label ends at end.
func (p *pass) bareDomain(end int) {
	if end <= p.hostDone || end < len(p.text) && (isName(p.text[end]) || p.text[end] == '.' && end+1 < len(p.text) && isAlnum(p.text[end+1])) {
		return
	}
	start := backward(p.text, end, 253, isDotted)
	if domain, ok := p.listed(strings.ToLower(p.text[start:end])); ok {
		p.report(hit{rule: RuleExfilDomain, tier: Note, span: span{start, end}, snippet: domain})
	}
}

func (p *pass) bareAddress(at int) {
	if at < p.hostDone || at > 0 && isDotted(p.text[at-1]) {
		return
	}
	host := ahead(p.text, at, 20)
	host = strings.TrimSuffix(host[:forward(host, 0, isDotted)], ".")
	if strings.Count(host, ".") == 3 && isPrivateHost(host) {
		p.report(hit{rule: RulePrivateAddress, tier: Note, span: span{at, at + len(host)}, snippet: host})
	}
}
