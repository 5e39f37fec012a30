package display_test

import (
	"testing"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
)

func TestEachVoiceNamesItsOwnControls(t *testing.T) {
	t.Parallel()
	raise := runs.Reason{Text: "npx --yes deno --allow web", Remedy: runs.RaiseCeiling, Ceiling: runs.CostCeiling}
	for _, c := range [][2]string{
		{raise.Error(), raise.Text + "; raise --max-cost"},
		{display.MCP.Say(raise), raise.Text + "; raise maxCostUSD"},
		{display.EditorTool.Say(raise), raise.Text + "; raise maxCostUSD"},
		{display.API.Say(raise), raise.Text + "; raise budget.maxCostUSD"},
		{display.Window.Say(raise), raise.Text + "; raise the cost limit"},
		{
			display.Window.Say(runs.Reason{Text: "it needs", Remedy: runs.AllowAhead, Permissions: []string{"git", "shell", "write"}}),
			"it needs the git, shell and write permissions, which the user is asked for",
		},
		{
			display.Window.Say(runs.Reason{Text: "it may reach", Remedy: runs.WatchCeiling, Ceiling: runs.AgentCeiling}),
			"it may reach its agent limit, and then pauses until that is raised",
		},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestASentenceOfFormat1IsShownAsItIs(t *testing.T) {
	t.Parallel()
	const stored = "the run has reached its limit of 2 agents; raise --max-agents"
	if got := display.MCP.Run(&runs.Run{Error: stored}).Error; got != stored {
		t.Errorf("got %q", got)
	}
}
