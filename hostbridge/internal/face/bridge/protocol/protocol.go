// Package protocol defines every message between an adapter and `odw-wasm bridge`.
// The adapters' TypeScript types are generated from it, by this package's test when given -update.
package protocol

import (
	"encoding/json"

	"odw-wasm/hostbridge/internal/host/opencode"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/report"
	"odw-wasm/hostbridge/internal/workflow/library"
	"odw-wasm/hostbridge/internal/workflow/script"
)

// Version changes whenever an adapter and a binary from either side of the change could not work together.
const Version = 1

// Call is a request that the adapter makes.
type Call[In, Out any] string

// The calls.
const (
	// Initialize comes first. It fails if the two sides speak different versions.
	Initialize Call[Hello, Hello] = "initialize"
	// Run starts or resumes a run, and answers when it has ended. Cancelling the call stops the run.
	Run Call[RunRequest, Report] = "run"
	// Plan is a run that ends once its prompt is planned. The run's id is the plan's.
	Plan Call[RunRequest, Report] = "plan"
	// Pause lets a run's requests in flight finish, then pauses it.
	Pause Call[ProjectRun, View] = "pause"
	// Stop aborts a run, whichever process executes it.
	Stop Call[ProjectRun, View] = "stop"
	// Skip ends an agent that has not answered, as null.
	Skip Call[SkipRequest, View] = "skip"
	// Answer gives a person's answer to the question that a run is waiting on.
	Answer Call[AnswerRequest, View] = "answer"
	// AnswerAsk gives a person's answer to a script's question, also while the run is paused.
	AnswerAsk Call[AskAnswer, View] = "answerAsk"
	// List returns runs, newest first.
	List Call[ListRequest, []View] = "list"
	// Get returns a run with its whole result, or else all that it has so far.
	Get Call[RunID, View] = "get"
	// Follow returns a run's report, and can wait for the run to end. Cancelling the call leaves the run alone.
	Follow Call[FollowRequest, Report] = "follow"
	// Overview lists a project's runs and saved workflows as text.
	Overview Call[OverviewRequest, string] = "overview"
	// Agents returns the agents that a run has started.
	Agents Call[RunID, []*runs.Call] = "agents"
	// Changes returns what has changed in a run since an event, or null if there is no such run. It is cheap to ask again and again.
	Changes Call[EventsRequest, *service.Changes] = "changes"
	// Agent returns one agent with its transcript.
	Agent Call[AgentRequest, service.Agent] = "agent"
	// Diff returns a run's changes to files, or one agent's, as a patch.
	Diff Call[DiffRequest, runs.Diff] = "diff"
	// Review returns a run's changes file by file, with what was undone.
	Review Call[RunID, []service.FileGroup] = "review"
	// Layout returns a run's result, or else what it has so far, laid out for a person.
	Layout Call[RunID, report.Layout] = "layout"
	// Undo takes back a run's changes, for a person. It asks them before it takes back presumed ones.
	Undo Call[UndoRequest, runs.Merged] = "undo"
	// Apply brings in isolated agents' work and redoes what was undone, for a person.
	Apply Call[ApplyRequest, runs.Merged] = "apply"
	// FileTool answers a model's odw_diff, odw_undo or odw_apply. It asks the person where the run may not write, and about presumed changes.
	FileTool Call[FileToolRequest, string] = "fileTool"
	// Script returns a run's stored script.
	Script Call[RunID, string] = "script"
	// Check checks a script without running it.
	Check Call[CheckRequest, Checked] = "check"
	// Workflows lists the saved and built-in workflows.
	Workflows Call[Project, []library.Workflow] = "workflows"
	// Guide returns the Markdown that tells a model, or a person, how to write a workflow.
	Guide Call[Nothing, string] = "guide"
)

// Nothing is the params of a call that has none.
type Nothing struct{}

// Hello is what each side says of itself.
type Hello struct {
	Protocol int `json:"protocol"`
	// Version is the release, which only messages use.
	Version string `json:"version"`
}

