package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseYAML returns the one document in raw. The library follows a byte order mark itself.
func ParseYAML(path string, raw []byte) (*yaml.Node, error) {
	var doc, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(raw))
	err := decoder.Decode(&doc)
	if err == nil {
		err = decoder.Decode(&next)
	}
	if err == nil && !isNull(next.Content[0]) {
		return nil, &InputError{File: path, Line: next.Line, Err: errors.New("a policy is one YAML document, and a second starts here")}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line, cause := 0, strings.TrimPrefix(err.Error(), "yaml: ")
		if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
			_, cause, _ = strings.Cut(cause, ": ")
		}
		if bytes.Contains(raw, []byte(" *.")) || bytes.Contains(raw, []byte("[*.")) {
			cause += `; a wildcard needs quotes, as in "*.example.com"`
		}
		return nil, &InputError{File: path, Line: line, Err: fmt.Errorf("not valid YAML: %s", cause)}
	}
	return &doc, nil
}

func isNull(n *yaml.Node) bool { return n == nil || n.ShortTag() == "!!null" }

func unalias(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
