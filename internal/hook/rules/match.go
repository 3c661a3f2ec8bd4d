package rules

import (
	"path"
	"slices"
	"strings"
)

// matches reports whether a command fits a pattern such as
//
//	docker|podman compose down +-v|--volumes !--dry-run
//
// Terms are separated by spaces, and each lists alternatives, which may be globs.
// The first names the program. Plain terms are the words that follow it, in
// order, with flags and their values allowed between them; "..." passes over any
// words and "$" allows no more. A term after + has to appear anywhere among the
// arguments and one after ! nowhere. There, -f also fits -rf, and --key=value
// fits a value given as the next argument. Only short flags mind their case.
func matches(pattern string, argv []string) bool {
	programs, rest, _ := strings.Cut(pattern, " ")
	if !fits(programs, argv[0]) {
		return false
	}
	var words []string
	for term := range strings.FieldsSeq(rest) {
		if term[0] != '+' && term[0] != '!' {
			words = append(words, term)
		} else if appears(term[1:], argv[1:]) != (term[0] == '+') {
			return false
		}
	}
	return follows(words, argv[1:], false)
}

// fits reports whether a word is one of a term's alternatives.
func fits(term, word string) bool {
	word = strings.ToLower(word)
	for alternative := range strings.SplitSeq(term, "|") {
		if glob(alternative, word) {
			return true
		}
	}
	return false
}

// glob is [path.Match] with a star that crosses slashes.
func glob(pattern, word string) bool {
	// Most patterns are plain, or fail on their plain beginning or end.
	first := 0
	for first < len(pattern) && pattern[first] != '*' && pattern[first] != '?' && pattern[first] != '[' {
		first++
	}
	if first == len(pattern) {
		return pattern == word
	}
	if !strings.HasPrefix(word, pattern[:first]) || !strings.HasSuffix(word, pattern[strings.LastIndexAny(pattern, "*?]")+1:]) {
		return false
	}
	pattern = strings.ReplaceAll(pattern, "[-", `[\-`)
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	return ok
}

// follows reports whether some arguments begin with the plain terms of a pattern.
func follows(words, args []string, afterFlag bool) bool {
	if len(words) == 0 {
		return true
	}
	for i, arg := range args {
		if len(arg) > 1 && arg[0] == '-' {
			afterFlag = !strings.Contains(arg, "=")
			continue
		}
		if words[0] == "..." {
			if fits(words[1], arg) && follows(words[2:], args[i+1:], false) {
				return true
			}
			continue
		}
		if words[0] != "$" && fits(words[0], arg) && follows(words[1:], args[i+1:], false) {
			return true
		}
		if !afterFlag { // Only a flag's value can be passed over.
			return false
		}
		afterFlag = false
	}
	return words[0] == "$"
}

// appears reports whether any of a term's alternatives is among some arguments.
func appears(term string, args []string) bool {
	for alternative := range strings.SplitSeq(term, "|") {
		for i, arg := range args {
			if alternative[0] != '-' && fits(alternative, arg) || alternative[0] == '-' && isFlag(alternative, arg, args[i+1:]) {
				return true
			}
		}
	}
	return false
}

// isFlag reports whether an argument gives a flag, as -f or --force, or a flag with a value, as -o=yaml.
func isFlag(alternative, arg string, rest []string) bool {
	flag, value, valued := strings.Cut(alternative, "=")
	name, given, attached := strings.Cut(arg, "=")
	if len(flag) == 2 { // It may be one of several, and what follows it is its value.
		_, after, found := strings.Cut(arg, flag[1:])
		if !found || len(arg) < 2 || arg[0] != '-' || arg[1] == '-' {
			return false
		}
		given, attached = strings.TrimPrefix(after, "="), after != ""
	} else if !fits(flag, name) {
		return false
	}
	if !attached && len(rest) > 0 {
		given = rest[0]
	}
	return !valued || fits(value, given)
}

func matchesAny(patterns, argv []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, argv) })
}
