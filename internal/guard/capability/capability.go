// Package capability tells from a tool's definition what its arguments can make it do.
//
// A capability needs an argument that carries it: a tool cannot run a caller's
// command if it takes none, whatever its name. Annotations are ignored, being the
// server's own claim. It is a reading of names and descriptions, so a server that
// means to mislead can; a sandbox is what limits such a server.
package capability

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Flag is one thing that an argument can make a tool do.
type Flag string

// The flags.
const (
	Shell Flag = "shell-exec" // run a command or code
	Write Flag = "fs-write"
	Read  Flag = "fs-read"
	HTTP  Flag = "http-request"
	SQL   Flag = "sql-query"
)

const (
	runVerbs   = "run exec execute eval evaluate spawn shell bash sh zsh powershell terminal subprocess sudo ssh repl"
	moveVerbs  = "move mv rename delete remove rm rmdir unlink trash"
	writeVerbs = moveVerbs + " write save create mkdir chmod chown copy cp edit append patch replace touch modify update insert" +
		" overwrite truncate download export unzip decompress symlink add commit checkout reset clone init merge rebase stash clean pull apply format"
	fetchVerbs  = "fetch http curl download navigate crawl scrape browse visit goto proxy webhook"
	pathWords   = "path paths file files filename filenames filepath filepaths pathname dir dirs directory directories folder cwd workdir"
	endWords    = "source src destination dest dst target from to"
	outputWords = "output out save destination dest dst download downloads export"
	urlWords    = "url urls uri uris href endpoint"
	databases   = "sql sqlite postgres postgresql pg mysql mariadb mssql duckdb clickhouse snowflake bigquery"
)

// A Tool is a definition, ready to be asked about its arguments.
type Tool struct {
	Name   string
	Schema gjson.Result

	name, about Words
	hosted      bool // its paths are in a repository or bucket on another machine
	content     bool // it takes something to put in a file
}

// Parse prepares a tool's definition.
func Parse(definition []byte) *Tool {
	def := gjson.ParseBytes(definition)
	t := &Tool{Name: def.Get("name").Str, Schema: def.Get("inputSchema")}
	t.name, t.about = Split(t.Name), prose(def.Get("description").Str)
	t.notice(t.Schema.Get("properties"))
	return t
}

// Given lets a call's arguments stand in for a schema that is not known. Where
// one is, they are ignored: a made-up argument must not change how the others are read.
func (t *Tool) Given(arguments gjson.Result) {
	if !t.Schema.Exists() {
		t.notice(arguments)
		t.hosted = false
	}
}

func (t *Tool) notice(parameters gjson.Result) {
	for key := range parameters.Keys() {
		name := Split(key.Str)
		t.hosted = t.hosted || Words{strings.Join(name, "")}.Has("bucket bucketname projectid repositoryid driveid baseid") ||
			key.Str == "repo" && parameters.Get("owner").Exists()
		t.content = t.content || name.last().Has("content contents data body text bytes payload edits")
	}
}

// A Use is a capability and the first argument that carries it.
type Use struct {
	Flag     Flag
	Argument string
}

// Of returns what a tool's declared arguments can make it do, one Use per flag.
func Of(definition []byte) []Use {
	t := Parse(definition)
	var uses []Use
	var visit func(schema gjson.Result, depth int)
	visit = func(schema gjson.Result, depth int) {
		for key, property := range schema.Get("properties").All() {
			inner := property
			if items := property.Get("items"); items.IsObject() {
				inner = items
			}
			if inner.Get("properties").IsObject() {
				if depth < 3 {
					visit(inner, depth+1)
				}
				continue
			}
			flag := t.Role(key.Str, property, "")
			if flag != "" && freeText(inner) && !slices.ContainsFunc(uses, func(u Use) bool { return u.Flag == flag }) {
				uses = append(uses, Use{flag, key.Str})
			}
		}
	}
	visit(t.Schema, 0)
	return uses
}

func freeText(schema gjson.Result) bool {
	kind := schema.Get("type").Raw
	return (kind == "" || strings.Contains(kind, "string") || strings.Contains(kind, "array")) && !schema.Get("enum").IsArray()
}

// Role returns what one argument makes the tool do, or "". Schema is the
// argument's, if it has one, and value is what a call gives it, if known.
func (t *Tool) Role(argument string, schema gjson.Result, value string) Flag {
	a := newParameter(argument, schema, value)
	switch {
	case len(a.name) == 0:
		return ""
	case t.takesSQL(a):
		return SQL
	case t.takesCommand(a) && !schema.Get("enum").IsArray():
		return Shell
	case t.takesURL(a):
		return HTTP
	case !t.takesPath(a):
		return ""
	case t.writesTo(a):
		return Write
	}
	return Read
}

// Moves reports whether the tool takes away a whole folder when it is given one.
func (t *Tool) Moves() bool { return t.name.Has(moveVerbs) }

// WritesToURL reports whether the tool would write the file that an argument names as a URL.
func (t *Tool) WritesToURL(argument string, schema gjson.Result) bool {
	a := newParameter(argument, schema, "")
	return a.name.Has(outputWords) && !a.name.Has("download") || !t.name.Has(fetchVerbs) && t.writesTo(a)
}

type parameter struct {
	name, about   Words
	format, value string
}

