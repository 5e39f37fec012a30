package display

import (
	"fmt"

	"odw-wasm/hostbridge/internal/runs"
)

// Outlook tells of a rehearsal's forecast, and of the flags that a real run would need.
func Outlook(run *runs.Run) (lines []string) {
	if run.Forecast == nil || !run.Options.DryRun {
		return nil
	}
	lines = []string{"Forecast for a real run: " + run.Forecast.String()}
	for _, ceiling := range run.Limits.Ceilings(run.Forecast.Needs) {
		if ceiling.Needed > 0 {
			lines = append(lines, fmt.Sprintf("That passes its %s of %s; give it %s %s", ceiling.Name, ceiling.Amount(ceiling.Now), ceiling.Flag, ceiling.Figure()))
		}
	}
	return lines
}
