package runs

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Limits are a run's ceilings.
type Limits struct {
	MaxAgents  int     `json:"maxAgents,omitempty"`
	MaxTokens  int64   `json:"maxTokens,omitempty"`
	MaxCostUSD float64 `json:"maxCostUSD,omitempty"`
	// MaxUnpricedTokens counts only the tokens of models with no known price. It holds where the user set no MaxTokens.
	MaxUnpricedTokens int64 `json:"maxUnpricedTokens,omitempty"`
	// MaxReplans counts the calls of replan() in the whole run, and MaxReplanDepth how deep they nest.
	MaxReplans     int `json:"maxReplans,omitempty"`
	MaxReplanDepth int `json:"maxReplanDepth,omitempty"`
}

// The keys of the ceilings.
const (
	AgentCeiling = "maxAgents"
	TokenCeiling = "maxTokens"
	CostCeiling  = "maxCostUSD"
)

// Ceiling is a limit that pauses a run.
type Ceiling struct {
	// Key is its field in a run's limits.
	Key string `json:"key"`
	// Name is how a person knows it.
	Name string `json:"name"`
	// Now is the limit in force, and Needed what a resume should raise it to.
	Now    float64 `json:"now"`
	Needed float64 `json:"needed"`
	// Flag sets it on the command line.
	Flag string `json:"-"`
}

// Figure is the needed value as it is typed.
func (c Ceiling) Figure() string { return strconv.FormatFloat(c.Needed, 'f', -1, 64) }

// Ceilings pairs each limit in force with the one that is needed. One flag sets both of those on tokens.
func (l Limits) Ceilings(needed Limits) []Ceiling {
	tokens := func(limits Limits) float64 { return float64(max(limits.MaxTokens, limits.MaxUnpricedTokens)) }
	return []Ceiling{
		{AgentCeiling, "agent limit", float64(l.MaxAgents), float64(needed.MaxAgents), "--max-agents"},
		{TokenCeiling, "token limit", tokens(l), tokens(needed), "--max-tokens"},
		{CostCeiling, "cost limit", l.MaxCostUSD, needed.MaxCostUSD, "--max-cost"},
	}
}

// Raises words the limits in force that a run would pass, and what each would be raised to.
func (l Limits) Raises(needed Limits) (passed, raised string) {
	var from, to []string
	for _, ceiling := range l.Ceilings(needed) {
		if ceiling.Needed > 0 {
			from, to = append(from, "its "+ceiling.Name+" of "+ceiling.Amount(ceiling.Now)), append(to, "the "+ceiling.Name+" to "+ceiling.Amount(ceiling.Needed))
		}
	}
	return strings.Join(from, " and "), strings.Join(to, " and ")
}

// Amount words a figure of this ceiling.
func (c Ceiling) Amount(figure float64) string {
	if c.Key == CostCeiling {
		return fmt.Sprintf("$%.2f", figure)
	}
	return humanize.Comma(int64(figure))
}

// Budget words the ceilings on what a run may spend.
func (l Limits) Budget() string {
	var most []string
	if l.MaxTokens > 0 {
		most = append(most, humanize.Comma(l.MaxTokens)+" tokens")
	}
	if l.MaxCostUSD > 0 {
		most = append(most, fmt.Sprintf("$%.2f", l.MaxCostUSD))
	}
	if l.MaxUnpricedTokens > 0 {
		most = append(most, humanize.Comma(l.MaxUnpricedTokens)+" tokens where the price is unknown")
	}
	if most == nil {
		return "with no limit on its spending"
	}
	return "at most " + strings.Join(most, " and ")
}

// CeilingOf returns the ceiling that has a key, without its figures.
func CeilingOf(key string) Ceiling {
	for _, ceiling := range (Limits{}).Ceilings(Limits{}) {
		if ceiling.Key == key {
			return ceiling
		}
	}
	return Ceiling{}
}
