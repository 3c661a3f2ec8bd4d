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
	"warden/internal/skill"
)

// loadServed reads a file of a server's skill, along the call path.
func (g *Gateway) loadServed(ctx context.Context, r *mcp.Request, server, name, file string) (jsontext.Value, error) {
	s := g.catalog.Server(server)
	view, err := s.Current(ctx, r)
	if err != nil {
		return nil, err
	}
	offered := catalog.SkillNames(server, view)
	at := slices.Index(offered, name)
	switch {
	case at < 0 && view.Gate != "":
		return nil, fmt.Errorf("%w; what is new or changed on that server waits for `warden approve %s`", unknown("skill", name, offered), view.Gate)
	case at < 0:
		return nil, unknown("skill", name, offered)
	case catalog.Manual(view.Skills[at]):
		return nil, manualSkill(name)
	}
	uri := mcp.GetString(view.Skills[at], "uri")
	loaded := loadedSkill{Folder: guard.SkillFolder(uri)}
	manifest := gjson.GetBytes(view.Skills[at], "resources")
	for _, entry := range manifest.Array() {
		if rest, inside := strings.CutPrefix(entry.Get("uri").Str, loaded.Folder); inside && loaded.Folder+rest != uri {
			loaded.Files = append(loaded.Files, rest)
		}
	}
	bundled := file != "" && file != skill.FileName
	if bundled {
		if uri = loaded.Folder + file; !slices.Contains(loaded.Files, file) {
			uri = loaded.Folder + (&url.URL{Path: file}).EscapedPath()
		}
		if manifest.IsArray() && !slices.Contains(loaded.Files, uri[len(loaded.Folder):]) || slices.Contains(strings.Split(file, "/"), "..") {
			return nil, unknown("file of that skill", file, loaded.Files)
		}
	}
	// The client's answers go along, in case the server has asked for some.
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
	if loaded.Text = string(data); bundled {
		result, err = fileResult(file, data)
	} else {
		for _, notice := range contents[1:] { // Some assistants show the model only the structured content.
			loaded.Text += "\n\n" + notice.Get("text").Str
		}
		return loaded.result(), nil
	}
	for _, notice := range contents[1:] {
		result = mcp.Set(result, "content.-1", mcp.Marshal(mcp.Text(cmp.Or(notice.Get("text").Str, "(more content left out)"))))
	}
	return result, err
}
