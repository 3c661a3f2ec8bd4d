package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/gateway/catalog"
	"warden/internal/guard"
	"warden/internal/mcp"
)

// loadServed reads a server's skill, or a file of it, along the call path.
func (g *Gateway) loadServed(ctx context.Context, r *mcp.Request, s *guard.Server, name, file string) (jsontext.Value, error) {
	view, err := s.Current(ctx, r)
	if err != nil {
		return nil, err
	}
	found, err := findServed(view, name)
	if err != nil {
		return nil, err
	}
	uri, err := found.uriOf(file)
	if err != nil {
		return nil, err
	}
	_, rest := splitCall(r.Params)
	result, err := s.Call(ctx, r, mcp.ReadResource, mcp.Set(rest, "uri", mcp.Quote(uri)))
	if err != nil || mcp.NeedsInput(result) {
		return result, err
	}
	contents := gjson.GetBytes(result, "contents").Array()
	if len(contents) == 0 {
		return nil, errors.New("the server sent nothing for that file")
	}
	data, _ := guard.ContentOf(contents[0])
	if contents[0].Get("blob").Exists() { // The path has not looked inside.
		data = g.path.Inspect(data)
	}
	notices := contents[1:]
	if file == "" {
		found.Text = string(data)
		for _, notice := range notices { // Some assistants show the model only the structured content.
			found.Text += "\n\n" + notice.Get("text").Str
		}
		return found.result(), nil
	}
	result, err = fileResult(file, data)
	for _, notice := range notices {
		result = mcp.Set(result, "content.-1", mcp.Marshal(mcp.Text(cmp.Or(notice.Get("text").Str, "(more content left out)"))))
	}
	return result, err
}

// A servedSkill is what a server's list says of a skill.
type servedSkill struct {
	loadedSkill
	uri     string
	dynamic bool // it lists no files, and may have any
}

// findServed takes a name as search gives it, SERVER/NAME.
func findServed(view *guard.View, name string) (servedSkill, error) {
	server, _, _ := strings.Cut(name, "/")
	offered := catalog.SkillNames(server, view)
	at := slices.Index(offered, name)
	switch {
	case at < 0 && view.Gate != "":
		return servedSkill{}, fmt.Errorf("%w; what is new or changed on that server waits for `warden approve %s`", unknown("skill", name, offered), view.Gate)
	case at < 0:
		return servedSkill{}, unknown("skill", name, offered)
	case catalog.Manual(view.Skills[at]):
		return servedSkill{}, manualSkill(name)
	}
	files := gjson.GetBytes(view.Skills[at], "resources")
	s := servedSkill{uri: mcp.GetString(view.Skills[at], "uri"), dynamic: !files.IsArray()}
	s.Folder = guard.SkillFolder(s.uri)
	for _, file := range files.Array() {
		if rest, inside := strings.CutPrefix(file.Get("uri").Str, s.Folder); inside && s.Folder+rest != s.uri {
			s.Files = append(s.Files, rest)
		}
	}
	return s, nil
}

// uriOf returns the URI of a bundled file, or for "" that of the skill.
func (s servedSkill) uriOf(file string) (string, error) {
	escaped := (&url.URL{Path: file}).EscapedPath()
	switch {
	case file == "":
		return s.uri, nil
	case slices.Contains(strings.Split(file, "/"), ".."):
	case slices.Contains(s.Files, file):
		return s.Folder + file, nil
	case s.dynamic || slices.Contains(s.Files, escaped):
		return s.Folder + escaped, nil
	}
	return "", unknown("file of that skill", file, s.Files)
}
