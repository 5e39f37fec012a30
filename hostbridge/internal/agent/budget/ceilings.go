package budget

import (
	"fmt"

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
	switch {
	case which == tokenCeiling:
		return raise(runs.TokenCeiling, fmt.Sprintf("the token budget of %d %s (%d spent)", c.Tokens, noRoom, spent.Tokens))
	case which == unpricedCeiling:
		return raise(runs.TokenCeiling, fmt.Sprintf("the token budget of %d for models with no known price %s (%d spent)", c.Unpriced, noRoom, spent.Unpriced))
	case c.Assume && spent.Assumed > 0:
		return raise(runs.CostCeiling, fmt.Sprintf("the cost budget of $%g %s ($%.4f counted, at an assumed price where none is known)", c.Dollars, noRoom, c.count(which, spent)))
	}
	return raise(runs.CostCeiling, fmt.Sprintf("the cost budget of $%g %s ($%.4f spent)", c.Dollars, noRoom, spent.Dollars))
}

func raise(ceiling, text string) runs.Reason {
	return runs.Reason{Text: text, Remedy: runs.RaiseCeiling, Ceiling: ceiling}
}
