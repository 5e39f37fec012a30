package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/model/apikey"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/workflow/engine"
)

// NeedsOtherModel says whether a resume was refused only because the run's own model cannot be used from here.
func NeedsOtherModel(err error) bool {
	if err == nil {
		return false
	}
	remedy := runs.ReasonOf(err).Remedy
	return remedy == runs.ChooseModel || remedy == runs.SetKey
}

// chooseModel gives a job its routes: to the run's own model if it has one, or else to the one that it now takes for its own.
func chooseModel(ctx context.Context, job *engine.Job, models *catalog.Catalog, offered *agent.HostModel, switched bool) (err error) {
	run, own := job.Run, job.Run.Model
	chosen := run.Options.Model
	switch {
	case own == nil:
		if offered != nil && !offered.Always && (chosen != "" || models.Configured()) {
			offered = nil
		}
	case own.Host == "":
		chosen, offered = cmp.Or(own.ID, chosen), nil
	case offered == nil || offered.Describe(chosen).Host != own.Host || offered.Describe(chosen).ID != own.ID:
		return runs.Reason{Text: fmt.Sprintf("the run is on %s, which is not offered here", own), Remedy: runs.ChooseModel}
	}
	routes := agent.NewModels(job.Module, models, chosen, offered)
	if routes.Backends = host.Backends(job.Module); run.Options.DryRun {
		job.Prices = routes
		return nil
	}
	if job.Models = routes; job.Script.NoAgents && run.Options.Model == "" && retryModels(job.History) == nil {
		return nil
	}

	// The default is worked out even if no call is seen to use it, since a helper's agents may.
	names := job.Script.Models
	byDefault, err := routes.Route(ctx, "")
	usesDefault := len(names) == 0 || slices.Contains(names, "")
	if own != nil && own.Host == "" && own.ID != "" {
		if err := checkOwn(ctx, own, byDefault, err); err != nil && usesDefault {
			return err
		}
		noteNewDefault(ctx, job, models)
	}
	if own != nil {
		if err := keepNamed(ctx, job, own.Named); err != nil {
			return err
		}
	}
	if run.Options.Model != "" {
		names = append([]string{""}, names...)
	}
	named, err := checkModels(ctx, job, slices.Concat(names, retryModels(job.History)))
	switch {
	case err != nil:
		return err
	case offered != nil:
		run.Model = offered.Describe(chosen)
	case !usesDefault:
		run.Model = &runs.Model{Name: strings.Join(routeNames(named[len(names)-len(job.Script.Models):len(names)]), ", "), ID: cmp.Or(agent.Describe(byDefault).ID, chosen)}
	case len(byDefault.Targets) > 0:
		run.Model = new(agent.Describe(byDefault))
	}
	if own != nil {
		run.Model.Named = own.Named
	} else if !switched && job.History != nil && job.History.Format1 {
		return checkFormat1Model(job, append(named, byDefault))
	}
	return nil
}

func routeNames(routes []abi.Route) (names []string) {
	for _, route := range routes {
		if !slices.Contains(names, route.Name) {
			names = append(names, route.Name)
		}
	}
	return names
}

// checkOwn fails unless a run's own model can be asked. route and err are what its id has led to.
func checkOwn(ctx context.Context, own *runs.Model, route abi.Route, err error) error {
	remedy := runs.ChooseModel
	if refusal, ok := errors.AsType[*abi.Error](err); ok && refusal.Code == abi.CodeMissingKey {
		remedy = runs.SetKey
	} else if err == nil && agent.Describe(route).ID != own.ID {
		err = errors.New("the config now sends that name to " + route.Name)
	} else if now := agent.Describe(route).Server; err == nil && own.Server != "" && now != own.Server { // as where a gateway's variable is not set
		err = fmt.Errorf("its requests went to %s, and would now go to %s", own.Server, cmp.Or(now, "a program"))
	} else if err == nil && len(route.Targets) == 1 && route.Targets[0].APIKeyCommand != nil {
		target := route.Targets[0]
		err = apikey.From(target.Provider, target.APIKeyCommand).Use(ctx, func(string) bool { return false })
	}
	if err == nil {
		return nil
	}
	return runs.Reason{Text: fmt.Sprintf("the run is on %s, but %v", own.ID, err), Remedy: remedy}
}

// keepNamed holds each name to the model that it has answered on, where the config or the environment now sends it elsewhere.
func keepNamed(ctx context.Context, job *engine.Job, named map[string]runs.Model) error {
	kept := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		own := named[name]
		route, unrouted := job.Models.Route(ctx, name)
		now := agent.Describe(route)
		if unrouted == nil && now.ID == own.ID && now.Server == own.Server {
			continue
		}
		route, err := job.Models.Route(ctx, own.ID)
		if err = checkOwn(ctx, &own, route, err); err == nil {
			text := fmt.Sprintf("%s is now %s, but the run goes on with %s", name, cmp.Or(now.Name, "no model"), own.Name)
			kept[name], job.Notes = own.ID, append(job.Notes, runs.Reason{Text: text, Remedy: runs.ChooseModel})
		} else if unrouted == nil { // otherwise it fails by itself, if it is still needed
			return err
		}
	}
	job.Models.Kept = kept
	return nil
}

// noteNewDefault tells a user who has changed the config's default that the run does not follow it.
func noteNewDefault(ctx context.Context, job *engine.Job, models *catalog.Catalog) {
	if job.Run.Options.Model != "" || !models.Configured() {
		return
	}
	if now, err := models.Route(ctx, ""); err == nil && agent.Describe(now).ID != job.Run.Model.ID {
		text := fmt.Sprintf("the default model is now %s, but the run goes on with %s", now.Name, job.Run.Model)
		job.Notes = append(job.Notes, runs.Reason{Text: text, Remedy: runs.ChooseModel})
	}
}

// checkModels makes sure of each model and its price, before anything is spent.
func checkModels(ctx context.Context, job *engine.Job, names []string) (routes []abi.Route, _ error) {
	for _, name := range names {
		route, err := job.Models.Route(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, target := range route.Targets {
			if note, err := job.Models.CheckPrice(target, job.Run.Options.Limits); err != nil {
				return nil, err
			} else if note != "" {
				addNotes(job, note)
			}
		}
		routes = append(routes, route)
	}
	return routes, nil
}

// retryModels lists those on which agents are still to be asked again.
func retryModels(history *runs.History) (names []string) {
	for _, call := range cmp.Or(history, &runs.History{}).Calls {
		if call.RetryModel != "" && call.Status == runs.CallHalted && !slices.Contains(names, call.RetryModel) {
			names = append(names, call.RetryModel)
		}
	}
	return names
}

// checkFormat1Model fails if none of a run's agents was on a model that it would now use. That format stored no other sign of its model.
func checkFormat1Model(job *engine.Job, routes []abi.Route) error {
	var last string
	for _, call := range job.History.Calls {
		last = cmp.Or(call.Model, last)
		for _, route := range routes {
			if slices.ContainsFunc(route.Targets, func(target abi.Target) bool { return target.Slug == call.Model }) {
				return nil
			}
		}
	}
	if last == "" || job.Run.Model == nil {
		return nil
	}
	return runs.Reason{Text: fmt.Sprintf("the run was on %s, and here it would be on %s", last, job.Run.Model), Remedy: runs.ChooseModel}
}
