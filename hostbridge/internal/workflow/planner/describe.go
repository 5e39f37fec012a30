package planner

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"odw-wasm/hostbridge/internal/sys/text"
)

// Describe puts a plan, less its script, into lines that are safe for a terminal.
func (p *Plan) Describe() []string {
	origin := map[Tier]string{
		Written: "a script that the model wrote for this task",
		Picked:  "the built-in " + p.Pattern + ", which the model picked because it wrote no script that works",
		Given:   "the built-in " + p.Pattern,
	}[p.Tier]
	var phases []string
	for _, phase := range p.Estimate.Phases {
		phases = append(phases, fmt.Sprintf("%s (%s)", cmp.Or(text.Line(phase.Title, 40), "Agents"), phase.Agents.format(humanize.Comma)))
	}
	lines := []string{
		"Plan:        " + text.Line(p.Name, 60) + ", " + origin,
		"Phases:      " + cmp.Or(strings.Join(phases, ", "), "none"),
		"Estimate:    " + p.Estimate.size(),
		"Permissions: " + p.Estimate.permissions(),
		"Planning:    " + p.Usage.String(),
	}
	for _, note := range p.Notes {
		lines = append(lines, "Note:        "+text.Line(note, 600))
	}
	return lines
}

// Question asks whether to run the plan. It stands alone, since a host may show nothing else.
func (p *Plan) Question() string {
	return fmt.Sprintf("Run %s (%s; permissions: %s)?", text.Line(p.Name, 60), p.Estimate.size(), p.Estimate.permissions())
}

func (e Estimate) size() string {
	cost := "unknown"
	if e.CostUSD != nil {
		cost = e.CostUSD.format(func(dollars float64) string { return fmt.Sprintf("$%.2f", dollars) })
	}
	size := fmt.Sprintf("%s agents, %s tokens, cost %s", e.Agents.format(humanize.Comma), e.Tokens.format(humanize.Comma), cost)
	if e.OpenEnded {
		size += ", or more"
	}
	return size
}

func (e Estimate) permissions() string {
	needed := cmp.Or(strings.Join(e.Permissions, ", "), "read only")
	if e.MayAsk {
		needed += ", but its agents may ask for more"
	}
	return needed
}

func (r Range[N]) format(number func(N) string) string {
	if low, high := number(r.Low), number(r.High); low != high {
		return low + " to " + high
	}
	return number(r.Low)
}
