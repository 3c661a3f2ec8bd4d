package gateway

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/mcp"
	"warden/internal/skill"
)

// A loadedSkill is the structured answer of use_skill.
type loadedSkill struct {
	Text   string   `json:"result"`
	Folder string   `json:"folder"`
	Files  []string `json:"files,omitempty"`
}

func (g *Gateway) useSkill(ctx context.Context, r *mcp.Request) jsontext.Value {
	var args struct {
		Name string `json:"name"`
		File string `json:"file"`
	}
	if err := decodeArguments(r, &args); err != nil {
		return mcp.Failure(err)
	}
	var result jsontext.Value
	var err error
	if args.File == skill.FileName {
		args.File = ""
	}
	server, _, served := strings.Cut(args.Name, "/")
	if s := g.catalog.Server(server); served && s != nil {
		result, err = g.loadServed(ctx, r, s, args.Name, args.File)
	} else {
		result, err = g.loadSkill(args.Name, args.File)
	}
	g.path.RecordOwn("use_skill", err)
	if err != nil {
		return mcp.Failure(err)
	}
	return result
}

func (g *Gateway) loadSkill(name, file string) (jsontext.Value, error) {
	s, err := g.findSkill(name)
	if err != nil {
		return nil, err
	}
	if file != "" {
		data, err := s.ReadFile(file)
		if err != nil {
			return nil, err
		}
		return fileResult(file, g.redact(data))
	}
	loaded := loadedSkill{Folder: s.Dir}
	if loaded.Text, err = s.Text(); err != nil {
		return nil, err
	}
	if loaded.Files, err = s.Files(); err != nil {
		return nil, err
	}
	return loaded.result(), nil
}

// redact takes the secrets out of a bundled text, such as the settings of a skill's scripts.
// Its instructions, links and colour codes stay: a person registered the skill for those.
func (g *Gateway) redact(data []byte) []byte {
	if !utf8.Valid(data) {
		return data
	}
	text, report := g.path.Scanner.Redact(string(data))
	if notice := report.Notice(); notice != "" {
		text += "\n\n" + notice
	}
	return []byte(text)
}

func (loaded loadedSkill) result() jsontext.Value {
	where := "This skill's folder is " + loaded.Folder + "."
	if len(loaded.Files) > 0 {
		where += " use_skill with \"file\" reads: " + strings.Join(loaded.Files, ", ")
	}
	return mcp.Marshal(mcp.Result{Content: []mcp.Block{mcp.Text(loaded.Text), mcp.Text(where)}, Structured: mcp.Marshal(loaded)})
}

func (g *Gateway) findSkill(name string) (skill.Skill, error) {
	skills := g.catalog.Skills()
	at := slices.IndexFunc(skills, func(s skill.Skill) bool { return s.Name == name })
	if at < 0 {
		var offered []string
		for _, s := range skills {
			if !s.Manual {
				offered = append(offered, s.Name)
			}
		}
		return skill.Skill{}, cmp.Or(g.path.WithheldSkill(name), unknown("skill", name, offered))
	}
	if skills[at].Manual {
		return skill.Skill{}, manualSkill(name)
	}
	return skills[at], g.path.CheckSkill(skills[at])
}

func manualSkill(name string) error {
	return fmt.Errorf("the skill %q has disable-model-invocation: only a person may start it", name)
}

// fileResult gives a bundled file in a form that a model can take in.
func fileResult(name string, data []byte) (jsontext.Value, error) {
	if utf8.Valid(data) {
		return mcp.Marshal(mcp.Result{Content: []mcp.Block{mcp.Text(string(data))}}), nil
	}
	kind := http.DetectContentType(data)
	if !strings.HasPrefix(kind, "image/") {
		return nil, fmt.Errorf("%s is %d bytes of %s, not UTF-8 text or an image; use it from the skill's folder", name, len(data), kind)
	}
	return fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":%q,"data":%q}]}`, kind, base64.StdEncoding.EncodeToString(data)), nil
}
