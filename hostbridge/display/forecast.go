package display

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"odw-wasm/hostbridge/store"
)

// Forecast is what a run is expected to take.
func Forecast(f *store.Forecast) string {
	cost := "at an unknown cost"
	if f.CostUSD != nil {
		cost = fmt.Sprintf("$%.2f", *f.CostUSD)
	}
	line := fmt.Sprintf("about %s agents, %s tokens, %s", humanize.Comma(int64(f.Agents)), humanize.Comma(f.Tokens), cost)
	if f.OpenEnded {
		line += ", or more"
	}
	return line
}

// Raises words the limits in force that a run would pass, and what each would be raised to.
func Raises(now, needed store.Limits) (passed, raised string) {
	var from, to []string
	for _, ceiling := range ceilings(now, needed) {
		if ceiling.Needed > 0 {
			from, to = append(from, "its "+ceiling.Name+" of "+ceiling.amount(ceiling.Now)), append(to, "the "+ceiling.Name+" to "+ceiling.amount(ceiling.Needed))
		}
	}
	return strings.Join(from, " and "), strings.Join(to, " and ")
}

func (c Ceiling) amount(figure float64) string {
	if c.Key == "maxCostUSD" {
		return fmt.Sprintf("$%.2f", figure)
	}
	return humanize.Comma(int64(figure))
}

// Budget words the ceilings on what a run may spend.
func Budget(limits store.Limits) string {
	var most []string
	if limits.MaxTokens > 0 {
		most = append(most, humanize.Comma(limits.MaxTokens)+" tokens")
	}
	if limits.MaxCostUSD > 0 {
		most = append(most, fmt.Sprintf("$%.2f", limits.MaxCostUSD))
	}
	if limits.MaxUnpricedTokens > 0 {
		most = append(most, humanize.Comma(limits.MaxUnpricedTokens)+" tokens where the price is unknown")
	}
	if most == nil {
		return "with no limit on its spending"
	}
	return "at most " + strings.Join(most, " and ")
}

// Outlook tells of a rehearsal's forecast, and of the flags that a real run would need.
func Outlook(run *store.Run) (lines []string) {
	if run.Forecast == nil || !run.Options.DryRun {
		return nil
	}
	lines = []string{"Forecast for a real run: " + Forecast(run.Forecast)}
	for _, ceiling := range ceilings(run.Limits, run.Forecast.Needs) {
		if ceiling.Needed > 0 {
			lines = append(lines, fmt.Sprintf("That passes its %s of %s; give it %s %s", ceiling.Name, ceiling.amount(ceiling.Now), ceiling.flag, ceiling.Figure()))
		}
	}
	return lines
}
