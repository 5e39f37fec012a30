package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/hosttools"
)

// handler answers a call of one tool.
type handler func(*call, json.RawMessage) (*sdk.CallToolResult, error)

// addTools offers each of the tools that has a form for MCP. An agent of a run gets only those that read.
func (s *server) addTools(to *sdk.Server) {
	handlers := map[string]handler{
		"odw_run": decode((*call).run), "odw_plan": decode((*call).plan), "odw_list": decode((*call).list),
		"odw_status": onRun((*call).status), "odw_result": onRun((*call).fetch), "odw_control": onRun((*call).control),
		"odw_diff": onRun((*call).diff), "odw_undo": onRun((*call).undo), "odw_apply": onRun((*call).apply),
		"odw_health": decode((*call).health), "odw_guide": decode((*call).guide),
	}
	for _, tool := range hosttools.All() {
		reads, spends := tool.Effect == hosttools.Reads, tool.Effect == hosttools.Spends || tool.Effect == hosttools.Runs
		if tool.MCP == nil || !reads && service.Nested() {
			continue
		}
		hints := &sdk.ToolAnnotations{Title: tool.Title, ReadOnlyHint: reads, IdempotentHint: !spends, OpenWorldHint: &spends}
		if !reads {
			hints.DestructiveHint = new(tool.Effect != hosttools.Spends)
		}
		to.AddTool(&sdk.Tool{Name: tool.Name, Description: tool.MCP.Description, Annotations: hints, InputSchema: tool.MCP.Schema}, s.handle(handlers[tool.Name]))
	}
}

// decode makes a handler whose arguments may have only the fields of In.
func decode[In any](serve func(*call, In) (*sdk.CallToolResult, error)) handler {
	return func(c *call, arguments json.RawMessage) (*sdk.CallToolResult, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(arguments))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&in)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("the argument %s cannot be this %s; see the schema of %s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value, c.tool)
		}
		if err != nil && len(arguments) > 0 {
			return nil, fmt.Errorf("%s: %s", c.tool, strings.Replace(err.Error(), "json: unknown field", "there is no argument", 1))
		}
		return serve(c, in)
	}
}

// runID is the argument of each tool that is about one run.
type runID struct {
	ID string `json:"workflowId"`
}

func (r runID) id() string { return r.ID }

// onRun is decode for such a tool. serve is given only a run that the client may reach.
func onRun[In interface{ id() string }](serve func(*call, *runs.Run, In) (*sdk.CallToolResult, error)) handler {
	return decode(func(c *call, in In) (*sdk.CallToolResult, error) {
		run, err := c.find(in.id())
		if err != nil {
			return nil, err
		}
		return serve(c, run, in)
	})
}
