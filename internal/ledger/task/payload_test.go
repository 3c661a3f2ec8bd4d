package task

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// FuzzPayload checks that what is stored is JSON, and has lost the secret that was beside the rest.
func FuzzPayload(f *testing.F) {
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	f.Add(`{"n":1e400,"api_key":"q8Zr4Lw0Xv7Ty2Bn5Mk9","text":"\ud83d\ude00\n","list":[[],{},null]}`)
	f.Fuzz(func(t *testing.T, value string) {
		if !jsontext.Value(value).IsValid(jsontext.AllowInvalidUTF8(true)) {
			return
		}
		stored, err := storable(jsontext.Value(`[` + value + `,"use ` + token + `"]`))
		if err == nil && (!stored.IsValid() || strings.Contains(string(stored), `"use `+token)) {
			t.Errorf("stored %s", stored)
		}
	})
}