// Project names a project's folder.
type Project struct {
	Dir string `json:"cwd"`
	// OpenCode leaves out the saved workflows that the asking session may not read.
	OpenCode *opencode.Rights `json:"openCode,omitempty"`
}

// OverviewRequest names a project.
type OverviewRequest struct {
	Project
	// Subfolders lists the runs of the folders below it too.
	Subfolders bool `json:"subfolders,omitempty"`
}

// RunID names a run.
type RunID struct {
	ID string `json:"id"`
}

// ProjectRun names a run that a model may be asking about.
type ProjectRun struct {
	RunID
	// Dir, if given, refuses a run of any other project, and lets the id be "last" for this one's newest.
	Dir string `json:"cwd,omitempty"`
}

// Target returns the run that a request is about.
func (r ProjectRun) Target() ProjectRun { return r }

// RunRequest asks for a new run, or for more of an old one. On a resume, what is left out stays as it was.
type RunRequest struct {
	// Resume is the id of a run that is not active.
	Resume string `json:"resume,omitempty"`
	// Retry, with Resume, asks one agent again. If that run is active, the call answers at once.
	Retry *service.Retry `json:"retry,omitempty"`
	// Workflow is a script's file, absolute or relative to the project, or a saved workflow's name.
	Workflow string `json:"workflow,omitempty"`
	// Prompt is a task in words, which the run plans and then does. Mode is its trigger's, if any.
	Prompt string `json:"prompt,omitempty"`
	Mode   string `json:"mode,omitempty"`
	// Plan is the id of a plan to run.
	Plan string `json:"plan,omitempty"`
	// Script is a script's text.
	Script string          `json:"script,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	// TypedArgs is args as a person or a model typed them: JSON, or else text.
	TypedArgs string `json:"typedArgs,omitempty"`
	// Dir is the project. Only a resume may leave it out.
	Dir     string       `json:"cwd,omitempty"`
	Options runs.Options `json:"options,omitzero"`
	// Yes answers confirmations. It never grants a permission.
	Yes bool `json:"yes,omitempty"`
	// ByModel says that a model made this request. A person is then asked before a large run, and before
	// it gets more than they have allowed. Without it, a person is asked only to confirm a prompt's plan.
	ByModel bool `json:"byModel,omitempty"`
	// HostModel offers the host model. Without it, the user's config chooses one. A resume goes on with the run's own
	// model, so it should offer that one if it is the host's. If that cannot be used, a person is asked about this one.
	HostModel *HostModel `json:"lend,omitempty"`
	// SwitchModel says that the user has chosen to resume on HostModel, or without that on the config's.
	SwitchModel bool `json:"switchModel,omitempty"`
}

// View is a run, and ready-made words for it. The words hold no control characters but line breaks and tabs.
type View struct {
	Run *runs.Run `json:"run"`
	// Approval is the run's question, if it is waiting on one.
	Approval *Approval `json:"approval,omitempty"`
	// Inquiry is the oldest open question of its script.
	Inquiry *Inquiry `json:"inquiry,omitempty"`
	// Needs are the limits that a resume must raise, and Reached is the first of them.
	Needs   []runs.Ceiling `json:"needs,omitempty"`
	Reached *runs.Ceiling  `json:"reached,omitempty"`
	// Resumable says that a resume could take the run further.
	Resumable bool `json:"resumable"`
	// Waiting says what holds up an active run, such as a provider's outage.
	Waiting string `json:"waiting,omitempty"`
	// Active says that a process is at work on the run.
	Active   bool   `json:"active"`
	Headline string `json:"headline"`
	Status   string `json:"status"`
	Agents   string `json:"agents"`
	Usage    string `json:"usage"`
	// Model names the run's own model, if it has one.
	Model string `json:"model,omitempty"`
	// Phases has a line for each of the run's phases.
	Phases []string `json:"phases"`
	// Phase is the title of the last phase that has agents.
	Phase string `json:"phase,omitempty"`
}

// Report is a run as a chat or a model is told of it.
type Report struct {
	View
	// Text is the status, what went wrong, a page of the result, and what can be done next.
	Text string `json:"text"`
	// Markdown is the same for a person who reads it in a chat.
	Markdown string `json:"markdown"`
	// Problem is the place in its script's file at which the run failed.
	Problem *Problem `json:"problem,omitempty"`
	// Findings counts those that the call of that name would return.
	Findings int `json:"findings,omitempty"`
	// Failed says that the run has ended with no result.
	Failed bool `json:"failed"`
	// Next is the offset of the result's next page, if it has one.
	Next int `json:"next,omitempty"`
}

// FollowRequest asks for a report.
type FollowRequest struct {
	ProjectRun
	// Wait holds the answer back until the run has ended, with progress meanwhile.
	Wait bool `json:"wait,omitempty"`
	// Offset is where in the result the page begins.
	Offset int `json:"offset,omitempty"`
}

// AnswerRequest answers the question with an id.
type AnswerRequest struct {
	RunID
	Question int         `json:"question"`
	Answer   runs.Answer `json:"answer"`
}

// AskAnswer answers the script's question with an id.
type AskAnswer struct {
	RunID
	Question int    `json:"question"`
	Text     string `json:"text"`
}

// ListRequest asks for a page of runs.
type ListRequest struct {
	// Dir keeps only the runs of one project.
	Dir    string `json:"cwd,omitempty"`
	Offset int    `json:"offset,omitempty"`
	// Limit defaults to 50.
	Limit int `json:"limit,omitempty"`
}

// AgentRequest names one of a run's agents.
type AgentRequest struct {
	RunID
	// Agent is its number or its label.
	Agent string `json:"agent"`
}

// SkipRequest names the agent to skip.
type SkipRequest struct {
	ProjectRun
	// Agent is its number or its label.
	Agent string `json:"agent"`
}

// DiffRequest asks for a patch.
type DiffRequest struct {
	ProjectRun
	// Agent, if given, is the number or label of the one agent whose changes are wanted.
	Agent string `json:"agent,omitempty"`
}

// UndoRequest names the changes to take back.
type UndoRequest struct {
	ProjectRun
	// Paths are files or folders, absolute or from the project. Without any, all are meant.
	Paths []string `json:"paths,omitempty"`
}

// ApplyRequest names the work to bring in.
type ApplyRequest struct {
	ProjectRun
	// Agents are numbers or labels. Without any, all are meant.
	Agents []string `json:"agents,omitempty"`
}

// FileToolRequest is a model's call of a tool, with that tool's arguments.
type FileToolRequest struct {
	ProjectRun
	Tool string `json:"tool"`
	// OpenCode holds the call to the asking session's rules.
	OpenCode *opencode.Rights `json:"openCode,omitempty"`
	Agent    string           `json:"agent,omitempty"`
	Offset   int              `json:"offset,omitempty"`
	Paths    []string         `json:"paths,omitempty"`
	Presumed bool             `json:"presumed,omitempty"`
	Agents   []string         `json:"agents,omitempty"`
}

// EventsRequest asks for what follows an event.
type EventsRequest struct {
	RunID
	// After is the seq of the last event that the adapter has.
	After int64 `json:"after,omitempty"`
}

// CheckRequest names a script.
type CheckRequest struct {
	File string `json:"file"`
	// Text is checked in place of the file's content, as for an editor's unsaved changes.
	Text *string `json:"text,omitempty"`
}

// Checked is what a check found.
type Checked struct {
	// Meta is there if the script can be run.
	Meta     *script.Meta `json:"meta,omitempty"`
	Problems []Problem    `json:"problems"`
}

// Severity is how much a problem matters.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityAdvice  Severity = "advice"
)

// Problem is a fault at a place in a script.
type Problem struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	// Line counts from 1. It is 0 for the script as a whole.
	Line    int    `json:"line"`
	Message string `json:"message"`
}
