package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/edit"
)

// The limits of a client's file: how many servers it lists, and the size of each.
const (
	maxServers = 1000
	maxEntry   = 256 << 10
)

// An Entry is one server in a client's file.
type Entry struct {
	Name   string
	Source Source
	Raw    jsontext.Value // as the client spells it

	// Server is the same in the registry's terms, with variables as ${NAME}.
	Server   config.Server
	Disabled bool
	// Obstacle says why Server does not do all that Raw does, if it does not.
	Obstacle string
}

// Key returns the entry's place in its file.
func (e Entry) Key() []string { return append(slices.Clone(e.Source.Key), e.Name) }

func (s Source) entries(servers jsontext.Value) ([]Entry, error) {
	if servers == nil || servers.Kind() == 'n' {
		return nil, nil
	}
	if servers.Kind() != '{' {
		return nil, &config.InputError{File: s.Path, Err: fmt.Errorf("%s must be an object", strings.Join(s.Key, "."))}
	}
	var all []Entry
	for name, raw := range edit.Members(servers) {
		if len(all) == maxServers {
			return nil, s.tooMany()
		} else if len(raw) > maxEntry {
			return nil, &config.InputError{File: s.Path, Err: fmt.Errorf("the server %.80q is %w", name, config.TooLarge(maxEntry))}
		}
		all = append(all, s.Entry(name, raw))
	}
	return all, nil
}

func (s Source) tooMany() error {
	return &config.InputError{File: s.Path, Err: fmt.Errorf("it lists more than the limit of %d servers", maxServers)}
}

// Entry interprets one of the source's entries.
func (s Source) Entry(name string, raw jsontext.Value) Entry {
	e := Entry{Name: name, Source: s, Raw: edit.Value(raw)}
	v := gjson.ParseBytes(raw)
	e.Disabled = v.Get("disabled").Bool() || strings.EqualFold(v.Get("enabled").String(), "false")

	launch := v
	switch command := v.Get("command"); {
	case command.IsObject(): // older Zed
		launch, e.Server.Command = command, e.text(command.Get("path"))
	case command.IsArray(): // OpenCode
		if argv := e.list(command); len(argv) > 0 {
			e.Server.Command, e.Server.Args = argv[0], argv[1:]
		}
	default:
		e.Server.Command = e.text(command)
	}
	e.Server.Args = append(e.Server.Args, e.list(launch.Get("args"))...)
	e.Server.Env = e.table(launch.Get("env"), v.Get("environment"))
	e.Server.Cwd = e.text(v.Get("cwd"))
	if e.Server.Command == "" {
		e.Server.URL = cmp.Or(e.text(v.Get("httpUrl")), e.text(v.Get("url")), e.text(v.Get("serverUrl")))
		e.Server.Headers = e.table(v.Get("headers"), v.Get("http_headers"))
		if cmp.Or(v.Get("type").Str, v.Get("transport").Str) == "sse" {
			e.Server.Type = "sse"
		}
	}
	e.readOptions(v)
	if err := (config.Entry{Name: name, Server: e.Server}).Validate(); err != nil {
		e.block(strings.TrimPrefix(err.Error(), fmt.Sprintf("server %q: ", name)))
	}
	return e
}

// readOptions reads what only some clients have.
func (e *Entry) readOptions(v gjson.Result) {
	s := &e.Server
	refer := func(into *map[string]string, key, prefix, variable string) {
		if *into == nil {
			*into = map[string]string{}
		}
		if _, set := (*into)[key]; !set {
			(*into)[key] = prefix + "${" + variable + "}"
		}
	}
	names := func(list gjson.Result) []string {
		if !list.IsArray() {
			return nil
		}
		return append([]string{}, e.list(list)...)
	}
	switch e.Source.Client.ID {
	case Codex:
		for _, name := range e.list(v.Get("env_vars")) {
			refer(&s.Env, name, "", name+":-")
		}
		for header, name := range e.table(v.Get("env_http_headers")) {
			refer(&s.Headers, header, "", name)
		}
		if name := v.Get("bearer_token_env_var").Str; name != "" {
			refer(&s.Headers, "Authorization", "Bearer ", name)
		}
		s.StartTimeout, s.CallTimeout = config.Seconds(v.Get("startup_timeout_sec").Float()), config.Seconds(v.Get("tool_timeout_sec").Float())
		s.AllowTools, s.DenyTools = names(v.Get("enabled_tools")), names(v.Get("disabled_tools"))
	case Gemini:
		s.AllowTools, s.DenyTools = names(v.Get("includeTools")), names(v.Get("excludeTools"))
		fallthrough
	case ClaudeCode:
		s.CallTimeout = config.Seconds(v.Get("timeout").Float() / 1000)
	default:
		s.DenyTools = names(v.Get("disabledTools"))
	}
	for _, key := range []string{"envFile", "headersHelper", "authProviderType", "tcp", "oauth_resource", "scopes"} {
		if v.Get(key).Exists() {
			e.block("it uses " + key + ", which only " + e.Source.Client.Name + " understands")
		}
	}
	if v.Get("oauth").IsObject() {
		e.block("it has OAuth settings that only " + e.Source.Client.Name + " understands")
	}
}

func (e *Entry) block(reason string) { e.Obstacle = cmp.Or(e.Obstacle, reason) }

func (e *Entry) text(v gjson.Result) string {
	if v.IsObject() || v.IsArray() {
		e.block("it has a list or an object where text belongs")
		return ""
	}
	return e.translate(v.String())
}

func (e *Entry) list(v gjson.Result) []string {
	if v.Exists() && v.Type != gjson.Null && !v.IsArray() {
		e.block("it has a single value where a list belongs")
	}
	var list []string
	for _, element := range v.Array() {
		list = append(list, e.text(element))
	}
	return list
}

func (e *Entry) table(objects ...gjson.Result) map[string]string {
	var table map[string]string
	for _, object := range objects {
		if object.Exists() && object.Type != gjson.Null && !object.IsObject() {
			e.block("its variables or headers are not an object")
		}
		for key, value := range object.Map() {
			if table == nil {
				table = map[string]string{}
			}
			table[key] = e.text(value)
		}
	}
	return table
}

// Warden returns the arguments of an entry that starts Warden itself.
func (e Entry) Warden() (args []string, is bool) {
	program := strings.TrimSuffix(strings.ToLower(filepath.Base(e.Server.Command)), ".exe")
	python := strings.HasPrefix(program, "python") && len(e.Server.Args) >= 2 && e.Server.Args[0] == "-m" && e.Server.Args[1] == "warden"
	if python {
		return e.Server.Args[2:], true
	}
	self, _ := os.Executable() // It may have been given another name.
	return e.Server.Args, program == "warden" || self != "" && e.Server.Command == self
}

// IsWarden reports whether the entry starts Warden itself.
func (e Entry) IsWarden() bool {
	_, is := e.Warden()
	return is
}

// Protected returns the registered server that the entry starts through Warden, or "".
func (e Entry) Protected() string {
	if args, is := e.Warden(); is && len(args) >= 3 && args[0] == "serve" && args[1] == "--server" {
		return args[2]
	}
	return ""
}

// Argv returns the command line as the client spells it, variables included.
func (e Entry) Argv() []string {
	var argv []string
	v := gjson.ParseBytes(e.Raw)
	parts := []gjson.Result{v.Get("command"), v.Get("args")}
	if parts[0].IsObject() {
		parts = []gjson.Result{v.Get("command.path"), v.Get("command.args")}
	}
	for _, part := range parts {
		for _, word := range part.Array() {
			argv = append(argv, word.String())
		}
	}
	return argv
}
