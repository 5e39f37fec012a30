package httpapi

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
)

func (a *api) exec(r *http.Request) (any, error) {
	var (
		request                 service.Request
		planned, strategy, args json.RawMessage
		roles                   []json.RawMessage
		ask                     bool
	)
	wanted := fields{
		"plan.script": &request.Script, "plan.planId": &request.Plan, "plan.strategy": &planned, "plan.roles": &roles,
		"strategy": &strategy, "cwd": &request.Dir, "args": &args, "ask": &ask,
	}
	// A plan comes back whole, and these only describe its script.
	for _, name := range []string{"prompt", "taskGraph", "topology", "estimate", "createdAt", "hasVerification", "details"} {
		wanted["plan."+name] = new(json.RawMessage)
	}
	err := wanted.readBody(r)
	if err == nil {
		err = readStrategy(&request.Options, "plan.strategy", planned)
	}
	if err == nil {
		err = readStrategy(&request.Options, "strategy", strategy)
	}
	switch {
	case err != nil:
		return nil, err
	case len(roles) > 0:
		return nil, &refusal{http.StatusBadRequest, "unsupported", "odw-wasm does not honour plan.roles; give each agent its system prompt in the script"}
	case request.Script == "" && request.Plan == "":
		return nil, badRequest("give plan.script or plan.planId")
	}
	if request.Plan, err = a.resolve(request.Plan, request.Dir); err != nil {
		return nil, err
	}
	if request.Plan != "" {
		// A script that the caller has edited outranks the stored one.
		switch stored, err := a.runs.PlanOf(request.Plan); {
		case err == nil && (request.Script == "" || request.Script == stored.Script):
			request.Script = ""
		case request.Script == "":
			return nil, err
		default:
			request.Plan = ""
		}
	}
	request.Args = string(args)
	run, err := a.detach(r, request, ask)
	if err != nil {
		return nil, err
	}
	return accepted{standingOf(run)}, nil
}

// detach gives a run a process of its own. With ask, its questions wait for a person; without, they are refused.
func (a *api) detach(r *http.Request, request service.Request, ask bool) (*runs.Run, error) {
	if request.Dir != "" && !filepath.IsAbs(request.Dir) {
		return nil, badRequest("cwd must be an absolute path")
	}
	run, err := a.runs.Detach(request, ask)
	if err == nil {
		return run, nil
	}
	if models := a.ready(r); !models.OK && strings.Contains(err.Error(), models.Reason) {
		return nil, &refusal{http.StatusBadRequest, "provider_not_ready", err.Error()}
	}
	return nil, badRequest("%s", display.API.Error(err))
}
