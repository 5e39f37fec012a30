package mcp

import (
	"cmp"
	"fmt"
	"slices"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/workflow/engine"
	"odw-wasm/hostbridge/internal/workflow/library"
)

// start begins or resumes a run, with the user's consent to whatever goes past their settings.
// request.Dir is as the model gave it, and request.Options.Allow is what it would like. was is the run to resume, or nil.
func (c *call) start(request service.Request, was *runs.Run) (*runs.Run, error) {
	if err := request.Bound(true); err != nil {
		return nil, err
	}
	dir, known, err := c.locate(request.Dir)
	if err != nil {
		return nil, err
	}
	request.Dir, request.Watched = dir, c.client.elicits

	// The worker loads the module too, so this process does only if the config has a bearing.
	var settings abi.Config
	lends := c.client.samples && c.client.chat == nil && !request.Options.DryRun && (was == nil || was.Options.Model == "")
	if asked := request.Options; lends || c.client.chat != nil || asked.Limits != (runs.Limits{}) || asked.Concurrency > 0 || asked.Allow != nil {
		models, err := catalog.Open(c.life, c.runs.Module, c.runs.Home)
		if err != nil {
			return nil, err
		}
		settings, lends = models.Config, lends && !models.Configured()
	}
	limits, err := c.checkedPolicy(dir, request.Options.Allow)
	if err != nil {
		return nil, err
	}
	var env []string
	if chat := c.client.chat; chat != nil {
		if request.Limit, env = &limits.Limits[0], chat.Env(); was == nil {
			request.Options.Model = chat.Model(settings)
		}
	}
	if name := request.Workflow; library.IsPath(name) {
		loaded, err := library.Library{Project: dir, Home: c.runs.Home, Policy: limits}.AtPath(name, "")
		if err != nil {
			return nil, fmt.Errorf("name must be a saved workflow, or a script in the project: %w", err)
		}
		request.Workflow = loaded.File
	}
	wishes := c.wishes(request, was, settings)
	if !known {
		wishes = append(wishes, wish{"work in " + dir + ", which is outside the project", "add `--root FOLDER` to this server's arguments in the client's MCP settings"})
	}
	if err := c.consent(request, title(request, was), wishes); err != nil {
		return nil, err
	}
	// What the config allows is not written into the run, so that it can still be taken back.
	// What the run has was not put to the user, so it is no new grant either.
	request.Options.Allow = slices.DeleteFunc(request.Options.Allow, func(permission string) bool {
		return slices.Contains(settings.Safety.Allow, permission) || was != nil && slices.Contains(was.Options.Allow, permission)
	})

	var run *runs.Run
	if lends {
		run, err = c.hold(request)
	} else if run, err = c.runs.Detach(request, true, env...); err == nil {
		c.started.put(run.ID, nil)
	}
	if err != nil {
		return nil, display.MCP.Error(err)
	}
	if was == nil {
		c.begun.put(run.ID, true)
	}
	return run, nil
}

// policyIn returns the limit that the client's chat puts on a folder, if it has one.
func (c *call) policyIn(dir string) (policy.Policy, error) {
	limits := policy.Policy{Project: dir}
	if c.client.chat == nil {
		return limits, nil
	}
	limit, err := c.client.chat.Limit(dir)
	return limits.With(limit), err
}

// checkedPolicy is [call.policyIn] for work that needs the folder and some permissions. It fails if the limit rules those out.
func (c *call) checkedPolicy(dir string, permissions []policy.Permission) (policy.Policy, error) {
	limits, err := c.policyIn(dir)
	for _, limit := range limits.Limits {
		if err == nil && !limits.Reads(dir) {
			err = fmt.Errorf("nothing was started: %s's permission profile denies reading %s", limit.Host, dir)
		}
		for _, permission := range permissions {
			if err == nil && !limits.Permits(permission, limit.Host) {
				err = fmt.Errorf("nothing was started: %s's sandbox rules out the %s permission here. "+
					"Call without it, or tell the user that this needs a wider sandbox (/permissions, or --sandbox)", limit.Host, permission)
			}
		}
	}
	return limits, err
}

// hold runs a request in this process, on the client's model.
func (c *call) hold(request service.Request) (*runs.Run, error) {
	model := &sampler{server: c.server, client: c.client}
	started, err := c.runs.Start(c.life, request, service.Frontend{Frontend: engine.Frontend{Wait: true}, Model: model.lent()})
	if err != nil {
		return nil, err
	}
	run := started.Snapshot()
	c.started.put(run.ID, model)
	c.held.Go(func() { started.Run(c.life) })
	return run, nil
}

// wishes lists the permissions and ceilings of a request that go past the user's own.
func (c *call) wishes(request service.Request, was *runs.Run, settings abi.Config) (wishes []wish) {
	ours, _ := c.begun.get(request.Resume)
	for _, w := range service.Wishes(request, was, ours, settings) {
		var otherwise string
		switch {
		case was != nil:
			otherwise = fmt.Sprintf("run `odw-wasm resume %s --%s %s` in a terminal", was.ID, w.Flag, w.Value)
		case w.Setting == "":
			otherwise = fmt.Sprintf("let the run pause at its limit, then run `odw-wasm resume ID --%s %s` in a terminal", w.Flag, w.Value)
		case w.Flag == "allow":
			otherwise = fmt.Sprintf("add %q to %s in %s, which holds for every run", w.Value, w.Setting, c.runs.Home.Config())
		default:
			otherwise = fmt.Sprintf("run `odw-wasm config set %s %s` in a terminal, which holds for every run", w.Setting, w.Value)
		}
		wishes = append(wishes, wish{w.What, otherwise})
	}
	return wishes
}

// title names a request for the user.
func title(request service.Request, was *runs.Run) string {
	name := cmp.Or(request.Workflow, request.Prompt, request.Plan)
	if was != nil {
		name = was.Name
	}
	if name == "" {
		return "the workflow that the model wrote"
	}
	return fmt.Sprintf("the workflow %q", text.Line(name, 80))
}
