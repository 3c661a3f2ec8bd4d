package clients

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
)

// Settings are an assistant's rules and switches. Each file is read once, when it is first needed.
type Settings struct {
	client Client
	read   map[string]settingsFile // by path
}

type settingsFile struct {
	gjson.Result
	err              error
	own              bool // the user's, and not an administrator's or a project's
	toml             bool
	allow, ask, deny []string // Claude Code's permissions
}

// Settings returns the client's, none of them read yet.
func (c Client) Settings() *Settings { return &Settings{c, map[string]settingsFile{}} }

func (s *Settings) file(path string) settingsFile {
	f, known := s.read[path]
	if known {
		return f
	}
	doc, err := edit.Read(path)
	if f.err = err; err == nil {
		f.Result, f.own, f.toml = gjson.ParseBytes(doc.Get()), config.Within(s.client.Path(), path), filepath.Ext(path) == ".toml"
		f.allow, f.ask, f.deny = texts(f.Get("permissions.allow")), texts(f.Get("permissions.ask")), texts(f.Get("permissions.deny"))
	}
	s.read[path] = f
	return f
}

// in returns the files that apply in a project, or for "" everywhere. One that cannot be read is empty.
func (s *Settings) in(dir string) (files []settingsFile, err error) {
	for _, path := range s.client.settingsFiles(dir) {
		f := s.file(path)
		files, err = append(files, f), errors.Join(err, f.err)
	}
	return files, err
}

func texts(list gjson.Result) (all []string) {
	for _, element := range list.Array() {
		all = append(all, element.Str)
	}
	return all
}

// WithSettings returns those of the projects that have settings of their own.
func (c Client) WithSettings(projects []string) []string {
	shared := len(c.settingsFiles(""))
	return slices.DeleteFunc(slices.Clone(projects), func(dir string) bool { return !slices.ContainsFunc(c.settingsFiles(dir)[shared:], durable.Exists) })
}

// settingsFiles returns the files that hold an assistant's rules and switches: the
// user's, an administrator's, and those of the project dir unless that is "".
func (c Client) settingsFiles(dir string) []string {
	var own, project []string
	switch c.ID {
	case ClaudeCode:
		own = []string{c.Path("settings.json"), filepath.Join(systemFolder("claude-code", "ClaudeCode", `C:\Program Files\ClaudeCode`), "managed-settings.json")}
		project = []string{".claude/settings.json", ".claude/settings.local.json"}
	case Codex:
		own, project = c.userFiles(), c.project
	case Gemini:
		system := systemFolder("gemini-cli", "GeminiCli", `C:\ProgramData\gemini-cli`)
		own, project = append(c.userFiles(), filepath.Join(system, "settings.json")), c.project
		for _, folder := range []string{c.Path("policies"), filepath.Join(system, "policies")} {
			files, _ := os.ReadDir(folder)
			for _, file := range files {
				if filepath.Ext(file.Name()) == ".toml" {
					own = append(own, filepath.Join(folder, file.Name()))
				}
			}
		}
	}
	for _, name := range project {
		if path := filepath.Join(dir, filepath.FromSlash(name)); dir != "" && !slices.Contains(own, path) {
			own = append(own, path)
		}
	}
	return own
}

func systemFolder(linux, mac, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/" + mac
	case "windows":
		return windows
	}
	return "/etc/" + linux
}

// Projects returns the folders in which Claude Code has been used, each with the
// servers that are switched off there. Other clients give none.
func (c Client) Projects() map[string][]string {
	projects := map[string][]string{}
	if c.ID != ClaudeCode {
		return projects
	}
	if doc, err := edit.Read(c.userFiles()[0]); err == nil {
		for dir, settings := range edit.Members(doc.Get("projects")) {
			projects[dir] = switchedOff(settings)
		}
	}
	return projects
}

// switchedOff returns the servers that Claude Code's record of a project switches off.
func switchedOff(project []byte) []string {
	return texts(gjson.GetBytes(project, "disabledMcpServers"))
}
