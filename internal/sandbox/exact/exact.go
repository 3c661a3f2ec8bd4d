// Package exact carries a value from a supervisor to its keeper, as JSON whose
// strings arrive byte for byte: paths and arguments need not be UTF-8.
//
// Both ends are the same version of Warden, so the format is not a stable one.
package exact

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Marshal encodes v.
func Marshal(v any) ([]byte, error) {
	return json.Marshal(v, json.WithMarshalers(json.MarshalToFunc(func(out *jsontext.Encoder, text string) error {
		return out.WriteToken(jsontext.String(strconv.Quote(text)))
	})))
}

// Unmarshal decodes what [Marshal] made.
func Unmarshal(data []byte, v any) error {
	return json.Unmarshal(data, v, json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, text *string) error {
		quoted, err := in.ReadToken()
		if err == nil {
			*text, err = strconv.Unquote(quoted.String())
		}
		return err
	})))
}
