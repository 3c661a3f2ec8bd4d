package event

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A Tool is what a call does.
type Tool uint8

// The kinds of tool.
const (
	OtherTool Tool = iota
	Shell
	Read
	Write
	Edit // patches too
	Search
	Fetch // text from elsewhere: the web, an MCP resource, a background command
	Upload
	MCP
)

// A Call is one use of a tool.
type Call struct {
	ID      string // Gemini gives none
	Name    string // the assistant's name for the tool
	Tool    Tool
	Command string       // of a shell call, or the text of a patch
	Paths   []string     // the files named, as they were written
	Server  string       // of an MCP call; through the gateway's call_tool, the real target's
	Target  string       // that server's name for the tool
	Input   gjson.Result // the arguments; through call_tool, the real target's
}

func (c *Call) classify(mcpContext gjson.Result) {
	switch c.Name {
	case "Bash", "PowerShell", "Monitor", "run_shell_command":
		c.Tool, c.Command = Shell, c.Input.Get("command").Str
	case "Read", "NotebookRead", "read_file", "read_many_files", "view_image":
		c.Tool, c.Paths = Read, c.strings("file_path", "notebook_path", "absolute_path", "path", "paths", "include")
	case "Write", "write_file":
		c.Tool, c.Paths = Write, c.strings("file_path")
	case "Edit", "MultiEdit", "NotebookEdit", "replace":
		c.Tool, c.Paths = Edit, c.strings("file_path", "notebook_path")
	case "apply_patch":
		c.Tool, c.Command = Edit, c.Input.Get("command").Str
		for _, file := range ParsePatch(c.Command) {
			c.Paths = append(c.Paths, file.Path)
		}
	case "Grep", "Glob", "LS", "grep_search", "search_file_content", "glob", "list_directory":
		c.Tool, c.Paths = Search, c.strings("path", "dir_path")
	case "WebFetch", "web_fetch", "WebSearch", "google_web_search", "ReadMcpResourceTool", "read_mcp_resource", "read_background_output":
		c.Tool = Fetch
	case "Artifact", "Projects":
		c.Tool, c.Paths = Upload, c.strings("file_path", "local_path")
	default:
		c.classifyMCP(mcpContext)
	}
}

func (c *Call) classifyMCP(mcpContext gjson.Result) {
	if mcpContext.Exists() {
		c.Server, c.Target = mcpContext.Get("server_name").Str, mcpContext.Get("tool_name").Str
	} else if rest, ok := strings.CutPrefix(c.Name, "mcp__"); ok {
		c.Server, c.Target, _ = strings.Cut(rest, "__")
	} else {
		return
	}
	c.Tool = MCP
	// The gateway can be registered under any name, so its tool is known by shape.
	if c.Target == "call_tool" && c.Input.Get("name").Exists() {
		c.Server, c.Target, c.Input = c.Input.Get("server").Str, c.Input.Get("name").Str, c.Input.Get("arguments")
		if c.Input.Type == gjson.String {
			c.Input = gjson.Parse(c.Input.Str)
		}
	}
}

// strings returns the text under some keys of the input, lists included.
func (c *Call) strings(keys ...string) []string {
	var found []string
	for _, key := range keys {
		for _, value := range c.Input.Get(key).Array() {
			if value.Str != "" {
				found = append(found, value.Str)
			}
		}
	}
	return found
}
