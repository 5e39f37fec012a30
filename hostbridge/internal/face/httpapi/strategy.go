package httpapi

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
)

// strategyFields ties ODW-JS's strategy to a run's options. budget.maxAgents is an addition.
func strategyFields(options *runs.Options) fields {
	return fields{
		"budget.maxTokens": &options.MaxTokens, "budget.maxCostUSD": &options.MaxCostUSD, "budget.maxAgents": &options.MaxAgents,
		"budget.model": &options.Model, "concurrency.max": &options.Concurrency,
		"replan.maxReplans": &options.MaxReplans, "replan.maxDepth": &options.MaxReplanDepth,
		"safety.dryRun": &options.DryRun,
	}
}

// readStrategy lays a strategy, which the request holds at a path, over the options.
func readStrategy(options *runs.Options, path string, strategy json.RawMessage) error {
	if strategy == nil {
		return nil
	}
	wanted := strategyFields(options)
	if err := wanted.read(path+".", strategy); err != nil {
		return err
	}
	// To ODW-JS a zero turns something off, and to a run it means the default.
	var given map[string]map[string]any
	_ = json.Unmarshal(strategy, &given) // it has just been read
	for _, field := range slices.Sorted(maps.Keys(wanted)) {
		if group, name, _ := strings.Cut(field, "."); given[group][name] == 0.0 {
			return badRequest("%s.%s must be above 0; leave it out for the default", path, field)
		}
	}
	return nil
}

// strategyOf is the strategy that asks for these options.
func strategyOf(options runs.Options) map[string]map[string]any {
	strategy := map[string]map[string]any{"budget": {}}
	for field, target := range strategyFields(&options) {
		if !reflect.ValueOf(target).Elem().IsZero() {
			group, name, _ := strings.Cut(field, ".")
			if strategy[group] == nil {
				strategy[group] = map[string]any{}
			}
			strategy[group][name] = target
		}
	}
	return strategy
}
