package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools"
)

// delegate has an agent backend run its own loop, and takes its last words as a reply.
// Its spending cannot be capped, so it starts only if the largest usage seen so far would fit the budget.
func (a *agent) delegate(runner backend.Backend, target abi.Target) (*provider.Reply, error) {
	traits := runner.Traits()
	if err := a.mayDelegate(traits, target); err != nil {
		return nil, err
	}
	job := a.job(traits, target)
	if err := a.briefBackend(&job, traits, target); err != nil {
		return nil, err
	}
	if traits.Sandbox == "" && !traits.NeedsShell && job.Allows(policy.Shell) && !job.Allows(policy.Unsandboxed) && job.Offers("run_bash") {
		a.Warn(traits.Caveat(target.Slug))
	}
	if !traits.TakesSettings && !a.isProbe && (job.MaxTokens > 0 || a.Temperature != nil || a.Stall > 0) {
		a.Warn(target.Provider + " runs its own loop, so maxTokens, temperature, maxTurns and stallMs have no effect there; timeout does")
	}
	job.Effort = router.Effort(a.route, target, a.Effort)
	input := budget.Estimate(job.System) + budget.Estimate(job.Prompt) + budget.Estimate(job.Schema) + budget.EstimateMessage(provider.Message{Parts: job.Images})
	need := budget.Need{Input: input, Output: int64(a.MaxTokens), Whole: true}
	if peak := a.statsOf(target).peak; peak != nil {
		need.Input, need.Output = max(input, peak.Input), peak.Output
		// The cost that the backend reported gives the dollar ceiling a price to go by.
		if rate := peak.Dollars() * 1e6 / float64(max(peak.Tokens(), 1)); target.Price == nil && rate > 0 {
			target.Price = &abi.Price{Input: rate, Output: rate, CacheRead: rate, CacheWrite: rate}
		}
	}
	reservation, err := a.reserve(target, need)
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
		if used.Tokens() > reservation.Tokens() || used.Dollars() > reservation.Dollars() {
			a.Record(runs.Event{Type: runs.EventUsage, Detail: runs.Detail{Held: &used}}) // so that a crash does not forget it
		}
		if err := reservation.Grow(used); err != nil {
			interrupt(&Pause{runs.ReasonOf(err)})
		}
	}
	wroteMarkers := watchMarkers(ctx, &job)
	outcome, err := a.runRecorded(ctx, runner, target, job)
	if outcome.Wrote {
		outcome.Shortfall = cmp.Or(wroteMarkers(), outcome.Shortfall)
	}
	reporting.Lock()
	over = true
	reporting.Unlock()

	var guess provider.Usage
	if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Accepted {
		guess = provider.Usage{Input: input, Output: budget.Estimate(outcome.Text)}
	}
	used := withCost(reportedOr(guess, outcome.Usage, target.Price), outcome.CostUSD)
	a.settle(reservation, used)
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
	a.learn(target, modelStats{peak: &used})
	return &provider.Reply{Message: provider.Say(provider.RoleAssistant, outcome.Text), OutputTarget: outcome.OutputTarget, ImagesLeftOut: outcome.ImagesLeftOut}, nil
}

