package foreign

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"warden/internal/config"
	"warden/internal/plain"
)

// A yamlServer is an item of upstreams, or a value of backends.
type yamlServer struct {
	ID, Transport, Endpoint, Cwd string
	HTTPURL                      string `yaml:"http_url"`
	Command                      yaml.Node
	Args                         []string
	Env                          map[string]string

	node    *yaml.Node
	oneLine bool // its command is a whole command line
	argv    []string
}

// maxYAML is the size limit of a gateway's YAML. The library compares each key of a mapping with every other.
const maxYAML = 256 << 10

func (c *Config) readYAML() error {
	raw, err := config.ReadFile(c.Path, maxYAML)
	if err != nil {
		return err
	}
	return c.parseYAML(config.Text(raw))
}

func (c *Config) parseYAML(text []byte) error {
	doc, err := config.ParseYAML(c.Path, text)
	if err != nil {
		return err
	}
	// Decoding refuses the aliases that would make copying endless.
	if doc.Decode(new(any)) != nil {
		return &config.InputError{File: c.Path, Err: errors.New("it repeats a key, or its aliases are circular or too many")}
	}
	doc = unshare(doc)
	var top struct{ Upstreams, Backends yaml.Node }
	var servers []*yamlServer
	if doc.Decode(&top) != nil || top.Upstreams.Kind != yaml.SequenceNode && top.Backends.Kind != yaml.MappingNode {
		return &config.InputError{File: c.Path, Err: errors.New("it has neither a list of upstreams nor a map of backends")}
	}
	if top.Upstreams.Kind == yaml.SequenceNode {
		for _, n := range top.Upstreams.Content {
			servers = append(servers, &yamlServer{node: n})
		}
	}
	if top.Backends.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(top.Backends.Content, 2) {
			servers = append(servers, &yamlServer{ID: pair[0].Value, node: pair[1], oneLine: true})
		}
	}
	for _, s := range servers {
		e, err := s.read()
		if err != nil {
			return &config.InputError{File: c.Path, Line: s.node.Line, Err: err}
		}
		c.Servers = append(c.Servers, e)
	}
	c.prefixed = func(words map[string][]string) ([]byte, error) {
		for i, s := range servers {
			if prefix := words[c.Servers[i].Name]; prefix != nil {
				s.prefix(prefix)
			}
		}
		return c.encode(doc)
	}
	return nil
}

// encode returns the text of doc, unless that would mean something else: the library cannot write all that it reads.
func (c *Config) encode(doc *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(doc), encoder.Close())
	text := bytes.ReplaceAll(out.Bytes(), []byte("!!merge <<"), []byte("<<"))
	var meant, written any
	if errors.Join(err, doc.Decode(&meant), yaml.Unmarshal(text, &written)) != nil || fmt.Sprintf("%#v", meant) != fmt.Sprintf("%#v", written) {
		return nil, &config.InputError{File: c.Path, Err: errRewrite}
	}
	return text, nil
}

var errRewrite = errors.New("it cannot be written again with the same meaning; put `warden run --policy FILE --` before its commands yourself")

func (s *yamlServer) read() (e config.Entry, err error) {
	key := s.ID
	if s.node.Kind != yaml.MappingNode {
		return e, errors.New("a server must be a mapping")
	} else if s.node.Decode(s) != nil { // The library's message could quote a secret.
		return e, errors.New("in this server, args must be a list of words, and env a map of them")
	}
	e.Name, e.Env, e.Cwd, e.URL = cmp.Or(key, s.ID), s.Env, s.Cwd, cmp.Or(s.Endpoint, s.HTTPURL)
	switch {
	case e.Name == "":
		return e, errors.New("this server has no id")
	case s.Command.IsZero() || s.Command.ShortTag() == "!!null" || s.Transport != "" && s.Transport != "stdio" && e.URL != "":
		return e, nil
	case s.Command.Kind != yaml.ScalarNode:
		if s.Command.Decode(&s.argv) != nil {
			return e, errors.New("command must be text, or a list of words")
		}
	case s.oneLine:
		s.argv, err = words(s.Command.Value)
	default:
		s.argv = []string{s.Command.Value}
	}
	if err == nil && len(s.argv) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return e, fmt.Errorf("the command of %s: %w", e.Name, err)
	}
	e.Server = e.Launching(slices.Concat(s.argv, s.Args))
	return e, nil
}

// words splits a command line by a shell's quoting. As in the gateway, nothing in it is expanded or run.
func words(line string) (argv []string, err error) {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(strings.NewReplacer("$", "\uE000", "~", "\uE001").Replace(line))) {
		if err != nil {
			return nil, err
		}
		fields, err := expand.Fields(nil, word)
		if err != nil {
			return nil, err
		}
		argv = append(argv, strings.NewReplacer("\uE000", "$", "\uE001", "~").Replace(strings.Join(fields, " ")))
	}
	return argv, nil
}

// prefix puts words before the server's command, in the form that the file has it in.
func (s *yamlServer) prefix(words []string) {
	switch {
	case s.Command.Kind != yaml.ScalarNode:
		s.set("command", slices.Concat(words, s.argv))
	case s.oneLine:
		line := ""
		for _, word := range words {
			line += plain.ShellWord(word) + " "
		}
		s.set("command", line+s.Command.Value)
	default:
		s.set("command", words[0])
		s.set("args", slices.Concat(words[1:], s.argv, s.Args))
	}
}

// unshare replaces each alias with a copy of what it stands for, so that a change to one server is to that one only.
func unshare(n *yaml.Node) *yaml.Node {
	own := *cmp.Or(n.Alias, n)
	own.Anchor, own.Content = "", slices.Clone(own.Content)
	for i, child := range own.Content {
		if own.Content[i] = unshare(child); own.Style&yaml.FlowStyle != 0 && child.ShortTag() == "!!null" {
			own.Content[i].Value = "null" // Between brackets, the library would write a missing value as ''.
		}
	}
	return &own
}

// set gives a key another value.
func (s *yamlServer) set(key string, value any) {
	var n yaml.Node
	_ = n.Encode(value) // Text and lists of text always encode.
	for pair := range slices.Chunk(s.node.Content, 2) {
		if pair[0].Value == key {
			n.LineComment, pair[1] = pair[1].LineComment, &n
			return
		}
	}
	s.node.Content = append(s.node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &n)
}
