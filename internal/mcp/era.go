package mcp

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// The newest revision of each era.
const (
	ModernVersion = "2026-07-28"
	LegacyVersion = "2025-11-25"
)

var legacyVersions = []string{LegacyVersion, "2025-06-18", "2025-03-26", "2024-11-05"}

// Capabilities is what Warden declares to servers, whoever its own client is,
// so that a server's tools are the same under every assistant.
const Capabilities = `{"elicitation":{"form":{},"url":{}},"roots":{"listChanged":true},"sampling":{}}`

// Paths into params and results, in gjson's syntax.
const (
	metaVersion      = `_meta.io\.modelcontextprotocol/protocolVersion`
	metaCapabilities = `_meta.io\.modelcontextprotocol/clientCapabilities`
	metaClientInfo   = `_meta.io\.modelcontextprotocol/clientInfo`
	metaServerInfo   = `_meta.io\.modelcontextprotocol/serverInfo`
	metaLogLevel     = `_meta.io\.modelcontextprotocol/logLevel`
	metaSubscription = `_meta.io\.modelcontextprotocol/subscriptionId`
	metaProgress     = `_meta.progressToken`
)

// Methods that more than one package names.
const (
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
	ListRoots    = "roots/list"

	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	RootsChanged     = "notifications/roots/list_changed"
	Progress         = "notifications/progress"
	Log              = "notifications/message"

	Cancelled = "notifications/cancelled"
	Listen    = "subscriptions/listen"

	initialize  = "initialize"
	elicit      = "elicitation/create"
	discover    = "server/discover"
	initialized = "notifications/initialized"
	listening   = "notifications/subscriptions/acknowledged"
)

// Self returns Warden's name and version, as clientInfo or serverInfo.
func Self() jsontext.Value {
	return jsontext.Value(`{"name":"warden","version":` + Quote(config.Version).String() + `}`)
}

// withMeta replaces what a modern client says about itself with members, which are JSON without braces.
func withMeta(params jsontext.Value, members []byte) jsontext.Value {
	old := Get(params, "_meta")
	meta := editMeta(old, members)
	if old == nil && meta != nil {
		return With(params, "_meta", meta)
	}
	return Set(params, "_meta", meta)
}

// withoutEra removes from params what a modern client says about itself.
func withoutEra(params jsontext.Value) jsontext.Value { return withMeta(params, nil) }

// editMeta is [withMeta] for _meta itself. It returns nil if nothing is left.
func editMeta(meta jsontext.Value, members []byte) jsontext.Value {
	for key, value := range Members(meta) {
		name, reserved := strings.CutPrefix(key, "io.modelcontextprotocol/")
		if !reserved || !slices.Contains([]string{"protocolVersion", "clientCapabilities", "clientInfo", "logLevel"}, name) {
			members = fmt.Appendf(members, ",%s:%s", Quote(key), value)
		}
	}
	if len(members) == 0 {
		return nil
	}
	return slices.Concat([]byte("{"), bytes.TrimPrefix(members, []byte(",")), []byte("}"))
}

// modernResult adds what the modern era requires of a result, where it is missing.
func modernResult(method string, result jsontext.Value) jsontext.Value {
	if result.Kind() != '{' {
		return result
	}
	provide := func(name, value string) {
		if Get(result, name) == nil {
			result = With(result, name, jsontext.Value(value))
		}
	}
	provide("resultType", `"complete"`)
	if slices.Contains([]string{discover, "tools/list", "prompts/list", "resources/list",
		"resources/templates/list", "skills/list", "skills/get", ReadResource}, method) && !NeedsInput(result) {
		// What Warden shows can change with any approval, and differs between users.
		provide("ttlMs", "0")
		provide("cacheScope", `"private"`)
	}
	return result
}

// NeedsInput reports whether a result only asks for another round trip.
func NeedsInput(result jsontext.Value) bool {
	return GetString(result, "resultType") == "input_required"
}

// capabilityFor returns the client capability that a server's request needs.
func capabilityFor(method string) string {
	switch method {
	case ListRoots:
		return "roots"
	case elicit:
		return "elicitation"
	case "sampling/createMessage":
		return "sampling"
	case getTask, taskResult, "tasks/list", cancelTask:
		return "tasks"
	}
	return ""
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func checkLogLevel(level string) error {
	if !slices.Contains(logLevels, level) {
		return Errorf(CodeInvalidParams, "unknown log level %.20q", level)
	}
	return nil
}

// logged reports whether a log notification reaches the wanted level.
func logged(params jsontext.Value, wanted string) bool {
	return slices.Index(logLevels, GetString(params, "level")) >= slices.Index(logLevels, wanted)
}

// LegacyResult fits a modern tool's result to a legacy client, which rejects structured content that is not an object.
func LegacyResult(result jsontext.Value) jsontext.Value {
	structured := gjson.Get(view(result), "structuredContent")
	if !structured.Exists() || structured.IsObject() {
		return result
	}
	if Get(result, "content.0") == nil {
		result = Set(result, "content", Marshal([]Block{Text(structured.Raw)}))
	}
	return Set(result, "structuredContent", nil)
}

// LegacyTools likewise leaves out the output schemas of such tools, for one of which a legacy client rejects the whole list.
func LegacyTools(tools []jsontext.Value) []jsontext.Value {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		if schema := gjson.GetBytes(tool, "outputSchema"); schema.Exists() && schema.Get("type").Str != "object" {
			tools[i] = Set(tool, "outputSchema", nil)
		}
	}
	return tools
}
