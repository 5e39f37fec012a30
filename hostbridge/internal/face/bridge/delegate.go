package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/host/opencode"
	"odw-wasm/hostbridge/internal/model/provider"
)

// stopGrace is how long a host is given to stop an agent and say what it spent.
const stopGrace = 10 * time.Second

// Traits implements [backend.Backend].
func (l *lender) Traits() backend.Traits {
	traits := backend.Traits{ReportsCost: true, TakesSettings: true}
	if l.OpenCode != nil {
		traits.Enforces = opencode.Name
	}
	return traits
}

// Run implements [backend.Backend].
func (l *lender) Run(ctx context.Context, target abi.Target, job backend.Job) (outcome backend.Outcome, err error) {
	asked := protocol.Job{
		Label: job.Label, Prompt: job.Prompt, Model: target.Model, Effort: job.Effort, Dir: job.Dir,
		Isolated: job.Isolated, MaxTokens: job.MaxTokens, Temperature: job.Temperature,
	}
	if asked.System, err = l.schemas.Ask(ctx, job.System, job.Schema); err != nil {
		return outcome, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	during, turns := handlers{}, 0
	update(during, protocol.Spent, func(total protocol.Spending) {
		outcome.Usage, outcome.CostUSD = total.Usage, total.CostUSD
		job.Spent(total.Usage, total.CostUSD)
		if turns++; turns > job.MaxTurns+1 {
			stop(&agent.Failure{Code: agent.CodeTurnLimit, Message: fmt.Sprintf("the agent was still calling tools after its limit of %d turns", job.MaxTurns)})
		}
	})
	child := &opencode.Child{Parent: l.OpenCode, Job: job}
	if l.OpenCode != nil {
		asked.Rules = child.Rules()
		supervise(ctx, during, child)
	}

	got, err := callBack(ctx, l.exchange, protocol.Delegate, asked, during, stopGrace)
	outcome.Text, outcome.Usage, outcome.CostUSD = got.Text, cmp.Or(got.Usage, outcome.Usage), cmp.Or(got.CostUSD, outcome.CostUSD)
	failure, judged := errors.AsType[*provider.Error](child.Conclude(&outcome, gjson.ParseBytes(got.LastMessage)))
	switch {
	case ctx.Err() != nil && (err != nil || judged || got.Fault != nil):
		return outcome, context.Cause(ctx)
	case err != nil:
		return outcome, l.broken(err)
	case got.Fault != nil:
		return outcome, l.failure(got.Fault, false)
	case judged:
		return outcome, l.failure(&protocol.Fault{Kind: failure.Kind, Status: failure.Status, Message: failure.Message}, false)
	}
	return outcome, nil
}

// supervise answers what OpenCode's hooks ask about a child's tools.
func supervise(ctx context.Context, during handlers, child *opencode.Child) {
	query(during, protocol.Permit, func(use protocol.ToolUse) (string, error) {
		return child.Permit(ctx, use.Tool, gjson.ParseBytes(use.Input))
	})
	query(during, protocol.Screen, func(found protocol.Matches) (string, error) {
		return child.Screen(found.Root, found.Output), nil
	})
	update(during, protocol.ToolFailed, func(use protocol.ToolUse) {
		child.Failed(use.Tool, gjson.ParseBytes(use.Input), use.Error)
	})
}

func query[In, Out any](table handlers, method protocol.Query[In, Out], answer func(In) (Out, error)) {
	handle(table, string(method), func(_ *exchange, in In) (Out, error) { return answer(in) })
}
