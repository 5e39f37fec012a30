// Package backend hands a job to an agent that runs its own tool loop: Codex,
// OpenCode or a configured command. Schemas, retries, budgets and the journal sit above it.
package backend

import (
	"context"
	"encoding/json"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
)

// Job is one agent's work.
type Job struct {
	Prompt, System string
	// Schema is the script's own, in JSON Schema or shorthand.
	Schema      json.RawMessage
	Effort, Dir string
	// Isolated says that Dir is a worktree of the agent's own.
	Isolated bool
	// Allowed holds the run's permissions: "write", "shell", "git" and "web".
	Allowed []string
	// Allow asks for one more, for a backend that can wait for the answer.
	Allow func(ctx context.Context, permission, action string) (bool, error)
	// Offline keeps a sandbox's commands from the network, whatever is allowed.
	Offline bool
	// Profile narrows the files that an agent on Codex may read and write.
	Profile *CodexProfile
	// Tools narrows the agent to these, by our names, such as read_file. Nil means all.
	Tools []string
	Label string
	// These hold only in a host that lends its agents.
	MaxTokens, MaxTurns int
	Temperature         *float64
	// Started, if not nil, is called with the leader of each process group, from any goroutine.
	Started func(pid int)
	// Spent, if not nil, is called with the running totals as soon as they are known.
	Spent func(total provider.Usage, costUSD float64)
}

// Outcome is what came of a job.
type Outcome struct {
	Text string
	// OutputTarget is the dialect in which the model saw Job.Schema, for schema_decode.
	OutputTarget string
	Usage        provider.Usage
	// CostUSD is zero if the host does not say.
	CostUSD float64
	// Wrote says that the agent may have changed files.
	Wrote bool
	// Refused holds the permissions that the agent lacked.
	Refused []string
	// Shortfall says how else the answer falls short of the task, if it does.
	Shortfall string
}

// Runner runs jobs. It is safe for concurrent use.
type Runner interface {
	// Run makes one attempt. A failure is a [*provider.Error], and the outcome
	// is then filled as far as it is known.
	Run(ctx context.Context, target abi.Target, job Job) (Outcome, error)
}

// IsAgent says whether an adapter names an agent backend rather than a provider's wire.
func IsAgent(adapter string) bool {
	return adapter == "codex" || adapter == "opencode" || adapter == "command"
}
