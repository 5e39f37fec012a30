package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/wasm"
)

// Program is a [Backend] that starts a process for each job.
type Program struct {
	Module *wasm.Client
	Is     Traits
	// Dialect is the one in which it takes a schema, or empty for plain JSON Schema.
	Dialect string
	// Attempt does one job, and fills in its outcome.
	Attempt func(context.Context, *Attempt) error
}

// Traits implements [Backend].
func (p Program) Traits() Traits { return p.Is }

// Run implements [Backend].
func (p Program) Run(ctx context.Context, target abi.Target, job Job) (Outcome, error) {
	a := &Attempt{Target: target, Job: job}
	err := p.run(ctx, a)
	if err == nil {
		return a.Outcome, nil
	}
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok {
		failure = &provider.Error{Kind: provider.Invalid, Message: err.Error()}
	}
	failure.Message = target.Adapter + ": " + WithoutKeys(failure.Message)
	failure.Usage, failure.Accepted = a.Outcome.Usage, a.Outcome.Usage != provider.Usage{}
	if ctx.Err() != nil {
		failure.Kind, failure.Message = provider.Cancelled, target.Adapter+" was stopped"
		return a.Outcome, fmt.Errorf("%w: %w", failure, context.Cause(ctx))
	}
	return a.Outcome, failure
}

func (p Program) run(ctx context.Context, a *Attempt) error {
	if len(a.Job.Schema) > 0 {
		converted, err := p.Module.ConvertSchema(ctx, abi.ConvertRequest{Schema: a.Job.Schema, Target: p.Dialect})
		if err != nil {
			return err
		}
		a.Schema, a.Outcome.OutputTarget = converted.Schema, p.Dialect
	}
	return p.Attempt(ctx, a)
}

// Attempt is one job on its way through a backend.
type Attempt struct {
	Target abi.Target
	Job    Job
	// Schema is the job's, as the model sees it.
	Schema  json.RawMessage
	Outcome Outcome
	// blocked says that the host refused an action that no permission of ours would have allowed.
	blocked bool
}

// Model returns the model to ask for, or nothing for the host's own.
func (a *Attempt) Model() string {
	if a.Target.Model == "default" {
		return ""
	}
	return a.Target.Model
}

// WholePrompt is the job as one text, for a program with no place for instructions or a schema.
func (a *Attempt) WholePrompt() string {
	prompt := a.Job.Prompt
	if a.Job.System != "" {
		prompt = a.Job.System + "\n\n" + prompt
	}
	if a.Schema != nil {
		prompt += "\n\n" + provider.SchemaPrompt + string(a.Schema)
	}
	return prompt
}

func (a *Attempt) started(pid int) {
	if a.Job.Started != nil {
		a.Job.Started(pid)
	}
}

// Spend reports the running totals.
func (a *Attempt) Spend(total provider.Usage, costUSD float64) {
	a.Outcome.Usage, a.Outcome.CostUSD = total, costUSD
	if a.Job.Spent != nil {
		a.Job.Spent(total, costUSD)
	}
}
