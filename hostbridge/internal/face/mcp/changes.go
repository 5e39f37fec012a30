package mcp

import (
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/text"
)

// maxListed bounds a list of files, which is not paged.
const maxListed = 200

func (c *call) diff(run *runs.Run, in struct {
	runID
	Agent  service.AgentName `json:"agent"`
	Offset int               `json:"offset"`
}) (*sdk.CallToolResult, error) {
	rules, err := c.policyIn(run.Dir)
	if err != nil {
		return nil, err
	}
	diff, err := c.service.Diff(c.waiting, run.ID, string(in.Agent), rules)
	if err != nil {
		return nil, err
	}
	page, next, err := display.Page("Patch", diff.Patch, in.Offset)
	if in.Offset == 0 {
		page = append(shorten(display.Files(diff.Files)), page...)
	}
	if next > 0 {
		page = append(page, "", fmt.Sprintf("For the rest, call odw_diff with offset %d.", next))
	}
	return textResult(page...), err
}

func (c *call) undo(run *runs.Run, in struct {
	runID
	Paths    []string `json:"paths"`
	Presumed bool     `json:"presumed"`
}) (*sdk.CallToolResult, error) {
	what := "take back its changes"
	if len(in.Paths) > 0 {
		what += " to " + strings.Join(in.Paths, ", ")
	}
	rules, err := c.mayChange(run, what, "undo")
	if err != nil {
		return nil, err
	}
	var refusal error
	outcome, err := c.service.Undo(c.waiting, run.ID, in.Paths, rules, func(presumed []string) bool {
		if !in.Presumed {
			return false
		}
		refusal = c.agreeTo(run, "take back the changes to "+strings.Join(presumed, ", ")+", which were found after a command and may be someone else's", "undo")
		return refusal == nil
	})
	if err != nil {
		return nil, err
	}
	result := outcomeLines(outcome, "Undid", "odw_apply redoes them.")
	if refusal != nil {
		result = append(result, "For the presumed changes, "+refusal.Error())
	} else if outcome.LeftPresumed() {
		result = append(result, "To have the user asked about the presumed changes, call again with presumed true.")
	}
	return textResult(result...), nil
}

func (c *call) apply(run *runs.Run, in struct {
	runID
	Agents []service.AgentName `json:"agents"`
}) (*sdk.CallToolResult, error) {
	what, agents := "bring its changes into the project", service.Names(in.Agents)
	if len(agents) > 0 {
		what += ", from the agents " + strings.Join(agents, ", ")
	}
	rules, err := c.mayChange(run, what, "apply")
	if err != nil {
		return nil, err
	}
	outcome, err := c.service.Apply(c.waiting, run.ID, agents, rules)
	return textResult(outcomeLines(outcome, "Applied", "odw_undo takes them back.")...), err
}

// mayChange returns the client's rules on a run's project, once the model may have that run change files there.
func (c *call) mayChange(run *runs.Run, what, command string) (policy.Policy, error) {
	models, err := c.service.Catalog(c.connected)
	if err != nil {
		return policy.Policy{}, err
	}
	rules, err := c.checkedPolicy(run.Dir, []policy.Permission{policy.Write})
	if err == nil && !service.MayWrite(run, models.Config) {
		err = c.agreeTo(run, what, command)
	}
	return rules, err
}

// agreeTo returns nil once the user has allowed something that they could do themselves with a command.
func (c *call) agreeTo(run *runs.Run, what, command string) error {
	manual := fmt.Sprintf("run `odw-wasm %s %s` in a terminal", command, run.ID)
	return c.askUser(service.Request{Resume: run.ID, Dir: run.Dir}, run, service.Escalation{What: what, Manual: manual})
}

func outcomeLines(outcome runs.Merged, did, reverse string) []string {
	lines := shorten(display.Outcome(outcome, did, reverse))
	if len(outcome.Changed) > 0 {
		lines = append(lines, "Changed: "+text.Some(outcome.Changed))
	}
	return lines
}

func shorten(lines []string) []string {
	if more := len(lines) - maxListed; more > 0 {
		return append(lines[:maxListed], fmt.Sprintf("and %d more", more))
	}
	return lines
}
