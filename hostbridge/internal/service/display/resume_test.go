package display_test

import (
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
)

func TestTheWayToResumeGivesAllThatTheRunStoppedFor(t *testing.T) {
	t.Parallel()
	const resume = "Resume with: odw-wasm resume "
	for want, run := range map[string]runs.Run{
		resume + "a --max-tokens 20000000 --max-cost 4.5 --json": {ID: "a", Status: runs.Paused, Needs: runs.Limits{MaxTokens: 2e7, MaxCostUSD: 4.5}},
		resume + "b --max-tokens 7 --json":                       {ID: "b", Status: runs.Paused, Needs: runs.Limits{MaxUnpricedTokens: 7}},
		resume + "c --max-agents 6 --json":                       {ID: "c", Status: runs.Paused, Needs: runs.Limits{MaxAgents: 6}},
		resume + "d --allow shell,write --json":                  {ID: "d", Status: runs.Partial, Refused: []string{"shell", "write"}},
		resume + "e --json":                                      {ID: "e", Status: runs.Paused, Error: "the script says: raise --max-agents; resume with --yes"},
		"":                                                       {ID: "f", Status: runs.Failed, BadArgs: true},
	} {
		if got := strings.Join(display.Next(&run, "--json"), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAnActiveRunWaits(t *testing.T) {
	t.Parallel()
	run := &runs.Run{Status: runs.Running, WaitingFor: "mock to come back"}
	for _, lines := range [][]string{display.Reasons(run), display.Remarks(run)} {
		if len(lines) != 1 || !strings.HasSuffix(lines[0], "waiting for mock to come back") {
			t.Errorf("got %q", lines)
		}
	}
	if run.Status = runs.Interrupted; display.Waiting(run) != "" {
		t.Error("an interrupted run still waits")
	}
}
