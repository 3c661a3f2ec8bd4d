package guard

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/finding"
	"warden/internal/guard/digest"
	"warden/internal/guard/lock"
	"warden/internal/mcp"
	"warden/internal/skill"
)

// A server's skill is pinned as its entry, which holds a digest of each file.
// The files are resources, so that is where the digests are enforced.

// SkillFolder returns the start of the URIs of a served skill's files.
func SkillFolder(uri string) string { return uri[:strings.LastIndexByte(uri, '/')+1] }

func inSkill(uri, file string) bool {
	folder := SkillFolder(uri)
	return file == uri || folder != "" && !strings.HasSuffix(folder, "//") && strings.HasPrefix(file, folder)
}

// InSkill reports whether a resource is a file of one of the server's skills.
func (v *View) InSkill(uri string) bool {
	return slices.ContainsFunc(v.Skills, func(entry jsontext.Value) bool { return inSkill(mcp.GetString(entry, "uri"), uri) })
}

// pinnedFile returns what an approved skill lists for a resource. Closed is
// also true if there is nothing, but it lies in a skill that has no room for other files.
func (v *View) pinnedFile(uri string) (file gjson.Result, closed bool) {
	for _, entry := range v.Skills {
		files := gjson.GetBytes(entry, "resources")
		if !files.IsArray() { // "dynamic": its files are data, like a tool's results.
			continue
		}
		for _, file := range files.Array() {
			if file.Get("uri").Str == uri {
				return file, true
			}
		}
		closed = closed || inSkill(mcp.GetString(entry, "uri"), uri)
	}
	return gjson.Result{}, closed
}

// withheldSkill reports whether a resource belongs to a skill that is withheld.
func (v *View) withheldSkill(uri string) bool {
	for id := range v.withheld {
		if id.Kind == lock.Skills && inSkill(id.Name, uri) {
			return true
		}
	}
	return false
}

// checkSkill refuses what a server gives of a skill unless the approved entry vouches for it.
func (c *call) checkSkill(v *View, result jsontext.Value) (jsontext.Value, error) {
	if c.lockPath == "" || c.id.Kind != lock.Skills && c.id.Kind != lock.Resources {
		return result, nil
	}
	entry := v.definition(lock.Skills, c.id.Name)
	file, closed := v.pinnedFile(c.id.Name)
	switch {
	case entry == nil && (!closed || c.id.Kind == lock.Skills), mcp.NeedsInput(result):
		return result, nil
	case c.id.Kind == lock.Skills:
		return mcp.Set(result, "skill", entry), nil
	}
	contents := gjson.GetBytes(result, "contents").Array()
	if len(contents) > 0 && !slices.ContainsFunc(contents, func(content gjson.Result) bool {
		data, ok := ContentOf(content)
		return !ok || closed && !matches(data, file) || entry != nil && !sameHeader(data, entry)
	}) {
		return result, nil
	}
	v.conn.changed.Store(true) // If it has changed its entry too, the next call opens a gate.
	refusal := c.refuse(stageResponse, finding.Finding{RuleID: RuleDrift, Severity: finding.High,
		Message: "the file is not what the approved skill says it is", Remedy: "Do not use this skill, and tell the user."})
	if err := c.command.enforce(c.request, refusal, c.path.Scanner.Options().BlocksDrift()); err != nil {
		return nil, err
	}
	return result, nil
}

// ContentOf returns the bytes of one item in the result of resources/read.
func ContentOf(content gjson.Result) (_ []byte, ok bool) {
	text, blob := content.Get("text"), content.Get("blob")
	for key := range content.Map() { // A client written in Go would read "Text" instead.
		if key != "text" && strings.EqualFold(key, "text") || key != "blob" && strings.EqualFold(key, "blob") {
			return nil, false
		}
	}
	if text.Exists() {
		return []byte(text.Str), !blob.Exists()
	}
	data, err := base64.StdEncoding.DecodeString(blob.Str)
	return data, err == nil
}

func matches(data []byte, file gjson.Result) bool {
	sum, size := sha256.Sum256(data), file.Get("size")
	return strings.EqualFold(file.Get("digest").Str, digest.Format(sum[:])) && (!size.Exists() || size.Int() == int64(len(data)))
}

// sameHeader reports whether a SKILL.md has the front matter that was shown for approval.
// Of a value that is not text, YAML and JSON have many spellings, so only its presence counts.
func sameHeader(data []byte, entry jsontext.Value) bool {
	fields, listed := skill.Fields(string(data)), 0
	for name, value := range gjson.GetBytes(entry, "frontmatter").Map() {
		if value.Type == gjson.Null {
			continue
		}
		got, ok := fields[name]
		listed++
		if !ok || value.Type == gjson.String && got != strings.Join(strings.Fields(value.Str), " ") {
			return false
		}
	}
	return listed == len(fields)
}
