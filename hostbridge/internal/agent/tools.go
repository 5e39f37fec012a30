package agent

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools"
)

// Workspace is the folder that an agent works in, with the tools and permissions that it has there.
type Workspace struct {
	// Tools.Root is the folder.
	Tools tools.Config
	// Isolated says that it is a worktree of the agent's own, and HoldsHome that it holds the user's whole home.
	Isolated, HoldsHome bool
	// Allow asks the user for a permission, whatever the policy says, and Allowed lists those granted for the whole run.
	Allow   func(context.Context, tools.Request) (bool, error)
	Allowed func() []string
	// MayHaveWritten, if set, says whether a file in the folder or in the project may be the run's own work.
	MayHaveWritten func(path string) bool
}

// CheckAccess says whether tools may be used here at all. If not, the result says why.
func (w Workspace) CheckAccess(ctx context.Context) (refusal tools.Result, ok bool, err error) {
	if !w.HoldsHome {
		return refusal, true, nil
	}
	ok, err = w.Allow(ctx, tools.Request{Permission: policy.Home, Action: "let agents read everything under " + w.Tools.Root})
	return tools.Result{Failed: true, Refused: policy.Home, Text: "Refused: the project holds the user's whole home folder, which needs the home permission."}, ok, err
}

const (
	readsAtOnce    = 8
	outcomeUnknown = "The run was interrupted while this was running: outcome unknown. It was not run again. Check what it did before you repeat it."
)

// runTools answers the last turn's calls that have no result, in order. Reads that stand together run together.
func (a *agent) runTools() error {
	if len(a.turns) == 0 {
		return nil
	}
	turn := &a.turns[len(a.turns)-1]
	a.seen.MarkSent()
	for _, earlier := range turn.results {
		a.seen.Add(earlier.saw)
	}
	var reads []int
	for i, call := range turn.calls {
		switch {
		case turn.results[i].done:
		case turn.results[i].started:
			a.report(i, tools.Result{Text: outcomeUnknown, Failed: true, Wrote: true, Lasting: true})
		case a.toolSet().ReadOnly(call.Name, call.Arguments):
			reads = append(reads, i)
		default:
			if err := a.read(reads); err != nil {
				return err
			}
			if err := a.change(i); err != nil {
				return err
			}
			reads = nil
		}
	}
	return a.read(reads)
}

func (a *agent) read(indexes []int) error {
	results := make([]tools.Result, len(indexes))
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for n, i := range indexes {
		group.Go(func() (err error) {
			results[n], err = a.callTool(a.call(i))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for n, i := range indexes {
		a.report(i, results[n])
	}
	return nil
}

// change runs a call with side effects.
func (a *agent) change(i int) error {
	if a.scheduling.Err() != nil {
		return context.Cause(a.scheduling)
	}
	a.changing = &i
	result, err := a.callTool(a.call(i))
	a.changing = nil
	switch {
	case err == nil:
		a.report(i, result)
	case result.Wrote: // it was cut short, and its outcome stays unknown
		a.outcome.Wrote = true
	default:
		a.withdraw(i)
	}
	return err
}

// announce has the journal know of a change before it begins, so that a crash never leads to a second run.
func (a *agent) announce(i int) error {
	lasting := a.Workspace.Tools.Lasting(a.call(i).Name, a.call(i).Arguments)
	return a.note(i, runs.Event{Type: runs.EventToolCall, Detail: runs.Detail{Lasting: lasting}}).Wait()
}

// withdraw records that an announced change has not begun.
func (a *agent) withdraw(i int) {
	if a.turns[len(a.turns)-1].results[i].started {
		a.note(i, runs.Event{Type: runs.EventToolResult, Detail: runs.Detail{Withdrawn: true}})
	}
}

// permit asks for a tool's permission. Tools ask before they act, so a change is withdrawn while its question is open.
func (a *agent) permit(ctx context.Context, request tools.Request) (bool, error) {
	allow := a.Workspace.Tools.Allow
	if a.changing == nil || slices.Contains(a.Workspace.Allowed(), request.Permission) {
		return allow(ctx, request)
	}
	a.withdraw(*a.changing)
	if granted, err := allow(ctx, request); !granted || err != nil {
		return false, err
	}
	return true, a.announce(*a.changing)
}

func (a *agent) toolSet() *tools.Set { return a.Workspace.Tools.Set }

func (a *agent) call(i int) provider.Part { return a.turns[len(a.turns)-1].calls[i] }

func (a *agent) hasTool(name string) bool {
	name, _ = a.toolSet().Canonical(name)
	return a.hasServerTool(name) || slices.ContainsFunc(a.Tools, func(tool provider.Tool) bool { return tool.Name == name })
}

func (a *agent) callTool(call provider.Part) (tools.Result, error) {
	name, _ := a.toolSet().Canonical(call.Name)
	if !a.hasTool(name) {
		return tools.Result{Text: fmt.Sprintf("You have no tool named %q.", call.Name), Failed: true}, nil
	}
	if a.ReadOnly && name == "git" && a.changing != nil {
		return tools.Result{Text: "You may only read with git.", Failed: true}, nil
	}
	if result, ok, err := a.Workspace.CheckAccess(a.ctx); !ok {
		return result, err
	}
	if refusal, repeats := a.Earlier.repeatsOutdated(a.toolSet(), a.turns, call); repeats {
		return tools.Result{Text: refusal, Failed: true}, nil
	}
	release, err := a.awaitSlot(name)
	if err != nil {
		return tools.Result{}, err
	}
	defer release()
	if a.changing != nil {
		if err := a.announce(*a.changing); err != nil {
			return tools.Result{}, err
		}
	}
	return a.executor.Call(a.ctx, name, call.Arguments)
}

func (a *agent) report(i int, result tools.Result) {
	a.meetFolders(i, &result)
	event := runs.Event{Type: runs.EventToolResult, Detail: runs.Detail{Wrote: result.Wrote, Lasting: result.Lasting, Saw: result.Saw}, Body: result.Text}
	event.Note, event.Found, event.Images = result.Fault, result.Found, result.Images
	a.outcome.Wrote = a.outcome.Wrote || result.Wrote
	if result.Shortfall != "" && result.Saw != nil && result.Saw.Snapshot != "" {
		a.Warn("a command ran, but " + result.Shortfall)
	}
	if result.Failed {
		event.Code = codeFailed
	}
	if result.Refused != "" {
		event.Refused = []string{result.Refused}
	}
	a.note(i, event)
}

// note records an event about the last turn's call at i.
func (a *agent) note(i int, event runs.Event) *store.Commit {
	event.Index, event.Label, event.Message = i, a.call(i).Name, text.Line(a.call(i).Arguments, 200)
	a.turns = apply(a.turns, event)
	return a.record(event)
}
