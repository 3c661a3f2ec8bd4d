package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"warden/internal/durable"
)

// The lists of a policy that hold grants.
const (
	GrantRead  = "filesystem.read"
	GrantWrite = "filesystem.write"
	GrantHost  = "network.allow"
	GrantEnv   = "env.allow"
)

// A Grant is one entry of one of a policy's lists.
type Grant struct {
	List    string // such as [GrantRead]
	Value   string // "" only makes sure that the list is there
	Comment string
}

// String returns the line of YAML that grants g.
func (g Grant) String() string {
	section, key, _ := strings.Cut(g.List, ".")
	return fmt.Sprintf("%s: {%s: [%s]}", section, key, strconv.Quote(g.Value))
}

// WithGrants returns a policy's text, which may be empty, with more grants. Comments and order are kept.
func WithGrants(path string, raw []byte, grants ...Grant) ([]byte, error) {
	if _, err := ParsePolicy(path, raw); err != nil {
		return nil, err
	}
	doc, _ := ParseYAML(path, raw)
	if len(doc.Content) == 0 {
		doc = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}, HeadComment: string(bytes.TrimSpace(Text(raw)))}
	}
	for _, g := range grants {
		list := doc.Content[0]
		for key := range strings.SplitSeq(g.List, ".") {
			if list = child(list, key); list.Anchor != "" || list.Kind == yaml.AliasNode {
				return nil, &InputError{File: path, Line: list.Line, Err: errors.New("this is shared through an anchor, so it has to be edited by hand")}
			}
		}
		list.Kind, list.Tag, list.Value = yaml.SequenceNode, "", ""
		if g.Value == "" || slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return n.Value == g.Value }) {
			continue
		}
		if len(list.Content) == 0 && list.LineComment == "" {
			list.Style = 0
		}
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: g.Value, LineComment: g.Comment})
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		return nil, err
	}
	_, err := ParsePolicy(path, out.Bytes())
	return out.Bytes(), err
}

// child returns the value under a key of a mapping, and makes either if need be.
func child(n *yaml.Node, key string) *yaml.Node {
	n.Kind, n.Tag, n.Value = yaml.MappingNode, "", ""
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	value := &yaml.Node{}
	n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}

// SaveGrants adds grants to a policy file that exists.
func SaveGrants(path string, grants ...Grant) error {
	// The lock is not beside the policy, which may be in somebody's repository.
	unlock, err := durable.Lock(filepath.Join(StateDir(), "policies"))
	if err != nil {
		return err
	}
	defer unlock()
	raw, err := ReadFile(path, maxPolicy)
	if err != nil {
		return err
	}
	if raw, err = WithGrants(path, raw, grants...); err != nil {
		return err
	}
	// In place: a running sandbox holds this very file read-only, and would be free to change a new one.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = f.Write(raw); err == nil {
		err = f.Truncate(int64(len(raw)))
	}
	return errors.Join(err, f.Sync(), f.Close())
}
