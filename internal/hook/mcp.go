package hook

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/hook/rules"
	"warden/internal/hook/shell"
)

// mcp reads what a server's tool does from the words of its name and the names of its arguments.
func (c *toolCall) mcp() {
	words := rules.NameWords(c.Target)
	named := func(list string) bool { return shell.AnyAmong(list, words) }
	part := c.Server + "/" + c.Target
	c.effects = append(c.effects, shell.Effect{Op: shell.Run, Object: shell.Object{Argv: append([]string{"mcp"}, words...)}, Part: part})
	posts := named("send post upload publish comment reply") || named("create add") && named("issue gist pull message")
	if posts || named("fetch navigate") && strings.Contains(c.Input.Get("url").Str, "?") {
		c.effects = append(c.effects, shell.Effect{Op: shell.Send, To: c.Server, Part: part})
	}
	for key, value := range c.Input.ForEach {
		switch name := strings.Join(rules.NameWords(key.Str), "_"); {
		case shell.Among("command cmd commandline command_line", name) && named("run exec execute shell bash terminal command process"):
			c.effects = append(c.effects, commandEffects(commandLine(value, c.Input.Get("args")), cmp.Or(c.Input.Get("cwd").Str, c.dir), false)...)
		case name == "sql" || shell.Among("query statement", name) && named("sql query execute exec") && !named("search"):
			c.effects = append(c.effects, shell.Effect{Op: shell.Run, Object: shell.Object{Argv: []string{"sql", value.Str}}, Part: part})
		case shell.Among("path paths file files file_path filepath filename source destination uri", name) && !c.Input.Get("repo").Exists():
			for _, file := range value.Array() {
				if file.Str != "" {
					c.mcpFile(name, file.Str, named)
				}
			}
		}
	}
}

func (c *toolCall) mcpFile(argument, file string, named func(string) bool) {
	switch content := c.Input.Get("content"); {
	case argument == "destination" || named("write create save put") && !named("directory folder"):
		c.add(shell.Effect{Op: shell.Write, Content: content.Str, Exact: content.Exists(), Before: new("")}, file)
	case named("delete remove rm"):
		c.add(shell.Effect{Op: shell.Delete, Object: shell.Object{Tree: true}}, file)
	case named("move rename"):
		c.add(shell.Effect{Op: shell.Move, Object: shell.Object{Tree: true}}, file)
		c.show(shell.Object{}, file)
	case named("edit append patch replace update insert"):
		c.add(shell.Effect{Op: shell.Edit, Content: c.Input.Raw, Before: new("")}, file)
		c.show(shell.Object{}, file)
	case named("upload send attach"):
		c.add(shell.Effect{Op: shell.Send, To: c.Server}, file)
	case !named("list info stat exists tree directory check"):
		c.show(shell.Object{}, file)
	}
}

// commandLine joins a command that is given as a line, as a list, or as a program and its arguments.
func commandLine(command, args gjson.Result) string {
	var words []string
	for _, word := range append(command.Array(), args.Array()...) {
		words = append(words, word.String())
	}
	if command.IsArray() || len(words) == 0 {
		return shell.Quote(words)
	}
	return words[0] + " " + shell.Quote(words[1:])
}
