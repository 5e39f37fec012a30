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

// openCodesAtOnce bounds the OpenCode processes, since each takes about half a gigabyte.
const openCodesAtOnce = 4

type cli struct {
	module    *wasm.Client
	openCodes chan struct{}
	mounts    mountPoints
}

// NewCLI returns the runner of the adapters that [IsAgent] names. Each job gets a process of its own.
func NewCLI(module *wasm.Client) Runner {
	return &cli{
		module:    module,
		openCodes: make(chan struct{}, openCodesAtOnce),
		mounts:    mountPoints{projects: map[string]*watchedProject{}},
	}
}

func (c *cli) Run(ctx context.Context, target abi.Target, job Job) (Outcome, error) {
	a := &attempt{target: target, job: job}
	err := c.run(ctx, a)
	if err == nil {
		return a.outcome, nil
	}
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok {
		failure = &provider.Error{Kind: provider.Invalid, Message: err.Error()}
	}
	failure.Message = target.Adapter + ": " + WithoutKeys(failure.Message)
	failure.Usage, failure.Accepted = a.outcome.Usage, a.outcome.Usage != provider.Usage{}
	if ctx.Err() != nil {
		failure.Kind, failure.Message = provider.Cancelled, target.Adapter+" was stopped"
		return a.outcome, fmt.Errorf("%w: %w", failure, context.Cause(ctx))
	}
	return a.outcome, failure
}

func (c *cli) run(ctx context.Context, a *attempt) error {
	if len(a.job.Schema) > 0 {
		if a.target.Adapter == "codex" {
			a.outcome.OutputTarget = "openai-strict"
		}
		converted, err := c.module.ConvertSchema(ctx, abi.ConvertRequest{Schema: a.job.Schema, Target: a.outcome.OutputTarget})
		if err != nil {
			return err
		}
		a.schema = converted.Schema
	}
	switch a.target.Adapter {
	case "codex":
		if codexWrites(a.job) {
			defer c.mounts.watch(a.job.Dir)()
		}
		return runCodex(ctx, a)
	case "command":
		return runCommand(ctx, a)
	case "opencode":
		select {
		case c.openCodes <- struct{}{}:
			defer func() { <-c.openCodes }()
			return runOpenCode(ctx, a)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errors.New("this adapter is not an agent backend")
}

// attempt is one job on its way through a backend.
type attempt struct {
	target abi.Target
	job    Job
	// schema is the job's, as the model sees it.
	schema  json.RawMessage
	outcome Outcome
	// blocked says that the host refused an action that no permission of ours would have allowed.
	blocked bool
}

// model returns the model to ask for, or nothing for the host's own.
func (a *attempt) model() string {
	if a.target.Model == "default" {
		return ""
	}
	return a.target.Model
}

// wholePrompt is the job as one text, for a program with no place for instructions or a schema.
func (a *attempt) wholePrompt() string {
	prompt := a.job.Prompt
	if a.job.System != "" {
		prompt = a.job.System + "\n\n" + prompt
	}
	if a.schema != nil {
		prompt += "\n\n" + provider.SchemaPrompt + string(a.schema)
	}
	return prompt
}

func (a *attempt) started(pid int) {
	if a.job.Started != nil {
		a.job.Started(pid)
	}
}

func (a *attempt) spend(total provider.Usage, costUSD float64) {
	a.outcome.Usage, a.outcome.CostUSD = total, costUSD
	if a.job.Spent != nil {
		a.job.Spent(total, costUSD)
	}
}
