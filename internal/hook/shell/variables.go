package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// environ gives the expander the variables of an analysis.
type environ struct {
	*analysis
	defaulted []string // as in ${X:-y}: when X is not known, take y
	checked   []string // as in ${X:?}: X cannot be empty, or only a piece of it is used
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func list(values []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: values}
}

// getenv returns a variable as a program would find it in its environment.
func (a *analysis) getenv(name string) string { return environ{analysis: a}.Get(name).Str }

func (e environ) Get(name string) expand.Variable {
	v := e.variable(name)
	if !v.IsSet() && !strings.HasPrefix(name, "HOME ") && !slices.Contains(e.defaulted, name) {
		v = text(e.content(Object{Variable: name}))
	}
	if slices.Contains(e.checked, name) && e.leading(v.Str).Variable != "" {
		return text(opaque)
	}
	if !e.spend(len(v.Str) + entrySize*len(v.List)) {
		return text(opaque)
	}
	return v
}

func (e environ) Set(name string, v expand.Variable) error {
	e.vars[name] = v
	return nil
}

func (environ) Each(func(string, expand.Variable) bool) {}

// variable returns a variable, unset if its value cannot be known.
func (a *analysis) variable(name string) expand.Variable {
	if v, assigned := a.vars[name]; assigned {
		return v
	}
	if n, err := strconv.Atoi(name); err == nil {
		if n > 0 && n <= len(a.params) {
			return text(a.params[n-1])
		}
		if n > 0 {
			return expand.Variable{}
		}
		return text(opaque)
	}
	switch name {
	case "@", "*":
		return list(append([]string{}, a.params...))
	case "HOME", "USERPROFILE", "HOME " + path.Base(a.Home): // The last is the expander's name for ~user.
		return text(a.Home)
	case "IFS":
		return text(" \t\n")
	case "PWD":
		return text(a.dir)
	case "USER", "LOGNAME":
		return text(path.Base(a.Home))
	case "$", "!", "?", "#", "RANDOM", "PPID", "UID", "BASH_SOURCE":
		return text(opaque)
	}
	if a.away == nil && a.Getenv != nil && name != "OLDPWD" && !SecretName(name) {
		if value, set := a.Getenv(name); set {
			return text(value)
		}
	}
	return expand.Variable{}
}

// SecretName reports whether a variable's name says that it holds a credential.
func SecretName(name string) bool {
	last := name[strings.LastIndexByte(name, '_')+1:]
	if last == "KEY" {
		return slices.ContainsFunc([]string{"API", "SECRET", "PRIVATE", "ACCESS", "MASTER", "SIGNING", "ENCRYPTION", "ROLE"},
			func(kind string) bool { return strings.Contains(name, kind) })
	}
	return Among("TOKEN SECRET PASSWORD PASSWD PASSPHRASE APIKEY PGPASSWORD", last)
}

func (a *analysis) assign(as *syntax.Assign) {
	switch {
	case as.Name == nil:
		// As in export $(cat .env) or export "X=y".
		for _, field := range a.fields([]*syntax.Word{as.Value}) {
			if name, value, ok := strings.Cut(field, "="); ok {
				a.set(name, value)
			}
		}
	case as.Array != nil:
		values := []string{}
		if before := a.vars[as.Name.Value].List; as.Append && a.spend(len(before)) {
			values = append(values, before...)
		}
		for _, element := range as.Array.Elems {
			if element.Value != nil {
				values = append(values, a.fields([]*syntax.Word{element.Value})...)
			}
		}
		a.vars[as.Name.Value] = list(values)
	case as.Append:
		if before := a.variable(as.Name.Value).Str; a.spend(len(before)) {
			a.set(as.Name.Value, before+a.literal(as.Value, expand.Literal))
		}
	case !as.Naked:
		a.set(as.Name.Value, a.literal(as.Value, expand.Literal))
	}
}

// codeVariables hold a command that other programs run.
const codeVariables = "PROMPT_COMMAND GIT_SSH_COMMAND GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF EDITOR VISUAL PAGER MANPAGER"

func (a *analysis) set(name, value string) {
	a.vars[name] = text(value)
	if Among(codeVariables, name) {
		a.childShell(value, "")
	}
}