// checkPolicy pauses the run before it could reach a backend that would read or write what the policy's rules on files withhold.
func (a *agent) checkPolicy() error {
	if a.Policy.Limits == nil {
		return nil
	}
	targets := a.route.Targets
	if fallback, ok, _ := a.Models.fallback(a.scheduling); ok { // a failure is reported if it comes to that
		targets = slices.Concat(targets, fallback.Targets)
	}
	for _, target := range targets {
		runner := a.Models.backend(target)
		if runner == nil {
			continue
		}
		if err := cachedCheck(&a.policyChecks, target.Slug, func() error {
			if limit, what := a.Policy.Unenforced(runner.Traits().Enforces); what != "" {
				return &Pause{runs.Reason{Text: fmt.Sprintf("%s's rules keep this run from %s, and %s is a program that cannot be held to them; "+
					"resume it in %[1]s, or on a provider's API alone", limit.Host, what, target.Slug)}}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) mayDelegate(traits backend.Traits, target abi.Target) error {
	refusal, ok, err := a.Workspace.CheckAccess(a.ctx)
	if ok && traits.NeedsShell {
		if ok = a.Policy.Permits(policy.Shell, traits.Enforces); ok {
			ok, err = a.Workspace.Tools.Allow(a.ctx, tools.Request{Permission: policy.Shell, Action: "run the program behind " + target.Slug, Caveat: "it runs in no sandbox"})
		}
		refusal = tools.Result{Refused: policy.Shell, Text: target.Slug + " runs a program, which needs the shell permission"}
	}
	if ok || err != nil {
		return err
	}
	a.refuse(refusal.Refused)
	return &Failure{CodeNotAllowed, refusal.Text}
}

// job describes the task to a backend. After a reply that missed the schema it has no tools, so that no work is repeated.
func (a *agent) job(traits backend.Traits, target abi.Target) backend.Job {
	withheld := func(permission string) bool {
		return permission == policy.MCP || !a.Policy.Permits(permission, traits.Enforces)
	}
	job := backend.Job{
		Prompt: a.Prompt, Schema: a.Schema, Label: a.Label,
		Dir: a.Workspace.Tools.Root, Allowed: slices.DeleteFunc(a.Workspace.Allowed(), withheld), Tools: []string{}, Started: a.Workspace.Tools.Started,
		Project: a.Workspace.Tools.Project, Sandbox: a.Workspace.Tools.Sandbox,
		SecretVariables: a.Workspace.Tools.SecretVariables, PassEnv: a.Workspace.Tools.Safety.PassEnv,
		Isolated: a.Workspace.Isolated, Policy: a.Policy, MaxTurns: a.MaxTurns, Temperature: a.Temperature,
		RunCommand: a.runForBackend, MayHaveWritten: a.Workspace.MayHaveWritten,
		Allow: func(ctx context.Context, permission, action string) (bool, error) {
			if withheld(permission) {
				return false, nil
			}
			request := tools.Request{Permission: permission, Action: action}
			if permission == policy.Shell {
				request.Caveat = traits.Caveat(target.Slug)
			}
			return a.Workspace.Allow(ctx, request)
		},
	}
	if job.Images = a.promptImages(); len(job.Images) < len(a.Images) {
		job.Prompt += "\n\n" + provider.ImageLeftOut
	}
	if a.Capped {
		job.MaxTokens = a.MaxTokens
	}
	if last := len(a.turns) - 1; last >= 0 && len(a.turns[last].calls) == 0 {
		job.Prompt += "\n\nYou have already done this task, and replied:\n\n" + a.turns[last].reply.Text() + "\n\n" + a.turns[last].correction
		return job
	}
	for _, tool := range a.Tools {
		// A backend reads skills as files, and has no git that only reads.
		if tool.Name != tools.Skill && (tool.Name != "git" || !a.ReadOnly) {
			job.Tools = append(job.Tools, tool.Name)
		}
	}
	if len(job.Tools) == len(a.toolSet().Names()) {
		job.Tools = nil
	}
	if (a.Earlier.tried || len(a.turns) > 0) && len(job.Allowed) > 0 {
		job.Prompt += "\n\nAn earlier attempt at this task may have done part of it. Check before you repeat a change or a command."
	}
	return job
}

// runForBackend is [backend.Job.RunCommand].
func (a *agent) runForBackend(ctx context.Context, command backend.ShellCommand) (string, error) {
	config := a.Workspace.Tools
	// All that the backend changes is recorded as one, and its tool has no way to ask to leave the sandbox.
	config.Cwd, config.Recorder, config.Allow = command.Cwd, nil, nil
	arguments, _ := json.Marshal(command)
	result, err := tools.New(config).Call(ctx, "run_bash", string(arguments))
	return result.Text, err
}

func withCost(used runs.Usage, costUSD float64) runs.Usage {
	if costUSD > 0 {
		used.CostUSD = &costUSD
	}
	return used
}

// BackendTool stands in an observation for an agent backend, which may have read anything.
const BackendTool = "backend"

// runRecorded runs a job on a backend, whose own tools the record cannot see. It notes the project that the
// backend starts from and, once the backend has permission to change anything, what changes until it ends.
func (a *agent) runRecorded(ctx context.Context, runner backend.Backend, target abi.Target, job backend.Job) (outcome backend.Outcome, err error) {
	recorder, isProgram := a.Workspace.Tools.Recorder, runner.Traits().NeedsShell
	if a.isProbe || job.Tools != nil && len(job.Tools) == 0 && !isProgram {
		return runner.Run(ctx, target, job)
	}
	saw, err := recorder.Snapshot(ctx)
	if err != nil {
		return outcome, &provider.Error{Kind: provider.Invalid, Message: "the project could not be read: " + err.Error()}
	}
	saw.Tool = BackendTool
	a.Record(runs.Event{Type: runs.EventBackend, Detail: runs.Detail{Saw: &saw}})

	var watching sync.Once
	stop := func() error { return nil }
	watch := func(permission string) {
		if permission != policy.Web {
			watching.Do(func() {
				if _, begun, err := recorder.Watch(ctx); err == nil {
					stop = begun
				}
			})
		}
	}
	for _, permission := range job.Allowed {
		watch(permission)
	}
	if isProgram && !slices.Contains(job.Allowed, policy.Shell) {
		watch(policy.Shell) // it has been allowed once
	}
	allow := job.Allow
	job.Allow = func(ctx context.Context, permission, action string) (bool, error) {
		granted, err := allow(ctx, permission, action)
		if granted {
			watch(permission)
		}
		return granted, err
	}
	outcome, err = runner.Run(ctx, target, job)
	watching.Do(func() {}) // a late answer must not begin a watch
	if failed := stop(); failed != nil {
		a.Warn("what an agent backend changed could not be recorded: " + failed.Error())
	}
	return outcome, err
}
