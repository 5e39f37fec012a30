package service

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/workflow/library"
)

// largeRun is the most agents that a model may start unasked.
const largeRun = 25

// Bound holds a request from an editor or an MCP client to ODW_MAX_AGENTS.
// If a model made the request, a person is also asked before the run becomes large.
func (r *Request) Bound(byModel bool) error {
	// This process's folder is the host's choice, so a file in it must not stand in for a saved workflow.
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

// Wish is something in a model's request that only the user can allow.
type Wish struct {
	// What finishes "Allow the workflow to …".
	What string
	// Flag and Value ask for the same on the command line. Setting, if there is one, allows it to every run.
	Flag, Value, Setting string
}

// Wishes lists what a model's request asks for beyond the user's settings. was is the run to resume, or nil.
// Unless the model is known to have begun that run, its limits are taken for the user's own, which may be lower than the config's.
func Wishes(request Request, was *runs.Run, modelBegan bool, settings abi.Config) (wishes []Wish) {
	asked, had := request.Options, runs.Options{}
	ceilings := runs.Options{Concurrency: settings.Daemon.MaxConcurrency, Limits: runs.Limits{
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
			wishes = append(wishes, Wish{fmt.Sprintf(what+" (the limit is %s)", value, limit), flag, value, setting})
		}
	}
	raise(float64(asked.MaxAgents), float64(had.MaxAgents), float64(ceilings.MaxAgents), "start up to %s agents", "max-agents", "")
	raise(float64(asked.MaxTokens), float64(had.MaxTokens), float64(ceilings.MaxTokens), "use up to %s tokens", "max-tokens", "budget.defaultMaxTokens")
	raise(asked.MaxCostUSD, had.MaxCostUSD, ceilings.MaxCostUSD, "spend up to %s US dollars", "max-cost", "budget.defaultMaxCostUSD")
	raise(float64(asked.Concurrency), float64(had.Concurrency), float64(ceilings.Concurrency), "run %s agents at once", "concurrency", "daemon.maxConcurrency")

	for _, permission := range asked.Allow {
		if !slices.Contains(settings.Safety.Allow, permission) && !slices.Contains(had.Allow, permission) {
			wishes = append(wishes, Wish{policy.Describe(permission), "allow", permission, "safety.allow"})
		}
	}
	if (request.Script != "" || request.Workflow != "") && len(had.Allow) > 0 {
		wishes = append(wishes, Wish{"go on with a changed script, and keep the permissions " + strings.Join(had.Allow, ", "), "script", "FILE", ""})
	}
	return wishes
}

// MayWrite says whether the user has allowed a run to change files. A model may then undo and apply its changes unasked.
func MayWrite(run *runs.Run, settings abi.Config) bool {
	return slices.Contains(run.Options.Allow, policy.Write) || slices.Contains(settings.Safety.Allow, policy.Write)
}
