package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/workflow/planner"
)

func (a *api) plan(r *http.Request) (any, error) {
	request, byModel := service.Request{Options: runs.Options{PlanOnly: true}}, true
	var strategy json.RawMessage
	err := fields{
		"prompt": &request.Prompt, "cwd": &request.Dir, "options.strategy": &strategy, "options.mode": &request.Mode,
		"options.maxAgents": &request.Options.MaxAgents, "options.useLlmPlanner": &byModel,
	}.readBody(r)
	if err == nil {
		err = readStrategy(&request.Options, "options.strategy", strategy)
	}
	if err != nil {
		return nil, err
	}
	if !byModel {
		return nil, &refusal{http.StatusBadRequest, "unsupported", "options.useLlmPlanner cannot be false, since a model writes every plan"}
	}
	run, err := a.detach(r, request, false)
	if err != nil {
		return nil, err
	}
	ctx, stop := a.patience(r.Context())
	defer stop()
	if run, err = a.runs.Await(ctx, run.ID, nil); err != nil {
		return nil, err
	}
	plan, err := a.runs.PlanOf(run.ID)
	if err != nil {
		return nil, &refusal{http.StatusBadGateway, "plan_failed", fmt.Sprintf("planning (run %s) is %s: %s", run.ID, run.Status, display.API.Run(run).Error)}
	}
	width := cmp.Or(run.Options.Concurrency, a.config(ctx).Daemon.MaxConcurrency)
	return map[string]any{"plan": plainPlan(run, plan, width)}, nil
}

// plainPlan is a plan under ODW-JS's names. Its estimate is the top of each range, and its tasks are the phases.
func plainPlan(run *runs.Run, plan *planner.Plan, width int) map[string]any {
	estimate := map[string]any{
		"totalAgents": plan.Estimate.Agents.High, "maxConcurrent": width, "tokens": plan.Estimate.Tokens.High, "costUSD": nil, "minutes": nil,
	}
	if cost := plan.Estimate.CostUSD; cost != nil {
		estimate["costUSD"] = cost.High
	}
	tasks := []map[string]any{}
	for _, phase := range plan.Estimate.Phases {
		tasks = append(tasks, map[string]any{"id": phase.Title, "type": "phase", "parallelizable": phase.Agents.High > 1})
	}
	verifies := strings.Contains(plan.Script, "verify(") || slices.ContainsFunc(plan.Estimate.Phases, func(phase planner.Phase) bool {
		return strings.Contains(strings.ToLower(phase.Title), "verif")
	})
	return map[string]any{
		"planId": plan.ID, "prompt": plan.Prompt, "script": plan.Script, "topology": topology, "roles": []string{},
		"taskGraph": map[string]any{"tasks": tasks}, "strategy": strategyOf(run.Options), "estimate": estimate,
		"createdAt": time.UnixMilli(run.CreatedAt).UTC(), "hasVerification": verifies, "details": plan,
	}
}
