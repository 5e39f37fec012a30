// Package agent runs one agent to its answer: the tool loop, schema checks, retries, the fallback model and
// outages, under the run's budget and into its journal. Make one [Runtime] for a run, and call [Runtime.Run] for
// each agent. To continue an agent that was cut short, give its task the [Transcript] that [Recover] returns.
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
	"odw-wasm/hostbridge/internal/tools/mcp"
	"odw-wasm/wasm"
)

// Runtime is what the agents of one run share. It is safe for concurrent use.
type Runtime struct {
	Module *wasm.Client
	// Models is nil in a rehearsal.
	Models  *Models
	Ledger  *budget.Ledger
	Outages *Outages
	// Quotas is nil unless the run waits for a spent quota.
	Quotas *Quotas
	// RaisedCaps holds, by model, the caps on replies that the run had reached before it was resumed.
	RaisedCaps map[string]int64
	// Chosen holds the limits that the user gave this run.
	Chosen atomic.Pointer[runs.Limits]
	// Attempts is how often a request is tried on one model.
	Attempts int
	// Flex asks for the half-price tier.
	Flex bool
	// Policy holds the limits that hosts have put on the run.
	Policy policy.Policy
	// Scheduling ends when no new request or tool may start. Those under way go on.
	Scheduling context.Context
	// Warn tells the user something once.
	Warn func(message string)
	// Answered, if set, is told, once for each name that agents give, the catalog's model that has answered to it.
	Answered func(name string, model runs.Model)

	// These cache the checks of each schema, and of the policy against each backend.
	schemaChecks, policyChecks sync.Map
	// habits is by CacheKey. flexFullSince holds, by model, when its flex tier began to turn requests away.
	habits, flexFullSince sync.Map
	// answered holds the names that Answered has been told of.
	answered sync.Map
	// toolSlots holds a semaphore for each tool, by its name.
	toolSlots sync.Map
	mu        sync.Mutex
	stats     map[string]modelStats
}

// modelStats is what a run has learned about one model.
type modelStats struct {
	// raisedCap is the cap that cut replies have led to. capLimit is the highest cap accepted after a higher one was refused.
	raisedCap, capLimit int64
	// peak is the usage of its largest reply, or nil if it has not replied.
	peak *runs.Usage
}

// Task is one agent's work.
type Task struct {
	Spec
	Prompt, Label string
	// Stage counts the answers, one after another, that have led to the task.
	Stage int
	// Seed and Round pick a rehearsal's answer.
	Seed      uint32
	Round     int
	Workspace Workspace
	// Earlier is the transcript of an earlier attempt, to continue from.
	Earlier Transcript
	// Saw is what that attempt is known to have read, where its transcript does not say.
	Saw []*runs.Observation
	// Scheduling, if set, is the runtime's for this task alone.
	Scheduling context.Context
	// Record adds an event to the call's journal.
	Record func(runs.Event) *store.Commit
}

// Spec is how an agent works, which many tasks may share.
type Spec struct {
	System, Model, Effort string
	Schema                json.RawMessage
	// Tools are offered to the model.
	Tools []provider.Tool
	// MCP is what it has of the tools of MCP servers.
	MCP mcp.Selection
	// Images follow the prompt.
	Images    []runs.Image
	MaxTokens int
	// Capped says that the script chose MaxTokens. Otherwise that is where the cap starts, and a backend keeps its own.
	Capped      bool
	MaxTurns    int
	Temperature *float64
	// Timeout bounds the whole agent, and Stall a reply's silence. Zero is no bound.
	Timeout, Stall time.Duration
	// Briefing is nil for an agent that is told nothing of the project.
	Briefing *Briefing
	// ReadOnly refuses the calls of its tools that would change anything.
	ReadOnly bool
	// CacheKey is the same for specs whose requests begin alike.
	CacheKey string
	// CacheAt holds the lengths, in UTF-16 units, of beginnings of the prompt that other tasks have too.
	CacheAt []int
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
	// Model is the identity of the model that replied last, or "" if that is unknown.
	Model string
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

// cachedCheck runs a check once for each key, however many agents ask at the same time.
func cachedCheck(cache *sync.Map, key string, check func() error) error {
	once, _ := cache.LoadOrStore(key, sync.OnceValue(check))
	return once.(func() error)()
}

func (r *Runtime) statsOf(target abi.Target) modelStats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats[target.Slug]
}

// learn raises each of a model's figures to the one seen, where that is higher.
func (r *Runtime) learn(target abi.Target, seen modelStats) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stats == nil {
		r.stats = map[string]modelStats{}
	}
	known := r.stats[target.Slug]
	if known.peak == nil || seen.peak != nil && seen.peak.Tokens() >= known.peak.Tokens() {
		known.peak = seen.peak
	}
	r.stats[target.Slug] = modelStats{max(known.raisedCap, seen.raisedCap), max(known.capLimit, seen.capLimit), known.peak}
}
