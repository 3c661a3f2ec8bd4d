package search

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/plain"
)

// How many characters of prose a hit keeps.
const (
	summaryLength  = 400
	argumentLength = 200
)

// maxNesting is the depth below which a schema is passed on as it is.
const maxNesting = 24

// Summary returns the start of a description, on one line. An ellipsis marks a cut.
func Summary(description string) string { return shorten(description, summaryLength) }

func shorten(s string, limit int) string {
	if len(s) <= limit && !strings.ContainsAny(s, "\n\r\t") {
		return s
	}
	s = strings.Join(strings.Fields(s[:min(len(s), 16*limit)]), " ")
	short := plain.Clip(s, limit)
	if end := strings.LastIndex(short, ". "); short != s && end > len(short)/2 {
		return short[:end+2] + "…"
	}
	return short
}

// CompactSchema returns a schema that accepts the same arguments in fewer
// bytes. Long descriptions are shortened; titles, comments, the dialect and
// definitions that nothing refers to are left out. The schema must be valid JSON;
// anything but an object gives the schema of any object.
func CompactSchema(schema []byte) jsontext.Value {
	root := gjson.ParseBytes(schema)
	if !root.IsObject() {
		return jsontext.Value(`{"type":"object"}`)
	}
	c := compactor{out: make([]byte, 0, len(schema))}
	if strings.Contains(root.Raw, `"$defs"`) || strings.Contains(root.Raw, `"definitions"`) {
		c.unused = unusedDefinitions(root)
	}
	c.schema(root, 0)
	return c.out
}

type compactor struct {
	out    []byte
	unused map[string]bool // by reference, such as "#/$defs/page"
}

// schema writes a schema, or a list of them.
func (c *compactor) schema(s gjson.Result, depth int) {
	switch {
	case depth > maxNesting || s.Type != gjson.JSON:
		c.out = append(c.out, s.Raw...)
	case s.IsArray():
		c.out = append(c.out, '[')
		for _, item := range s.ForEach {
			c.separate()
			c.schema(item, depth+1)
		}
		c.out = append(c.out, ']')
	default:
		c.out = append(c.out, '{')
		for key, value := range s.ForEach {
			c.keyword(key, value, depth)
		}
		c.out = append(c.out, '}')
	}
}

func (c *compactor) keyword(key, value gjson.Result, depth int) {
	if key.Str == "$schema" || key.Str == "$comment" || key.Str == "title" {
		return
	}
	c.key(key)
	switch key.Str {
	case "description":
		if short := shorten(value.Str, argumentLength); short != value.Str {
			c.out, _ = jsontext.AppendQuote(c.out, short) // what is invalid becomes U+FFFD
			return
		}
	case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf":
		c.schema(value, depth+1)
		return
	case "properties", "patternProperties", "$defs", "definitions":
		if !value.IsObject() {
			break
		}
		c.out = append(c.out, '{')
		for name, member := range value.ForEach {
			if depth > 0 || len(c.unused) == 0 || !c.unused["#/"+key.Str+"/"+name.Str] {
				c.key(name)
				c.schema(member, depth+1)
			}
		}
		c.out = append(c.out, '}')
		return
	}
	c.out = append(c.out, value.Raw...)
}

func (c *compactor) key(key gjson.Result) {
	c.separate()
	c.out = append(append(c.out, key.Raw...), ':')
}

func (c *compactor) separate() {
	if last := c.out[len(c.out)-1]; last != '{' && last != '[' {
		c.out = append(c.out, ',')
	}
}

// unusedDefinitions finds what servers made from an OpenAPI document attach to
// every tool. If any reference is not a plain pointer, all count as used.
func unusedDefinitions(root gjson.Result) map[string]bool {
	definitions, unused := map[string]string{}, map[string]bool{}
	var pending []string
	for key, value := range root.ForEach {
		if key.Str != "$defs" && key.Str != "definitions" {
			pending = append(pending, key.Raw+":"+value.Raw)
			continue
		}
		for name, definition := range value.ForEach {
			if strings.ContainsAny(name.Str, "/~%") { // A reference would spell it otherwise.
				return nil
			}
			ref := "#/" + key.Str + "/" + name.Str
			definitions[ref], unused[ref] = definition.Raw, true
		}
	}
	for i := 0; i < len(pending); i++ {
		if mayReferOtherwise(pending[i]) {
			return nil
		}
		for _, after := range strings.Split(pending[i], `"$ref"`)[1:] {
			ref := gjson.Parse(strings.TrimLeft(after, ": \t\r\n")).Str
			definition, defined := definitions[ref]
			if !defined {
				return nil
			}
			if unused[ref] {
				delete(unused, ref)
				pending = append(pending, definition)
			}
		}
	}
	return unused
}

// mayReferOtherwise knows the other kinds of reference, and the escapes that could spell $ref.
func mayReferOtherwise(schema string) bool {
	return slices.ContainsFunc([]string{`"$dynamicRef"`, `"$recursiveRef"`, `\u0024`, `\u0072`, `\u0065`, `\u0066`},
		func(s string) bool { return strings.Contains(schema, s) })
}
