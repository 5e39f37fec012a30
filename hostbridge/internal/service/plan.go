package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/workflow/engine"
	"odw-wasm/hostbridge/internal/workflow/planner"
	"odw-wasm/hostbridge/internal/workflow/script"
)

// PlanOf returns the plan that a run has made or was started from.
func (s *Service) PlanOf(id string) (*planner.Plan, error) {
	run, db, err := s.get(id)
	if err != nil {
		return nil, err
	}
	plan, err := storedPlan(db, run)
	if err == nil && (plan == nil || plan.Script == "") {
		return nil, fmt.Errorf("%w %s with a plan", ErrNotFound, id)
	}
	return plan, err
}

// storedPlan returns nil for a run that began with a script.
func storedPlan(db *store.Store, run *runs.Run) (plan *planner.Plan, err error) {
	encoded, err := db.Text(run, store.TextPlan)
	if encoded != "" {
		err = json.Unmarshal([]byte(encoded), &plan)
	}
	return plan, err
}

// unconfirmed says whether a run's plan awaits a yes. Format 1 did not store that, so there it does if the run got no further.
func unconfirmed(run *runs.Run, plan *planner.Plan, history *runs.History) bool {
	return run.Unconfirmed || history.Format1 && plan != nil && plan.ID == run.ID && !run.Options.PlanOnly && !history.Begun()
}

// placeholderScript is the script of a run that has only its task so far.
func placeholderScript() *script.Script { return &script.Script{Models: []string{"planning", ""}} }

// applyTask gives a job the task or the plan that its request names, if any, and returns what is left of the request.
func (s *Service) applyTask(job *engine.Job, request Request) (Request, error) {
	scripted := request.Resume != "" || request.Workflow != "" || request.Script != ""
	switch {
	case request.Prompt == "" && (request.Mode != "" || request.Options.PlanOnly):
		return request, errors.New("there is no prompt to plan; say what the workflow should do")
	case request.Prompt == "" && request.Plan == "":
		return request, nil
	case scripted || request.Prompt != "" && request.Plan != "":
		return request, errors.New("give only one of a prompt, a plan, a script, a workflow and a run to resume")
	case request.Prompt != "":
		job.Plan = &planner.Plan{Task: planner.Task{Prompt: request.Prompt, Mode: request.Mode}}
		job.Script, job.Run.Name = placeholderScript(), `"`+text.Line(request.Prompt, 56)+`"`
		job.Run.Options.PlanOnly = request.Options.PlanOnly
		return request, job.Plan.Check()
	}
	plan, err := s.PlanOf(request.Plan)
	if err != nil {
		return request, err
	}
	// The plan was made for a project, a model and limits, which hold unless the request says otherwise.
	made, db, err := s.get(request.Plan)
	if err != nil {
		return request, err
	}
	job.Plan, job.Run.Dir, request.Script = plan, made.Dir, plan.Script
	job.Run.Options.Model, job.Run.Options.Limits = made.Options.Model, made.Options.Limits
	history, err := db.History(made, false)
	if err != nil {
		return request, err
	}
	if job.Run.Unconfirmed = unconfirmed(made, plan, history); made.Options.Model != "" && made.Model != nil && !job.Run.Options.DryRun {
		job.Run.Model = made.Model
		job.Run.Model.Named = nil
	}
	args, err := db.Text(made, store.TextArgs)
	request.Args = cmp.Or(request.Args, args)
	return request, err
}
