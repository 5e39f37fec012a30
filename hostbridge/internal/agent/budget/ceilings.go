package budget

import (
	"fmt"
	"math"
	"strconv"

	"odw-wasm/hostbridge/internal/runs"
)

// Ceilings are what a run may spend. A zero one is none.
type Ceilings struct {
	// Tokens counts every token, and is always the user's own. Unpriced counts those with no known price, and never is.
	Tokens, Unpriced int64
	Dollars          float64
	// OwnDollars says that the user set Dollars, and Assume that it counts what is billed at an unknown price.
	OwnDollars, Assume bool
}

// ceiling names one of the [Ceilings].
type ceiling int

const (
	tokenCeiling ceiling = iota
	unpricedCeiling
	dollarCeiling
	ceilingCount
)

// limit returns the height of a ceiling.
func (c Ceilings) limit(which ceiling) float64 {
	return [...]float64{float64(c.Tokens), float64(c.Unpriced), c.Dollars}[which]
}

// count returns how much of an amount a ceiling counts.
func (c Ceilings) count(which ceiling, a runs.Amount) float64 {
	if c.Assume {
		a.Dollars += a.Assumed
	}
	return [...]float64{float64(a.Tokens), float64(a.Unpriced), a.Dollars}[which]
}

// own says whether the user set a ceiling.
func (c Ceilings) own(which ceiling) bool {
	return which == tokenCeiling || which == dollarCeiling && c.OwnDollars
}

func (c Ceilings) exhausted(which ceiling, spent runs.Amount) runs.Reason {
	const noRoom = "has no room for the next reply"
	reason := runs.Reason{Remedy: runs.RaiseCeiling, Ceiling: runs.CostCeiling}
	switch {
	case which == tokenCeiling:
		reason.Ceiling, reason.Text = runs.TokenCeiling, fmt.Sprintf("the token budget of %d %s (%d spent)", c.Tokens, noRoom, spent.Tokens)
	case which == unpricedCeiling:
		reason.Ceiling, reason.Text = runs.TokenCeiling, fmt.Sprintf("the token budget of %d for models with no known price %s (%d spent)", c.Unpriced, noRoom, spent.Unpriced)
	case c.Assume && spent.Assumed > 0:
		reason.Text = fmt.Sprintf("the cost budget of $%g %s ($%.4f counted, at an assumed price where none is known)", c.Dollars, noRoom, c.count(which, spent))
	default:
		reason.Text = fmt.Sprintf("the cost budget of $%g %s ($%.4f spent)", c.Dollars, noRoom, spent.Dollars)
	}
	return reason
}

// Backlog is the work that a paused run has left, as far as it knows.
type Backlog struct {
	// Agents are those that have been called and have not ended, and PromptBytes is the size of their prompts.
	Agents, PromptBytes int64
	// Tokens is what they would use if they were like those that have ended, or zero if none has.
	Tokens int64
}

// LacksTokenCeiling notes a request that cannot go until the user sets a ceiling on tokens.
func (l *Ledger) LacksTokenCeiling(need Need) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reached[tokenCeiling], l.wanted = true, l.wanted.AtLeast(need.worstCase(need.Input, need.Output).Amount())
}

// Needs returns round ceilings, on all tokens and on dollars, with which a run that reached one would go on and
// probably finish. One that can stay as it is is zero.
func (l *Ledger) Needs(backlog Backlog) (tokens int64, dollars float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reached == [ceilingCount]bool{} {
		return 0, 0
	}
	likely, prompts := float64(backlog.Tokens), float64(backlog.PromptBytes)/2
	// Agents that have not been called yet, such as a pipeline's later stages, are allowed as much again.
	ample := likely + max(likely, prompts)
	if likely == 0 {
		ample += float64(backlog.Agents * min(l.wanted.Tokens, unknownAgent))
	}
	// The ceilings that are given back are the user's own, so they count what is uncertain.
	spent := l.spent.Plus(l.uncertain)
	after := func(which ceiling, more float64) float64 {
		sample := l.spent.Plus(l.wanted)
		if likely > 0 && l.ceilings.count(which, l.spent) > 0 {
			sample = l.spent
		}
		perToken := l.ceilings.count(which, sample) / float64(max(sample.Tokens, 1))
		return l.ceilings.count(which, spent.Plus(l.wanted)) + more*perToken
	}
	short := func(which ceiling) bool {
		return l.reached[which] || l.ceilings.limit(which) > 0 && after(which, likely) > l.ceilings.limit(which)
	}
	if short(dollarCeiling) {
		dollars = roundUp(max(after(dollarCeiling, ample), 2*l.ceilings.Dollars, 0.01))
	}
	// A dollar ceiling of the user's own is refused on a model that it cannot hold, unless there is one on tokens too.
	unheld := dollars > 0 && spent.Unpriced > 0 && (!l.ceilings.Assume || spent.Assumed == 0)
	if short(tokenCeiling) || short(unpricedCeiling) || unheld {
		tokens = int64(roundUp(max(after(tokenCeiling, ample), 2*float64(l.ceilings.Tokens), 2*float64(min(spent.Unpriced, l.ceilings.Unpriced)), float64(l.ceilings.Unpriced))))
	}
	return tokens, dollars
}

// unknownAgent is the most tokens allowed, beside its prompt, for an agent when none has ended.
const unknownAgent = 10_000

// roundUp leaves one significant digit.
func roundUp(value float64) float64 {
	exponent := math.Floor(math.Log10(value))
	digit := math.Ceil(value/math.Pow(10, exponent) - 1e-9)
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.0fe%.0f", digit, exponent), 64) // a product would not be exact
	return rounded
}
