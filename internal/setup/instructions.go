package setup

import (
	"cmp"
	"slices"
	"strings"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
)

const (
	blockBegin = "<!-- warden:begin -->"
	blockEnd   = "<!-- warden:end -->"
)

// Instructions tells an agent how to reach what is hidden behind the five tools.
const Instructions = blockBegin + `
## Capabilities via warden

More tools and skills are available than you can see: they are behind the ` + "`warden`" + ` MCP server.
Look there before you conclude that you cannot do something.

1. Describe the task to ` + "`route`" + `, with the path of the file in hand if there is one. It names the best tool or skill.
2. If you already know what you want, give ` + "`search`" + ` a few keywords instead.
3. Run a tool with ` + "`call_tool`" + `, or load a skill with ` + "`use_skill`" + `.
` + blockEnd

// InstructionName returns the name of the files from which an assistant takes instructions, or "".
func InstructionName(c clients.Client) string {
	return map[string]string{clients.ClaudeCode: "CLAUDE.md", clients.Codex: "AGENTS.md", clients.Gemini: "GEMINI.md"}[c.ID]
}

// InstructionFile returns where an assistant reads the instructions of a scope.
// The defaults are the user's and Claude Code's.
func InstructionFile(scope, name string) (string, error) {
	scope, name = cmp.Or(scope, clients.User), cmp.Or(name, "CLAUDE.md")
	owner := slices.IndexFunc(clients.Assistants(), func(c clients.Client) bool { return InstructionName(c) == name })
	if owner < 0 {
		return "", config.Invalid("the file is %q; it must be CLAUDE.md, AGENTS.md or GEMINI.md", name)
	}
	switch scope {
	case clients.User:
		return clients.Assistants()[owner].Path(name), nil
	case clients.Project:
		return config.Absolute(name), nil
	case clients.Local:
		return config.Absolute(strings.Replace(name, ".md", ".local.md", 1)), nil
	}
	return "", config.Invalid("the scope is %q; it must be user, project or local", scope)
}

// Instruct plans the instruction block in a file, or its removal.
func Instruct(p *edit.Plan, path string, remove bool) {
	if remove {
		p.RemoveBlock(path, blockBegin, blockEnd)
		p.Say("Remove Warden's instruction block from %s", Short(path))
	} else {
		p.Block(path, Instructions)
		p.Say("Write Warden's instruction block into %s", Short(path))
	}
}
