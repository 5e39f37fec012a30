package engine_test

import (
	"context"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/test/hosttest"
)

type runnerFunc func(backend.Job) backend.Outcome

func (runnerFunc) Traits() backend.Traits {
	return backend.Traits{ReportsCost: true, TakesSettings: true}
}

func (f runnerFunc) Run(_ context.Context, _ abi.Target, job backend.Job) (backend.Outcome, error) {
	return f(job), nil
}

func TestWhatAnAgentBackendHasUsedSoFarWouldSurviveACrash(t *testing.T) {
	r := newRig(t, echo)
	svc := &service.Service{Home: r.Home, Module: hosttest.Module()}
	defer svc.Close()
	db, err := store.Open(r.Home)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var run *runs.Run
	var held int64
	stored := make(chan struct{}, 1)
	host := service.Frontend{Model: &agent.HostModel{Name: "Host", Always: true, Backend: runnerFunc(func(job backend.Job) backend.Outcome {
		used := provider.Usage{Input: 400_000}
		job.Spent(used, 0)
		job.Started(0) // an event that is stored after the report
		<-stored
		if history, err := db.History(run, false); err == nil {
			held = history.Calls[0].Held.Tokens()
		}
		return backend.Outcome{Text: "done", Usage: used}
	})}}
	host.Events = func(events []runs.Event) {
		if events[len(events)-1].Type == runs.EventProcess {
			stored <- struct{}{}
		}
	}
	started, err := svc.Start(t.Context(), service.Request{Script: meta + `return agent("a")`, Dir: r.Project}, host)
	if err != nil {
		t.Fatal(err)
	}
	run = started.Snapshot()
	if ended := started.Run(t.Context()); held != 400_000 || ended.Usage.Input != 400_000 {
		t.Errorf("the journal held %d tokens while the agent worked, and %d at the end", held, ended.Usage.Input)
	}
}
