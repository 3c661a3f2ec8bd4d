package setup

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/clients"
	"warden/internal/edit"
)

// codexTrust edits Codex's record of the hooks that it may run. The record
// names a hook by its position, so it has to follow when groups come and go.
type codexTrust struct {
	client clients.Client
	config *edit.File
	before jsontext.Value // the hooks that the record describes
}

func openCodexTrust(p *edit.Plan, c clients.Client, hooks jsontext.Value) (*codexTrust, error) {
	f, err := p.Open(c.Path("config.toml"))
	return &codexTrust{c, f, hooks}, err
}

func trustKey(c clients.Client, event string, group, hook int) []string {
	folder := c.Path()
	// Codex resolves links in CODEX_HOME, but not in its default folder.
	if resolved, err := filepath.EvalSymlinks(folder); err == nil && os.Getenv("CODEX_HOME") != "" {
		folder = resolved
	}
	return []string{"hooks", "state", fmt.Sprintf("%s:%s:%d:%d", filepath.Join(folder, "hooks.json"), snakeCase(event), group, hook)}
}

func snakeCase(event string) string {
	var b strings.Builder
	for i, r := range event {
		if i > 0 && unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// trustedHash returns Codex's digest of one of Warden's groups.
func trustedHash(event string, g jsontext.Value) string {
	hook := edit.With(jsontext.Value(gjson.GetBytes(g, "hooks.0").Raw), "async", false)
	identity := edit.With(edit.With(g, "hooks", []jsontext.Value{hook}), "event_name", snakeCase(event))
	_ = identity.Canonicalize()
	sum := sha256.Sum256(identity)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// grant trusts Warden's own hooks, and no others.
func (t *codexTrust) grant(hooks jsontext.Value) {
	for event, groups := range edit.Members(hooks) {
		for i, g := range edit.Elements(groups) {
			if ours(t.client, g) {
				t.config.Set(map[string]string{"trusted_hash": trustedHash(event, g)}, trustKey(t.client, event, i, 0)...)
			}
		}
	}
}

// follow moves the records of the user's hooks to the positions that they now have.
func (t *codexTrust) follow(hooks jsontext.Value) {
	for event, groups := range edit.Members(hooks) {
		was, from := edit.Elements(edit.Member(t.before, event)), 0
		for i, g := range edit.Elements(groups) {
			skipped := slices.IndexFunc(was[from:], func(old jsontext.Value) bool { return edit.Same(old, g) })
			if skipped < 0 {
				continue
			}
			old := from + skipped
			from = old + 1
			for hook := range gjson.GetBytes(g, "hooks").Array() {
				if record := t.config.Get(trustKey(t.client, event, old, hook)...); old > i && record != nil {
					t.config.Set(record, trustKey(t.client, event, i, hook)...)
					t.config.Set(nil, trustKey(t.client, event, old, hook)...)
				}
			}
		}
	}
}
