// Package skill finds and reads Agent Skills: folders that hold a SKILL.md.
//
// Nothing outside a skill's folder can be read through it. The package does not
// judge what a skill says, and runs none of its scripts or inline commands.
package skill

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// FileName is the file that makes a folder a skill.
const FileName = "SKILL.md"

// maxText is the size limit of a SKILL.md. The format advises under 500 lines.
const maxText = 1 << 20

// A Skill is what a SKILL.md says about itself. Its text is read when asked for, so it is never stale.
type Skill struct {
	Name        string
	Description string // with when_to_use, if it has that
	Path        string // of SKILL.md, absolute
	Dir         string
	// Manual is disable-model-invocation: only a person may start this skill.
	Manual bool
}

// Load reads the skill in a folder. As in Claude Code, the folder's name and the
// first paragraph stand in for a missing name and description.
func Load(dir string) (Skill, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Skill{}, err
	}
	s := Skill{Dir: dir, Path: filepath.Join(dir, FileName)}
	// Dotfile managers link each file. The skill is then where the link leads,
	// provided that is a SKILL.md too and not some private file.
	if _, err := os.Readlink(s.Path); err == nil {
		if target, err := filepath.EvalSymlinks(s.Path); err == nil && filepath.Base(target) == FileName {
			s.Dir, s.Path = filepath.Dir(target), target
		}
	}
	text, err := s.source()
	if err != nil {
		return Skill{}, err
	}
	header, body := split(text)
	if len(header) > maxHeader {
		return Skill{}, fmt.Errorf("%s: its front matter is %w", s.Path, config.TooLarge(maxHeader))
	}
	fields := parseHeader(header)
	s.Name = cmp.Or(fields["name"], filepath.Base(dir))
	if s.Description = fields["description"]; s.Description == "" {
		s.Description = firstParagraph(body)
	}
	s.Description = strings.TrimSpace(s.Description + " " + fields["when_to_use"])
	s.Manual = isSet(fields["disable-model-invocation"])
	return s, nil
}

// Text returns the whole SKILL.md, with ${CLAUDE_SKILL_DIR} and
// ${CLAUDE_PLUGIN_ROOT} filled in as Claude Code would have.
func (s Skill) Text() (string, error) {
	text, err := s.source()
	if err != nil {
		return "", err
	}
	if strings.Contains(text, "${CLAUDE_PLUGIN_ROOT}") {
		if plugin, ok := s.Plugin(); ok {
			text = strings.ReplaceAll(text, "${CLAUDE_PLUGIN_ROOT}", plugin.Root)
		}
	}
	return strings.ReplaceAll(text, "${CLAUDE_SKILL_DIR}", s.Dir), nil
}

// Body returns [Skill.Text] without its front matter.
func (s Skill) Body() (string, error) {
	text, err := s.Text()
	_, body := split(text)
	return strings.TrimSpace(body), err
}

func (s Skill) source() (string, error) {
	data, err := s.read(FileName, maxText)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Path, err)
	}
	return normalise(data), nil
}

// normalise undoes what editors differ in: the encoding, its mark and line ends.
func normalise(data []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(config.Text(data)), "\ufffd"), "\r\n", "\n")
}

// A Plugin is a Claude Code plugin that holds skills.
type Plugin struct{ Name, Root string }

// Plugin returns the plugin that s comes from, known by its manifest or, as that
// is optional, by its place in the cache: plugins/cache/MARKETPLACE/PLUGIN/VERSION.
func (s Skill) Plugin() (Plugin, bool) {
	const deepest = 4
	root := s.Dir
	for range deepest {
		manifest, err := config.ReadText(filepath.Join(root, ".claude-plugin", "plugin.json"))
		if err == nil {
			return Plugin{cmp.Or(gjson.GetBytes(manifest, "name").Str, filepath.Base(root)), root}, true
		}
		if strings.HasSuffix(filepath.ToSlash(filepath.Join(root, "..", "..", "..")), "/plugins/cache") {
			return Plugin{filepath.Base(filepath.Dir(root)), root}, true
		}
		root = filepath.Dir(root)
	}
	return Plugin{}, false
}
