package foreign

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzWrapYAML checks that wrapping puts words before each local command, and changes nothing else about any server.
func FuzzWrapYAML(f *testing.F) {
	seeds := []string{
		"upstreams:\n  - id: a # note\n    command: npx\n    args: [-y, pkg]\n    env: {T: x}\n  - {id: b, transport: http, endpoint: 'https://example.com'}\n",
		"base: &b\n  command: \"npx 'a b' $HOME ~\"\nbackends:\n  a: *b\n  c:\n    <<: *b\n    cwd: /p\n  d: {command: [x, y], args: [z]}\n",
		"backends: {a: {command}, b: {command: x, cwd: }}",
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	prefix := []string{"/a b/warden", "run", "--"}
	f.Fuzz(func(t *testing.T, text string) {
		before := &Config{}
		if before.parseYAML([]byte(text)) != nil {
			return
		}
		words := map[string][]string{}
		for i, s := range before.Servers {
			if _, twice := words[s.Name]; twice {
				return // Read refuses that.
			} else if words[s.Name] = nil; s.Command != "" {
				words[s.Name], before.Servers[i].Server = prefix, s.Launching(slices.Concat(prefix, s.Argv()))
			}
		}
		wrapped, err := before.prefixed(words)
		if errors.Is(err, errRewrite) && !slices.Contains(seeds, text) {
			return
		}
		after := &Config{}
		if err = errors.Join(err, after.parseYAML(wrapped)); err != nil || !cmp.Equal(before.Servers, after.Servers) {
			t.Fatalf("%v\n%s\n%s", err, wrapped, cmp.Diff(before.Servers, after.Servers))
		}
	})
}
