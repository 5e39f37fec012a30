package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools"
)

// delegate has an agent backend run its own loop, and takes its last words as a reply.
// Its spending cannot be capped, so it starts only if the heaviest agent yet would fit.
func (a *agent) delegate(runner backend.Runner, target abi.Target) (*provider.Reply, error) {
	if err := a.mayDelegate(target); err != nil {
		return nil, err
	}
	job := a.job()
	if backend.IsAgent(target.Adapter) && !a.isProbe && (job.MaxTokens > 0 || a.Temperature != nil || a.Stall > 0) {
		a.Warn(target.Provider + " runs its own loop, so maxTokens, temperature, maxTurns and stallMs have no effect there; timeout does")
	}
	job.Effort = router.Effort(a.route, target, a.Effort)
	job.Allowed = slices.DeleteFunc(job.Allowed, func(permission string) bool {
		return !a.Place.Sandbox.Permits(permission, target.Adapter == "codex") || target.Adapter != LentAdapter && slices.Contains(a.Place.Withheld, permission)
	})
	job.Offline = a.Place.Sandbox != nil && a.Place.Sandbox.Offline
	input := budget.Estimate(job.System) + budget.Estimate(job.Prompt) + budget.Estimate(job.Schema)
	need := budget.Need{Input: input, Output: int64(a.MaxTokens), Whole: true}
	if heaviest, ok := a.experience(target); ok {
		need.Input, need.Output = max(input, heaviest.Input), heaviest.Output
		// The host's own cost gives the dollar ceiling a price to go by.
		if rate := heaviest.Dollars() * 1e6 / float64(max(heaviest.Tokens(), 1)); target.Price == nil && rate > 0 {
			target.Price = &abi.Price{Input: rate, Output: rate, CacheRead: rate, CacheWrite: rate}
		}
	}
	hold, err := a.reserve(target, need)
	if err != nil {
		return nil, err
	}
	ctx, interrupt := context.WithCancelCause(a.ctx)
	defer interrupt(nil)
	var reporting sync.Mutex
	over := false
	job.Spent = func(total provider.Usage, costUSD float64) {
		reporting.Lock()
		defer reporting.Unlock()
		if over {
			return
		}
		used := withCost(budget.Priced(total, target.Price), costUSD)
		if used.Tokens() > hold.Tokens() || used.Dollars() > hold.Dollars() {
			a.Record(runs.Event{Type: runs.EventUsage, Detail: runs.Detail{Held: &used}}) // so that a crash does not forget it
		}
		if err := hold.Grow(used); err != nil {
			interrupt(&Pause{err.Error()})
		}
	}
	outcome, err := a.runWatched(ctx, runner, target, job)
	reporting.Lock()
	over = true
	reporting.Unlock()

	var guess provider.Usage
	if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Accepted {
		guess = provider.Usage{Input: input, Output: budget.Estimate(outcome.Text)}
	}
	used := withCost(reportedOr(guess, outcome.Usage, target.Price), outcome.CostUSD)
	a.settle(hold, used)
	if outcome.Wrote {
		a.outcome.Wrote, a.backendWrote = true, true
	}
	a.outcome.Shortfall = cmp.Or(a.outcome.Shortfall, outcome.Shortfall)
	a.refuse(outcome.Refused...)
	if failure, ok := errors.AsType[*provider.Error](err); ok && a.backendWrote && ctx.Err() == nil {
		return nil, a.giveUp(target, failure)
	} else if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	a.noteAnswer(target, used)
	return &provider.Reply{Message: provider.Say(provider.RoleAssistant, outcome.Text), OutputTarget: outcome.OutputTarget}, nil
}

func (a *agent) mayDelegate(target abi.Target) error {
	if a.Place.Profile.Narrows() && target.Adapter != "codex" {
		return &Pause{"Codex's permission profile has rules on files, and " + target.Slug + " is a program that cannot be held to them; " +
			"resume the run on Codex or a provider's API, or from a chat without those rules"}
	}
	refusal, ok, err := a.Place.Admit(a.ctx)
	if ok && target.Adapter == "command" {
		ok, err = a.Place.Tools.Allow(a.ctx, tools.Request{Permission: tools.Shell, Action: "run the program behind " + target.Slug})
		refusal = tools.Result{Refused: tools.Shell, Text: target.Slug + " runs a program, which needs --allow shell"}
	}
	if ok || err != nil {
		return err
	}
	a.refuse(string(refusal.Refused))
	return &Failure{CodeNotAllowed, refusal.Text}
}

// job is the task or, after a reply that missed the schema, only its restating, with no tools to repeat anything with.
func (a *agent) job() backend.Job {
	job := backend.Job{
		Prompt: a.Prompt, System: a.system(), Schema: a.Schema, Label: a.Label,
		Dir: a.Place.Dir, Allowed: a.Place.Allowed(), Tools: []string{}, Started: a.Place.Started,
		Isolated: a.Place.Isolated, Profile: a.Place.Profile, MaxTurns: a.MaxTurns, Temperature: a.Temperature,
		Allow: func(ctx context.Context, permission, action string) (bool, error) {
			return a.Place.Allow(ctx, tools.Request{Permission: tools.Permission(permission), Action: action})
		},
	}
	if a.Capped {
		job.MaxTokens = a.MaxTokens
	}
	if last := len(a.turns) - 1; last >= 0 && len(a.turns[last].calls) == 0 {
		job.Prompt += "\n\nYou have already done this task, and replied:\n\n" + a.turns[last].reply.Text() + "\n\n" + a.turns[last].correction
		return job
	}
	if all, _ := tools.Select(nil); len(a.Tools) == len(all) {
		job.Tools = nil
	} else {
		for _, tool := range a.Tools {
			job.Tools = append(job.Tools, tool.Name)
		}
	}
	if (a.Earlier.tried || len(a.turns) > 0) && len(job.Allowed) > 0 {
		job.Prompt += "\n\nAn earlier attempt at this task may have done part of it. Check before you repeat a change or a command."
	}
	return job
}

func withCost(used runs.Usage, costUSD float64) runs.Usage {
	if costUSD > 0 {
		used.CostUSD = &costUSD
	}
	return used
}
