package shell

import (
	"cmp"
	"strings"
)

// asWritten undoes what a POSIX shell made of variables that were meant for PowerShell, as in "$env:USERPROFILE".
func (a *analysis) asWritten(code string) string {
	return replaceMarks(code, func(r rune) string {
		if name := a.source(r).Variable; Among("env Env false true null", name) {
			return "$" + name
		}
		return string(r)
	})
}

// variableAt returns the variable at the start of code, as $name or $env:name in lower case, and how much of the code it takes.
func variableAt(code string) (variable string, length int) {
	name := func(from int) int { // It returns the end.
		if len(code) >= from+4 && strings.EqualFold(code[from:from+4], "env:") {
			from += 4
		}
		for from < len(code) && code[from] != '$' && isNameByte(code[from]) {
			from++
		}
		return from
	}
	switch {
	case strings.HasPrefix(code, "${"):
		if end := name(2); strings.HasPrefix(code[end:], "}") {
			return "$" + strings.ToLower(code[2:end]), end + 1
		}
	case strings.HasPrefix(code, "$") && name(1) > 1:
		return strings.ToLower(code[:name(1)]), name(1)
	case strings.HasPrefix(code, "%") && name(1) > 1 && strings.HasPrefix(code[name(1):], "%"):
		return "$env:" + strings.ToLower(code[1:name(1)]), name(1) + 1
	}
	return "", 0
}

// windowsVariables fills in the variables whose values are known, and leaves the others as they are.
func (a *analysis) windowsVariables(word string) string {
	var out strings.Builder
	if rest, home := strings.CutPrefix(word, "~"); home {
		word = a.Home + rest
	}
	for word != "" {
		variable, length := variableAt(word)
		length = max(length, 1)
		value := cmp.Or(a.windowsVariable(variable), word[:length])
		if strings.HasSuffix(out.String(), "[bool]") { // Only whether it is set.
			value = word[:length]
		}
		if a.spend(len(value)) {
			out.WriteString(value)
		}
		word = word[length:]
	}
	return out.String()
}

func (a *analysis) windowsVariable(variable string) string {
	if value, assigned := a.vars[variable]; assigned {
		return value.Str
	}
	switch variable {
	case "$home", "$env:home", "$env:userprofile", "$env:homepath":
		return a.Home
	case "$pwd":
		return a.dir
	case "$env:systemroot", "$env:windir":
		return "C:/Windows"
	case "$env:systemdrive":
		return "C:"
	case "$env:programfiles":
		return "C:/Program Files"
	case "$env:temp", "$env:tmp":
		return "/tmp"
	case "$env:appdata":
		return a.Home + "/AppData/Roaming"
	case "$env:localappdata":
		return a.Home + "/AppData/Local"
	}
	if name, inEnvironment := strings.CutPrefix(strings.ToUpper(variable), "$ENV:"); inEnvironment && SecretName(name) {
		return a.content(Object{Variable: name})
	}
	return ""
}
