package agent_test

import (
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
)

func TestAChangeThatBeganBeforeACrashIsNotMadeAgain(t *testing.T) {
	for lastEvent, want := range map[string]string{runs.EventToolCall: "outcome unknown", runs.EventToolResult: "Wrote"} {
		t.Run(lastEvent, func(t *testing.T) {
			f := newFixture(t, policy.Write)
			f.script(writeB, say("done"))
			f.wantAnswer("done")
			f.Write("b", "the user's")
			f.crashAfter(lastEvent)
			model := f.script(say("done again"))
			f.wantAnswer("done again")
			if told := model.told(); len(told) != 1 || !strings.Contains(told[0], want) || f.file("b") != "the user's" {
				t.Errorf("the model was told %q, and b holds %q", told, f.file("b"))
			}
		})
	}
}

func TestARefusedCallIsMadeOnceItIsAllowed(t *testing.T) {
	f := newFixture(t)
	f.script(writeB, readA, say("could not"))
	if outcome := f.wantAnswer("could not"); !slices.Equal(outcome.Refused, []string{policy.Write}) || f.file("b") != "" {
		t.Fatalf("b holds %q, and the outcome is %+v", f.file("b"), outcome)
	}
	f.allowed, f.task.Earlier = []string{policy.Write}, agent.Recover(f.events, nil, nil)
	model := f.script(say("done"))
	if outcome := f.wantAnswer("done"); len(outcome.Refused) > 0 || f.file("b") != "written" || len(model.told()) != 1 {
		t.Errorf("the model was told %q, b holds %q, and the outcome is %+v", model.told(), f.file("b"), outcome)
	}
}

func TestARewoundAgentAsksAgainOnlyIfAResultDiffers(t *testing.T) {
	for now, want := range map[string]string{"old": "the old answer", "new": "a new answer"} {
		t.Run(now, func(t *testing.T) {
			f := newFixture(t)
			f.Write("a", "old")
			f.script(readA, say("the old answer"))
			ended := runs.Event{Type: runs.EventAgentComplete, Body: f.wantAnswer("the old answer").Text}
			f.Write("a", now)
			f.task.Earlier = agent.Recover(append(f.events, ended), &runs.Step{Turn: 1}, nil)
			f.script(say("a new answer"))
			f.wantAnswer(want)
		})
	}
}
