package lock

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/guard/digest"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
	"warden/internal/plain"
)

// maxNesting is the depth of one definition.
const maxNesting = 256

// Definitions are everything that can reach a model, as it was sent, each list in order of name.
type Definitions struct {
	Instructions string           `json:"instructions,omitempty"`
	Tools        []jsontext.Value `json:"tools,omitempty"`
	Resources    []jsontext.Value `json:"resources,omitempty"`
	Templates    []jsontext.Value `json:"resource_templates,omitempty"`
	Prompts      []jsontext.Value `json:"prompts,omitempty"`
	Skills       []jsontext.Value `json:"skills,omitempty"`
	Folders      []jsontext.Value `json:"skill_folders,omitempty"`
}

// The kinds of entry. Those that a server lists are named as in [surface.List].
const (
	Tools        = "tools"
	Resources    = "resources"
	Templates    = "resourceTemplates"
	Prompts      = "prompts"
	Skills       = "skills"
	Folders      = "skillFolders"
	Instructions = "instructions"
)

// An ID names an entry. The instructions have no name.
type ID struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Target returns the entry's name in a finding.
func (id ID) Target() string {
	if id.Kind == Instructions {
		return "server/instructions"
	}
	return id.Kind + "/" + id.normal().Name
}

// normal returns id as the digests spell it.
func (id ID) normal() ID {
	if id.Kind == Resources {
		id.Name = digest.NormalURI(id.Name)
	}
	return id
}

// A list is one kind of entry within Definitions.
type list struct {
	kind, key string // key is the member that names an entry
	member    string // of the block
	noun      string // in the id of a drift rule
	entries   *[]jsontext.Value
}

func (l list) id(entry jsontext.Value) ID { return ID{l.kind, mcp.GetString(entry, l.key)} }

func (d *Definitions) lists() []list {
	return []list{
		{Tools, "name", "tools", "tool", &d.Tools},
		{Resources, "uri", "resources", "resource", &d.Resources},
		{Templates, "uriTemplate", "resource_templates", "template", &d.Templates},
		{Prompts, "name", "prompts", "prompt", &d.Prompts},
		{Skills, "uri", "skills", "skill", &d.Skills},
		{Folders, "path", "skill_folders", "skill", &d.Folders},
	}
}

// all yields every entry. The instructions are a JSON string.
func (d *Definitions) all(yield func(ID, jsontext.Value) bool) {
	if d.Instructions != "" && !yield(ID{Kind: Instructions}, mcp.Quote(d.Instructions)) {
		return
	}
	for _, list := range d.lists() {
		for _, entry := range *list.entries {
			if !yield(list.id(entry), entry) {
				return
			}
		}
	}
}

// definitions returns what a server declares, with the secrets that it was given masked.
func definitions(s *surface.Surface, m *masker) Definitions {
	if s == nil {
		return Definitions{}
	}
	return Definitions{
		Instructions: m.text(s.Instructions), Tools: m.list(s.Tools), Resources: m.list(s.Resources),
		Templates: m.list(s.Templates), Prompts: m.list(s.Prompts), Skills: m.list(s.Skills),
	}
}

// validate fails unless each entry has a name of its own, and is shallow enough to take apart.
func (d *Definitions) validate() error {
	seen := map[ID]bool{}
	for id := range d.all {
		switch {
		case id.Name == "" && id.Kind != Instructions:
			return fmt.Errorf("one of the %s has no name", id.Kind)
		case seen[id]:
			return fmt.Errorf("duplicate name: two of the %s are called %q", id.Kind, plain.Clip(id.Name, 80))
		}
		seen[id] = true
	}
	return d.checkNesting()
}

func (d *Definitions) checkNesting() error {
	for id, entry := range d.all {
		if plain.Nesting(entry) > maxNesting {
			return fmt.Errorf("the definition of %q is nested deeper than the limit of %d", plain.Clip(id.Name, 80), maxNesting)
		}
	}
	return nil
}

// hashes returns entries that will do for [compareDigests]: their tools lack outlines.
func (d *Definitions) hashes(level int) digest.Entries {
	e := d.resourcesAndPrompts(level)
	for _, def := range d.Tools {
		e.Tools = append(e.Tools, digest.HashTool(def, level))
	}
	return e
}

// entries returns the lists as a lock of that level holds them.
func (d *Definitions) entries(level int) (digest.Entries, error) {
	e, size := d.resourcesAndPrompts(level), 0
	for _, def := range d.Tools {
		t := digest.NewTool(def, level)
		// References let a small schema unfold into a large outline.
		if size += len(t.Skeleton) + len(t.OutputSkeleton); size > config.MaxFile {
			return e, tooLarge()
		}
		t.Digest = t.Sum()
		e.Tools = append(e.Tools, t)
	}
	e.Sort()
	return e, nil
}

func (d *Definitions) resourcesAndPrompts(level int) (e digest.Entries) {
	for _, def := range d.Resources {
		e.Resources = append(e.Resources, digest.NewResource(def))
	}
	for _, def := range d.Prompts {
		e.Prompts = append(e.Prompts, digest.NewPrompt(def, level))
	}
	return e
}
