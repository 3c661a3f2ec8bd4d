package skill

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"warden/internal/plain"
)

// maxHeader is the size limit of front matter, which takes far longer to read than the rest.
const maxHeader = 64 << 10

// split separates the front matter, which lies between two lines of "---", from the body.
func split(text string) (header, body string) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text
	}
	at := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return rest[:at], rest[at+len(line):]
		}
		at += len(line)
	}
	return "", text
}

// Fields returns the front matter of a SKILL.md that is not on disk, each field on one line. One past the limit has none.
func Fields(text string) map[string]string {
	header, _ := split(normalise([]byte(text)))
	if len(header) > maxHeader {
		return nil
	}
	return parseHeader(header)
}

// parseHeader returns the fields that hold text, each on one line.
//
// Many skills in use are not valid YAML, mostly for a colon in a description,
// and Claude Code loads them. So if the whole does not parse, each field is
// parsed alone, and one that still fails is taken as written.
func parseHeader(header string) map[string]string {
	fields := map[string]string{}
	if parseYAML(header, fields) {
		return fields
	}
	start, at := 0, 0
	flush := func() {
		if entry := header[start:at]; !parseYAML(entry, fields) {
			key, value, _ := strings.Cut(entry, ":")
			fields[strings.TrimSpace(key)] = oneLine(value)
		}
		start = at
	}
	for line := range strings.Lines(header) {
		if !strings.ContainsRune(" \t\n-", rune(line[0])) {
			flush()
		}
		at += len(line)
	}
	flush()
	return fields
}

// parseYAML reads nodes and not values, so aliases are never multiplied out.
func parseYAML(text string, fields map[string]string) bool {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) != nil || len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return false
	}
	pairs, texts := doc.Content[0].Content, map[*yaml.Node]string{}
	for i := 0; i+1 < len(pairs); i += 2 {
		value := pairs[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		if _, known := texts[value]; !known {
			texts[value] = textOf(value)
		}
		if value.ShortTag() != "!!null" {
			fields[pairs[i].Value] = texts[value]
		}
	}
	return true
}

func textOf(value *yaml.Node) string {
	parts := []string{value.Value}
	for _, item := range value.Content { // "[beta]" is a list to YAML and text to its author
		parts = append(parts, item.Value)
	}
	return oneLine(strings.Join(parts, " "))
}

// isSet errs towards true, since the flag that it reads withholds a skill.
func isSet(value string) bool {
	switch strings.ToLower(value) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}

// firstParagraph returns the first prose of a body, or failing that its first heading.
func firstParagraph(body string) string {
	const longest = 1024 // the format's limit for a description
	var heading string
	var lines []string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		} else if len(lines) > 0 {
			break
		} else if heading == "" {
			heading = strings.TrimLeft(line, "# ")
		}
	}
	if len(lines) == 0 {
		lines = []string{heading}
	}
	return plain.Clip(strings.Join(lines, " "), longest)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
