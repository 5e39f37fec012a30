package engine

import (
	"cmp"

	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/runs"
)

// ceilings returns the run's limits as its ledger holds them.
func (e *Engine) ceilings() budget.Ceilings {
	limits, assume := e.job.Run.Limits, e.job.Models.AssumesPrices()
	return budget.Ceilings{
		Tokens: limits.MaxTokens, Unpriced: limits.MaxUnpricedTokens, Dollars: limits.MaxCostUSD,
		OwnDollars: assume || e.job.Run.Options.MaxCostUSD > 0, Assume: assume,
	}
}

// raise gives the run higher ceilings, as if the user had asked for them at its start. A zero one stays as it is.
func (e *Engine) raise(to runs.Limits) {
	for _, limits := range []*runs.Limits{&e.job.Run.Options.Limits, &e.job.Run.Limits} {
		limits.MaxAgents, limits.MaxCostUSD = cmp.Or(to.MaxAgents, limits.MaxAgents), cmp.Or(to.MaxCostUSD, limits.MaxCostUSD)
		if to.MaxTokens > 0 {
			limits.MaxTokens, limits.MaxUnpricedTokens = to.MaxTokens, 0
		}
	}
	chosen, limits := e.job.Run.Options.Limits, e.job.Run.Limits
	e.progress.update(func(run *runs.Run) { run.Options.Limits, run.Limits = chosen, limits })
	e.runtime.Chosen.Store(&chosen)
	e.runtime.Ledger.Raise(e.ceilings())
}

// noteNeeds says what ceilings on tokens and cost a paused run must be given, if it has reached one.
func (e *Engine) noteNeeds() {
	tokens, dollars := e.runtime.Ledger.Needs(e.progress.backlog())
	e.progress.update(func(run *runs.Run) {
		run.Needs.MaxTokens, run.Needs.MaxCostUSD = max(run.Needs.MaxTokens, tokens), max(run.Needs.MaxCostUSD, dollars)
	})
}
