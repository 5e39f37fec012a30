package agent_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
)

var (
	readA  = use("read_file", `{"path":"a"}`)
	writeB = use("write_file", `{"path":"b","content":"written"}`)
	schema = json.RawMessage(`{"n":"integer"}`)
)

func TestTheLoopRunsToolsAndJournalsAChangeBeforeItsResult(t *testing.T) {
	f := newFixture(t, policy.Write)
	f.Write("a", "the text of a")
	model := f.script(readA, writeB, say("done"))
	outcome := f.wantAnswer("done")
	if told := model.told(); len(told) != 2 || !strings.Contains(told[0], "the text of a") || !outcome.Wrote || f.file("b") != "written" {
		t.Errorf("the model was told %q, b holds %q, and the outcome is %+v", told, f.file("b"), outcome)
	}
	var types []string
	for _, event := range f.events {
		types = append(types, event.Type)
	}
	if want := []string{
		runs.EventRequest, runs.EventReply, runs.EventToolResult,
		runs.EventRequest, runs.EventReply, runs.EventToolCall, runs.EventToolResult,
		runs.EventRequest,
	}; !slices.Equal(types, want) {
		t.Errorf("the events are %q, want %q", types, want)
	}
}

func TestAnAgentAtItsLimitOfTurnsMustAnswer(t *testing.T) {
	f := newFixture(t)
	f.task.MaxTurns = 2
	model := f.script(readA, readA, say("so far"))
	if outcome := f.wantAnswer("so far"); outcome.Shortfall == "" || model.requests[1].NoToolCalls || !model.requests[2].NoToolCalls {
		t.Errorf("only the third request should forbid tools, and the outcome %+v should have a shortfall", outcome)
	}
	f.script(readA, readA, readA)
	f.wantFailure(agent.CodeTurnLimit)
}

func TestAReplyThatMissesTheSchemaIsCorrectedAndTheSecondLosesTheTools(t *testing.T) {
	f := newFixture(t)
	f.task.Schema = schema
	model := f.script(say("prose"), say(`{"n":"one"}`), say(`{"n":1}`))
	outcome := f.wantAnswer(`{"n":1}`)
	if told := model.told(); !outcome.IsJSON || len(told) != 2 || !strings.Contains(told[1], "integer") {
		t.Errorf("the model was told %q, and the outcome is %+v", told, outcome)
	}
	if model.requests[1].NoToolCalls || !model.requests[2].NoToolCalls {
		t.Error("only the third request should forbid tools")
	}
}

func TestASchemaGetsFiveTriesEvenAcrossACrash(t *testing.T) {
	f := newFixture(t)
	f.task.Schema = schema
	prose := slices.Repeat([]any{say("prose")}, 6)
	first := f.script(prose...)
	f.wantFailure(agent.CodeSchemaMismatch)
	f.crashAfter(runs.EventCorrection)
	second := f.script(prose...)
	f.wantFailure(agent.CodeSchemaMismatch)
	if len(first.requests) != 5 || len(second.requests) != 1 {
		t.Errorf("%d requests were made, and %d after a crash before the last", len(first.requests), len(second.requests))
	}
}

func TestABadSchemaCostsNoRequest(t *testing.T) {
	f := newFixture(t)
	f.task.Schema = json.RawMessage(`{"n":"no such type"}`)
	f.script()
	f.wantFailure(agent.CodeBadSchema)
}

func TestTheFallbackTakesOverOnlyWhatAnotherModelCanSafelyDo(t *testing.T) {
	for name, c := range map[string]struct {
		kind      provider.ErrorKind
		wrote     bool
		fallsBack bool
	}{
		"the model is down":         {kind: provider.Transient, fallsBack: true},
		"the model is rate limited": {kind: provider.RateLimited, fallsBack: true},
		"the request is at fault":   {kind: provider.Invalid},
		"files may have changed":    {kind: provider.Transient, wrote: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.backend.failures, f.backend.outcome.Wrote = map[string]error{"fake/first": &provider.Error{Kind: c.kind}}, c.wrote
			want := []string{"fake/first"}
			if c.fallsBack {
				want = append(want, f.wantAnswer("fake/second").Text)
			} else {
				f.wantFailure(string(c.kind))
			}
			if !slices.Equal(f.backend.targets, want) {
				t.Errorf("%q were asked, want %q", f.backend.targets, want)
			}
		})
	}
}

func TestABackendRunsUnderRulesOnFilesOnlyIfItEnforcesThem(t *testing.T) {
	for _, enforces := range []string{"", "Another", "Editor"} {
		t.Run("it enforces "+enforces, func(t *testing.T) {
			f := newFixture(t)
			f.backend.traits.Enforces = enforces
			f.runtime.Policy.Limits = []policy.Limit{{Host: "Editor", Files: []policy.Rule{{Written: "*.secret", Access: policy.NoAccess}}}}
			if enforces == "Editor" {
				f.wantAnswer("fake/first")
				return
			}
			_, err := f.run()
			if _, paused := errors.AsType[*agent.Pause](err); !paused || !strings.Contains(err.Error(), "*.secret") || len(f.backend.jobs) > 0 {
				t.Errorf("%d jobs ran, and the error is %#v", len(f.backend.jobs), err)
			}
		})
	}
}

func TestABackendGetsNoPermissionThatThePolicyDenies(t *testing.T) {
	f := newFixture(t, policy.Shell, policy.Write)
	f.runtime.Policy.Limits = []policy.Limit{{Host: "Editor", Denied: []string{policy.Write}}}
	f.wantAnswer("fake/first")
	job := f.backend.jobs[0]
	if granted, _ := job.Allow(t.Context(), policy.Write, "edit"); granted || !slices.Equal(job.Allowed, []string{policy.Shell}) {
		t.Errorf("the job has %q, and asking for more gives %t", job.Allowed, granted)
	}
}
