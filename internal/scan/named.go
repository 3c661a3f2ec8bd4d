package scan

import (
	"encoding/base64"
	"strings"
)

// A sensitivity is what a name says about its value.
type sensitivity int

const (
	open     sensitivity = iota
	doubtful             // such as "token", which is as often a cursor
	private
)

// secrecy judges the name of a variable, field, header or flag.
func secrecy(name string) sensitivity {
	var buf [96]byte
	letters := buf[:0]
	for i := max(0, len(name)-len(buf)); i < len(name); i++ {
		if isLetter(name[i]) {
			letters = append(letters, lower(name[i]))
		}
	}
	s := string(letters)
	ends := func(suffixes ...string) bool {
		for _, suffix := range suffixes {
			if strings.HasSuffix(s, suffix) {
				return true
			}
		}
		return false
	}
	switch {
	case ends("secret", "password", "passwd", "passphrase", "apikey", "secretkey", "accesskey", "privatekey", "accountkey",
		"masterkey", "signingkey", "encryptionkey", "secretkeybase", "accesstoken", "authtoken", "refreshtoken",
		"apitoken", "sessiontoken", "privatetoken", "bottoken", "authorization"):
		return private
	case containsAny(s, "page", "next", "continuation", "cursor", "progress", "public", "publishable", "bypass"), s == "pwd", s == "oldpwd":
		return open
	case ends("token") && name == strings.ToUpper(name):
		return private
	case ends("token", "pwd", "credential", "credentials", "auth", "cookie"):
		return doubtful
	case ends("pass") && s != "pass", name == "--pass", ends("key") && name == strings.ToUpper(name):
		return doubtful
	}
	return open
}

// named looks for a value after the name that holds the keyword text[at:after].
func (f *secretFinder) named(at, after int) {
	text := f.text
	end := after + forward(ahead(text, after, 16), 0, isName)
	i := end + forward(ahead(text, end, 3), 0, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' })
	i += forward(ahead(text, i, 40), 0, isBlank)
	signs := forward(ahead(text, i, 3), 0, func(c byte) bool { return c == '=' || c == ':' || c == '>' })
	start := backward(text, at, 64, isName)
	name := text[start:end]
	if f.eager && ahead(text, i, 3) == "is " && secrecy(name) > open { // As a person writes it.
		if from, to := f.value(i+3, false); to-from >= 6 && strings.ContainsAny(text[from:to], "0123456789") && !isReference(text[from:to]) {
			f.insert(ruleNamedSecret, from, to)
		}
		return
	}
	if sign := text[i : i+signs]; sign == "==" || sign == "::" || sign == "" && (name[0] != '-' || i == end) {
		return
	}
	level := secrecy(name)
	if level == open || level == doubtful && !f.eager {
		return
	}
	i += signs
	// In "TOKEN= command" the value is empty.
	if signs != 1 || text[i-1] != '=' || i-1 > end {
		i += forward(ahead(text, i, 40), 0, isBlank)
	}
	from, to := f.value(i, strings.EqualFold(name, "cookie") || strings.EqualFold(name, "set-cookie"))
	value := text[from:to]
	// In a program, a short bare word is a variable.
	isCode := from == i && len(value) < 20 && name != strings.ToUpper(name) && isBlank(text[i-1]) && strings.Contains(text[end:i], "=")
	isMessage := from == i && level == doubtful && strings.Contains(text[end:i], ": ") && len(value) < 12 // "bad token: expired"
	switch {
	case value == "" || isReference(value) || isCode && !f.eager || isMessage && !strings.Contains(value, "="):
	case hasPrefixFold(value, "bearer") || hasPrefixFold(value, "basic") || hasPrefixFold(value, "token"):
		if word := forward(text, from, isLetter); ahead(text, word, 1) == " " && word-from <= len("bearer") {
			f.credential(word+1, f.eager)
			return
		}
		fallthrough
	default:
		if f.eager && (signs > 0 || value[0] != '-') && !isSetting(value) || isSecretValue(value) {
			f.insert(ruleNamedSecret, from, to)
			f.done = from
		}
	}
	if len(value) > 512 {
		f.done = to // Looking again at each name inside it would take quadratic time.
	}
}

// value returns the bounds of the quoted or bare value at i.
func (f *secretFinder) value(i int, spaced bool) (from, to int) {
	rest := ahead(f.text, i, maxSecret)
	for _, quote := range []string{`"`, `'`, "`", `\"`} {
		if !strings.HasPrefix(rest, quote) {
			continue
		}
		n := len(quote)
		for ; n < len(rest) && rest[n] != '\n' && !strings.HasPrefix(rest[n:], quote); n++ {
			if rest[n] == '\\' && quote == `"` {
				n++
			}
		}
		return i + len(quote), i + min(n, len(rest))
	}
	return i, i + forward(rest, 0, func(c byte) bool {
		return spaced && (c == ' ' || c == ';') || c > ' ' && !isQuote(c) && c != ';' && c != '&' && c != ',' && c != '\\' && c != '|'
	})
}

// isReference reports whether a value only says where the secret is.
func isReference(s string) bool {
	switch {
	case strings.HasPrefix(s, Masked), strings.HasPrefix(s, markerPrefix), s[0] == '{', s[0] == '<', s == "[":
		return true
	case s[0] == '$' && len(s) > 1:
		name := s[1:]
		return name[0] == '{' || name[0] == '(' || forward(name, 0, isWord) == len(name) && (name == strings.ToUpper(name) || !strings.ContainsAny(name, "0123456789"))
	}
	return false
}

func isSetting(s string) bool { return s == "true" || s == "false" || s == "null" }

// isSecretValue reports whether s could be a generated secret, rather than an expression, a path or a word.
func isSecretValue(s string) bool {
	if len(s) < 12 || s[0] == '/' && len(s) < 40 || s[0] == '.' || s[0] == '~' || strings.HasPrefix(s, "0x") && len(s) < 40 {
		return false
	}
	literal := func(c byte) bool { return c > ' ' && c < 0x7f && !strings.ContainsRune(`()[]{}<>\:,`, rune(c)) }
	return forward(s, 0, literal) == len(s) && strings.ContainsAny(s, "0123456789") && looksRandom(s) &&
		!isPlaceholder(s) && !containsAny(strings.ToLower(s), "12345", "abcde", "secret", "password", "token")
}

// looksRandom reports whether s switches between capitals, small letters and digits
// more often than words do. Entropy cannot tell: long identifiers have as much.
func looksRandom(s string) bool {
	switches := 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isUpper(b) && !isUpper(a)) {
			switches++
		}
	}
	return switches >= 4 && switches*5 >= len(s) || len(s) >= 32 && switches*7 >= len(s) && !strings.ContainsAny(s, "._")
}

