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

// reference matches a variable in any client's spelling.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^}]*\}|\{(env|file):[^}]*\}|\$[A-Za-z_]\w*`)
})

// translate respells the client's variables as the registry's.
func (e *Entry) translate(text string) string {
	c := e.Source.Client
	return reference().ReplaceAllStringFunc(text, func(ref string) string {
		inside := strings.Trim(ref, "${}")
		name, isEnv := strings.CutPrefix(inside, "env:")
		switch braced := strings.HasPrefix(ref, "${"); {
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
		name, fallback, _ := strings.Cut(strings.Trim(ref, "${}"), ":-")
		switch {
		case !strings.HasPrefix(ref, "${") || c.dialect.variable == "${NAME}":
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
	if strings.HasPrefix(text, "${") && reference().FindString(text) == text {
		if name, fallback, _ := strings.Cut(strings.Trim(text, "${}"), ":-"); fallback == "" {
			return name
		}
	}
	return ""
}

// Needs returns the environment variables that a server's entry refers to, sorted.
func Needs(s config.Server) []string {
	var names []string
	texts := slices.Concat([]string{cmp.Or(s.Command, s.URL), s.Cwd}, s.Args, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
	for _, ref := range reference().FindAllString(strings.Join(texts, "\n"), -1) {
		if name, _, _ := strings.Cut(strings.Trim(ref, "${}"), ":-"); strings.HasPrefix(ref, "${") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
