package clients

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"warden/internal/config"
)

// reference matches a variable in any client's spelling. It also takes one that is never
// closed, or each later match would search to the end of the text again.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^}]*\}?|\{(env|file):[^}]*\}?|\$[A-Za-z_]\w*`)
})

// braced reads a reference in the registry's spelling: ${NAME} or ${NAME:-fallback}.
func braced(ref string) (name, fallback string, is bool) {
	name, fallback, _ = strings.Cut(strings.Trim(ref, "${}"), ":-")
	return name, fallback, strings.HasPrefix(ref, "${") && strings.HasSuffix(ref, "}")
}

// translate respells the client's variables as the registry's.
func (e *Entry) translate(text string) string {
	c := e.Source.Client
	return reference().ReplaceAllStringFunc(text, func(ref string) string {
		inside := strings.Trim(ref, "${}")
		name, isEnv := strings.CutPrefix(inside, "env:")
		switch braced := strings.HasPrefix(ref, "${"); {
		case strings.Contains(ref, "{") && !strings.HasSuffix(ref, "}"):
			return ref
		case c.ID == Gemini && ref[0] == '$':
			return "${" + inside + "}"
		case c.ID == openCode && ref[0] == '{' && isEnv, c.dialect.variable == "${env:NAME}" && braced && isEnv:
			return "${" + name + ":-}"
		case c.ID == openCode && ref[0] == '{':
		case !braced || c.ID == ClaudeCode:
			return ref
		case c.dialect.variable != "${env:NAME}":
			e.block(c.Name + " passes " + ref + " on as it is, and Warden would replace it")
			return ref
		case inside == "userHome":
			return config.Home()
		case inside == "pathSeparator" || inside == "/":
			return string(filepath.Separator)
		case inside == "workspaceFolder" && e.Source.Dir != "":
			return e.Source.Dir
		}
		e.block("it uses " + ref + ", which only " + c.Name + " can fill in")
		return ref
	})
}

// spell respells the registry's variables as the client's.
func (c Client) spell(text string) string {
	return reference().ReplaceAllStringFunc(text, func(ref string) string {
		name, fallback, is := braced(ref)
		switch {
		case !is || c.dialect.variable == "${NAME}":
			return ref
		case c.dialect.variable != "" && fallback == "":
			return strings.Replace(c.dialect.variable, "NAME", name, 1)
		}
		value, _ := config.Expand(ref)
		return value
	})
}

// PassesVariables reports whether the client's entries can name a variable without holding its value.
func (c Client) PassesVariables() bool { return c.dialect.variable != "" || c.ID == Codex }

// onlyVariable returns NAME if text is ${NAME} and nothing else.
func onlyVariable(text string) string {
	if name, fallback, is := braced(text); is && fallback == "" && reference().FindString(text) == text {
		return name
	}
	return ""
}

// Needs returns the environment variables that a server's entry refers to, sorted.
func Needs(s config.Server) []string {
	var names []string
	texts := slices.Concat([]string{cmp.Or(s.Command, s.URL), s.Cwd}, s.Args, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
	for _, text := range texts {
		for _, ref := range reference().FindAllString(text, -1) {
			if name, _, is := braced(ref); is {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