func newParameter(argument string, schema gjson.Result, value string) parameter {
	return parameter{Split(argument), prose(schema.Get("description").Str), schema.Get("format").Str, value}
}

// undescribed reports that a name is all there is to go by.
func (t *Tool) undescribed(a parameter) bool { return len(a.about) == 0 && len(t.about) == 0 }

func (t *Tool) takesSQL(a parameter) bool {
	switch last := a.name.last(); {
	case last.Has("sql"):
		return true
	case !last.Has("query queries statement statements"):
		return false
	case a.about.Has("sql"), t.name.Has("sql"):
		return true
	case t.name.Has("search find lookup"):
		return false
	}
	return t.name.Has(databases) || t.about.Has(databases) || looksLikeSQL(a.value) ||
		t.name.Has("db") && t.name.Has("query execute exec run")
}

func looksLikeSQL(value string) bool {
	words := prose(value)
	if len(words) < 2 {
		return false
	}
	verb, second := words.first(), words[1:2]
	return verb.Has("select") && (words.Has("from") || second.Has("1")) || verb.Has("update") && words.Has("set") ||
		verb.Has("delete") && second.Has("from") || verb.Has("insert merge replace") && second.Has("into") ||
		verb.Has("drop alter create truncate") && second.Has("table database schema index view user role") ||
		verb.Has("grant revoke") && words.Has("on") || verb.Has("with") && words.Has("select")
}

func (t *Tool) takesCommand(a parameter) bool {
	switch last := a.name.last(); {
	case a.name.Has("sub"):
		return false
	case last.Has("command commands cmd cmdline argv"), a.name.Has("command") && last.Has("line string"):
		// Editors and chat bots have commands too, and say so without a word about running them.
		return t.undescribed(a) || t.name.Has(runVerbs+" command process") || a.about.Has(runVerbs+" cli") || t.about.Has(runVerbs+" executes runs cli")
	case last.Has("script"):
		return t.name.Has(runVerbs) || a.about.Has(runVerbs+" executed") || t.undescribed(a)
	case last.Has("shell"):
		return t.undescribed(a)
	case last.Has("code function js javascript python snippet"):
		return t.name.Has(runVerbs) || a.about.Has("execute executed evaluate")
	case last.Has("input args arguments line"):
		return t.name.last().Has("shell bash sh zsh powershell terminal exec")
	}
	return false
}

func (t *Tool) takesURL(a parameter) bool {
	named := a.name.last().Has(urlWords) || a.format == "uri" || a.format == "url"
	if a.value != "" {
		scheme, _, isURL := strings.Cut(strings.TrimSpace(a.value), "://")
		isURL = isURL && !strings.ContainsAny(scheme, " \n") // Further on, a space is only escaped.
		if scheme, _, _ := strings.Cut(strings.TrimSpace(a.value), ":"); named && strings.EqualFold(scheme, "file") {
			return true
		}
		// Any argument of a tool that fetches may be where it goes, but for what it sends there.
		if named && a.name.last().Has("url urls") || isURL && (named || a.name.last().Has(endWords+" link address location "+pathWords) ||
			t.name.Has(fetchVerbs) && !a.name.last().Has("body content data text payload referer origin query prompt")) {
			return !strings.HasPrefix(a.value, "file:") || named
		}
	}
	if a.name.last().Has("host hostname") {
		return t.name.Has(fetchVerbs+" request connect ping") || t.undescribed(a)
	}
	// A link that is only stored, such as an avatar's, has a qualifier and no verb.
	return named && (t.name.Has(fetchVerbs) || len(a.name) == 1 && a.name.Has("url urls") ||
		a.name.Has("webhook callback") || a.about.Has("fetch download navigate request"))
}

func (t *Tool) takesPath(a parameter) bool {
	last := a.name.last()
	switch {
	case t.hosted && !a.name.Has("local") && !a.about.Has("local absolute"):
		return false
	case a.name.Has("json url api key field property include exclude select"):
		return false
	case last.Has(pathWords), last.Has("name") && a.name.Has("file"):
		elsewhere := a.about.Has("url urls api endpoint json jsonpath xpath base64 cookie route") || t.name.Has("http api request crawl")
		return !elsewhere || a.about.Has("absolute local directory save") || len(a.name) > 1 && a.name.Has("file dir")
	case last.Has(endWords + " output out"):
		return len(a.name) == 1 && (t.name.Has(pathWords+" mv cp") || a.about.Has("path") && a.about.Has("file directory folder") ||
			t.name.Has("move copy rename write save") && len(t.name) == 1 || (t.content || t.name.Has(writeVerbs)) && strings.HasPrefix(a.value, "/"))
	}
	return false
}

func (t *Tool) writesTo(a parameter) bool {
	switch {
	case a.name.Has(outputWords), a.about.Has("save saved saves written write output"):
		return true
	case t.Moves():
		return true
	case a.name.Has("source src from input template values") && !t.name.Has("edit modify update"), t.name.first().Has("read get list search find show view stat"), t.name.Has("upload"):
		return false
	case t.name.Has(writeVerbs), t.about.first().Has("write writes save saves create creates delete deletes edit edits modify modifies"):
		return true
	}
	return t.content && !t.name.Has("search find grep send")
}
