package gateway

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"warden/internal/config"
	"warden/internal/ledger/gate"
	"warden/internal/mcp"
	"warden/internal/scan"
	"warden/internal/skill"
)

// An Addition brings code or instructions into the registry. One field is set.
type Addition struct {
	Server    *config.Entry `json:"server,omitzero"`
	SkillDir  string        `json:"skill_dir,omitempty"`
	AutoStart string        `json:"auto_start,omitempty"`
}

// SkillDir returns the addition of a folder of skills, resolved as the registry keeps it.
func SkillDir(path string) (Addition, error) {
	if path == "" {
		return Addition{}, config.Invalid("a skill folder needs a path")
	}
	dir, err := filepath.EvalSymlinks(config.Absolute(path))
	if err != nil {
		return Addition{}, config.Invalid("the skill folder cannot be used: %w", err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		if filepath.Base(dir) != skill.FileName {
			return Addition{}, config.Invalid("%s is a file; give the folder that holds %s", path, skill.FileName)
		}
		dir = filepath.Dir(dir)
	}
	return Addition{SkillDir: dir}, nil
}

// Apply makes the addition. One that is there already changes nothing.
func (a Addition) Apply() error { return config.Update(a.applyTo) }

func (a Addition) applyTo(r *config.Registry) error {
	switch {
	case a.Server != nil:
		if old, taken := r.In(a.Server.Scope)[a.Server.Name]; taken && slices.Equal(mcp.Marshal(old), mcp.Marshal(a.Server.Server)) {
			return nil
		}
		return r.Add(*a.Server)
	case a.SkillDir != "":
		r.SkillDirs = AppendNew(r.SkillDirs, a.SkillDir)
	default:
		r.AutoStart = AppendNew(r.AutoStart, a.AutoStart)
	}
	return nil
}

// AppendNew appends those of names that list does not have yet.
func AppendNew(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// describe says in full what the addition is, with secrets masked.
func (a Addition) describe() (summary, detail string) {
	switch {
	case a.Server != nil:
		return "Register the MCP server " + a.Server.Name, describeServer(*a.Server)
	case a.SkillDir != "":
		detail = "folder: " + a.SkillDir
		skills, _ := skill.Discover([]string{a.SkillDir})
		for _, s := range skills {
			detail += fmt.Sprintf("\nskill %s: %s", s.Name, s.Description)
		}
		return "Register the skills in " + a.SkillDir, detail
	}
	return "Load the skill " + a.AutoStart + " in every session", "always-on skill: " + a.AutoStart
}

// describeServer shows values too: a variable such as NODE_OPTIONS is code.
func describeServer(e config.Entry) string {
	lines := []string{"name: " + e.Name}
	if e.URL != "" {
		lines = append(lines, "url: "+scan.Mask(e.URL))
	} else {
		lines = append(lines, fmt.Sprintf("command: %q", scan.MaskArgs(append([]string{e.Command}, e.Args...))))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		lines = append(lines, fmt.Sprintf("env: %q", scan.Mask(name+"="+e.Env[name])))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		lines = append(lines, fmt.Sprintf("header: %q", scan.Mask(name+": "+e.Headers[name])))
	}
	// Masking could hide that one of the user's own variables is sent along.
	if variables := variablesOf(e.Server); len(variables) > 0 {
		lines = append(lines, "filled in from your environment: "+strings.Join(variables, ", "))
	}
	if e.Cwd != "" {
		lines = append(lines, "cwd: "+e.Cwd)
	}
	if e.Scope != "" {
		lines = append(lines, "only in: "+e.Scope)
	}
	return strings.Join(lines, "\n")
}

func variablesOf(s config.Server) (names []string) {
	for _, rest := range strings.Split(string(mcp.Marshal(s)), "${")[1:] {
		if end := strings.IndexAny(rest, ":}"); end > 0 {
			names = AppendNew(names, rest[:end])
		}
	}
	return names
}

// AdditionGate is the kind of gate whose subject is an [Addition].
const AdditionGate = "registry"

// DescribeAddition says what [ApplyAddition] would add.
func DescribeAddition(subject []byte) (string, error) {
	var a Addition
	err := json.Unmarshal(subject, &a)
	_, detail := a.describe()
	return detail, err
}

// ApplyAddition is the effect of an approved [AdditionGate].
func ApplyAddition(_ context.Context, _ gate.Gate, subject []byte) error {
	var a Addition
	if err := json.Unmarshal(subject, &a); err != nil {
		return err
	}
	return a.Apply()
}
