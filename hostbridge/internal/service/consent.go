package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/tools/sandbox"
	"odw-wasm/hostbridge/internal/workflow/library"
)

// largeRun is the most agents that a model may start unasked.
const largeRun = 25

// FromHost marks a request as an editor's or an MCP client's, which caps it at ODW_MAX_AGENTS.
// If a model made the request, a person is also asked before the run becomes large.
func (r *Request) FromHost(byModel bool) error {
	// This process's folder is the host's choice, so a file in it must not be taken for a saved workflow.
	r.Saved = !library.IsPath(r.Workflow)
	most, badMost := countIn("ODW_MAX_AGENTS")
	large, badLarge := countIn("ODW_CONFIRM_ABOVE")
	if r.AgentCap = most; byModel {
		r.ConfirmAbove = cmp.Or(large, largeRun)
	}
	return errors.Join(badMost, badLarge)
}

// countIn returns zero for a variable that is not set.
func countIn(variable string) (int, error) {
	value := strings.TrimSpace(os.Getenv(variable))
	if value == "" {
		return 0, nil
	}
	count, err := strconv.Atoi(value)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%s must be a whole number above 0, not %q", variable, value)
	}
	return count, nil
}

// Escalation is something in a model's request that only the user can approve.
type Escalation struct {
	// What finishes "Allow the workflow to …". Manual says how the user allows it where they cannot be asked.
	What, Manual string
	// permission is the one that it asks for, if any.
	permission policy.Permission
}

// Caller is what a face knows of a model that asks for a run.
type Caller struct {
	// Policy has the project, which must be set, and the host's limit on it.
	Policy policy.Policy
	// BeganRun says that the model started the run that it now resumes.
	BeganRun bool
	// Escalations are those that the face has found itself.
	Escalations []Escalation
	// Ask puts all of a request's escalations to the user at once, and returns nil if they approve.
	Ask func([]Escalation) error
}

// Authorize checks a request that a model made, and has the user asked about whatever goes past their settings.
// It returns the request to start: its script is in the project, and its permissions are only those just approved.
func (s *Service) Authorize(ctx context.Context, request Request, caller Caller) (_ Request, err error) {
	if library.IsPath(request.Workflow) {
		loaded, err := s.Library(caller.Policy).AtPath(request.Workflow, "")
		if err != nil {
			return request, fmt.Errorf("give a saved workflow, or a script in the project: %w", err)
		}
		request.Workflow = loaded.File
	}
	var was *runs.Run
	if request.Resume != "" {
		if was, err = s.Get(request.Resume); err != nil {
			return request, err
		}
	}
	// A plan brings its limits. Those of a run that has had the use of them were not approved for another.
	if request.Plan != "" {
		made, err := s.Get(request.Plan)
		if err != nil {
			return request, err
		} else if !made.Options.PlanOnly {
			request.Options.Limits = limitsOr(request.Options.Limits, made.Options.Limits)
		}
	}
	// Reading the config loads the module, which a process that only detaches the run can otherwise do without.
	var settings abi.Config
	if asked := request.Options; asked.Limits != (runs.Limits{}) || asked.Concurrency > 0 || asked.Allow != nil {
		models, err := s.Catalog(ctx)
		if err != nil {
			return request, err
		}
		settings = models.Config
	}
	if all := append(s.Escalations(request, was, caller.BeganRun, settings), caller.Escalations...); len(all) > 0 {
		for i := range all {
			if all[i].permission == policy.Shell {
				all[i].What += s.shellCaveats(ctx, request, was)
			}
		}
		err = caller.Ask(all)
	}
	// What the config allows is not written into the run, so that it can still be taken back.
	request.Options.Allow = newPermissions(request, was, settings)
	return request, err
}

// shellCaveats goes after the request for shell. It says what our sandbox does not hold, and whose holds the model's own commands.
func (s *Service) shellCaveats(ctx context.Context, request Request, was *runs.Run) string {
	var caveats []string
	if best, err := confine.Best(); err == nil {
		caveats = append(caveats, sandbox.Caveat(best.Mechanism))
	}
	if models, err := s.Catalog(ctx); err == nil {
		chosen := request.Options.Model
		if was != nil {
			chosen = cmp.Or(chosen, cmp.Or(was.Model, &runs.Model{}).ID, was.Options.Model)
		}
		route, _ := agent.NewModels(s.Module, models, chosen, nil).Route(ctx, "") // a model that fails stops the run itself
		for _, target := range route.Targets {
			if runner := host.Backends(s.Module)[target.Adapter]; runner != nil {
				caveats = append(caveats, runner.Traits().Caveat(target.Slug))
			}
		}
	}
	if caveats = slices.DeleteFunc(caveats, func(caveat string) bool { return caveat == "" }); len(caveats) == 0 {
		return ""
	}
	return " (" + strings.Join(caveats, "; ") + ")"
}

