package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// inert matches the strings, quoted names and comments that every database reads alike.
var inert = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[ \t][^\r\n]*|/\*.*?\*/`)
})

// statement judges SQL of an unknown dialect.
func (l limits) statement(query string) Verdict {
	// Dialects disagree about where a string or comment ends once these are about,
	// and a statement can hide in the disagreement. Then all of the text counts as code.
	unsure := false
	code := inert().ReplaceAllStringFunc(query, func(s string) string {
		unsure = unsure || strings.Contains(s, `\`) || s[0] == '/' && (strings.Contains(s[1:], "/*") || strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!"))
		return " "
	})
	unsure = unsure || strings.ContainsAny(code, "\\$#[`") || strings.Contains(code, "--") || strings.Contains(code, "//") ||
		strings.Contains(strings.ToLower(query), " q'")
	if unsure {
		code = query
	}
	if strings.Contains(strings.TrimRight(code, "; \t\r\n"), ";") {
		return deny(ruleStacked, "the query holds more than one statement")
	}
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToUpper(s), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	}
	all, leading := words(code), words(inert().ReplaceAllString(query, " "))
	if len(all) == 0 {
		return allow()
	}
	denied := l.denyStatements
	if denied == nil {
		denied = []string{"DROP", "DELETE", "TRUNCATE", "ALTER", "GRANT", "REVOKE", "UPDATE"}
	}
	verbs := slices.Concat(leading[:min(1, len(leading))], innerVerbs(all))
	if unsure {
		verbs = append(verbs, slices.DeleteFunc(slices.Clone(all), func(word string) bool {
			return !slices.Contains([]string{"DROP", "TRUNCATE", "ALTER", "GRANT", "REVOKE", "CREATE"}, word)
		})...)
	}
	for _, verb := range verbs {
		if slices.ContainsFunc(denied, func(word string) bool { return strings.EqualFold(word, verb) }) {
			return deny(ruleSQL, "%s is in deny_statements", quote(verb))
		}
		if !l.allowWrites && verb != "SELECT" && verb != "WITH" && verb != "EXPLAIN" {
			return deny(ruleSQL, "%s does more than read, and allow_readonly_only is on", quote(verb))
		}
	}
	return allow()
}

// innerVerbs finds the writes that can follow WITH, EXPLAIN ANALYZE or SELECT.
func innerVerbs(words []string) (verbs []string) {
	for i, word := range words {
		switch before := words[max(0, i-1)]; {
		case word == "UPDATE" && before != "FOR" && before != "KEY" && before != "ON", word == "DELETE" && before != "ON":
			verbs = append(verbs, word)
		case word == "INTO" && (before == "INSERT" || before == "MERGE" || before == "REPLACE"):
			verbs = append(verbs, before)
		case word == "INTO":
			verbs = append(verbs, "SELECT INTO")
		case word == "CREATE" && words[0] == "EXPLAIN":
			verbs = append(verbs, word)
		}
	}
	return verbs
}
