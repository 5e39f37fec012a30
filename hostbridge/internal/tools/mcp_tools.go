package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/tools/mcp"
	"odw-wasm/hostbridge/internal/tools/picture"
)

// ToolSearch is the tool with which an agent finds those of MCP servers.
const ToolSearch = "tool_search"

// A search loads this many tools, and names this many more.
const foundTools, namedTools = 4, 30

var searchTool = &tool{name: ToolSearch, parameters: []parameter{{"query", aString}, {"server", aString}}, required: 1, effect: searches, run: (*call).searchTools}

// serverTool stands for a tool of an MCP server, of which nothing is known before that starts.
func serverTool(name string) *tool {
	return &tool{name: name, parameters: []parameter{{"arguments", anObject}}, effect: calls, run: func(c *call, ctx context.Context) (Result, error) {
		return c.callServer(ctx, name)
	}}
}

// SearchDefinition returns tool_search as an agent with these servers is shown it.
func (c Config) SearchDefinition() provider.Tool {
	description := "Find tools of these MCP servers by keywords or by name. Those found can be called from your next reply on."
	for _, server := range c.Servers.Servers() {
		if slices.Contains(c.Selection.Whole, server.Name) {
			description += "\n- " + server.Describe()
		}
	}
	return provider.Tool{Name: ToolSearch, Description: description, Parameters: searchTool.schema()}
}

// ServerTools returns the selected tools of some servers, and why any of these gave none. It asks for the permission to start them.
// A refusal comes as a result, and err is as in [Executor.Call].
func (e *Executor) ServerTools(ctx context.Context, servers []string) (found []mcp.Tool, faults []error, refused *Result, err error) {
	c := &call{Config: e.config}
	found, faults, err = c.listTools(ctx, servers)
	if denial, ok := errors.AsType[refusal](err); ok {
		return nil, nil, &Result{Text: denial.Error(), Failed: true, Refused: denial.permission}, nil
	} else if abort, ok := errors.AsType[aborted](err); ok {
		err = abort.error
	}
	return found, faults, nil, err
}

// MayList says whether a server's tools can be listed without asking anyone.
func (e *Executor) MayList(name string) bool {
	server, err := e.config.Servers.Server(name)
	return err == nil && (server.Started() || (&call{Config: e.config}).granted(policy.MCP))
}

func (c *call) listTools(ctx context.Context, names []string) (found []mcp.Tool, faults []error, err error) {
	servers := slices.DeleteFunc(slices.Clone(c.Servers.Servers()), func(server *mcp.Server) bool { return !slices.Contains(names, server.Name) })
	if slices.ContainsFunc(servers, func(server *mcp.Server) bool { return !server.Started() }) {
		if err := c.need(ctx, policy.MCP, "start "+strings.Join(names, ", ")+" from mcpServers, to list the tools"); err != nil {
			return nil, nil, err
		}
	}
	lists, faults := make([][]mcp.Tool, len(servers)), make([]error, len(servers))
	var starting sync.WaitGroup
	for i, server := range servers {
		starting.Go(func() { lists[i], faults[i] = server.Tools(ctx) })
	}
	starting.Wait()
	found = slices.DeleteFunc(slices.Concat(lists...), func(t mcp.Tool) bool { return !c.Selection.Has(t.Name) })
	return found, slices.DeleteFunc(faults, func(err error) bool { return err == nil }), ctx.Err()
}

func (c *call) searchTools(ctx context.Context) (result Result, err error) {
	servers := c.Selection.Whole
	if name := c.text("server"); slices.Contains(servers, name) {
		servers = []string{name}
	} else if name != "" {
		return result, fmt.Errorf("you have no server %q; yours are %s", name, strings.Join(servers, ", "))
	}
	all, faults, err := c.listTools(ctx, servers)
	if err != nil {
		return result, err
	} else if len(faults) > 0 && len(faults) == len(servers) {
		return result, errors.Join(faults...)
	}
	var out strings.Builder
	matches := mcp.Search(all, c.text("query"))
	rest, heading := matches[min(len(matches), foundTools):], "Search by name for any of these other matches:"
	if len(matches) == 0 {
		rest, heading = all, fmt.Sprintf("No tool matches. Search by name for any of the %d that there are:", len(all))
	}
	for _, found := range matches[:min(len(matches), foundTools)] {
		result.Found = append(result.Found, found.Name)
		fmt.Fprintf(&out, "You can now call %s\n", found.Name)
	}
	if len(rest) > 0 || len(matches) == 0 {
		out.WriteString(heading)
	}
	for _, other := range rest[:min(len(rest), namedTools)] {
		out.WriteString(" " + other.Name)
	}
	for _, fault := range faults {
		c.warn(fault.Error())
		out.WriteString("\n[" + fault.Error() + "]")
	}
	result.Text = cutMiddle(strings.TrimSpace(out.String()), maxListBytes)
	return result, nil
}

// serverAnswer is what a script gets from a server's tool.
type serverAnswer struct {
	Text   string          `json:"text"`
	Data   json.RawMessage `json:"data"`
	Images []runs.Image    `json:"images"`
}

func (c *call) callServer(ctx context.Context, name string) (Result, error) {
	serverName, toolName, _ := mcp.Split(name)
	server, err := c.Servers.Server(serverName)
	if err != nil {
		return Result{}, err
	}
	arguments := cmp.Or(c.text("arguments"), "{}")
	action := "call " + name + " with " + gjson.Get(arguments, "@ugly").Raw
	if c.Rehearse {
		return Result{Text: rehearsal(action), Value: serverAnswer{Text: rehearsal(action), Images: []runs.Image{}}}, nil
	}
	if err := secret.RefuseMarker(arguments); err != nil { // the server would store it in the place of its value
		return Result{}, err
	}
	if err := c.need(ctx, policy.MCP, action); err != nil {
		return Result{}, err
	}
	send, err := server.Prepare(ctx, toolName)
	if err != nil {
		return Result{}, err
	}
	run := func() (Result, error) {
		if err := c.send(); err != nil {
			return Result{}, err
		}
		answer, err := send(json.RawMessage(arguments))
		var result Result
		if err == nil {
			result = c.serverResult(name, answer)
		}
		result.Wrote, result.Lasting = true, true
		return result, err
	}
	if server.Settings.Command == "" {
		return run()
	}
	// A program may change the project, which is recorded. But few read it, so an edit does not outdate the call.
	result, err := c.watch(ctx, name, func(ready func() error) (Result, error) {
		if err := ready(); err != nil {
			return Result{}, err
		}
		return run()
	})
	c.saw = runs.Observation{}
	return result, err
}

func (c *call) serverResult(name string, answer *mcp.Answer) Result {
	value, shown := serverAnswer{Text: answer.Text, Data: answer.Data, Images: []runs.Image{}}, cutMiddle(answer.Text, maxOutputBytes)
	var shortfall string
	for i, data := range answer.Images {
		image, err := Result{}, fmt.Errorf("%s gave more than %d images", name, picture.MaxShown)
		if i < picture.MaxShown {
			image, err = c.show(fmt.Sprintf("image %d of %s", i+1, name), data)
		}
		if err != nil {
			shortfall = err.Error()
			continue
		}
		shown, value.Images = shown+"\n"+image.Text, append(value.Images, image.Images...)
	}
	if shortfall != "" {
		shown += "\n[left out: " + shortfall + "]"
	}
	return Result{Text: cmp.Or(strings.TrimSpace(shown), "[no output]"), Value: value, Images: value.Images, Failed: answer.Failed, Shortfall: shortfall, Fault: shortfall}
}