// credential looks at the word after an HTTP authentication scheme.
func (f *secretFinder) credential(at int, certain bool) {
	value := ahead(f.text, at, maxSecret)
	value = value[:forward(value, 0, func(c byte) bool { return isDotted(c) || isBase64(c) || c == '=' || c == '~' })]
	pair, _ := base64.StdEncoding.DecodeString(value)
	_, password, _ := strings.Cut(string(pair), ":")
	if value != "" && certain || isSecretValue(value) && (f.eager || !isText(pair) || isPassword(password)) {
		f.insert(ruleNamedSecret, at, at+len(value))
	}
}

// urlPassword looks for user:password@ in the authority that starts at i.
func (f *secretFinder) urlPassword(i int) {
	authority := ahead(f.text, i, 512)
	authority = authority[:forward(authority, 0, func(c byte) bool { return c > ' ' && c != '/' && !isQuote(c) })]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return
	}
	user, password, found := strings.Cut(authority[:at], ":")
	if !found && f.eager && isSecretValue(user) {
		f.insert(ruleURLPassword, i, i+at)
	} else if password != "" && !isReference(password) && (f.eager || isPassword(password)) {
		f.insert(ruleURLPassword, i+len(user)+1, i+at)
	}
}

// isPassword reports whether s is more than the stock password of an example.
func isPassword(s string) bool {
	return len(s) >= 8 && (strings.ContainsAny(s, "0123456789") || looksRandom(s)) && !isPlaceholder(s) &&
		!containsAny(strings.ToLower(s), "password", "passwd", "secret", "1234", "{", "<", "[")
}

// shortFlag looks for the password flag of a well-known program, in the command that goes on at i.
func (f *secretFinder) shortFlag(program string, i int) {
	if !f.eager {
		return
	}
	line := ahead(f.text, i-1, 1024)
	if n := strings.IndexAny(line, "\n;|"); n >= 0 {
		line = line[:n]
	}
	flags := []string{" -p"}
	switch program {
	case "curl ":
		flags = []string{" -u", " --user"}
	case "redis-cli ":
		flags = []string{" -a"}
	}
	for _, flag := range flags {
		n := strings.Index(line, flag)
		if n < 0 {
			continue
		}
		at := i - 1 + n + len(flag)
		if program != "mysql" { // There, a word after "-p " is the database.
			at += forward(ahead(f.text, at, 1), 0, func(c byte) bool { return c == ' ' || c == '=' })
		}
		from, to := f.value(at, false)
		if program == "curl " {
			user, _, _ := strings.Cut(f.text[from:to], ":")
			from += len(user) + 1
		}
		if from < to && f.text[from] != '-' && !isReference(f.text[from:to]) {
			f.insert(ruleNamedSecret, from, to)
		}
	}
}