// newPermissions returns those of a request that neither the config nor the run has.
func newPermissions(request Request, was *runs.Run, settings abi.Config) []policy.Permission {
	return slices.DeleteFunc(slices.Clone(request.Options.Allow), func(permission policy.Permission) bool {
		return slices.Contains(settings.Safety.Allow, permission) || was != nil && slices.Contains(was.Options.Allow, permission)
	})
}

// Escalations lists what a model's request asks for beyond the user's settings. was is the run to resume, or nil.
// Unless the model began that run, its ceilings count as the user's own, and they may be lower than the config's.
func (s *Service) Escalations(request Request, was *runs.Run, modelBegan bool, settings abi.Config) (all []Escalation) {
	add := func(what, flag, value, setting string) {
		manual := fmt.Sprintf("run `odw-wasm config set %s %s` in a terminal, which holds for every run", setting, value)
		switch {
		case was != nil:
			manual = fmt.Sprintf("run `odw-wasm resume %s --%s %s` in a terminal", was.ID, flag, value)
		case setting == "":
			manual = fmt.Sprintf("let the run pause at its limit, then run `odw-wasm resume ID --%s %s` in a terminal", flag, value)
		case flag == "allow":
			manual = fmt.Sprintf("add %q to %s in %s, which holds for every run", value, setting, s.Home.Config())
		}
		all = append(all, Escalation{What: what, Manual: manual})
	}
	asked, had := request.Options, runs.Options{}
	// A number is only a cap on a provider's models, but it raises the level of an editor's or a backend's.
	ceilings := runs.Options{Concurrency: cmp.Or(settings.Daemon.MaxConcurrency, runs.FirstLevel), Limits: runs.Limits{
		MaxAgents: DefaultMaxAgents, MaxTokens: settings.Budget.DefaultMaxTokens, MaxCostUSD: settings.Budget.DefaultMaxCostUSD,
	}}
	if was != nil {
		if had = was.Options; !modelBegan {
			ceilings.Limits, ceilings.Concurrency = was.Limits, cmp.Or(had.Concurrency, ceilings.Concurrency)
		}
	}
	// Any ceiling on all tokens replaces the one on unpriced tokens, so a higher one lifts that.
	ceilings.MaxTokens = cmp.Or(ceilings.MaxTokens, ceilings.MaxUnpricedTokens)
	raise := func(asked, had, ceiling float64, what, flag, setting string) {
		if ceiling > 0 && asked > max(had, ceiling) {
			value, limit := strconv.FormatFloat(asked, 'f', -1, 64), strconv.FormatFloat(max(had, ceiling), 'f', -1, 64)
			add(fmt.Sprintf(what+" (the limit is %s)", value, limit), flag, value, setting)
		}
	}
	raise(float64(asked.MaxAgents), float64(had.MaxAgents), float64(ceilings.MaxAgents), "start up to %s agents", "max-agents", "")
	raise(float64(asked.MaxTokens), float64(had.MaxTokens), float64(ceilings.MaxTokens), "use up to %s tokens", "max-tokens", "budget.defaultMaxTokens")
	raise(asked.MaxCostUSD, had.MaxCostUSD, ceilings.MaxCostUSD, "spend up to %s US dollars", "max-cost", "budget.defaultMaxCostUSD")
	raise(float64(asked.Concurrency), float64(had.Concurrency), float64(ceilings.Concurrency), "run %s agents at once", "concurrency", "daemon.maxConcurrency")

	for _, permission := range newPermissions(request, was, settings) {
		add(policy.Describe(permission), "allow", permission, "safety.allow")
		all[len(all)-1].permission = permission
	}
	if was != nil && was.Model != nil && !slices.Contains([]string{"", had.Model, was.Model.ID}, asked.Model) {
		add(fmt.Sprintf("go on with the model %q in place of %s", asked.Model, was.Model), "model", "MODEL", "")
	}
	if (request.Script != "" || request.Workflow != "") && len(had.Allow) > 0 {
		add("go on with a changed script, and keep the permissions "+strings.Join(had.Allow, ", "), "script", "FILE", "")
	} else if request.Args != "" && len(had.Allow) > 0 {
		add("go on with other arguments, and keep the permissions "+strings.Join(had.Allow, ", "), "args", "ARGS", "")
	}
	return all
}

// MayWrite says whether the user has allowed a run to change files. A model may then undo and apply its changes unasked.
func MayWrite(run *runs.Run, settings abi.Config) bool {
	return slices.Contains(run.Options.Allow, policy.Write) || slices.Contains(settings.Safety.Allow, policy.Write)
}
