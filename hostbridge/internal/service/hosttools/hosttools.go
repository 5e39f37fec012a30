// Package hosttools defines the tools that a host shows to its own model, such as odw_run.
//
// The MCP server lists [All]. The editors' adapters read a copy in adapters/shared/src/tools.json, which
// this package's test writes when given -update. Both are plain data, so listing them loads nothing.
package hosttools

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/sjson"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/workflow/planner"
)

// Effect is the most that a call of a tool may do.
type Effect int

// The effects.
const (
	Reads  Effect = iota
	Edits         // changes the project's files
	Spends        // asks models
	Runs          // asks models, whose agents may change things
)

// Tool is one tool. A form is nil where the tool is not offered.
type Tool struct {
	Name, Title string
	Effect      Effect
	// Editors send every word with every prompt, so their form is the shorter one.
	MCP, Editor *Form
}

// Form is a tool as one kind of host declares it.
type Form struct {
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// argument has one name and schema, unless editorName or mcpSchema says otherwise. Only MCP clients are told its detail.
type argument struct {
	name, editorName    string
	schema, mcpSchema   string
	description, detail string
	required            bool
}

const (
	text     = `{"type":"string"}`
	texts    = `{"type":"array","items":{"type":"string"}}`
	boolean  = `{"type":"boolean"}`
	integer  = `{"type":"integer"}`
	positive = `{"type":"integer","minimum":1}`
)

func oneOf(values ...string) string {
	return `{"type":"string","enum":["` + strings.Join(values, `","`) + `"]}`
}

func required(a argument) argument {
	a.required = true
	return a
}

// All returns the tools.
func All() []Tool {
	var (
		id          = argument{name: "workflowId", editorName: "id", schema: text, detail: "Or last"}
		prompt      = argument{name: "prompt", schema: text, description: "The whole task; no agent sees this chat"}
		mode        = argument{name: "mode", schema: oneOf(planner.Modes()...), detail: "For prompt; ultracode is more thorough"}
		plan        = argument{name: "planId", editorName: "plan", schema: text, description: "An id from odw_plan"}
		workflow    = argument{name: "name", editorName: "workflow", schema: text, description: "A saved workflow's name, or a script's path", detail: "see odw_list; a path is in the project"}
		script      = argument{name: "script", schema: text, description: "JavaScript; read odw_guide first"}
		edited      = argument{name: "script", schema: text, description: "An edited script", detail: "for a resume"}
		args        = argument{name: "args", schema: text, mcpSchema: `{"anyOf":[{"type":"object"},{"type":"string"}]}`, description: "The script's args, as JSON or text"}
		model       = argument{name: "model", schema: text, description: "provider/model, if the user names one"}
		dryRun      = argument{name: "dryRun", schema: boolean, description: "Rehearse on made-up answers", detail: "it costs nothing"}
		fresh       = argument{name: "fresh", schema: boolean, description: "Reuse nothing from earlier runs"}
		flex        = argument{name: "flex", schema: boolean, description: "Slower, at half price"}
		cwd         = argument{name: "cwd", schema: text, description: "The project's folder. Default: the one that is open"}
		maxAgents   = argument{name: "maxAgents", schema: integer, mcpSchema: positive}
		maxTokens   = argument{name: "maxTokens", schema: integer, mcpSchema: positive}
		maxCost     = argument{name: "maxCostUSD", schema: `{"type":"number"}`}
		concurrency = argument{name: "concurrency", schema: positive}
		permissions = argument{name: "permissions", schema: `{"type":"array","items":` + oneOf(policy.ToolPermissions()...) + `}`, description: "What agents need beyond reading. This grants nothing: the user is asked"}
		wait        = argument{name: "wait", schema: boolean, description: "Wait for its end", detail: "default true; false returns at once"}
		offset      = argument{name: "offset", schema: integer, description: "Where in a long result", detail: "the last page says where"}
		agent       = argument{name: "agent", schema: text, description: "Its number or label"}
		agents      = argument{name: "agents", schema: texts, description: "Numbers or labels. Default: all"}
		paths       = argument{name: "paths", schema: texts, description: "Default: all"}
		presumed    = argument{name: "presumed", schema: boolean, description: "Ask the user about the changes that commands seem to have made"}
	)
	const (
		diff     = "The files that a run changed, or one agent did, and the patch."
		undo     = "Take back a run's changes to files, when the user asks. Their own edits stay."
		apply    = "Bring isolated agents' work into the project, and redo what was undone."
		run      = "Run a workflow of many agents and return its result. Use it only when the user asks for a workflow. "
		planOnly = "Write a workflow for a task and estimate it, without running it."
		guide    = "How to write a workflow script."
	)
	return []Tool{{
		Name: "odw_run", Title: "Run a workflow", Effect: Runs,
		MCP: mcp(run+"Give exactly one of script, name, prompt and planId. A run that takes over 50 s returns a workflowId for odw_result. "+
			"The user's own limits apply unless you give lower ones; higher ones need their consent.",
			prompt, mode, plan, workflow, script, args, cwd, maxAgents, maxTokens, maxCost, concurrency, permissions, dryRun, fresh, flex, wait),
		Editor: editor(run+"Give one of prompt, plan, workflow and script.", prompt, mode, plan, workflow, script, args, model, maxAgents, maxTokens, maxCost, dryRun, fresh, flex),
	}, {
		Name: "odw_plan", Title: "Plan a workflow", Effect: Spends,
		MCP:    mcp(planOnly+" Returns its phases, agents and cost, and a planId for odw_run.", required(prompt), mode, args, cwd, maxAgents, maxTokens, maxCost, fresh),
		Editor: editor(planOnly, required(prompt), mode, fresh),
	}, {
		Name: "odw_resume", Title: "Resume a workflow", Effect: Runs,
		Editor: editor("Go on with a run that has stopped, without repeating finished work.", required(id), edited, model, maxAgents, maxTokens, maxCost, fresh, flex),
	}, {
		Name: "odw_status", Title: "Report on workflows",
		MCP:    mcp("A run's status, progress and spending, at once and without its result.", required(id)),
		Editor: editor("Report on a run. Without an id, list the runs and saved workflows.", id, wait, offset),
	}, {
		Name: "odw_result", Title: "Workflow result",
		MCP: mcp("Wait up to 50 s for a run and return its result. Call again while it is running. A long result comes in pages.", required(id), offset, wait),
	}, {
		Name: "odw_stop", Title: "Stop a workflow", Effect: Runs,
		Editor: editor("Stop a run.", required(id), argument{name: "pause", schema: boolean, description: "Let its running agents finish"}),
	}, {
		Name: "odw_control", Title: "Pause, resume or stop a workflow", Effect: Runs,
		MCP: mcp("Pause, resume or stop a run, or deny what it is waiting to be allowed. skip ends one agent as null, and retry asks it again. A resume repeats no finished work, and takes the other arguments.",
			required(id), required(argument{name: "action", schema: oneOf("pause", "resume", "stop", "skip", "retry", "deny")}),
			agent, argument{name: "model", schema: text, description: "For retry, or a resume if the user names one"},
			edited, maxAgents, maxTokens, maxCost, concurrency, permissions, fresh, flex, wait),
	}, {
		Name: "odw_diff", Title: "Workflow changes",
		MCP: mcp(diff+" A long patch comes in pages.", required(id), agent, offset), Editor: editor(diff, required(id), agent, offset),
	}, {
		Name: "odw_undo", Title: "Undo a workflow's changes", Effect: Edits,
		MCP: mcp(undo, required(id), paths, presumed), Editor: editor(undo, required(id), paths, presumed),
	}, {
		Name: "odw_apply", Title: "Apply a workflow's changes", Effect: Edits,
		MCP: mcp(apply, required(id), agents), Editor: editor(apply, required(id), agents),
	}, {
		Name: "odw_list", Title: "List workflows",
		MCP: mcp("The project's latest runs, and the saved workflows that odw_run takes by name.", cwd, argument{name: "offset", schema: integer, description: "Runs to skip"}),
	}, {
		Name: "odw_health", Title: "Check odw-wasm",
		MCP: mcp("Which model agents would use, the project, the user's limits and permissions, and any fault in the setup."),
	}, {
		Name: "odw_guide", Title: "Read how to write a workflow",
		MCP: mcp(guide + " Read it before you write one."), Editor: editor(guide),
	}}
}

func mcp(description string, arguments ...argument) *Form {
	for i, a := range arguments {
		arguments[i].schema = cmp.Or(a.mcpSchema, a.schema)
		arguments[i].description = strings.Trim(a.description+"; "+a.detail, "; ")
	}
	return form(description, `{"type":"object","properties":{}}`, arguments)
}

// editor's schema is closed, since an adapter checks a call against it, where the MCP server decodes one strictly.
func editor(description string, arguments ...argument) *Form {
	for i, a := range arguments {
		arguments[i].name = cmp.Or(a.editorName, a.name)
	}
	return form(description, `{"type":"object","properties":{},"required":[],"additionalProperties":false}`, arguments)
}

// form adds arguments to a schema, in their order. sjson fails only on a bad path, and these are fixed.
func form(description, schema string, arguments []argument) *Form {
	for _, a := range arguments {
		if a.description != "" {
			a.schema, _ = sjson.Set(a.schema, "description", a.description)
		}
		if schema, _ = sjson.SetRaw(schema, "properties."+a.name, a.schema); a.required {
			schema, _ = sjson.Set(schema, "required.-1", a.name)
		}
	}
	return &Form{description, json.RawMessage(schema)}
}
