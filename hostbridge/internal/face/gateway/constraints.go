package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
)

// choose reads tool_choice, and refuses one that no reply could meet.
func (in *request) choose(choice gjson.Result) error {
	mode := choice.Str
	switch {
	case choice.Get("type").Str == "allowed_tools":
		mode, in.callable = cmp.Or(choice.Get("mode").Str, "auto"), map[string]bool{}
		for _, tool := range choice.Get("tools").ForEach {
			in.callable[in.chosen(tool)] = true
		}
		in.Tools = slices.DeleteFunc(in.Tools, func(tool provider.Tool) bool { return !in.callable[tool.Name] })
	case choice.IsObject():
		in.MustCall = in.chosen(choice)
		in.callable = map[string]bool{in.MustCall: true}
		if !slices.ContainsFunc(in.Tools, func(tool provider.Tool) bool { return tool.Name == in.MustCall }) {
			return invalid("tool_choice names %q, which is not among the tools that the client runs", in.MustCall)
		}
		return nil
	case !choice.Exists():
		return nil
	}
	switch mode {
	case "auto":
	case "none":
		in.NoToolCalls, in.callable = true, map[string]bool{}
	case "required":
		if in.MustCall = provider.AnyTool; len(in.Tools) == 0 {
			return invalid("tool_choice requires a call, but there is no tool that the client runs")
		}
	default:
		return invalid("tool_choice must be auto, none, required, a tool or allowed_tools")
	}
	return nil
}

// chosen returns the flat name of a tool that a choice points to.
func (in *request) chosen(tool gjson.Result) string {
	return in.tools.flatName(tool.Get("namespace").Str, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
}

// permits says whether tool_choice lets a call go to the client.
func (in *request) permits(called string) bool {
	if in.callable == nil {
		return true
	}
	tool := in.tools.origin(called)
	return in.callable[in.tools.flatName(tool.namespace, tool.name)]
}

// check holds a reply to the request's tool_choice and text.format, which not every provider enforces.
// It gives a final answer the shape of the caller's schema, where the model saw another.
func (g *gateway) check(ctx context.Context, in *request, reply *provider.Reply, buffered []provider.Part) error {
	needsCall := in.MustCall != ""
	for _, part := range reply.Message.Parts {
		if part.Kind == provider.PartToolCall {
			if needsCall = true; in.permits(part.Name) {
				return nil
			}
		}
	}
	if needsCall {
		return badReply("the model did not keep to tool_choice")
	}
	if len(in.Output) == 0 {
		return nil
	}
	for i, part := range slices.Backward(buffered) {
		if part.Kind != provider.PartText || strings.TrimSpace(part.Text) == "" {
			continue
		}
		decoded, err := g.Module.DecodeReply(ctx, abi.DecodeRequest{Schema: in.Output, Target: reply.OutputTarget, Text: part.Text})
		if err != nil {
			return badReply("the model's answer could not be checked against text.format: %v", err)
		}
		if !decoded.Valid {
			faults, _ := json.Marshal(decoded.Errors)
			return badReply("the model's answer does not fit text.format: %.500s", faults)
		}
		buffered[i].Text = string(decoded.Value)
		return nil
	}
	return badReply("the model gave no answer to fit text.format")
}

func badReply(format string, args ...any) *failure {
	return &failure{status: http.StatusBadGateway, code: codeBadReply, message: fmt.Sprintf(format, args...)}
}
