package digest

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/mcp"
)

// Entries are the three lists of a lock.
type Entries struct {
	Tools     []Tool     `json:"tools"`
	Resources []Resource `json:"resources"`
	Prompts   []Prompt   `json:"prompts"`
}

// Sort puts each list in the order that the overall digest expects.
func (e Entries) Sort() {
	slices.SortStableFunc(e.Tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(e.Resources, func(a, b Resource) int { return cmp.Compare(a.URI, b.URI) })
	slices.SortStableFunc(e.Prompts, func(a, b Prompt) int { return cmp.Compare(a.Name, b.Name) })
}

// A Tool is what a lock keeps of a tool.
type Tool struct {
	Name           string         `json:"name"`
	Description    string         `json:"description_hash"`
	Input          string         `json:"input_schema_hash"`
	Capabilities   []string       `json:"capabilities"`
	Inspection     jsontext.Value `json:"inspection,omitzero"`
	Skeleton       jsontext.Value `json:"schema_skeleton,omitzero"`  // from level 2
	Annotations    string         `json:"annotations_hash,omitzero"` // this and the next two from level 4
	Output         string         `json:"output_schema_hash,omitzero"`
	OutputSkeleton jsontext.Value `json:"output_schema_skeleton,omitzero"`
	Digest         string         `json:"entry_digest,omitzero"`
}

// A Resource is what a lock keeps of a resource.
type Resource struct {
	URI         string  `json:"uri"`
	Name        *string `json:"name"`
	Description string  `json:"description_hash"`
	MIMEType    *string `json:"mime_type"`
	Digest      string  `json:"entry_digest,omitzero"`
}

// A Prompt is what a lock keeps of a prompt.
type Prompt struct {
	Name        string `json:"name"`
	Description string `json:"description_hash"`
	Arguments   string `json:"arguments_hash"`
	Digest      string `json:"entry_digest,omitzero"`
}

// HashTool returns what tells whether a tool has changed: its name and the hashes of its parts.
func HashTool(definition []byte, level int) Tool {
	def := gjson.ParseBytes(definition)
	t := Tool{Name: mcp.GetString(definition, "name"), Description: description(def), Input: Raw("{}")}
	if schema := def.Get("inputSchema"); schema.IsObject() {
		t.Input = Raw(schema.Raw)
	}
	if level >= 4 {
		t.Annotations, t.Output = Raw(rawOrNull(def.Get("annotations"))), Raw(rawOrNull(def.Get("outputSchema")))
	}
	return t
}

// NewTool is [HashTool] with what tells how it has changed, which can be far larger than
// the definition. It leaves the entry's own digest to [Tool.Sum].
func NewTool(definition []byte, level int) Tool {
	t, schema := HashTool(definition, level), gjson.GetBytes(definition, "inputSchema")
	t.Capabilities = capabilities(t.Name, schema.Get("properties"))
	if level >= 2 {
		t.Skeleton = skeleton(schema, level >= 3)
	}
	if level >= 4 {
		t.OutputSkeleton = jsontext.Value("null")
		if output := gjson.GetBytes(definition, "outputSchema"); output.Type != gjson.Null {
			t.OutputSkeleton = skeleton(output, true)
		}
	}
	return t
}

// NewResource digests a resource's definition.
func NewResource(definition []byte) Resource {
	def := gjson.ParseBytes(definition)
	text := func(key string) *string {
		if v := def.Get(key); v.Type == gjson.String {
			return &v.Str
		}
		return nil
	}
	r := Resource{URI: NormalURI(mcp.GetString(definition, "uri")), Name: text("name"), Description: description(def), MIMEType: text("mimeType")}
	r.Digest = r.Sum()
	return r
}

// NewPrompt digests a prompt's definition at a level of the format.
func NewPrompt(definition []byte, level int) Prompt {
	def := gjson.ParseBytes(definition)
	var arguments []map[string]jsontext.Value
	for _, argument := range def.Get("arguments").Array() {
		fields := map[string]jsontext.Value{"name": nil, "description": nil, "required": nil}
		for key, value := range argument.Map() {
			if value.Type != gjson.Null || level < 4 {
				fields[key] = jsontext.Value(value.Raw)
			}
		}
		arguments = append(arguments, fields)
	}
	p := Prompt{Name: mcp.GetString(definition, "name"), Description: description(def), Arguments: Of(arguments)}
	p.Digest = p.Sum()
	return p
}

// Sum returns the digest that the entry's other fields give.
func (t Tool) Sum() string { t.Digest = ""; return Of(t) }

// Sum returns the digest that the entry's other fields give.
func (r Resource) Sum() string { r.Digest = ""; return Of(r) }

// Sum returns the digest that the entry's other fields give.
func (p Prompt) Sum() string { p.Digest = ""; return Of(p) }

func description(def gjson.Result) string {
	if v := def.Get("description"); v.Type != gjson.Null {
		return Raw(v.Raw)
	}
	return Raw(`""`)
}

func rawOrNull(v gjson.Result) string { return cmp.Or(v.Raw, "null") }
