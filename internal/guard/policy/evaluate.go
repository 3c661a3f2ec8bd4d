package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/finding"
	"warden/internal/guard/capability"
	"warden/internal/plain"
	"warden/internal/scan"
)

// A Verdict is the outcome for one argument.
type Verdict struct {
	Tool       string `json:"tool"`
	Shape      string `json:"shape"`
	Verdict    string `json:"verdict"` // allow or deny
	Reason     string `json:"reason"`
	Constraint string `json:"constraint"` // the rule's id
	Argument   string `json:"argument,omitempty"`
}

// Denied reports whether v stops the call.
func (v Verdict) Denied() bool { return v.Verdict == "deny" }

func allow() Verdict { return Verdict{Verdict: "allow", Reason: "within the policy"} }

func deny(rule, format string, args ...any) Verdict {
	return Verdict{Verdict: "deny", Constraint: rule, Reason: fmt.Sprintf(format, args...)}
}

// quote makes part of an argument fit for a message.
func quote(s string) string { return fmt.Sprintf("%q", plain.Clip(scan.Mask(s), 200)) }

// Check returns why a call is refused, or nothing. For a tool whose definition
// is not known, one that holds only its name will do.
func (p *Policy) Check(definition, arguments []byte) []finding.Finding {
	var findings []finding.Finding
	for _, v := range p.Evaluate(definition, arguments) {
		if v.Denied() {
			findings = append(findings, p.refusal(v))
		}
	}
	return findings
}

// CheckResource is [Policy.Check] for reading a resource: a file: URI is held to the defaults of filesystem_read.
func (p *Policy) CheckResource(uri string) []finding.Finding {
	if p == nil || !isFileURL(bareURL(uri)) {
		return nil
	}
	v := p.defaults.limits[capability.Read].path(bareURL(uri), p.dir, false)
	if !v.Denied() {
		return nil
	}
	v.Argument, v.Shape = "uri", "filesystem_read"
	return []finding.Finding{p.refusal(v)}
}

func (p *Policy) refusal(v Verdict) finding.Finding {
	return finding.Finding{
		RuleID: v.Constraint, Severity: finding.High, Target: "tools/" + v.Tool,
		Message: fmt.Sprintf("argument %s: %s", quote(v.Argument), v.Reason),
		Remedy:  fmt.Sprintf("Keep within the policy, or ask the user to change %s in %s.", v.Shape, p.file),
	}
}

// Evaluate judges every argument, at any depth, that is a path, a URL, a command or SQL.
func (p *Policy) Evaluate(definition, arguments []byte) []Verdict {
	if p == nil || !p.active {
		return nil
	}
	c := call{Policy: p, tool: capability.Parse(definition)}
	args := gjson.ParseBytes(arguments)
	c.tool.Given(args)
	c.visit("", c.tool.Schema, args, 0)
	return c.verdicts
}

const (
	maxNesting = 64
	maxDenials = 10 // enough to explain a refusal
)

// A call is the judging of one set of arguments.
type call struct {
	*Policy
	tool     *capability.Tool
	verdicts []Verdict
	denials  int
}

func (c *call) limits(flag capability.Flag) limits {
	if own, ok := c.tools[c.tool.Name].limits[flag]; ok {
		return own
	}
	return c.defaults.limits[flag]
}

func (c *call) record(name, shape string, v Verdict) {
	v.Tool, v.Shape, v.Argument = c.tool.Name, shape, name
	c.verdicts = append(c.verdicts, v)
	if v.Denied() {
		c.denials++
	}
}

func (c *call) visit(name string, schema, value gjson.Result, depth int) {
	switch {
	case c.denials >= maxDenials:
	case depth > maxNesting:
		c.record(name, "the arguments", deny(ruleNesting, "nested deeper than the limit of %d", maxNesting))
	case value.IsObject():
		properties := schema.Get("properties").Map()
		for key, member := range value.All() {
			c.visit(key.Str, properties[key.Str], member, depth+1)
		}
	case value.IsArray():
		c.visitList(name, schema, value, depth)
	case value.Type == gjson.String:
		c.visitText(name, schema, value.Str)
	}
}

func (c *call) visitList(name string, schema, list gjson.Result, depth int) {
	if c.role(name, schema, "") == capability.Shell && !capability.Split(name).Has("commands") && list.Get("0").Type == gjson.String {
		var argv []string
		for word := range list.Values() {
			argv = append(argv, word.String())
		}
		c.record(name, "shell_exec", c.limits(capability.Shell).command(argv))
		return
	}
	items := schema.Get("items")
	for item := range list.Values() {
		if item.IsObject() {
			c.visit(name, items, item, depth+1)
		} else {
			c.visit(name, schema, item, depth+1) // The list's description is about its items.
		}
	}
}

func (c *call) visitText(name string, schema gjson.Result, text string) {
	switch flag := c.role(name, schema, text); {
	case flag == capability.Read || flag == capability.Write: // An empty path is the working directory.
		c.judge(name, flag, text)
	case text == "":
	case flag == capability.HTTP:
		c.visitURL(name, schema, text)
	case flag != "":
		c.judge(name, flag, text)
	}
}

// visitURL judges a URL, and then the file that it may be taken for.
func (c *call) visitURL(name string, schema gjson.Result, text string) {
	if !c.judge(name, capability.HTTP, text) {
		return
	}
	// A tool that writes may read what it is given too, so both sets of rules have to allow it.
	if file := bareURL(text); isFileURL(file) && c.judge(name, capability.Read, file) && c.tool.WritesToURL(name, schema) {
		c.judge(name, capability.Write, file)
	}
	// A server that expects a path opens a://../../b as one. Only reading a plain web address is taken at its word.
	web := (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")) && !climbs(text)
	if flag := c.role(name, schema, strings.ReplaceAll(text, ":", "")); flag == capability.Write || flag == capability.Read && !web {
		c.judge(name, flag, text)
	}
}

func (c *call) role(name string, schema gjson.Result, value string) capability.Flag {
	flag := c.tool.Role(name, schema, value)
	for _, s := range shapes {
		_, own := c.tools[c.tool.Name].limits[s.flag]
		// A default's path_arg: path must not turn every reader into a writer.
		if name != "" && c.limits(s.flag).argument == name && (own || flag == "") {
			return s.flag
		}
	}
	return flag
}

// judge records the verdict of one shape's limits, and reports whether they allow the value.
func (c *call) judge(name string, flag capability.Flag, value string) bool {
	var v Verdict
	switch l := c.limits(flag); flag {
	case capability.Write, capability.Read:
		v = l.path(value, c.dir, flag == capability.Write && c.tool.Moves())
	case capability.Shell:
		v = l.commandLine(value)
	case capability.SQL:
		v = l.statement(value)
	case capability.HTTP:
		v = l.url(value)
	}
	c.record(name, shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.flag == flag })].name, v)
	return !v.Denied()
}
