package guard

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/guard/lock"
	"warden/internal/mcp"
)

// keptTasks is how many of a server's tasks are remembered with their tool.
const keptTasks = 1024

// A handle is a task that the client follows by itself.
type handle struct {
	id   string
	tool lock.ID
}

// planTask says who follows the task that a call may become, and returns the params to send.
func (c *call) planTask(conn *connection, v *View, by *mcp.Caller) jsontext.Value {
	r := c.request
	if c.method != mcp.CallTool {
		return c.params
	}
	asks := mcp.Get(c.params, "task") != nil
	c.keepsTask = c.relayed && r.Modern == conn.Modern() && (r.Modern || asks)
	if c.keepsTask {
		by.KeepsTask = true
		return c.params
	}
	by.Working = func(message string) {
		if clean, fit := c.clean(mcp.Quote(message)); fit {
			r.Working(mcp.GetString(clean, "@this"))
		}
	}
	if conn.Modern() {
		by.AsTask = r.TakesTasks() && conn.Info.Has(mcp.TasksExtension)
	} else if conn.Info.Has("tasks.requests.tools.call") {
		support := mcp.GetString(v.definition(lock.Tools, c.id.Name), "execution.taskSupport")
		by.AsTask = support == "required" || support == "optional" && r.TakesTasks()
	}
	if asks { // The client was not offered that.
		return mcp.Set(c.params, "task", nil)
	}
	return c.params
}

// noteTask makes the outcome of a task that the client follows count as a result of its tool.
func (c *call) noteTask(result jsontext.Value) {
	switch {
	case c.relayed && strings.HasPrefix(c.method, "tasks/"):
		id := mcp.GetString(c.params, "taskId")
		c.mu.Lock()
		defer c.mu.Unlock()
		if at := slices.IndexFunc(c.handles, func(h handle) bool { return h.id == id }); at >= 0 {
			c.id = c.handles[at].tool
			c.event.Resource = c.id.Name
		}
	case c.keepsTask:
		if id := mcp.TaskID(result); id != "" {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.handles = append(c.handles[max(0, len(c.handles)-keptTasks+1):], handle{id, c.id})
		}
	}
}

// tasksFor spells a legacy server's tasks as a modern client knows them. The other way round there are none: the call waits.
func tasksFor(r *mcp.Request, info mcp.Info) jsontext.Value {
	if !r.Modern || !info.Has("tasks.requests.tools.call") || info.Protocol == mcp.ModernVersion {
		return info.Capabilities
	}
	return mcp.Set(mcp.Set(info.Capabilities, "tasks", nil), mcp.TasksExtension, jsontext.Value("{}"))
}
