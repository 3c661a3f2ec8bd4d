package gateway

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/gateway/route"
	"warden/internal/gateway/search"
	"warden/internal/mcp"
)

// The usual and the greatest number of hits.
const (
	DefaultHits = 5
	maxHits     = 50
)

// A Hit is a search result: enough to make the call, and no more.
type Hit struct {
	Type        search.Kind    `json:"type"`
	Server      string         `json:"server,omitempty"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"input_schema,omitzero"`
	Path        string         `json:"path,omitempty"`
}

// Signature sums up a hit's kind and arguments for a person, as in "(path, head?)".
func (h Hit) Signature() string {
	required := map[string]bool{}
	for _, name := range gjson.GetBytes(h.Schema, "required").Array() {
		required[name.Str] = true
	}
	var names []string
	for name := range mcp.Members(mcp.Get(h.Schema, "properties")) {
		if !required[name] {
			name += "?"
		}
		names = append(names, name)
	}
	signature := ""
	if h.Schema != nil {
		signature = "(" + strings.Join(names, ", ") + ")"
	}
	if h.Type != search.Tool {
		signature += " [" + string(h.Type) + "]"
	}
	return signature
}

// Found is the outcome of a search.
type Found struct {
	Hits []Hit  `json:"result"`
	Note string `json:"note,omitempty"` // what was not searched, or that nothing fits
}

// Search ranks the catalog. If patient, it waits for servers that are slow to start.
func (g *Gateway) Search(ctx context.Context, query string, limit int, patient bool) (Found, error) {
	if limit < 1 {
		return Found{}, config.Invalid("limit must be a number, at least 1")
	}
	index, notes := g.catalog.Index(ctx, patient)
	var found Found
	for _, hit := range index.Search(query, min(limit, maxHits), nil) {
		h := Hit{Type: hit.Kind, Server: hit.Server, Name: hit.Name, Description: search.Summary(cmp.Or(hit.Description, hit.Title))}
		if hit.Kind == search.Tool || hit.Schema != nil {
			h.Schema = search.CompactSchema(hit.Schema)
		}
		if hit.Server == "" {
			h.Path = index.Paths[hit.Name]
		}
		found.Hits = append(found.Hits, h)
	}
	if len(found.Hits) == 0 {
		notes = append([]string{"Nothing fits. Try other words for the action or its object."}, notes...)
	}
	if words := index.Unknown(query); len(words) > 0 {
		notes = append(notes, "No entry mentions: "+strings.Join(words, ", ")+".")
	}
	found.Note = strings.Join(notes, " ")
	return found, nil
}

// searchTool gives a text block for each hit, as the format has it.
func (g *Gateway) searchTool(ctx context.Context, r *mcp.Request) jsontext.Value {
	var args struct {
		Query *string        `json:"query"`
		Limit jsontext.Value `json:"limit"`
	}
	if err := decodeArguments(r, &args); err != nil {
		return mcp.Failure(err)
	}
	if args.Query == nil {
		return mcp.Failure(errors.New("search needs a query"))
	}
	limit := DefaultHits
	if given := gjson.ParseBytes(args.Limit); given.Type != gjson.Null { // Models also write 5.0 and "5".
		limit = int(min(given.Float(), maxHits))
	}
	found, err := g.Search(ctx, *args.Query, limit, false)
	if err != nil {
		return mcp.Failure(err)
	}
	result := mcp.Result{Structured: mcp.Marshal(found)}
	for _, hit := range found.Hits {
		result.Content = append(result.Content, mcp.Text(string(mcp.Marshal(hit))))
	}
	if found.Note != "" {
		result.Content = append(result.Content, mcp.Text(found.Note))
	}
	return mcp.Marshal(result)
}

func (g *Gateway) route(ctx context.Context, call mcp.ToolCall) (any, error) {
	var request route.Request
	if err := call.Decode(&request); err != nil {
		return nil, err
	}
	if mcp.Get(call.Arguments, "task") == nil {
		return nil, errors.New("route needs a task")
	}
	index, _ := g.catalog.Index(ctx, false)
	reply, err := route.Route(index.Index, g.catalog.Registry().Routing, request)
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// unknown returns the error for a wrong name, with the nearest right ones.
func unknown(kind, wrong string, right []string) error {
	if near := search.Nearest(wrong, right, 3); len(near) > 0 {
		return config.Invalid("no %s is named %.200q; did you mean %s?", kind, wrong, strings.Join(near, ", "))
	}
	if n := len(right); n > 0 && n <= 12 {
		return config.Invalid("no %s is named %.200q; there are: %s", kind, wrong, strings.Join(right, ", "))
	}
	return config.Invalid("no %s is named %.200q; search lists what there is", kind, wrong)
}
