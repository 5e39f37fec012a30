package mcp

import (
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
)

func (c *call) diff(run *runs.Run, in struct {
	runID
	Agent  service.AgentName `json:"agent"`
	Offset int               `json:"offset"`
}) (*sdk.CallToolResult, error) {
	rules, err := c.policyIn(run.Dir)
	if err != nil {
		return nil, err
	}
	lines, err := c.fileTools(run, rules).Diff(c.waiting, string(in.Agent), in.Offset)
	return textResult(lines...), err
}

func (c *call) undo(run *runs.Run, in struct {
	runID
	Paths    []string `json:"paths"`
	Presumed bool     `json:"presumed"`
}) (*sdk.CallToolResult, error) {
	rules, err := c.checkedPolicy(run.Dir, []policy.Permission{policy.Write})
	if err != nil {
		return nil, err
	}
	lines, err := c.fileTools(run, rules).Undo(c.waiting, in.Paths, in.Presumed)
	return textResult(lines...), err
}

func (c *call) apply(run *runs.Run, in struct {
	runID
	Agents []service.AgentName `json:"agents"`
}) (*sdk.CallToolResult, error) {
	rules, err := c.checkedPolicy(run.Dir, []policy.Permission{policy.Write})
	if err != nil {
		return nil, err
	}
	lines, err := c.fileTools(run, rules).Apply(c.waiting, service.Names(in.Agents))
	return textResult(lines...), err
}

func (c *call) fileTools(run *runs.Run, rules policy.Policy) service.FileTools {
	return service.FileTools{Service: c.service, Run: run, Policy: rules, Agree: func(what, command string) error {
		manual := fmt.Sprintf("run `odw-wasm %s %s` in a terminal", command, run.ID)
		return c.askUser(service.Request{Resume: run.ID, Dir: run.Dir}, run, service.Escalation{What: what, Manual: manual})
	}}
}
