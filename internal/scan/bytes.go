package scan

import (
	"encoding/binary"
	"strings"
)

// hasPrefixFold reports whether s starts with prefix, which is in lower case, ignoring ASCII case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lower(s[i]) != prefix[i] {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if isUpper(c) {
		return c | 0x20
	}
	return c
}

func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || c|0x20-'a' < 6 }
func isName(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }

func isKeyID(c byte) bool  { return isUpper(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }
func isDotted(c byte) bool { return isName(c) || c == '.' }
func isPath(c byte) bool   { return isAlnum(c) || c == '/' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

func isBase64(c byte) bool {
	const low, high = 0x03ff_8800_0000_0000, 0x07ff_fffe_07ff_fffe // + / 0-9, and A-Z a-z
	return (uint64(low)>>c|uint64(high)>>(c-64))&1 != 0
}

// forward returns the end of the run of bytes in class that starts at i.
func forward(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// backward returns the start of the run, of at most limit bytes in class, that ends at i.
func backward(s string, i, limit int, class func(byte) bool) int {
	for stop := max(0, i-limit); i > stop && class(s[i-1]); {
		i--
	}
	return i
}

// ahead returns at most n bytes of s from i.
func ahead(s string, i, n int) string { return s[min(i, len(s)):min(i+n, len(s))] }

// startsWord reports whether a word can start at i. Text often holds JSON or
// URLs, where the letter or digit before it belongs to an escape such as \n or %3D.
func startsWord(s string, i int) bool {
	return i == 0 || !isAlnum(s[i-1]) || i >= 2 && s[i-2] == '\\' || i >= 3 && s[i-3] == '%' ||
		i >= 6 && s[i-6:i-4] == `\u`
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// four and eight read the first bytes of s as one number. The conversion copies nothing.
func four(s string) uint32  { return binary.LittleEndian.Uint32([]byte(s[:4])) }
func eight(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
