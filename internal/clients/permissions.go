package clients

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// Permissions are a user's rules for the tools of one server, as globs over
// their names. Deny beats ask, which beats allow.
type Permissions struct {
	Allow, Deny []string
	Ask         []string // as the registry's ask_tools, with its exceptions

	// ranked is true while rules arrive weakest first, so that an allow overrides.
	ranked bool
}

func (p *Permissions) add(decision, glob string) {
	list := &p.Ask
	switch decision {
	case "allow", "approve":
		if list = &p.Allow; p.ranked {
			p.exempt(glob)
		}
	case "deny":
		list = &p.Deny
	case "auto", "":
		return
	}
	*list = append(*list, glob)
}

// exempt lifts the earlier rules for some tools. A denial cannot have exceptions, so one that needs them becomes a question.
func (p *Permissions) exempt(glob string) {
	lifted := func(other string) bool { return glob == "*" || other == glob }
	p.Ask, p.Deny = slices.DeleteFunc(p.Ask, lifted), slices.DeleteFunc(p.Deny, lifted)
	p.Deny = slices.DeleteFunc(p.Deny, func(denied string) bool {
		wider := config.MatchTool([]string{denied}, glob)
		if wider {
			p.Ask = append(p.Ask, denied)
		}
		return wider
	})
	if (config.Server{AskTools: p.Ask}).Asks(glob) {
		p.Ask = append(p.Ask, "!"+glob)
	}
}

// Permissions reads the rules that the client's settings have for a server,
// whether or not it still lists that server. Dir is a project, or "".
func (c Client) Permissions(server, dir string) (Permissions, error) {
	return c.Settings().Permissions(Entry{Name: server}, dir)
}

// Permissions returns the rules for an entry's tools: its own, and those of the settings in dir.
func (s *Settings) Permissions(e Entry, dir string) (p Permissions, err error) {
	files, err := s.in(dir)
	if s.client.ID == Gemini {
		p.addGemini(files, e.Name)
	}
	for _, f := range files {
		p.addNamed("allow", f.allow, "mcp__", config.FlatName(e.Name), "__")
		p.addNamed("ask", f.ask, "mcp__", config.FlatName(e.Name), "__")
		p.addNamed("deny", f.deny, "mcp__", config.FlatName(e.Name), "__")
	}
	if s.bars(e, files) {
		p.add("deny", "*")
	}
	p.addOwn(gjson.ParseBytes(e.Raw))
	return Permissions{Allow: config.KeepLast(p.Allow), Deny: config.KeepLast(p.Deny), Ask: config.KeepLast(p.Ask)}, err
}

// Everywhere returns the rules for an entry in the projects that it serves. A user's server
// may have further rules in each; what those deny or ask about needs asking in all.
func (s *Settings) Everywhere(e Entry, projects []string) (Permissions, error) {
	p, err := s.Permissions(e, e.Source.Dir)
	if err != nil || e.Source.Dir != "" {
		return p, err
	}
	for _, dir := range projects {
		there, err := s.Permissions(e, dir)
		if err != nil {
			return p, err
		}
		deniedThere := slices.DeleteFunc(there.Deny, func(glob string) bool { return slices.Contains(p.Deny, glob) })
		p.Ask = config.AlsoAsking(config.AlsoAsking(p.Ask, there.Ask), deniedThere)
	}
	return p, nil
}

// RestrictsSkill reports whether Claude Code denies a skill in dir, or asks before it. So do settings that cannot be read.
func (s *Settings) RestrictsSkill(name, dir string) bool {
	covers := func(rule string) bool {
		pattern, isSkill := strings.CutPrefix(rule, "Skill")
		if !isSkill || pattern == "" {
			return isSkill
		}
		names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune("(): ", r) })
		if len(names) > 1 && names[len(names)-1] == "*" && strings.Contains(pattern, " *") {
			names = names[:len(names)-1] // "with any arguments"
		}
		return config.MatchTool(names, name)
	}
	files, err := s.in(dir)
	return err != nil || slices.ContainsFunc(files, func(f settingsFile) bool {
		return slices.ContainsFunc(f.deny, covers) || slices.ContainsFunc(f.ask, covers)
	})
}

