package clients

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/edit"
)

// Launching returns the entry with another command line, and all else as it is.
func (e Entry) Launching(argv []string) jsontext.Value {
	command := gjson.GetBytes(e.Raw, "command")
	switch {
	case e.Source.Client.ID == openCode:
		return edit.With(e.Raw, "command", argv)
	case command.IsObject():
		return edit.With(e.Raw, "command", edit.With(edit.With(jsontext.Value(command.Raw), "path", argv[0]), "args", argv[1:]))
	}
	return edit.With(edit.With(e.Raw, "command", argv[0]), "args", argv[1:])
}

// Reaching returns the entry changed to reach s instead. What is not about
// reaching a server, such as permissions and time limits, stays.
func (e Entry) Reaching(s config.Server) jsontext.Value {
	raw, spelled := e.Raw, e.Source.Client.Spell(s)
	for _, key := range []string{
		"type", "transport", "command", "args", "env", "environment", "env_vars", "cwd",
		"url", "httpUrl", "serverUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var",
	} {
		raw = edit.With(raw, key, edit.Member(spelled, key))
	}
	return raw
}

// Spell returns a server as the client's files have it. For a client without
// variables, they are replaced now.
func (c Client) Spell(s config.Server) jsontext.Value {
	w := &speller{c, jsontext.Value("{}")}
	if s.Command == "" {
		w.remote(s)
	} else {
		w.local(s)
	}
	return w.entry
}

// A speller writes an entry, one member after another.
type speller struct {
	Client
	entry jsontext.Value
}

func (w *speller) set(key string, value any) { w.entry = edit.With(w.entry, key, value) }

// table sets an object of texts, unless it is empty.
func (w *speller) table(key string, m map[string]string) {
	spelled := make(map[string]string, len(m))
	for name, value := range m {
		spelled[name] = w.spell(value)
	}
	if len(m) > 0 {
		w.set(key, spelled)
	}
}

func (w *speller) remote(s config.Server) {
	switch kind := cmp.Or(s.Type, "http"); {
	case w.ID == openCode:
		w.set("type", "remote")
	case w.ID == "cline":
		w.set("type", strings.Replace(kind, "http", "streamableHttp", 1))
	case w.dialect.typed || w.ID == Gemini || s.Type != "" && w.ID != Codex:
		w.set("type", kind)
	}
	w.set(w.dialect.url, w.spell(s.URL))
	if w.ID != Codex {
		w.table("headers", s.Headers)
		return
	}
	fixed, fromEnv := map[string]string{}, map[string]string{}
	for header, value := range s.Headers {
		switch token, isBearer := strings.CutPrefix(value, "Bearer "); {
		case header == "Authorization" && isBearer && onlyVariable(token) != "":
			w.set("bearer_token_env_var", onlyVariable(token))
		case onlyVariable(value) != "":
			fromEnv[header] = onlyVariable(value)
		default:
			fixed[header] = value
		}
	}
	w.table("http_headers", fixed)
	w.table("env_http_headers", fromEnv)
}

func (w *speller) local(s config.Server) {
	argv := s.Argv()
	for i, word := range argv {
		argv[i] = w.spell(word)
	}
	switch w.ID {
	case openCode:
		w.set("type", "local")
		w.set("command", argv)
		w.table("environment", s.Env)
	default:
		if w.dialect.typed {
			w.set("type", "stdio")
		}
		w.set("command", argv[0])
		w.set("args", argv[1:])
		w.variables(s.Env)
	}
	if s.Cwd != "" {
		w.set("cwd", w.spell(s.Cwd))
	}
}

// variables sets a server's environment. Codex lists apart the variables that it only passes on.
func (w *speller) variables(env map[string]string) {
	own, passed := maps.Clone(env), []string{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if w.ID == Codex && name != "" && onlyVariable(env[name]) == name {
			passed = append(passed, name)
			delete(own, name)
		}
	}
	if w.table("env", own); len(passed) > 0 {
		w.set("env_vars", passed)
	}
}
