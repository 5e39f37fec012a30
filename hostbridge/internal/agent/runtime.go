// Package agent runs one agent to its answer: the tool loop, schema checks and
// retries, under the budget and into the journal, on any backend.
package agent

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/wasm"
)

// Runtime is what the agents of one run share. It is safe for concurrent use.
type Runtime struct {
	Module *wasm.Client
	// Models is nil in a rehearsal.
	Models  *Models
	Ledger  *budget.Ledger
	Caps    *Caps
	Outages *Outages
	// Chosen holds the limits that the user gave this run.
	Chosen atomic.Pointer[runs.Limits]
	// Attempts is how often a request is tried on one model.
	Attempts int
	// Policy holds the limits that hosts have put on the run.
	Policy policy.Policy
	// Gate ends when no new request or tool may start. Those under way go on.
	Gate context.Context
	// Warn tells the user something once.
	Warn func(message string)

	schemas sync.Map // schema text → func() error
	// unenforced holds, by the host that a backend enforces, a func that says what else it could not be held to.
	unenforced sync.Map
	mu         sync.Mutex
	// heaviest holds each model that has replied, with the most that one reply has used.
	heaviest map[string]runs.Usage
}

// Task is one agent's work.
type Task struct {
	Spec
	Prompt, Label string
	// Seed and Round pick a rehearsal's answer.
	Seed  uint32
	Round int
	Place Place
	// Earlier is how far an earlier attempt came.
	Earlier Transcript
	// Saw is what that attempt is known to have read, where its transcript does not say.
	Saw []*runs.Observation
	// Record adds an event to the call's journal.
	Record func(runs.Event) *store.Commit
}

// Spec is how an agent works, which many tasks may share.
type Spec struct {
	System, Model, Effort string
	Schema                json.RawMessage
	// Tools are offered to the model.
	Tools     []provider.Tool
	MaxTokens int
	// Capped says that the script chose MaxTokens. Otherwise that is where the cap starts, and a host that runs the agent keeps its own.
	Capped      bool
	MaxTurns    int
	Temperature *float64
	// Timeout bounds the whole agent, and Stall a reply's silence. Zero is no bound.
	Timeout, Stall time.Duration
	// CacheKey is the same for specs whose requests begin alike.
	CacheKey string
}

// Outcome is what came of a task. Beside an error, all but the answer is set.
type Outcome struct {
	Text   string
	IsJSON bool
	// Shortfall says how the answer falls short of the task, if it does.
	Shortfall string
	// Wrote says that this attempt may have changed the project.
	Wrote   bool
	Refused []string
	// Note is for the run's summary.
	Note string
	// Spent is usage that no event has recorded yet.
	Spent *runs.Usage
}

// Failure ends one agent, and nothing else. Code is one of ours or a [provider.ErrorKind].
type Failure struct{ Code, Message string }

// Codes of a [Failure].
const (
	CodeBadOptions     = "bad_options"
	CodeBadSchema      = "bad_schema"
	CodeSchemaMismatch = "schema_mismatch"
	CodeTimeout        = "timeout"
	CodeTurnLimit      = "turn_limit"
	CodeNotAllowed     = "not_allowed"
)

func (f *Failure) Error() string { return f.Message }

// Pause is the error that pauses the whole run, since no agent can go on until the user acts.
type Pause struct{ Reason runs.Reason }

func (p *Pause) Error() string { return p.Reason.Error() }

// checkSchema finds a schema that no reply could fit, once for all the agents that share it.
func (c *Runtime) checkSchema(schema json.RawMessage) error {
	check, ok := c.schemas.Load(string(schema))
	if !ok {
		check, _ = c.schemas.LoadOrStore(string(schema), sync.OnceValue(func() error {
			_, err := c.Module.ConvertSchema(context.Background(), abi.ConvertRequest{Schema: schema})
			return blameSchema(err)
		}))
	}
	return check.(func() error)()
}

func (c *Runtime) noteAnswer(target abi.Target, used runs.Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.heaviest == nil {
		c.heaviest = map[string]runs.Usage{}
	}
	if used.Tokens() >= c.heaviest[target.Slug].Tokens() {
		c.heaviest[target.Slug] = used
	}
}

func (c *Runtime) experience(target abi.Target) (heaviest runs.Usage, answered bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	heaviest, answered = c.heaviest[target.Slug]
	return heaviest, answered
}