// addOwn takes the rules that some clients keep in the server's entry.
func (p *Permissions) addOwn(entry gjson.Result) {
	if entry.Get("trust").Bool() {
		p.add("allow", "*")
	}
	for _, tool := range slices.Concat(texts(entry.Get("autoApprove")), texts(entry.Get("alwaysAllow"))) {
		p.add("allow", tool)
	}
	p.ranked = true
	p.add(entry.Get("default_tools_approval_mode").Str, "*")
	for tool, rule := range entry.Get("tools").ForEach {
		p.add(rule.Get("approval_mode").Str, tool.Str)
	}
}

// conditional returns what becomes of a rule that depends on more than a tool's name: a
// person can judge a denial, and an allowance cannot be relied on.
func conditional(decision string) string {
	if slices.Contains([]string{"deny", "ask", "ask_user"}, decision) {
		return "ask"
	}
	return ""
}

func (p *Permissions) addGemini(files []settingsFile, server string) {
	type ranked struct {
		gjson.Result
		rank int64
	}
	var rules []ranked
	for _, settings := range files {
		if !settings.toml {
			continue
		}
		for _, rule := range settings.Get("rule").Array() {
			rank := 2 * rule.Get("priority").Int()
			if !settings.own {
				rank += 2000
			}
			if rule.Get("decision").Str != "allow" { // It wins a tie.
				rank++
			}
			rules = append(rules, ranked{rule, rank})
		}
	}
	slices.SortStableFunc(rules, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	p.ranked = true
	for _, rule := range rules {
		p.addGeminiRule(rule.Result, server)
	}
	p.ranked = false
	for _, settings := range files {
		p.addNamed("allow", texts(settings.Get("tools.allowed")), "mcp_", server, "_")
		p.addNamed("deny", texts(settings.Get("tools.exclude")), "mcp_", server, "_")
	}
	if lists(listed(files, "mcp.excluded"), server) {
		p.add("deny", "*")
	}
}

// addNamed takes the rules that spell a tool as prefix, server, separator and name.
func (p *Permissions) addNamed(decision string, rules []string, prefix, server, separator string) {
	full := prefix + server + separator
	for _, rule := range rules {
		name, _, hasArguments := strings.Cut(rule, "(")
		decision := decision
		if hasArguments {
			decision = conditional(decision)
		}
		head, tail, starred := strings.Cut(name, "*")
		switch {
		case decision == "allow" && starred && separator == "__" && !strings.HasPrefix(name, full):
			// Claude Code skips an allowance that does not spell out the server.
		case name == full[:len(full)-len(separator)] || starred && tail == "" && strings.HasPrefix(full, head):
			p.add(decision, "*")
		case strings.HasPrefix(name, full):
			p.add(decision, name[len(full):])
		case starred && strings.HasPrefix(full, head) && strings.HasPrefix(tail, separator):
			p.add(decision, tail[len(separator):])
		}
	}
}

func (p *Permissions) addGeminiRule(rule gjson.Result, server string) {
	decision, tools, of := rule.Get("decision").Str, rule.Get("toolName"), rule.Get("mcpName").Str
	if slices.ContainsFunc([]string{"argsPattern", "toolAnnotations", "subagent", "modes", "interactive"}, func(key string) bool { return rule.Get(key).Exists() }) {
		decision = conditional(decision)
	}
	switch {
	case of == "":
		p.addNamed(decision, texts(tools), "mcp_", server, "_")
	case of != server && of != "*":
	case !tools.Exists():
		p.add(decision, "*")
	default:
		for _, tool := range tools.Array() {
			p.add(decision, strings.TrimPrefix(tool.Str, "mcp_"+server+"_"))
		}
	}
}
