package engine

import (
	"context"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/record"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

// readOnly returns a workspace in the project that changes and records nothing.
func (e *Engine) readOnly() agent.Workspace { return e.workspace(nil, e.job.Run.Dir, true) }

// workspace returns the tools and permissions for work in a folder. It is a call's, or for nil the engine's own, which records nothing.
func (e *Engine) workspace(c *call, dir string, rehearse bool) agent.Workspace {
	ask := func(ctx context.Context, request tools.Request) (bool, error) {
		return e.approvals.allow(ctx, c, request)
	}
	allow := func(ctx context.Context, request tools.Request) (bool, error) {
		if !e.permits(request.Permission) {
			return false, nil
		}
		return ask(ctx, request)
	}
	workspace := agent.Workspace{
		HoldsHome: e.holdsHome, Allow: ask, Allowed: e.approvals.allowed,
		MayHaveWritten: func(path string) bool { return e.record.MayHaveWritten(dir, path) },
		Tools: tools.Config{
			Root: dir, Set: e.job.Tools, Policy: e.job.Policy, Safety: e.safety(), SecretVariables: e.job.SecretVariables, Private: []string{string(e.job.Library.Home)},
			Allow: allow, Granted: e.granted, Started: e.noteProcess, Rehearse: rehearse, Chunks: &e.texts, Tracked: &e.tracked,
			Sandbox: e.sandbox, Warn: e.warn, Servers: e.servers, Album: &e.album,
		},
	}
	if c != nil && !rehearse {
		workspace.Tools.Recorder, workspace.Tools.Snapshots = e.record.For(c.number, nil), e.mayChange
	}
	if c != nil {
		workspace.Tools.Seen = &e.seen
	}
	return workspace
}

// noteProcess journals a child process, so that a resume can end it.
func (e *Engine) noteProcess(pid int) {
	e.job.Journal.Append(runs.Event{Type: runs.EventProcess, Detail: runs.Detail{Key: proc.Identify(pid)}})
}

// permits says whether the policy lets our own tools have a permission.
func (e *Engine) permits(permission policy.Permission) bool {
	return e.job.Policy.PermitsTools(permission)
}

// granted says whether the run has a permission without asking.
func (e *Engine) granted(permission policy.Permission) bool {
	granted, _ := e.approvals.lookUp(permission)
	return granted && e.permits(permission)
}

// safety is the config's settings for tools, less what the approvals and the policy decide.
func (e *Engine) safety() abi.Safety {
	safety := e.job.Config.Safety
	if safety.Allow = nil; !e.permits(policy.Shell) {
		safety.AllowTestCommands = nil
	}
	return safety
}

// openProject returns a folder under the run's rules on files.
func (e *Engine) openProject(dir string) (*files.Project, error) {
	project, err := e.workspace(nil, dir, true).Tools.Project()
	if err == nil {
		project.Listings = &e.listings
	}
	return project, err
}

// prepareCommands sets up the sandbox, which does nothing before the first command, and tells agents of the test commands.
func (e *Engine) prepareCommands() {
	safety := e.safety()
	e.job.Tools = e.job.Tools.WithTestCommands(safety.AllowTestCommands)
	e.sandbox = sandbox.New(sandbox.Config{
		Run: e.job.Run.ID, Project: e.job.Run.Dir, Home: e.job.Library.Home, Read: safety.Sandbox.Read, Write: safety.Sandbox.Write,
		Policy: e.job.Policy, AllowSecretFiles: safety.AllowSecretFiles, Open: e.openProject,
	})
}

// openRecord reads what the run has changed so far.
func (e *Engine) openRecord() {
	frontend := &e.job.Frontend
	e.mayChange = len(e.approvals.allowed()) > 0 || frontend.Ask != nil || frontend.Wait || len(e.job.Config.Safety.AllowTestCommands) > 0
	var events []runs.Event
	if e.job.History != nil {
		events = e.job.History.Changes
	}
	e.record = record.Open(record.Config{
		Sizes: e.job.Library.Home.Path("cache", "blob-sizes"),
		Run:   e.job.Run, Store: e.job.Store, Journal: e.job.Journal, Cache: &e.texts, Changed: func() { e.changed.Store(true) },
		Project: e.openProject,
		Writable: func(name string) bool {
			return e.permits(policy.Write) && e.job.Policy.Writes(name)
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
