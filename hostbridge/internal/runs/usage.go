package runs

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"odw-wasm/core/abi"
)

// TokenUsage counts tokens the same way on every provider.
type TokenUsage struct {
	// Input includes CacheRead and CacheWrite, and Output includes Reasoning.
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cacheReadTokens,omitempty"`
	CacheWrite int64 `json:"cacheWriteTokens,omitempty"`
	Reasoning  int64 `json:"reasoningTokens,omitempty"`
}

// Cost returns the price of the tokens in US dollars.
func (u TokenUsage) Cost(price abi.Price) float64 {
	fresh := max(u.Input-u.CacheRead-u.CacheWrite, 0)
	return (float64(fresh)*price.Input + float64(u.CacheRead)*price.CacheRead +
		float64(u.CacheWrite)*price.CacheWrite + float64(u.Output)*price.Output) / 1e6
}

// Usage is tokens and what they cost.
type Usage struct {
	TokenUsage
	// CostUSD is nil if any of the tokens has no known price.
	CostUSD *float64 `json:"costUSD"`
	// Estimated says that some tokens were not reported by a provider.
	Estimated bool `json:"estimated,omitempty"`
	// Uncertain is what was set aside for requests in flight at a crash or a stop. It may have been billed, and is in no other field.
	Uncertain *Usage `json:"uncertain,omitempty"`
	// SavedTokens and SavedUSD are what earlier runs paid for the answers that were reused. They are in no other field.
	SavedTokens int64   `json:"savedTokens,omitempty"`
	SavedUSD    float64 `json:"savedUSD,omitempty"`
	// AssumedUSD is one request's cost at the assumed price, if a provider bills it at an unknown one. Sums leave it out.
	AssumedUSD float64 `json:"assumedUSD,omitempty"`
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
	sum := Usage{Estimated: u.Estimated || other.Estimated, TokenUsage: TokenUsage{
		Input:      u.Input + other.Input,
		Output:     u.Output + other.Output,
		CacheRead:  u.CacheRead + other.CacheRead,
		CacheWrite: u.CacheWrite + other.CacheWrite,
		Reasoning:  u.Reasoning + other.Reasoning,
	}}
	sum.SavedTokens, sum.SavedUSD = u.SavedTokens+other.SavedTokens, u.SavedUSD+other.SavedUSD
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

// Minus returns the difference of two amounts.
func (a Amount) Minus(b Amount) Amount {
	return a.Plus(Amount{-b.Tokens, -b.Unpriced, -b.Dollars, -b.Assumed})
}

// AtLeast returns the larger of each quantity.
func (a Amount) AtLeast(b Amount) Amount {
	return Amount{max(a.Tokens, b.Tokens), max(a.Unpriced, b.Unpriced), max(a.Dollars, b.Dollars), max(a.Assumed, b.Assumed)}
}

// TokensText is the count of tokens, marked if it is in part a guess.
func (u Usage) TokensText() string {
	if u.Estimated {
		return "~" + humanize.Comma(u.Tokens())
	}
	return humanize.Comma(u.Tokens())
}

// CostText is the cost in dollars, or "unknown".
func (u Usage) CostText() string {
	switch dollars := u.Dollars(); {
	case u.CostUSD == nil && u.Tokens() > 0:
		return "unknown"
	case dollars > 0 && dollars < 1:
		return fmt.Sprintf("$%.4f", dollars)
	default:
		return fmt.Sprintf("$%.2f", dollars)
	}
}

// String is tokens and cost together.
func (u Usage) String() string { return u.TokensText() + " tokens, cost " + u.CostText() }

// SavedText words what reuse has saved, with its cost if that is known.
func (u Usage) SavedText() string {
	saved := humanize.Comma(u.SavedTokens) + " tokens"
	if u.SavedUSD > 0 {
		saved += " and " + Usage{CostUSD: &u.SavedUSD}.CostText()
	}
	return saved
}
