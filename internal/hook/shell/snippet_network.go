package shell

import (
	"slices"
	"strings"
)

// The names by which code in other languages reaches the network, or decodes text.
const (
	fetchers = "urlopen urlretrieve fetch requests httpx urllib urllib3 axios https HTTP HTTPSConnection HTTPConnection LWP curl_exec smtplib URI"
	sockets  = "socket Socket TCPSocket fsockopen createConnection INET net"
	decoders = "b64decode atob decode64 base64_decode decode_base64 fromhex unhexlify"
)

// network records what the code as a whole does with the network. Which data goes
// where is not followed, so all that it reads counts as sent.
func (s *snippet) network(in string) {
	socket := s.uses(sockets) || s.hasString(func(text string) bool { return text == "net" || strings.HasPrefix(text, "/inet/") })
	fetches := s.uses(fetchers) || s.words[token{stringToken, "http"}] || s.words[token{stringToken, "https"}] || s.language == "perl" && s.uses("get")
	data := s.data.String() + in
	switch {
	case socket && s.servesShell():
		s.emit(Effect{Op: Expose})
	case !s.evaluatesData():
	case fetches || socket:
		s.execute(Network)
	case s.uses(decoders) || s.words[token{stringToken, "base64"}]:
		s.execute(Decoder)
	default:
		s.foreign(data)
	}
	if fetches {
		s.data.WriteString(s.download())
	}
	if !fetches && !socket {
		return
	}
	if s.takesEnvironment() {
		data += s.environment()
	}
	isURL := func(t token) bool {
		return isString(t) && strings.Contains(t.text, "://") && !strings.Contains(t.text, " ")
	}
	if at := slices.IndexFunc(s.tokens, isURL); at >= 0 {
		s.send(s.tokens[at].text, data)
	} else if !s.hasString(func(text string) bool { return text != "" && loopback(text) }) {
		s.send(opaque, data)
	}
}

// servesShell reports whether code that has a socket seems to put a shell on it.
func (s *snippet) servesShell() bool {
	startsShell := func(text string) bool {
		first, _, _ := strings.Cut(text, " ")
		return Among(shells+" cmd", programName(first))
	}
	return s.uses("dup2 pty getline") || s.uses(runners+" subprocess") && (s.uses("gets recv") || s.hasString(startsShell))
}

// evaluatesData reports whether the code runs text other than a literal, which has been followed.
func (s *snippet) evaluatesData() bool {
	for i := range s.tokens {
		if s.evaluates(i) && (s.kind(i+2) != stringToken || s.kind(i+3) != ')') {
			return true
		}
	}
	return false
}

// takesEnvironment reports whether the code uses the environment as a whole, not one variable of it.
func (s *snippet) takesEnvironment() bool {
	for i := range s.tokens {
		if name := s.name(i); (name == "environ" || name == "env" && s.name(i-2) == "process") && s.kind(i+1) != '[' && s.kind(i+1) != '.' {
			return true
		}
	}
	return false
}
