// Package runs holds the plain types that every other part shares: a [Run] and its [Status], the [Event] of a
// journal and the [History] that events add up to, [Usage], and the [Question] that a run asks. It does no I/O.
package runs

import (
	"cmp"
	"encoding/json"
	"reflect"

	"odw-wasm/hostbridge/internal/sys/text"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Running     Status = "running"
	Waiting     Status = "waiting"     // for an approval
	Paused      Status = "paused"      // by the user, a budget, or a provider's quota or outage
	Interrupted Status = "interrupted" // its process died
	Completed   Status = "completed"
	Partial     Status = "partial" // it returned, but some work was lost, refused or cut
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
)

// Active says whether a process is at work on the run.
func (s Status) Active() bool { return s == Running || s == Waiting }

// Run is a run's state. Its JSON form is what the store holds and what every interface prints.
type Run struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Result is filled only by the methods that say so.
	Result json.RawMessage `json:"result"`
	// SoFar holds the checkpoint() values of a run that has no result. It is filled along with Result.
	SoFar []json.RawMessage `json:"soFar,omitempty"`
	// Error says why the run failed, paused or was cancelled.
	Error string `json:"error,omitempty"`
	// BadArgs says that the run failed because its script refused its args.
	BadArgs bool `json:"badArgs,omitempty"`
	// Needs holds the ceilings that a paused run must be given to go on. The others are zero.
	Needs Limits `json:"needs,omitzero"`
	// WaitingFor says what holds up a running run, such as a provider's outage.
	WaitingFor string `json:"waitingFor,omitempty"`
	// Pausing says that an active run starts nothing more, and pauses once its work in flight has ended.
	Pausing bool `json:"pausing,omitempty"`
	// SilentSince is when an active run's process last gave a sign of life, if it has stopped giving any. It is never stored.
	SilentSince int64 `json:"silentSince,omitempty"`
	// Pace holds the levels of the models that are at work, or were last.
	Pace   []Pace `json:"pace,omitempty"`
	Agents Counts `json:"agents"`
	Usage  Usage  `json:"usage"`

	Name string `json:"name"`
	// File is where the script came from, if it came from a file.
	File    string  `json:"file,omitempty"`
	Dir     string  `json:"cwd"`
	Options Options `json:"options"`
	// Model is nil in a rehearsal, and where no model could be found or is needed.
	Model *Model `json:"model,omitempty"`
	// Unconfirmed says that its plan or forecast was refused or never answered, so a resume asks first.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Limits are the ceilings in force: the options, or else the config's.
	Limits Limits  `json:"limits"`
	Phases []Phase `json:"phases,omitempty"`
	// Question is the approval that the run is waiting for.
	Question *Question `json:"question,omitempty"`
	// Asks are the script's open questions, the oldest first. A run that is paused or interrupted keeps them.
	Asks []Ask `json:"asks,omitempty"`
	// Forecast is what the run was expected to take, if that was worked out.
	Forecast *Forecast `json:"forecast,omitempty"`
	// Changes are the files that the run has changed, in the project or in worktrees.
	Changes []ChangedFile `json:"changes,omitempty"`
	// Problems say why the run is partial, and Notes what else its user should know.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Reasons are the data behind Error, Problems and Notes, for a face that words them in its own way.
	Reasons Reasons `json:"reasons,omitempty"`
	// Refused holds the permissions that the run lacked.
	Refused []string `json:"refused,omitempty"`
	Seed    uint32   `json:"seed"`
	// Times are in milliseconds since 1970.
	CreatedAt int64 `json:"createdAt"`
	UpdatedAt int64 `json:"updatedAt"`
	// WorkedMs is how long the run had been active when a process last saved it. Format 1 has none.
	WorkedMs int64 `json:"workedMs,omitempty"`

	// Number is the run's key in the store.
	Number int64 `json:"-"`
}

// Elapsed is how long the run has been active by a moment, in milliseconds. The time between its resumes is left out,
// and so is any for which its process was silent.
func (r *Run) Elapsed(now int64) int64 {
	worked := cmp.Or(r.WorkedMs, r.UpdatedAt-r.CreatedAt)
	if r.Status.Active() {
		worked += max(cmp.Or(r.SilentSince, now)-r.UpdatedAt, 0)
	}
	return worked
}

// Options are what the user chose for a run. Zero means not chosen.
type Options struct {
	Model       string `json:"model,omitempty"`
	Concurrency int    `json:"concurrency,omitempty"`
	Limits
	// Allow holds the permissions that were granted for the whole run.
	Allow []string `json:"allow,omitempty"`
	// Fresh takes no answer and no plan from an earlier run.
	Fresh bool `json:"fresh,omitempty"`
	// Flex asks for the half-price, slower tier of providers that have one. A resume without it goes on as before.
	Flex *bool `json:"flex,omitempty"`
	// DryRun marks a rehearsal: no model is asked and nothing is changed.
	DryRun bool `json:"dryRun,omitempty"`
	// PlanOnly marks a run that ends once its prompt is planned. Its result is the plan.
	PlanOnly bool `json:"planOnly,omitempty"`
}

// OnFlex says whether the run asks for the flex tier.
func (o Options) OnFlex() bool { return o.Flex != nil && *o.Flex }

// Given says whether any option was chosen.
func (o Options) Given() bool { return !reflect.ValueOf(o).IsZero() }

// Counts are agents, since the run was last started or resumed.
type Counts struct {
	Total int `json:"total"`
	// Reused agents were answered from the journal or by an earlier run. They count as Done too.
	Reused  int `json:"reused"`
	Failed  int `json:"failed"`
	Done    int `json:"done"`
	Running int `json:"running"`
}

// Phase is a group of agents.
type Phase struct {
	Title  string `json:"title"`
	Agents Counts `json:"agents"`
	Usage  Usage  `json:"usage"`
}

// PhaseTitle is the title of the phase that a script has named so.
func PhaseTitle(named string) string { return text.Line(named, 200) }

// Question asks a person for a permission or a confirmation.
type Question struct {
	ID int `json:"id"`
	// Permission is empty for a confirmation.
	Permission string `json:"permission,omitempty"`
	// Action is what would be done.
	Action string `json:"action"`
	// Diff shows a change to files. An answer of once allows that very change.
	Diff string `json:"diff,omitempty"`
	// Agent and Label name the agent that asks, unless the script itself does.
	Agent int    `json:"agent,omitempty"`
	Label string `json:"label,omitempty"`
}

// Answer is a person's reply to a question.
type Answer string

// The answers. Always and No hold for the rest of the run.
const (
	Once   Answer = "once"
	Always Answer = "always"
	No     Answer = "no"
)
