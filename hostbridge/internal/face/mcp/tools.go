package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tool is a declaration, and what answers its calls.
type tool struct {
	sdk.Tool
	serve func(*call, json.RawMessage) (*sdk.CallToolResult, error)
}

// The schemas are text, since deriving them from types would cost each start of the server.
const (
	idField    = `"workflowId":{"type":"string","description":"Or last."}`
	waitField  = `"wait":{"type":"boolean","description":"Default true. False returns at once."}`
	cwdField   = `"cwd":{"type":"string","description":"The project's folder. Default: the one that is open."}`
	argsField  = `"args":{"anyOf":[{"type":"object"},{"type":"string"}],"description":"The script's args."}`
	modeField  = `"mode":{"type":"string","enum":["workflow","ultracode","deep-research"],"description":"For prompt. ultracode is more thorough."}`
	limitField = `"maxAgents":{"type":"integer","minimum":1},"maxTokens":{"type":"integer","minimum":1},"maxCostUSD":{"type":"number"}`
	termFields = limitField + `,"concurrency":{"type":"integer","minimum":1},` +
		`"permissions":{"type":"array","items":{"type":"string","enum":["write","shell","git","web"]},` +
		`"description":"What agents need beyond reading. This grants nothing: the user is asked."},` + waitField
)

func tools() []tool {
	reads := func(title string) sdk.ToolAnnotations {
		return sdk.ToolAnnotations{Title: title, ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
	}
	spends := func(title string, mayChange bool) sdk.ToolAnnotations {
		return sdk.ToolAnnotations{Title: title, DestructiveHint: &mayChange, OpenWorldHint: new(true)}
	}
	edits := func(title string) sdk.ToolAnnotations {
		return sdk.ToolAnnotations{Title: title, DestructiveHint: new(true), IdempotentHint: true, OpenWorldHint: new(false)}
	}
	return []tool{
		declare("odw_run", (*call).run, spends("Run a workflow", true),
			"Run a workflow of many agents, when the user asks for one. Give exactly one of script, name, prompt and planId. "+
				"Returns the result or, within 50 s, a workflowId for odw_result. The user's own limits apply unless you give lower ones; higher ones need their consent.",
			`"script":{"type":"string","description":"JavaScript that you wrote after reading odw_guide."},`+
				`"name":{"type":"string","description":"A saved workflow (see odw_list), or a script's path in the project."},`+
				`"prompt":{"type":"string","description":"The whole task in words, to be planned and run. Agents do not see this chat."},`+
				`"planId":{"type":"string","description":"From odw_plan."},`+
				`"dryRun":{"type":"boolean","description":"Rehearse with made-up answers, at no cost."},`+
				modeField+","+argsField+","+cwdField+","+termFields),
		declare("odw_plan", (*call).plan, spends("Plan a workflow", false),
			"Plan a task without running it. Returns the phases, an estimate of agents and cost, and a planId for odw_run.",
			`"prompt":{"type":"string"},`+modeField+","+argsField+","+cwdField+","+limitField, "prompt"),
		declare("odw_status", (*call).status, reads("Workflow status"),
			"A run's status, progress and spending, at once and without its result.",
			idField, "workflowId"),
		declare("odw_result", (*call).fetch, reads("Workflow result"),
			"Wait up to 50 s for a run and return its result. Call again while it is running. A long result comes in pages.",
			idField+`,"offset":{"type":"integer","description":"Where the page begins, as the last one said."},`+waitField, "workflowId"),
		declare("odw_control", (*call).control, spends("Pause, resume or stop a workflow", true),
			"Pause, resume or stop a run, or deny what it is waiting to be allowed. A resume repeats no finished work, and takes the other arguments.",
			idField+`,"action":{"type":"string","enum":["pause","resume","stop","deny"]},`+
				`"script":{"type":"string","description":"A corrected script to resume with."},`+termFields, "workflowId", "action"),
		declare("odw_diff", (*call).diff, reads("Workflow changes"),
			"The files that a run changed, or one agent did, and the patch. A long patch comes in pages.",
			idField+`,"agent":{"type":"string","description":"Its number or label."},"offset":{"type":"integer"}`, "workflowId"),
		declare("odw_undo", (*call).undo, edits("Undo a workflow's changes"),
			"Take back a run's changes to files, when the user asks. Their own edits stay.",
			idField+`,"paths":{"type":"array","items":{"type":"string"},"description":"Default: all."},`+
				`"presumed":{"type":"boolean","description":"Ask the user about the changes that commands seem to have made."}`, "workflowId"),
		declare("odw_apply", (*call).apply, edits("Apply a workflow's changes"),
			"Bring isolated agents' work into the project, and redo what was undone.",
			idField+`,"agents":{"type":"array","items":{"type":"string"},"description":"Numbers or labels. Default: all."}`, "workflowId"),
		declare("odw_list", (*call).list, reads("List workflows"),
			"The project's latest runs, and the saved workflows that odw_run takes by name.",
			cwdField+`,"offset":{"type":"integer","description":"Runs to skip."}`),
		declare("odw_health", (*call).health, reads("Check odw-wasm"),
			"Which model agents would use, the project, the user's limits and permissions, and any fault in the setup.", ""),
		declare("odw_guide", (*call).guide, reads("How to write a workflow"),
			"The language of workflow scripts, with an example. Read it before you write one.", ""),
	}
}

func declare[In any](name string, serve func(*call, In) (*sdk.CallToolResult, error), hints sdk.ToolAnnotations, description, fields string, required ...string) tool {
	schema := `{"type":"object","properties":{` + fields + `}`
	if len(required) > 0 {
		schema += `,"required":["` + strings.Join(required, `","`) + `"]`
	}
	return tool{
		Tool: sdk.Tool{Name: name, Description: description, Annotations: &hints, InputSchema: json.RawMessage(schema + "}")},
		serve: func(c *call, arguments json.RawMessage) (*sdk.CallToolResult, error) {
			var in In
			decoder := json.NewDecoder(bytes.NewReader(arguments))
			decoder.DisallowUnknownFields()
			err := decoder.Decode(&in)
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				return nil, fmt.Errorf("the argument %s cannot be this %s; see the schema of %s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value, name)
			}
			if err != nil && len(arguments) > 0 {
				return nil, fmt.Errorf("%s: %s", name, strings.Replace(err.Error(), "json: unknown field", "there is no argument", 1))
			}
			return serve(c, in)
		},
	}
}
