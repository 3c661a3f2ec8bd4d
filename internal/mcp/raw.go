package mcp

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// These read and patch JSON that has been validated. A value may be megabytes
// long, and each call passes over all that comes before what it looks for.

// Get returns a copy of the raw value at a gjson path, or nil.
func Get(object jsontext.Value, path string) jsontext.Value {
	if raw := gjson.Get(view(object), path).Raw; raw != "" {
		return jsontext.Value(raw)
	}
	return nil
}

// GetString returns the string at a gjson path, or "". Each byte that is not UTF-8
// becomes U+FFFD, as it does when the string is stored, so that a name stays equal to itself.
func GetString(object jsontext.Value, path string) string {
	text := gjson.GetBytes(object, path).Str
	if !utf8.ValidString(text) {
		return string([]rune(text))
	}
	return text
}

// Members yields an object's members in one pass, or none if it is no object. The values point into it.
func Members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if object.Kind() != '{' {
			return
		}
		gjson.Parse(view(object)).ForEach(func(name, value gjson.Result) bool {
			end := value.Index + len(value.Raw)
			return yield(strings.Clone(name.Str), object[value.Index:end:end])
		})
	}
}

// view spares gjson its copy. Nothing that points into the string may be kept as a string.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Set returns a copy of object, which may be nil, with a raw value at path. A nil value deletes.
func Set(object jsontext.Value, path string, value jsontext.Value) jsontext.Value {
	if object == nil {
		object = jsontext.Value("{}")
	}
	var (
		changed []byte
		err     error
	)
	if value == nil {
		changed, err = sjson.DeleteBytes(object, path)
	} else {
		changed, err = sjson.SetRawBytes(object, path, value)
	}
	if err != nil { // The path runs into something that is not an object.
		return object
	}
	return changed
}

// With returns a copy of object with one more member at its end. Unlike [Set], it does not look for one of that name.
func With(object jsontext.Value, name string, value jsontext.Value) jsontext.Value {
	open, comma := []byte("{"), ""
	if inner := bytes.TrimSpace(object); len(inner) > 2 && len(bytes.TrimSpace(inner[1:len(inner)-1])) > 0 {
		open, comma = inner[:len(inner)-1], ","
	}
	return bytes.Join([][]byte{open, []byte(comma), Quote(name), []byte(":"), value, []byte("}")}, nil)
}

// Quote returns s as a JSON string.
func Quote(s string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, s) // Invalid UTF-8 is reported, and replaced.
	return quoted
}

// Unquote returns the string that a value is, or "".
func Unquote(value jsontext.Value) string { return gjson.ParseBytes(value).Str }

// Marshal encodes one of Warden's own values. Raw JSON inside it keeps its spelling.
func Marshal(v any) jsontext.Value {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(fmt.Sprintf("mcp: %T cannot be JSON: %v", v, err))
	}
	return data
}
