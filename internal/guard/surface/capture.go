// Package surface captures everything that a server declares.
//
// A surface is what a server says, not what it does: a server that keeps its
// definitions and changes its behaviour looks the same.
package surface

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/mcp"
)

// The bounds of a list, whose cursors might never end.
const (
	maxPages   = 256
	maxEntries = 100_000
)

// A Surface holds a server's definitions as it sent them, in its order.
type Surface struct {
	mcp.Info `json:",embed"`
	// Declared is the client capabilities that it was captured under; they can change what is listed.
	Declared jsontext.Value `json:"clientCapabilities,omitzero"`

	Tools     []jsontext.Value `json:"tools,omitempty"`
	Resources []jsontext.Value `json:"resources,omitempty"`
	Templates []jsontext.Value `json:"resourceTemplates,omitempty"`
	Prompts   []jsontext.Value `json:"prompts,omitempty"`
	Skills    []jsontext.Value `json:"skills,omitempty"`

	// FirstPage is how many entries came on the first page of each of [Surface.Lists]. The oldest locks cover no more.
	FirstPage []int `json:"-"`
}

// A List is one kind of definition.
type List struct {
	Method     string
	Member     string // of the result, and of a Surface in JSON
	Key        string // the member that identifies an entry
	Capability string // a gjson path into the server's capabilities
	Entries    *[]jsontext.Value
}

// Lists returns the lists of s.
func (s *Surface) Lists() []List {
	return []List{
		{"tools/list", "tools", "name", "tools", &s.Tools},
		{"resources/list", "resources", "uri", "resources", &s.Resources},
		{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", &s.Templates},
		{"prompts/list", "prompts", "name", "prompts", &s.Prompts},
		{"skills/list", "skills", "uri", `extensions.io\.modelcontextprotocol/skills`, &s.Skills},
	}
}

// A ListError reports that one list could not be captured.
type ListError struct {
	Method string
	Err    error
}

func (e *ListError) Error() string { return fmt.Sprintf("%s: %v", e.Method, e.Err) }
func (e *ListError) Unwrap() error { return e.Err }

// Capture reads every page of each list that the server declares, and its
// tools in any case. A list that fails stays empty and is reported as a
// [ListError], beside the others. Duplicates are kept.
func Capture(ctx context.Context, c *mcp.Client) (*Surface, error) {
	return CaptureLists(ctx, c, func(list List, declared bool) bool { return declared || list.Member == "tools" })
}

// CaptureLists is [Capture] for the lists that the caller wants.
func CaptureLists(ctx context.Context, c *mcp.Client, want func(list List, declared bool) bool) (*Surface, error) {
	s := &Surface{Info: c.Info, Declared: c.Declared()}
	lists := s.Lists()
	errs := make([]error, len(lists))
	s.FirstPage = make([]int, len(lists))
	var wg sync.WaitGroup
	for i, list := range lists {
		declared := s.Has(list.Capability)
		if !want(list, declared) {
			continue
		}
		wg.Go(func() {
			entries, err := list.read(ctx, c, &s.FirstPage[i])
			// Templates have no capability of their own, and many servers leave them out.
			absent := mcp.HasCode(err, mcp.CodeMethodNotFound) && (!declared || list.Member == "resourceTemplates")
			*list.Entries = entries
			if err != nil && !absent {
				errs[i] = &ListError{list.Method, err}
			}
		})
	}
	wg.Wait()
	return s, errors.Join(errs...)
}

func (l List) read(ctx context.Context, c *mcp.Client, firstPage *int) ([]jsontext.Value, error) {
	var entries []jsontext.Value
	params, size := jsontext.Value("{}"), 0
	for n := range maxPages {
		result, err := c.Request(ctx, l.Method, params)
		if err != nil {
			return nil, err
		}
		if size += len(result); size > mcp.MaxMessage {
			return nil, &mcp.TooLargeError{Limit: mcp.MaxMessage}
		}
		page := gjson.GetBytes(result, l.Member)
		if page.Raw == "null" { // As a server in Go spells an empty list.
			page = gjson.Parse("[]")
		}
		if !page.IsArray() {
			return nil, fmt.Errorf("the result has no list of %s", l.Member)
		}
		for entry := range page.Values() {
			if len(entries) == maxEntries {
				return nil, fmt.Errorf("more than the limit of %d entries", maxEntries)
			}
			entries = append(entries, jsontext.Value(entry.Raw))
		}
		if n == 0 {
			*firstPage = len(entries)
		}
		cursor := mcp.GetString(result, "nextCursor")
		if cursor == "" {
			return entries, nil
		}
		params = mcp.Set(nil, "cursor", mcp.Quote(cursor))
	}
	return nil, fmt.Errorf("more than the limit of %d pages", maxPages)
}
