package shell

import (
	"encoding/base64"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// startsWithCmdlet reports whether a command can only be meant for PowerShell.
func startsWithCmdlet(command string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(command, " \t\n("), " ")
	verb, noun, _ := strings.Cut(first, "-")
	return Among("iex iwr irm", strings.ToLower(first)) ||
		noun != "" && Among("Get Set Remove Invoke Clear Copy Move Add Out Start Stop Format Restart New Select Test Write Rename", verb)
}

// windowsShell follows powershell -Command and cmd /c.
func (a *analysis) windowsShell(c invocation) string {
	for i, arg := range c.args {
		flag, rest := strings.ToLower(arg), c.args[i+1:]
		switch {
		case (abbreviates(flag, "-encodedcommand") || flag == "-ec") && len(rest) > 0:
			data, _ := base64.StdEncoding.DecodeString(rest[0])
			code, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
			a.execute(Decoder)
			return a.powerShell(unmarked(string(code)), c.in)
		case abbreviates(flag, "-command") || Among("/c /k //c", flag):
			if code := strings.Join(rest, " "); code != "-" {
				return a.powerShell(a.asWritten(code), c.in)
			}
		case abbreviates(flag, "-file") && len(rest) > 0:
			return a.powerShell(a.files[a.abs(rest[0])], c.in)
		case strings.Contains(arg, " "):
			return a.powerShell(a.asWritten(strings.Join(c.args[i:], " ")), c.in)
		}
	}
	return a.powerShell(c.in, "")
}

// powerShell follows the common forms of PowerShell and cmd, by turning each
// command into the POSIX one with the same effect.
func (a *analysis) powerShell(code, in string) string {
	if a.foreign(code) || !a.spend(len(code)) || !a.enter() {
		return opaque
	}
	defer a.leave()
	var out strings.Builder
	for r := (psReader{a, code}); r.code != "" && !a.exceeded; in = "" {
		variable := r.assignment()
		if value := r.pipeline(in, variable != ""); variable != "" {
			a.vars[variable] = text(strings.TrimSpace(value))
		} else {
			out.WriteString(value)
		}
	}
	return out.String()
}

// A psReader takes PowerShell from the front of its code, and follows it on the way.
type psReader struct {
	*analysis
	code string
}

const psBlank = " \t\r,"

// take removes and returns the first bytes of the code, or all that there are.
func (r *psReader) take(length int) string {
	length = min(length, len(r.code))
	taken := r.code[:length]
	r.code = r.code[length:]
	return taken
}

// assignment takes "$name =" and returns the variable, or "" if the statement is no assignment.
func (r *psReader) assignment() string {
	r.code = strings.TrimLeft(r.code, psBlank+"\n")
	variable, length := variableAt(r.code)
	rest, assigns := strings.CutPrefix(strings.TrimLeft(r.code[length:], " "), "=")
	if !assigns || variable == "" {
		return ""
	}
	r.code = rest
	return variable
}

// pipeline takes one statement and returns its output. In an assignment, one word alone is the value.
func (r *psReader) pipeline(in string, assigned bool) string {
	for {
		words, piped := r.command(in)
		if assigned && len(words) == 1 && in == "" && !piped {
			return words[0]
		}
		if in = r.cmdlet(words, in); !piped || r.exceeded {
			return in
		}
	}
}

// command takes the words of one command and what ends them.
func (r *psReader) command(in string) (words []string, piped bool) {
	for r.affords(words) {
		switch r.code = strings.TrimLeft(r.code, psBlank); {
		case r.code == "":
			return words, false
		case r.code[0] == '#':
			r.take(upTo(r.code, "\n"))
		case strings.HasPrefix(r.code, "`\n"), strings.HasPrefix(r.code, "`\r\n"): // The line goes on.
			r.take(upTo(r.code, "\n") + 1)
		case strings.HasPrefix(r.code, "2>&1"):
			r.take(len("2>&1"))
		case strings.HasPrefix(r.code, "@'"), strings.HasPrefix(r.code, `@"`): // A here-string, which ends at the start of a line.
			words = append(words, r.take(upTo(r.code, "\n"+r.code[1:2]+"@"))[2:])
			r.take(len("\n'@"))
		case len(words) == 1 && strings.EqualFold(words[0], "foreach") && r.code[0] == '(':
			r.foreach()
			words = nil
		case r.code[0] == '>':
			words = append(words, r.take(len(r.code)-len(strings.TrimLeft(r.code, ">"))))
		case strings.IndexByte("|;\n&", r.code[0]) >= 0:
			return words, r.take(1) == "|"
		default:
			words = append(words, r.word(in))
		}
	}
	return nil, false
}

// word takes one word, with its quotes, variables and brackets worked out.
func (r *psReader) word(in string) (word string) {
	const ends, opens = psBlank + "|;\n&", `'"({`
	for r.code != "" && strings.IndexByte(ends, r.code[0]) < 0 && r.spend(len(word)) {
		switch b := r.code[0]; b {
		case '\'', '"':
			piece := r.take(upTo(r.code, r.code[:1]))[1:]
			r.take(1)
			if b == '"' {
				piece = r.windowsVariables(piece)
			}
			word += piece
		case '(', '{':
			word = r.brackets(word, r.inside(), in)
		default:
			_, length := variableAt(r.code) // It may be in braces.
			if more := strings.IndexAny(r.code[length:], ends+opens); more >= 0 {
				length += more
			} else {
				length = len(r.code)
			}
			word += r.windowsVariables(r.take(length))
		}
	}
	return word
}

// inside takes a pair of brackets and returns what is between them.
func (r *psReader) inside() string {
	defer r.take(1)
	return r.take(closing(r.code))[1:]
}

// foreach takes ($name in ITEMS) { BODY }, and follows the body for each item.
func (r *psReader) foreach() {
	header := strings.TrimSpace(r.inside())
	variable, length := variableAt(header)
	_, list, _ := strings.Cut(header[length:], "in")
	if r.code = strings.TrimLeft(r.code, psBlank+"\n"); !strings.HasPrefix(r.code, "{") || !r.enter() {
		return
	}
	defer r.leave()
	body := r.inside()
	items, _ := (&psReader{r.analysis, strings.Trim(list, " @")}).command("")
	if len(items) > 0 && startsWithCmdlet(items[0]) {
		items = strings.Fields(r.powerShell(list, ""))
	}
	for _, item := range items {
		r.vars[variable] = text(item)
		r.show(r.powerShell(body, ""))
	}
}

// brackets follows the code inside a pair of them, and returns the word so far with its value added.
func (a *analysis) brackets(word, inside, in string) string {
	value := strings.TrimSpace(a.powerShell(inside, in))
	first, _, _ := strings.Cut(inside, ",")
	argument := slashes(a.windowsVariables(strings.Trim(first, `'" `)))
	switch method := strings.ToLower(word); {
	case strings.Contains(method, ".download"):
		return a.download()
	case strings.HasSuffix(method, "[scriptblock]::create"):
		a.foreign(value)
	case strings.HasSuffix(method, "::delete"):
		a.remove(argument)
	case strings.Contains(method, "::readall"):
		return a.read(argument, false, "")
	}
	return strings.TrimRight(word, "$@") + value
}

// closing returns the index of the bracket that closes the one at the start of code, or the length of code.
func closing(code string) int {
	depth := 0
	for i := range len(code) {
		switch code[i] {
		case '(', '{':
			depth++
		case ')', '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(code)
}
