package service_test

import (
	"context"
	"sync"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
)

// silentModel answers only when its request is cancelled.
type silentModel struct{}

func (silentModel) Complete(ctx context.Context, _ abi.Target, _ *provider.Request, _ func(provider.Delta)) (*provider.Reply, error) {
	<-ctx.Done()
	return nil, &provider.Error{Kind: provider.Cancelled}
}

func TestAHostsConcurrencyHoldsOnlyItsModelAndNeverLiftsTheUsers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for users, want := range map[int]int{0: 20, 2: 2, 30: 20} {
		started, err := u.service.Start(t.Context(), service.Request{
			Dir: u.Project, Options: runs.Options{Concurrency: users},
			Script: `await parallel(Array.from({ length: 40 }, (_, n) => () => agent("item " + n, { tools: [] })))`,
		}, service.Frontend{Model: &agent.HostModel{Name: "editor", Model: silentModel{}, Always: true, Concurrency: 20}})
		if err != nil {
			t.Fatal(err)
		}
		var running sync.WaitGroup
		running.Go(func() { started.Run(t.Context()) })
		run, err := u.service.Await(t.Context(), started.Snapshot().ID, func(run *runs.Run) bool { return run.Pace != nil && run.Agents.Running >= want })
		started.Abort(runs.Cancelled, runs.Reason{})
		if running.Wait(); err != nil || run.Pace[0].Level != want || run.Options.Concurrency != users {
			t.Errorf("with %d from the user: the pace is %v, and the stored option %d; %v", users, run.Pace, run.Options.Concurrency, err)
		}
	}
}
