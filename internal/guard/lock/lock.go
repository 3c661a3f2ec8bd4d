// Package lock records what a server declared when a person accepted it, and tells what has changed since.
//
// A lock is mcp-warden's format, which holds digests, plus a block that holds
// every definition in full. It pins what a server says, not the code that it runs.
package lock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/guard/digest"
	"warden/internal/guard/surface"
	"warden/internal/mcp"
)

const blockVersion = 1

// A Lock is the content of a lock file.
type Lock struct {
	Level          int    `json:"schema_version"`
	Version        string `json:"warden_version"`
	Server         Launch `json:"server"`
	digest.Entries `json:",embed"`
	Findings       []Finding `json:"findings"`
	Overall        string    `json:"overall_digest"`
	Pin            Pin       `json:"pin"`
	Block          *Block    `json:"warden,omitzero"` // nil in a lock that mcp-warden wrote

	Unknown jsontext.Value `json:",embed"`

	path string // where it was last read or written
	data []byte
	sent *Definitions // behind the digests of a live lock that is not full
}

// A Launch is how the server was reached, with its secrets masked.
type Launch struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	URL     *string  `json:"url"`
	Digest  string   `json:"command_digest"`
}

func (a Launch) line() string {
	return strings.Join(append([]string{a.Command + orEmpty(a.URL)}, a.Args...), " ")
}

func (a Launch) same(b Launch) bool {
	return a.Command == b.Command && slices.Equal(a.Args, b.Args) && orEmpty(a.URL) == orEmpty(b.URL)
}

// A Block is what Warden adds to the format.
type Block struct {
	Version int `json:"version"`
	// Declared is the client capabilities that the server was told of.
	Declared    jsontext.Value `json:"client_capabilities,omitzero"`
	Definitions `json:",embed"`
	Waivers     []Waiver `json:"waivers,omitempty"`
	// Approved is the digest of the whole content when it was approved. The format's own covers only a part.
	Approved string `json:"approved_digest,omitempty"`
}

// New returns an unapproved lock of a server and of skill folders. For folders alone, s is nil.
// It fails if an entry has no name, or shares one, as a client could then be given either.
func New(server config.Server, s *surface.Surface, folders ...Folder) (*Lock, error) {
	m := newMasker(server)
	block := &Block{Version: blockVersion, Definitions: definitions(s, m)}
	for _, folder := range folders {
		block.Folders = append(block.Folders, folder.definition())
	}
	l := &Lock{Level: digest.Level, Version: config.Version, Server: m.launch(), Pin: newPin(), Block: block}
	if s != nil {
		block.Declared, l.Pin.Protocol = s.Declared, s.Protocol
	}
	if err := l.seal(); err != nil {
		return nil, err
	}
	l.examine(&block.Definitions, m.launchFindings())
	return l, nil
}

// seal checks the definitions, sorts them and derives the digests from them.
func (l *Lock) seal() (err error) {
	if err := l.Block.validate(); err != nil {
		return err
	}
	for _, list := range l.Block.lists() {
		slices.SortStableFunc(*list.entries, func(a, b jsontext.Value) int {
			return cmp.Compare(list.id(a).Name, list.id(b).Name)
		})
	}
	l.Entries, err = l.Block.entries(l.Level)
	l.Overall = digest.Overall(l.Level, l.Server.Digest, l.Entries)
	return err
}

// Inherit keeps what people added to an earlier lock: inspection blocks, and the waivers that still apply.
func (l *Lock) Inherit(previous *Lock) {
	blocks := previous.Inspections()
	for i := range l.Tools {
		t := &l.Tools[i]
		if block := blocks[t.Name]; block != nil {
			t.Inspection = block
			t.Digest = t.Sum()
		}
	}
	l.Overall = digest.Overall(l.Level, l.Server.Digest, l.Entries)
	if l.Full() && previous.Full() {
		digests := l.targetDigests()
		l.Block.Waivers = slices.DeleteFunc(slices.Clone(previous.Block.Waivers), func(w Waiver) bool { return digests[w.Target] != w.Digest })
	}
}

// Inspections returns, by tool, the blocks that tell the result scan what to expect.
func (l *Lock) Inspections() map[string]jsontext.Value {
	blocks := map[string]jsontext.Value{}
	for _, t := range l.Tools {
		if t.Inspection.Kind() == '{' {
			blocks[t.Name] = t.Inspection
		}
	}
	return blocks
}

// Full reports whether l holds the definitions themselves. If not, mcp-warden
// wrote it, declaring no client capabilities.
func (l *Lock) Full() bool { return l.Block != nil }

// definitions returns the text behind l's digests, if it is known.
func (l *Lock) definitions() *Definitions {
	if l.Full() {
		return &l.Block.Definitions
	}
	return l.sent
}

// HasServer reports whether l pins a server, and not only skill folders.
func (l *Lock) HasServer() bool { return l.Server.Command != "" || l.Server.URL != nil }

// Options returns how to greet the server so that it lists what it listed then.
func (l *Lock) Options() mcp.Options {
	if !l.Full() {
		return mcp.Options{Capabilities: "{}", Legacy: true}
	}
	return mcp.Options{Capabilities: string(digest.Canonical(l.Block.Declared)), Legacy: l.Pin.Protocol != mcp.ModernVersion}
}

// Surface returns the definitions that were pinned; none unless l is [Lock.Full].
func (l *Lock) Surface() *surface.Surface {
	s := &surface.Surface{Info: mcp.Info{Protocol: l.Pin.Protocol}}
	if b := l.Block; b != nil {
		s.Declared, s.Instructions = b.Declared, b.Instructions
		s.Tools, s.Resources, s.Templates, s.Prompts, s.Skills = b.Tools, b.Resources, b.Templates, b.Prompts, b.Skills
	}
	return s
}

// Blind names what the digests of l's level cannot cover.
func (l *Lock) Blind() string {
	const always = "titles, instructions, resource templates, unknown fields or tools that depend on the client's capabilities"
	if l.Level < 4 {
		return "annotations, output schemas, later pages, " + always
	}
	return always
}

// Summary counts what l holds, as in "9 tools, 1 prompt".
func (l *Lock) Summary() string {
	var parts []string
	count := func(n int, noun string) {
		if n == 1 {
			parts = append(parts, "1 "+noun)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	count(len(l.Tools), "tool")
	count(len(l.Resources), "resource")
	count(len(l.Prompts), "prompt")
	if l.Full() {
		count(len(l.Block.Templates), "template")
		count(len(l.Block.Skills), "skill")
		count(len(l.Block.Folders), "skill folder")
	}
	return cmp.Or(strings.Join(parts, ", "), "no tools")
}
