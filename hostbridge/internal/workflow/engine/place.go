package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/record"
)

// place returns the tools and terms for work in a folder. It is a call's, or for nil the engine's own, which records nothing.
func (e *Engine) place(c *call, dir string, rehearse bool) agent.Place {
	started := func(pid int) {
		e.job.Journal.Append(runs.Event{Type: runs.EventProcess, Detail: runs.Detail{Key: proc.Identify(pid)}})
	}
	host, safety := &e.job.Host, e.job.Config.Safety
	safety.Allow = nil // approvals knows these, and what a sandbox takes from them
	if slices.Contains(host.Withheld, string(tools.Shell)) {
		safety.AllowTestCommands = nil
	}
	ask := func(ctx context.Context, request tools.Request) (bool, error) {
		return e.approvals.allow(ctx, c, request)
	}
	allow := func(ctx context.Context, request tools.Request) (bool, error) {
		if !e.permits(request.Permission) {
			return false, nil
		}
		return ask(ctx, request)
	}
	granted := func(permission tools.Permission) bool {
		granted, _ := e.approvals.lookUp(string(permission))
		return granted && e.permits(permission)
	}
	place := agent.Place{
		Dir: dir, Broad: e.broad, Allow: ask, Allowed: e.approvals.allowed, Started: started,
		Sandbox: host.Sandbox, Profile: host.Profile, Withheld: host.Withheld,
		Tools: tools.Config{
			Root: dir, Safety: safety, Denied: host.Denied, SecretVariables: e.job.SecretVariables, Private: []string{string(e.job.Library.Home)},
			Allow: allow, Granted: granted, Started: started, Rehearse: rehearse, Chunks: &e.spool, Tracked: &e.tracked,
			ReadOnly: func(name string) bool { return !host.Profile.Writes(filepath.Join(dir, name)) },
		},
	}
	if c != nil && !rehearse {
		place.Tools.Recorder, place.Tools.Snapshots = e.record.For(c.number, nil), e.mayChange
	}
	if c != nil {
		place.Tools.Sight = &e.sight
	}
	return place
}

// permits says whether the host's rules let our own tools have a permission.
func (e *Engine) permits(permission tools.Permission) bool {
	return !slices.Contains(e.job.Host.Withheld, string(permission)) && e.job.Host.Sandbox.Permits(string(permission), false)
}

// openRecord reads what the run has changed so far.
func (e *Engine) openRecord() {
	host := &e.job.Host
	e.mayChange = len(e.approvals.allowed()) > 0 || host.Ask != nil || host.Wait || len(e.job.Config.Safety.AllowTestCommands) > 0
	var events []runs.Event
	if e.job.History != nil {
		events = e.job.History.Changes
	}
	e.record = record.Open(record.Config{
		Run: e.job.Run, Store: e.job.Store, Journal: e.job.Journal, Spool: &e.spool, Changed: func() { e.changed.Store(true) },
		Project: func(dir string) (*files.Project, error) { return e.place(nil, dir, true).Tools.Project() },
		Writable: func(name string) bool {
			return e.permits(tools.Write) && host.Profile.Writes(filepath.Join(e.job.Run.Dir, name))
		},
	}, events)
	e.changed.Store(len(events) > 0)
}

// listChanges brings the run's list of changed files up to date.
func (e *Engine) listChanges() {
	if e.changed.Swap(false) {
		list := e.record.List()
		e.progress.update(func(run *runs.Run) { run.Changes = list })
	}
}

// HoldsHome says whether a folder is the user's home, or one above it.
func HoldsHome(dir string) bool {
	if filepath.Dir(dir) == dir {
		return true
	}
	user, err := os.UserHomeDir()
	if err == nil {
		user, err = filepath.EvalSymlinks(user)
	}
	return err == nil && paths.Holds(dir, user)
}
