package catalog

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/gateway/search"
	"warden/internal/guard"
	"warden/internal/mcp"
)

// An Index is the catalog at one moment.
type Index struct {
	*search.Index
	// Paths gives the SKILL.md of each skill on disk, by name.
	Paths map[string]string

	views []*guard.View
}

// Index returns what can be found now, and notes on what cannot. It waits
// briefly for servers that have no view yet or, if patient, until they answer or time out.
func (c *Catalog) Index(ctx context.Context, patient bool) (_ *Index, notes []string) {
	if starting := c.await(ctx, patient); len(starting) > 0 {
		notes = append(notes, "Still starting, so not searched yet: "+strings.Join(starting, ", ")+".")
	}
	defer c.lock()()
	if c.broken != nil {
		notes = append(notes, "The registry has an error, so the last good one is in use: "+c.broken.Error())
	}
	c.walk()
	views := make([]*guard.View, len(c.members))
	var failed, withholding []string
	signIn := false
	for i, m := range c.members {
		if views[i] = m.View(); views[i].Failure != "" {
			failed = append(failed, m.entry.Name)
			signIn = signIn || strings.Contains(views[i].Failure, "`warden login ")
		} else if views[i].Gate != "" {
			withholding = append(withholding, fmt.Sprintf("%s (gate %s)", m.entry.Name, views[i].Gate))
		}
	}
	if len(failed) > 0 {
		notes = append(notes, "Could not be reached (call_tool says why): "+strings.Join(failed, ", ")+".")
	}
	if signIn {
		notes = append(notes, "A person has to sign in with `warden login SERVER`.")
	}
	if len(withholding) > 0 {
		notes = append(notes, "New or changed definitions are withheld until a person approves: "+strings.Join(withholding, ", ")+".")
	}
	if c.index == nil || !slices.EqualFunc(views, c.index.views, (*guard.View).Same) {
		c.index = c.build(views)
	}
	c.index.views = views // So that the next comparison is of pointers only.
	return c.index, notes
}

func (c *Catalog) build(views []*guard.View) *Index {
	x := &Index{Paths: map[string]string{}, views: views}
	var docs []search.Doc
	for i, view := range views {
		docs = append(docs, Docs(c.members[i].entry.Name, view)...)
	}
	for _, s := range c.skills {
		if !s.Manual {
			x.Paths[s.Name] = s.Path
			docs = append(docs, search.Doc{Kind: search.Skill, Name: s.Name, Description: s.Description})
		}
	}
	for _, t := range c.builtin {
		docs = append(docs, search.Doc{Kind: search.Tool, Server: config.Builtin, Name: t.Name, Description: t.Description, Schema: []byte(t.InputSchema)})
	}
	// Indexing would be the larger part of a warm start.
	path := filepath.Join(config.Scoped(config.StateDir(), c.scope()), "catalog", "search.index")
	saved, _ := os.ReadFile(path)
	if x.Index = search.Restore(docs, saved); x.Index == nil {
		if x.Index = search.New(docs); c.ctx.Err() == nil {
			c.work.Go(func() { _ = durable.WriteCache(path, x.Save()) })
		}
	}
	return x
}

// scope returns the project if it has servers of its own; the others share one index.
func (c *Catalog) scope() string {
	if len(c.registry.Projects[c.path.Project].Servers) > 0 {
		return c.path.Project
	}
	return ""
}

// Docs returns what a server offers, each under the name by which an agent uses it.
func Docs(server string, v *guard.View) []search.Doc {
	var docs []search.Doc
	add := func(kind search.Kind, key string, definitions []jsontext.Value) {
		for _, definition := range definitions {
			docs = append(docs, doc(kind, server, key, definition))
		}
	}
	add(search.Tool, "name", v.Tools)
	add(search.Prompt, "name", v.Prompts)
	add(search.Resource, "uri", v.Resources)
	add(search.Resource, "uriTemplate", v.Templates)
	for i, name := range SkillNames(server, v) {
		if !Manual(v.Skills[i]) {
			docs = append(docs, search.Doc{Kind: search.Skill, Server: server, Name: name, Description: mcp.GetString(v.Skills[i], "frontmatter.description")})
		}
	}
	// A skill's files come with the skill.
	return slices.DeleteFunc(docs, func(d search.Doc) bool { return d.Kind == search.Resource && v.InSkill(d.Name) })
}

// SkillNames names a server's skills. Each starts with the server, so that none can pass for one of the user's own.
func SkillNames(server string, v *guard.View) []string {
	names, taken := make([]string, len(v.Skills)), map[string]bool{}
	for i, entry := range v.Skills {
		if names[i] = server + "/" + mcp.GetString(entry, "frontmatter.name"); taken[names[i]] {
			names[i] = server + "/" + mcp.GetString(entry, "uri") // Only that is unique.
		}
		taken[names[i]] = true
	}
	return names
}

// Manual reports whether only a person may start a served skill.
func Manual(entry jsontext.Value) bool {
	return gjson.GetBytes(entry, "frontmatter.disable-model-invocation").Bool()
}

func doc(kind search.Kind, server, key string, definition jsontext.Value) search.Doc {
	d := search.Doc{Kind: kind, Server: server}
	for name, value := range mcp.Members(definition) {
		switch name {
		case key:
			d.Name = mcp.Unquote(value)
		case "title":
			d.Title = mcp.Unquote(value)
		case "name": // A resource's, which goes by its URI.
			d.Title = cmp.Or(d.Title, mcp.Unquote(value))
		case "description":
			d.Description = mcp.Unquote(value)
		case "inputSchema":
			d.Schema = value
		case "arguments":
			d.Schema = promptSchema(gjson.ParseBytes(value))
		}
	}
	return d
}

// promptSchema spells a prompt's arguments as a tool's would be.
func promptSchema(arguments gjson.Result) jsontext.Value {
	type property struct {
		Type        string `json:"type"`
		Description string `json:"description,omitempty"`
	}
	schema := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]property{}}
	for _, argument := range arguments.Array() {
		name := argument.Get("name").Str
		schema.Properties[name] = property{"string", argument.Get("description").Str}
		if argument.Get("required").Bool() {
			schema.Required = append(schema.Required, name)
		}
	}
	return mcp.Marshal(schema)
}
