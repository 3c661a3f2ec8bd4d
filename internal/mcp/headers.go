package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// The headers of Streamable HTTP.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"

	headerMethod = "Mcp-Method"
	headerName   = "Mcp-Name"
	headerParam  = "Mcp-Param-"
)

const annotation = "x-mcp-header"

// Limits of one tool. A mark that lies deeper is not seen.
const (
	maxMirrors     = 64
	maxMirrorDepth = 64
)

// A mirror is an argument that a tool wants repeated in a header.
type mirror struct {
	header string
	path   string // into params
}

// mirrorsOf returns the mirrors of a tool's definition, or why they are not allowed.
func mirrorsOf(tool jsontext.Value) (found mirrors, err error) {
	if !bytes.Contains(tool, []byte(annotation)) && !bytes.Contains(tool, []byte(`\u00`)) {
		return nil, nil
	}
	if err := found.collect(gjson.GetBytes(tool, "inputSchema"), "arguments", 0); err != nil {
		return nil, err
	}
	return found, nil
}

type mirrors []mirror

// collect adds the mirrors in a schema. Path is "" wherever that cannot be reached through properties alone.
func (ms *mirrors) collect(schema gjson.Result, path string, depth int) (err error) {
	if depth > maxMirrorDepth || schema.Type != gjson.JSON {
		return nil
	}
	for key, value := range schema.ForEach {
		switch key.Str {
		case annotation:
			err = ms.add(value.Str, path, depth > 0 && primitive(schema.Get("type")))
		case "properties":
			for name, property := range value.ForEach {
				below := ""
				if path != "" {
					below = path + "." + gjson.Escape(name.Str)
				}
				err = cmp.Or(err, ms.collect(property, below, depth+1))
			}
		case "default", "examples", "const", "enum": // Data, not schemas.
		default:
			err = ms.collect(value, "", depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (ms *mirrors) add(name, path string, onPrimitive bool) error {
	header := http.CanonicalHeaderKey(headerParam + name)
	switch {
	case path == "" || !onPrimitive:
		return errors.New("it is not on a plain string, integer or boolean property")
	case name == "" || strings.ContainsFunc(name, notInToken):
		return errors.New("it is not a header name")
	case slices.ContainsFunc(*ms, func(m mirror) bool { return m.header == header }):
		return errors.New("two properties have the same")
	case len(*ms) == maxMirrors:
		return fmt.Errorf("more than %d properties have one", maxMirrors)
	}
	*ms = append(*ms, mirror{header, path})
	return nil
}

func primitive(kind gjson.Result) bool {
	kinds := slices.DeleteFunc(kind.Array(), func(k gjson.Result) bool { return k.Str == "null" })
	return len(kinds) == 1 && slices.Contains([]string{"string", "integer", "boolean"}, kinds[0].Str)
}

func notInToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// repeated returns what each header has to repeat of a modern message's body. It is null where there must be no header.
func (ms mirrors) repeated(m *Message) map[string]gjson.Result {
	values := map[string]gjson.Result{headerMethod: {Type: gjson.String, Str: m.Method}}
	name := func(key string) { values[headerName] = gjson.Result{Type: gjson.String, Str: GetString(m.Params, key)} }
	switch m.Method {
	case CallTool, GetPrompt:
		name("name")
	case ReadResource:
		name("uri")
	case getTask, updateTask, cancelTask:
		name("taskId")
	}
	for _, mirror := range ms {
		if values[mirror.header] = gjson.GetBytes(m.Params, mirror.path); values[mirror.header].Type == gjson.JSON {
			values[mirror.header] = gjson.Result{}
		}
	}
	return values
}

// set adds the headers that repeat a modern message's body.
func (ms mirrors) set(h http.Header, m *Message) {
	for header, value := range ms.repeated(m) {
		if value.Type != gjson.Null {
			h.Set(header, encodeHeader(value.String()))
		}
	}
}

// agrees reports whether the values of a header say what the body does.
func agrees(values []string, want gjson.Result) bool {
	if want.Type == gjson.Null || len(values) != 1 {
		return want.Type == gjson.Null && len(values) == 0
	}
	got, ok := decodeHeader(values[0])
	if want.Type == gjson.Number { // 42.0 is 42.
		n, err := strconv.ParseFloat(got, 64)
		return ok && (got == want.String() || err == nil && n == want.Num)
	}
	return ok && got == want.String()
}

const encodedStart, encodedEnd = "=?base64?", "?="

func notInValue(r rune) bool { return r < ' ' && r != '\t' || r > '~' }

func encodeHeader(value string) string {
	if value == strings.TrimSpace(value) && !strings.ContainsFunc(value, notInValue) &&
		(!strings.HasPrefix(value, encodedStart) || !strings.HasSuffix(value, encodedEnd)) {
		return value
	}
	return encodedStart + base64.StdEncoding.EncodeToString([]byte(value)) + encodedEnd
}

func decodeHeader(value string) (_ string, ok bool) {
	inner, starts := strings.CutPrefix(value, encodedStart)
	inner, ends := strings.CutSuffix(inner, encodedEnd)
	if !starts || !ends {
		return value, !strings.ContainsFunc(value, notInValue)
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	return string(decoded), err == nil
}

// IsModern reports whether a message that came over HTTP is of the modern era, by its header or its body.
func IsModern(h http.Header, m *Message) bool {
	version := h.Get(HeaderVersion)
	return version != "" && !slices.Contains(legacyVersions, version) || m.Method == discover || Get(m.Params, metaVersion) != nil
}

// CheckHeaders returns the error for a modern request that is incomplete, or whose headers
// say something else than its body. Tool is the definition of the tool that it calls, or nil.
func CheckHeaders(h http.Header, m *Message, tool jsontext.Value) error {
	meta := Get(m.Params, "_meta")
	if version := inMeta(meta, metaVersion); version.Kind() == '"' && Unquote(version) != h.Get(HeaderVersion) {
		return Errorf(CodeHeaderMismatch, "the %s header does not match the body", HeaderVersion)
	}
	if err := checkEra(meta); err != nil {
		return err
	}
	marked, _ := mirrorsOf(tool) // Marks that are not allowed ask for no header.
	for header, want := range marked.repeated(m) {
		if !agrees(h[header], want) {
			return Errorf(CodeHeaderMismatch, "the %s header is missing or does not match the body", header)
		}
	}
	return nil
}
