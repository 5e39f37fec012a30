// Package budget keeps a run's spending under its ceilings, at any concurrency.
package budget

import (
	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
)

// AssumedPrice stands in for a price that a provider bills and nobody knows. Few models cost more.
var AssumedPrice = abi.Price{Input: 15, Output: 75, CacheRead: 15, CacheWrite: 15}

// Priced returns tokens at a price, which is nil if unknown.
func Priced(tokens provider.Usage, price *abi.Price) runs.Usage {
	if price == nil {
		return runs.Usage{TokenUsage: tokens}
	}
	return runs.Usage{TokenUsage: tokens, CostUSD: new(tokens.Cost(*price))}
}
