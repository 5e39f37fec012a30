// Package budget keeps a run's spending under its ceilings, at any concurrency.
package budget

import (
	"cmp"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/provider"
)

// Usage is tokens and what they cost.
type Usage struct {
	provider.Usage
	// CostUSD is nil if any of the tokens has no known price.
	CostUSD *float64 `json:"costUSD"`
	// Estimated says that some tokens were not reported by a provider.
	Estimated bool `json:"estimated,omitempty"`
	// Uncertain is what was set aside for requests in flight at a crash. It may have been billed, and is in no other field.
	Uncertain *Usage `json:"uncertain,omitempty"`
	// AssumedUSD is one request's cost at the assumed price, if a provider bills it at an unknown one. Sums leave it out.
	AssumedUSD float64 `json:"assumedUSD,omitempty"`
}

// AssumedPrice stands in for a price that a provider bills and nobody knows. Few models cost more.
var AssumedPrice = abi.Price{Input: 15, Output: 75, CacheRead: 15, CacheWrite: 15}

// Priced returns tokens at a price, which is nil if unknown.
func Priced(tokens provider.Usage, price *abi.Price) Usage {
	if price == nil {
		return Usage{Usage: tokens}
	}
	return Usage{Usage: tokens, CostUSD: new(tokens.Cost(*price))}
}

// Tokens is what the token ceiling counts.
func (u Usage) Tokens() int64 { return u.Input + u.Output }

// Dollars is what the dollar ceiling counts: the cost, or zero if that is unknown.
func (u Usage) Dollars() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

func (u Usage) unpriced() bool { return u.CostUSD == nil && u.Tokens() > 0 }

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	sum := Usage{Estimated: u.Estimated || other.Estimated, Usage: provider.Usage{
		Input:      u.Input + other.Input,
		Output:     u.Output + other.Output,
		CacheRead:  u.CacheRead + other.CacheRead,
		CacheWrite: u.CacheWrite + other.CacheWrite,
		Reasoning:  u.Reasoning + other.Reasoning,
	}}
	if !u.unpriced() && !other.unpriced() {
		sum.CostUSD = new(u.Dollars() + other.Dollars())
	}
	if sum.Uncertain = cmp.Or(u.Uncertain, other.Uncertain); u.Uncertain != nil && other.Uncertain != nil {
		sum.Uncertain = new(u.Uncertain.Plus(*other.Uncertain))
	}
	return sum
}

// Amount is a quantity of each thing that has a ceiling.
type Amount struct {
	// Unpriced is those of the Tokens that have no known price.
	Tokens, Unpriced int64
	// Assumed is not part of Dollars.
	Dollars, Assumed float64
}

// Amount returns what the ceilings count of one request's usage.
func (u Usage) Amount() Amount {
	amount := Amount{Tokens: u.Tokens(), Dollars: u.Dollars(), Assumed: u.AssumedUSD}
	if u.unpriced() {
		amount.Unpriced = amount.Tokens
	}
	return amount
}

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.Tokens + b.Tokens, a.Unpriced + b.Unpriced, a.Dollars + b.Dollars, a.Assumed + b.Assumed}
}

func (a Amount) minus(b Amount) Amount {
	return a.Plus(Amount{-b.Tokens, -b.Unpriced, -b.Dollars, -b.Assumed})
}

func (a Amount) atLeast(b Amount) Amount {
	return Amount{max(a.Tokens, b.Tokens), max(a.Unpriced, b.Unpriced), max(a.Dollars, b.Dollars), max(a.Assumed, b.Assumed)}
}
