package shell

import (
	"path"
	"slices"
	"strings"
)

// value works out an expression that builds a path or a command from strings and well-known names.
func (s *snippet) value(list tokens) string {
	if !s.spend(8 * len(list)) {
		return opaque
	}
	separator := ""
	if mentions(list, "Join join resolve joinpath Path glob rglob") {
		separator = "/"
	}
	switch {
	case list.are(0, "s%") && len(list) > 2:
		return strings.Replace(list[0].text, "%s", s.value(list[2:]), 1)
	case list.are(0, "s.") && list.name(2) == "format":
		return strings.Replace(list[0].text, "{}", s.value(list[3:]), 1)
	case list.are(0, "s.") && list.name(2) == "join":
		separator, list = list[0].text, list[3:]
	}
	out := s.joined(list, separator)
	if s.language != "python" || s.uses("expanduser expand_path glob") {
		out = s.tilde(out)
	}
	if out == "" && !slices.ContainsFunc(list, isString) {
		return opaque
	}
	return out
}

// joined puts the pieces of an expression together.
func (s *snippet) joined(list tokens, separator string) (out string) {
	for i := 0; i < len(list) && s.spend(len(out)); i++ {
		t, piece := list[i], ""
		_, assigned := s.values[t.text]
		called := list.kind(i+1) == '(' || list.kind(i+1) == ':' || list.kind(i+1) == '.' && !strings.HasPrefix(t.text, "$")
		switch {
		case t.kind == '/':
			separator = "/"
			continue
		case isString(t) && !Among("os fs path node:os node:path pathlib utf8 utf-8", t.text):
			piece = s.interpolate(t.text)
		case t.kind != nameToken:
			continue
		case Among("environ getenv env ENV $ENV $_SERVER $_ENV", t.text):
			at := slices.IndexFunc(list[i+1:], func(t token) bool { return isString(t) || t.kind == nameToken && !Among("get fetch", t.text) })
			if at < 0 {
				return opaque
			}
			i += at + 1
			piece = s.getenv(list[i].text)
		case Among("urlopen fetch", t.text) && !assigned && !mentions(list, "ENV"), Among("requests httpx axios", t.text) && called:
			return s.download()
		case t.text == "argv" && len(s.args) > 0:
			return s.args[0]
		case t.text == "parent" || t.text == "dirname":
			if t.text == "dirname" {
				inner := expression(list[min(i+2, len(list)):], true)
				out, i = s.value(inner), i+len(inner)+2
			}
			if marked(out) || !path.IsAbs(out) {
				return opaque
			}
			out = path.Dir(out)
			continue
		case t.text == "iterdir":
			out += "/*"
			continue
		default:
			var counts bool
			if piece, counts = s.meaning(t.text, called); !counts {
				continue
			}
		}
		if out != "" {
			out += separator
		}
		out += piece
	}
	return out
}

// meaning returns what a name adds to a path, and whether it adds anything.
func (s *snippet) meaning(name string, called bool) (piece string, counts bool) {
	switch value, assigned := s.values[name]; {
	case assigned:
		return value, true
	case Among("home homedir UserHomeDir user_home", name):
		return s.Home, true
	case Among("getcwd cwd pwd", name):
		return s.dir, true
	case Among("mkdtemp mkdtempSync TemporaryDirectory mktmpdir gettempdir tmpdir", name):
		return "/tmp/" + opaque, true
	case name == "rglob":
		return "**", true
	}
	return opaque, !called && !Among("await new glob", name)
}

// interpolate fills in the home folder and known variables, as each language spells them in a string.
func (s *snippet) interpolate(text string) string {
	rest, out := strings.ReplaceAll(text, "$ENV{HOME}", s.Home), ""
	for range 16 {
		open, end := strings.IndexByte(rest, '{'), strings.IndexByte(rest, '}')
		if open < 0 || end < open || !s.spend(8*end) {
			break
		}
		piece, inner := rest[:end+1], tokenize(s.language, rest[open+1:end])
		_, known := s.values[rest[open+1:end]]
		home := len(inner) > 2 && inner[0].kind == nameToken && (mentions(inner, "home homedir HOME") || firstString(inner) == "HOME")
		if known || home {
			piece = strings.TrimRight(rest[:open], "$#") + s.value(inner)
		}
		out, rest = out+piece, rest[end+1:]
	}
	return out + rest
}
