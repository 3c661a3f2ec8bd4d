package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
	"warden/internal/gateway/catalog"
	"warden/internal/guard"
	"warden/internal/mcp"
)

// callTool serves call_tool. Warden's own failures are results, since the model can often mend them.
func (g *Gateway) callTool(ctx context.Context, r *mcp.Request) (jsontext.Value, error) {
	var (
		server, name string
		arguments    jsontext.Value
		stray        []string
	)
	outer, rest := splitCall(r.Params)
	for key, value := range mcp.Members(outer) {
		switch key {
		case "server":
			server = mcp.Unquote(value)
		case "name":
			name = mcp.Unquote(value)
		case "arguments":
			arguments = value
		default:
			stray = append(stray, key)
		}
	}
	if server == "" || name == "" {
		return mcp.Failure(errors.New("call_tool needs server and name, as a search hit gives them")), nil
	}
	if len(stray) > 0 && arguments == nil { // A model that forgets to nest would otherwise run the tool on its defaults.
		return mcp.Failure(fmt.Errorf("put the tool's own arguments (%.200s) inside \"arguments\"", strings.Join(stray, ", "))), nil
	}
	result, err := g.call(ctx, r, server, name, arguments, rest)
	if err != nil && !mcp.IsAnswer(err) {
		return mcp.Failure(err), nil
	}
	return result, err
}

// splitCall takes the arguments out of a call's params, and drops its name. The rest,
// such as the answers of a further round trip, goes along to the real server.
func splitCall(params jsontext.Value) (arguments, rest jsontext.Value) {
	rest = jsontext.Value("{")
	for key, value := range mcp.Members(params) {
		if key == "arguments" {
			arguments = value
		} else if key != "name" {
			rest = fmt.Appendf(rest, "%s:%s,", mcp.Quote(key), value)
		}
	}
	return arguments, append(bytes.TrimSuffix(rest, []byte(",")), '}')
}

// Call calls a tool for a person. Arguments are the text of an object, or empty.
func (g *Gateway) Call(ctx context.Context, server, name string, arguments []byte) (jsontext.Value, error) {
	checked, err := parseArguments(arguments)
	if err != nil {
		return nil, err
	}
	return g.call(ctx, &mcp.Request{Method: mcp.CallTool}, server, name, checked, nil)
}

// call calls a server's tool for r, or gets its prompt or resource of that name in the shape of a tool's result.
func (g *Gateway) call(ctx context.Context, r *mcp.Request, server, name string, arguments, rest jsontext.Value) (jsontext.Value, error) {
	arguments, err := object(arguments)
	if err != nil {
		return nil, err
	}
	if server == config.Builtin {
		tool, err := findTool("tool of warden", name, g.builtin)
		if err != nil {
			return nil, err
		}
		return g.path.RunOwn(ctx, r, tool, arguments), nil
	}
	s := g.catalog.Server(server)
	if s == nil {
		return nil, unknown("server", server, append(Listing(g.catalog.Registry(), g.path.Project).Servers, config.Builtin))
	}
	as := func(method string) (jsontext.Value, error) {
		if method == mcp.ReadResource {
			result, err := s.Call(ctx, r, method, mcp.Set(rest, "uri", mcp.Quote(name)))
			return asToolResult(result, "contents", resourceBlock), err
		}
		// The arguments come last, so that nothing has to pass over them to find the rest.
		result, err := s.Call(ctx, r, method, mcp.With(mcp.With(rest, "name", mcp.Quote(name)), "arguments", arguments))
		if method == mcp.GetPrompt {
			result = asToolResult(result, "messages", promptBlock)
		}
		return result, err
	}
	method := s.MethodFor(name)
	result, err := as(method)
	if errors.Is(err, guard.ErrNotListed) && s.MethodFor(name) != method { // Now that the server has been asked.
		result, err = as(s.MethodFor(name))
	}
	if !errors.Is(err, guard.ErrNotListed) {
		return result, err
	}
	var offered []string
	for _, doc := range catalog.Docs(server, s.View()) {
		offered = append(offered, doc.Name)
	}
	return nil, unknown("tool of "+server, name, offered)
}

// object returns arguments as a JSON object. Some models send one inside a string, or nothing.
func object(arguments jsontext.Value) (jsontext.Value, error) {
	if arguments.Kind() == '"' {
		var err error
		if arguments, err = parseArguments([]byte(mcp.Unquote(arguments))); err != nil {
			return nil, err
		}
	}
	switch {
	case len(arguments) == 0 || arguments.Kind() == 'n':
		return jsontext.Value("{}"), nil
	case arguments.Kind() != '{':
		return nil, config.Invalid("arguments must be a JSON object")
	}
	return arguments, nil
}

// parseArguments is as strict as for a message, which this text has not been through.
func parseArguments(text []byte) (jsontext.Value, error) {
	arguments := jsontext.Value(bytes.TrimSpace(text))
	if len(arguments) > 0 && !arguments.IsValid() {
		return nil, config.Invalid("arguments are not valid JSON: %w", new(arguments.Clone()).Format())
	}
	return arguments, nil
}

func decodeArguments(r *mcp.Request, v any) error {
	arguments, err := object(mcp.Get(r.Params, "arguments"))
	return cmp.Or(err, mcp.ToolCall{Arguments: arguments}.Decode(v))
}

// asToolResult turns the list under key into content blocks.
func asToolResult(result jsontext.Value, key string, block func(gjson.Result) string) jsontext.Value {
	if result == nil || mcp.NeedsInput(result) {
		return result
	}
	var blocks []string
	for _, item := range gjson.GetBytes(result, key).Array() {
		blocks = append(blocks, block(item))
	}
	shaped := jsontext.Value(`{"content":[` + strings.Join(blocks, ",") + `]}`)
	return mcp.Set(shaped, "_meta", mcp.Get(result, "_meta"))
}

func promptBlock(message gjson.Result) string {
	return cmp.Or(message.Get("content").Raw, `{"type":"text","text":""}`)
}

func resourceBlock(contents gjson.Result) string {
	return `{"type":"resource","resource":` + contents.Raw + `}`
}
