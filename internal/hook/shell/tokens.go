package shell

import (
	"slices"
	"strings"
)

// A token is a piece of Python, JavaScript, Ruby, Perl, PHP, Lua or awk. They
// agree on enough to tell a call from a string that mentions one.
type token struct {
	kind byte // one of those below, or the punctuation itself
	text string
}

const (
	nameToken    = 'n' // or a number
	stringToken  = 's'
	commandToken = 'x' // in backquotes
	patternToken = 'r'
)

func isString(t token) bool { return t.kind == stringToken }

func mentions(list []token, names string) bool {
	return slices.ContainsFunc(list, func(t token) bool { return t.kind == nameToken && Among(names, t.text) })
}

// tokens can be asked about any index, so that a look to either side needs no check.
type tokens []token

func (list tokens) kind(i int) byte {
	if i < 0 || i >= len(list) {
		return 0
	}
	return list[i].kind
}

func (list tokens) name(i int) string {
	if list.kind(i) != nameToken {
		return ""
	}
	return list[i].text
}

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b >= 0x80
}

func tokenize(language, code string) tokens {
	list, javascript := make(tokens, 0, len(code)/2), language == "node"
	for i := 0; i < len(code); {
		rest, b, last := code[i:], code[i], len(list)-1
		t, length := token{}, 1
		switch {
		case b == ' ' || b == '\t' || b == '\r':
		case b == '#' && !javascript, strings.HasPrefix(rest, "//") && (javascript || language == "php"):
			length = upTo(rest, "\n")
		case strings.HasPrefix(rest, "/*") && javascript:
			length = upTo(rest, "*/") + 2
		case b == '/' && language != "python" && startsPattern(list, rest):
			t.kind, length = patternToken, patternLength(rest, list.name(last) == "s")
		case b == '"' || b == '\'' || b == '`':
			t, length = quotation(language, rest)
			if Among("f r b rb br fr rf u", list.name(last)) && isNameByte(code[i-1]) { // Python's prefixes.
				list = list[:last]
			}
		case len(rest) > 3 && (b == '%' || b == 'q') && Among("%x( %x{ %x[ qx( qx{ qx[ %w( qw(", rest[:3]):
			end := upTo(rest, string(")}]"[strings.IndexByte("({[", rest[2])]))
			t, length = token{commandToken, rest[3:end]}, end+1
			if rest[1] == 'w' {
				t.kind = stringToken
			}
		case list.kind(last) == nameToken && strings.HasPrefix(rest, "!("): // Part of a name in Ruby and Elixir.
		case isNameByte(b):
			length = nameLength(rest)
			t = token{nameToken, rest[:length]}
		default:
			t.kind = b
		}
		if i += length; t.kind != 0 {
			list = append(list, t)
		}
	}
	return list
}

func nameLength(code string) (length int) {
	for length < len(code) && isNameByte(code[length]) {
		length++
	}
	return length
}

// upTo returns the index at which end comes after the first byte of code, or the length of code.
func upTo(code, end string) int {
	if at := strings.Index(code[1:], end); at >= 0 {
		return at + 1
	}
	return len(code)
}

// startsPattern reports whether a slash after some tokens opens a regular expression, and is no division.
func startsPattern(before tokens, code string) bool {
	last := len(before) - 1
	keyword := Among("if unless while and or not return split grep when m s", before.name(last))
	if last >= 0 && !keyword && strings.IndexByte("\n(,=~!&|;{", before.kind(last)) < 0 {
		return false
	}
	end := upTo(code, "/")
	return end < len(code) && !strings.Contains(code[:end], "\n")
}

func patternLength(code string, withReplacement bool) int {
	_, length := quoted(code, "/")
	if withReplacement {
		_, more := quoted(code[length-1:], "/")
		length += more - 1
	}
	return length
}

// quotation returns the string or the command in quotes at the start of code, and how much of the code it takes.
func quotation(language, code string) (t token, length int) {
	delimiter := code[:1]
	if triple := strings.Repeat(delimiter, 3); language == "python" && strings.HasPrefix(code, triple) {
		delimiter = triple
	}
	t.kind = stringToken
	if delimiter == "`" && language != "node" {
		t.kind = commandToken
	}
	t.text, length = quoted(code, delimiter)
	return t, length
}

// quoted returns the string at the start of code, and how much of the code it takes.
func quoted(code, delimiter string) (value string, length int) {
	var b strings.Builder
	for i := len(delimiter); i < len(code); i++ {
		switch {
		case strings.HasPrefix(code[i:], delimiter):
			return b.String(), i + len(delimiter)
		case code[i] == '\\' && i+1 < len(code):
			if i++; code[i] == 'n' {
				b.WriteByte('\n')
			} else {
				b.WriteByte(code[i])
			}
		default:
			b.WriteByte(code[i])
		}
	}
	return b.String(), len(code)
}

// maxExpression bounds the tokens read as one expression, so that nesting costs linear time.
const maxExpression = 400

// expression returns the tokens up to the end of the statement or of the enclosing brackets.
func expression(list []token, inBrackets bool) []token {
	depth := 0
	list = list[:min(len(list), maxExpression)]
	for i, t := range list {
		switch t.kind {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth < 0 {
				return list[:i]
			}
		case ';', '\n':
			if depth == 0 && !inBrackets {
				return list[:i]
			}
		}
	}
	return list
}

// arguments splits an expression at its own commas.
func arguments(list []token) [][]token {
	var split [][]token
	depth, from := 0, 0
	for i, t := range list {
		switch t.kind {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case ',':
			if depth == 0 {
				split, from = append(split, list[from:i]), i+1
			}
		}
	}
	return append(split, list[from:])
}

// receiver returns the expression that ends with the last token, as Path("x") in Path("x").unlink().
func receiver(list []token) []token {
	depth := 0
	list = list[max(len(list)-maxExpression, 0):]
	for i := len(list) - 1; i >= 0; i-- {
		switch kind := list[i].kind; {
		case kind == ')' || kind == ']':
			depth++
		case kind == '(' || kind == '[':
			if depth--; depth < 0 {
				return list[i+1:]
			}
		case depth == 0 && kind != '.' && (kind != nameToken || i+1 < len(list) && list[i+1].kind == nameToken):
			return list[i+1:]
		}
	}
	return list
}
