// Package backend is the interface to anything that runs a whole agent, with a tool loop of its own. Package agent
// adds schema checks, retries, the budget and the journal. Implement [Backend], or fill in a [Program] for a
// backend that is a child process.
package backend

import (
	"context"
	"encoding/json"
	"path/filepath"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

// Job is one agent's work.
type Job struct {
	Prompt, System string
	// Images follow the prompt, where [Traits.TakesImages].
	Images []provider.Part
	// Schema is the script's own, in JSON Schema or shorthand.
	Schema json.RawMessage
	Effort string
	// Dir is the project. Cwd is the folder in it where the agent's paths and commands start, or "" for Dir.
	Dir, Cwd string
	// Isolated says that Dir is a worktree of the agent's own.
	Isolated bool
	// NoInstructions asks it to load neither the project's instructions nor its skills, and NoSkills to list nobody's
	// skills. Both hold where [Traits.DropsInstructions].
	NoInstructions, NoSkills bool
	// Unchanged is set where a change to the project must not instruct the agent. It returns a file, named from Dir, as it
	// would be without that change, or nil. The backend takes the project's config from there, and not from the disk.
	Unchanged func(name string) []byte
	// Rules are the project's instructions that it starts with, for a backend that has had to switch its own loading off.
	Rules string
	// MayHaveWritten, if set, says whether a file in Dir or in the project may be the run's own work.
	MayHaveWritten func(path string) bool
	// Allowed holds the run's permissions.
	Allowed []string
	// Allow asks for one more, for a backend that can wait for the answer.
	Allow func(ctx context.Context, permission, action string) (bool, error)
	// Policy is the run's. Allowed already heeds its permissions.
	Policy policy.Policy
	// Project opens Dir under the run's rules on files, and Sandbox is that of the run's own commands. Without them, the default rules hold.
	Project func() (*files.Project, error)
	Sandbox *sandbox.Sandbox
	// RunCommand runs one as the run's own tool does, for a backend that can hand its commands over. It returns what the model is told.
	RunCommand func(context.Context, ShellCommand) (string, error)
	// SecretVariables hold keys, whatever their names. PassEnv names the credentials that commands get all the same.
	SecretVariables, PassEnv []string
	// Tools narrows the agent to these, by our names, such as read_file. Nil means all.
	Tools []string
	Label string
	// These hold only where [Traits.TakesSettings].
	MaxTokens, MaxTurns int
	Temperature         *float64
	// Started, if not nil, is called with the leader of each process group, from any goroutine.
	Started func(pid int)
	// Spent, if not nil, is called with the running totals as soon as they are known.
	Spent func(total provider.Usage, costUSD float64)
}

// ShellCommand is an agent's command line.
type ShellCommand struct {
	Line string `json:"command"`
	// Cwd is as in [Job].
	Cwd     string `json:"-"`
	Seconds int64  `json:"timeout_seconds,omitempty"`
}

// Workdir is where the agent's paths and commands start.
func (j Job) Workdir() string { return filepath.Join(j.Dir, j.Cwd) }

// Outcome is what came of a job.
type Outcome struct {
	Text string
	// OutputTarget is the dialect in which the model saw Job.Schema, for schema_decode.
	OutputTarget string
	Usage        provider.Usage
	// CostUSD is zero if the backend does not report it.
	CostUSD float64
	// Wrote says that the agent may have changed files.
	Wrote bool
	// Refused holds the permissions that the agent lacked.
	Refused []string
	// ImagesLeftOut says that its model could not be shown the job's images.
	ImagesLeftOut bool
	// Shortfall says how else the answer falls short of the task, if it does.
	Shortfall string
}

// Backend runs jobs. It is safe for concurrent use.
type Backend interface {
	// Run makes one attempt. A failure is a [*provider.Error], and the outcome
	// is then filled as far as it is known.
	Run(ctx context.Context, target abi.Target, job Job) (Outcome, error)
	Traits() Traits
}

// Traits are what sets one backend apart from another.
type Traits struct {
	// Enforces names the host whose limits its own sandbox or rules enforce, if any.
	Enforces string
	// Sandbox names the program in whose sandbox its commands run. Empty, they run in none.
	Sandbox string
	// ReportsCost says that its outcomes have a cost.
	ReportsCost bool
	// NeedsShell says that it is any program at all, so to start it is to run a command.
	NeedsShell bool
	// MostAtOnce, if set, returns how many jobs it can run at once on a target, or zero for no limit of its own.
	MostAtOnce func(abi.Target) int
	// TakesImages says that it passes on a job's Images.
	TakesImages bool
	// DropsInstructions says that it obeys a job's NoInstructions.
	DropsInstructions bool
	// Loads, if set, returns globs for the project's files that it may take from the disk whatever a job says.
	Loads func(abi.Target) []string
	// RunsLoaded says that those files can be programs, which it starts outside any sandbox.
	RunsLoaded bool
	// ReadsOnlyTop says that it starts with the project folder's instructions alone: no skills, and none from a job's Cwd.
	ReadsOnlyTop bool
	// TakesSettings says that it obeys a job's MaxTokens, MaxTurns and Temperature.
	TakesSettings bool
}

// Caveat says where the commands of a model on the backend run.
func (t Traits) Caveat(model string) string {
	if t.Sandbox == "" {
		return "on " + model + ", commands run in no sandbox"
	}
	return "on " + model + ", commands run in " + t.Sandbox + "'s own sandbox"
}
