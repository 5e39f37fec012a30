package agent

import (
	"fmt"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
)

// AssumesPrices says whether the dollar ceiling counts what is billed at an unknown price. It does once
// the config states one, even if a run is given another.
func (m *Models) AssumesPrices() bool {
	return m != nil && m.catalog.Written.MaxCostUSD && m.catalog.Config.Budget.DefaultMaxCostUSD > 0
}

// CheckPrice fails if the user chose a limit on cost alone, and it cannot hold the target. It gives
// a note if one on tokens holds the target instead, or if its price is assumed.
func (m *Models) CheckPrice(target abi.Target, chosen runs.Limits) (note string, err error) {
	runner := m.backend(target)
	switch {
	case target.Price != nil || runner != nil && runner.Traits().ReportsCost:
		return "", nil
	case m.AssumesPrices() && keyed(target):
		return fmt.Sprintf("no price is known for %s, so the cost ceiling counts it at an assumed $%g and $%g for a million tokens in and out; "+
			"set its price under modelPrices in the config", target.Slug, budget.AssumedPrice.Input, budget.AssumedPrice.Output), nil
	case chosen.MaxCostUSD == 0:
		return "", nil
	}
	unknown := fmt.Sprintf("no price is known for %s, so the cost ceiling cannot hold it", target.Slug)
	if chosen.MaxTokens == 0 {
		return "", runs.Reason{Text: unknown + "; set its price under modelPrices in the config", Remedy: runs.AddCeiling, Ceiling: runs.TokenCeiling}
	}
	return unknown + "; only the token ceiling does", nil
}

// keyed says whether requests to a target may carry a key, in a header or in its address, and so are taken to be billed.
func keyed(target abi.Target) bool {
	return provider.HasWire(target.Adapter) && (target.APIKey != "" || len(target.Headers) > 0 || strings.ContainsAny(target.BaseURL, "@?"))
}
