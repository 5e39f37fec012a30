package agent

import (
	"context"
	"slices"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
)

// BackendTool stands in an observation for an agent backend, which may have read anything.
const BackendTool = "backend"

// runWatched runs a job on a backend, whose own tools the record cannot see. It notes the project that the
// backend starts from and, once the backend has leave to change anything, what changes until it ends.
func (a *agent) runWatched(ctx context.Context, runner backend.Backend, target abi.Target, job backend.Job) (outcome backend.Outcome, err error) {
	recorder, isProgram := a.Place.Tools.Recorder, runner.Traits().NeedsShell
	if a.isProbe || job.Tools != nil && len(job.Tools) == 0 && !isProgram {
		return runner.Run(ctx, target, job)
	}
	saw, err := recorder.Snapshot(ctx)
	if err != nil {
		return outcome, &provider.Error{Kind: provider.Invalid, Message: "the project could not be read: " + err.Error()}
	}
	saw.Tool = BackendTool
	a.Record(runs.Event{Type: runs.EventBackend, Detail: runs.Detail{Saw: &saw}})

	var watching sync.Once
	stop := func() error { return nil }
	watch := func(permission string) {
		if permission != policy.Web {
			watching.Do(func() {
				if _, begun, err := recorder.Watch(ctx); err == nil {
					stop = begun
				}
			})
		}
	}
	for _, permission := range job.Allowed {
		watch(permission)
	}
	if isProgram && !slices.Contains(job.Allowed, policy.Shell) {
		watch(policy.Shell) // it has been allowed once
	}
	allow := job.Allow
	job.Allow = func(ctx context.Context, permission, action string) (bool, error) {
		granted, err := allow(ctx, permission, action)
		if granted {
			watch(permission)
		}
		return granted, err
	}
	outcome, err = runner.Run(ctx, target, job)
	watching.Do(func() {}) // a late answer must not begin a watch
	if failed := stop(); failed != nil {
		a.Warn("what an agent backend changed could not be recorded: " + failed.Error())
	}
	return outcome, err
}
