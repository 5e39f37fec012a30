package httpapi

import (
	"net/http"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/service"
)

func (a *api) diff(r *http.Request) (any, error) {
	return a.runs.Diff(r.Context(), r.PathValue("id"), r.URL.Query().Get("agent"), policy.Policy{})
}

func (a *api) undo(r *http.Request, person bool) (any, error) {
	var (
		paths    []string
		presumed bool
	)
	if err := (fields{"paths": &paths, "presumed": &presumed}).readBody(r); err != nil {
		return nil, err
	}
	if presumed && !person {
		return nil, needsPerson("take back a presumed change", "undo")
	}
	if err := a.mayChange(r, person, "undo"); err != nil {
		return nil, err
	}
	return a.runs.Undo(r.Context(), r.PathValue("id"), paths, policy.Policy{}, func([]string) bool { return presumed })
}

func (a *api) apply(r *http.Request, person bool) (any, error) {
	var agents []service.AgentName
	if err := (fields{"agents": &agents}).readBody(r); err != nil {
		return nil, err
	}
	if err := a.mayChange(r, person, "apply"); err != nil {
		return nil, err
	}
	return a.runs.Apply(r.Context(), r.PathValue("id"), service.Names(agents), policy.Policy{})
}

// mayChange lets the token change a project's files only through a run that may write.
func (a *api) mayChange(r *http.Request, person bool, command string) error {
	run, err := a.runs.Get(r.PathValue("id"))
	if err == nil && !person && !service.MayWrite(run, *a.config(r.Context())) {
		return needsPerson(command+" the changes of a run that lacks the write permission", command)
	}
	return err
}
