package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/agent"
	"odw-wasm/hostbridge/backend"
	"odw-wasm/hostbridge/paths"
	"odw-wasm/hostbridge/proc"
	"odw-wasm/hostbridge/store"
	"odw-wasm/hostbridge/text"
	"odw-wasm/hostbridge/tools"
	"odw-wasm/hostbridge/worktree"
)

// runAgent does one live agent call and journals how it ended.
func (e *Engine) runAgent(c *call) store.Event {
	if e.gate.Err() != nil {
		return store.Event{Type: store.EventAgentHalted}
	}
	label := cmp.Or(c.Label, text.Line(c.Text, 48))
	start := &store.Event{Type: store.EventAgentStart, Call: c.number, Detail: store.Detail{Key: c.key, Label: label, Phase: c.Phase}, Body: c.Text}
	task := agent.Task{Spec: c.spec.Spec, Prompt: c.Text, Label: label, Seed: crc32.ChecksumIEEE([]byte(c.key)), Round: c.round, Place: e.placeAt(e.job.Run.Dir)}
	// The start shares a row with the first request, which most agents have only one of.
	task.Record = func(event store.Event) *store.Commit {
		event.Call = c.number
		if event.Spent != nil {
			c.usage = c.usage.Plus(*event.Spent)
			e.progress.spend(c, *event.Spent)
			e.alert("budget", e.crew.Ledger.Used())
		}
		if first := start; first != nil {
			start, first.Index = nil, task.Earlier.Len()
			if event.Type != store.EventRequest {
				return e.job.Journal.Append(*first, event)
			}
			first.Model, first.Held = event.Model, event.Held
			event = *first
		}
		return e.job.Journal.Append(event)
	}

	e.progress.start(c)
	outcome, err := e.attempt(c, &task)
	end := store.Event{Detail: store.Detail{Label: label, Spent: outcome.Spent, Wrote: outcome.Wrote, Refused: outcome.Refused, Note: outcome.Note}}
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		end.Type, end.Code, end.Message = store.EventAgentFailed, failure.Code, failure.Message
	} else if err != nil {
		end.Type = store.EventAgentHalted
		e.stopFor(err)
	} else {
		end.Type, end.Body, end.IsJSON, end.Message = store.EventAgentComplete, outcome.Text, outcome.IsJSON, outcome.Shortfall
	}
	e.progress.end(c, end)
	if end.Type != store.EventAgentHalted || start == nil {
		task.Record(end)
	}
	return end
}

// attempt runs the agent, from where an earlier attempt left off and in its own worktree if it asks for one.
func (e *Engine) attempt(c *call, task *agent.Task) (outcome agent.Outcome, err error) {
	if c.spec.err != nil {
		return outcome, c.spec.err
	}
	if err := e.checkBackends(c.spec.Model); err != nil {
		return outcome, err
	}
	if past := c.past; past != nil {
		c.usage = past.Usage
		if !c.finished() {
			events, err := e.job.Store.EventsAt(e.job.Run, past.Seqs)
			if err != nil {
				return outcome, err
			}
			task.Earlier = agent.Recover(events, c.stale)
		}
	}
	if !c.spec.isolated || e.job.Run.Options.DryRun {
		return e.crew.Run(e.ctx, *task)
	}
	if e.job.Host.Profile.Narrows() {
		return outcome, &agent.Pause{Reason: "Codex's permission profile has rules on files, which would not cover their copies in a worktree; " +
			"resume with a script that has no isolation, or from a chat without those rules"}
	}
	trees, name := e.job.Library.Home.Path("worktrees"), fmt.Sprintf("%s-%d", e.job.Run.ID, c.number)
	tree, err := worktree.Open(e.ctx, trees, name)
	if err == nil {
		err = tree.Locate(e.ctx, e.job.Run.Dir)
	} else if errors.Is(err, os.ErrNotExist) {
		tree, err = worktree.Create(e.ctx, e.job.Run.Dir, trees, name, nil)
	}
	if err != nil {
		return outcome, cmp.Or[error](context.Cause(e.ctx), &agent.Failure{Code: agent.CodeBadOptions, Message: "isolation: " + err.Error()})
	}
	task.Place = e.placeAt(tree.Dir)
	task.Place.Isolated = true
	outcome, err = e.crew.Run(e.ctx, *task)
	tidying := context.WithoutCancel(e.ctx)
	branches, unpublished := tree.Publish(tidying)
	changed, unlisted := tree.Changed(tidying)
	untidy := errors.Join(unpublished, unlisted)
	if len(branches)+len(changed) > 0 {
		outcome.Note = fmt.Sprintf("%q left changes in the worktree %s", task.Label, tree.Dir)
		if len(branches) > 0 {
			outcome.Note += ", and commits on " + strings.Join(branches, ", ")
		}
		e.warn(outcome.Note)
	} else if untidy == nil {
		untidy = tree.Remove(tidying)
	}
	if untidy != nil {
		e.warn(fmt.Sprintf("the worktree %s could not be tidied: %v", tree.Dir, untidy))
	}
	return outcome, err
}

// checkBackends pauses the run before an agent could reach another program, which would read what the host's rules hide.
func (e *Engine) checkBackends(model string) error {
	if e.job.Host.Hidden == nil || e.job.Models == nil {
		return nil
	}
	names := []string{model}
	if e.job.Config.Models.Fallback != "" {
		names = append(names, "fallback")
	}
	for _, name := range names {
		route, _ := e.job.Models.Route(e.gate, name) // the agent reports a failure
		for _, target := range route.Targets {
			if backend.IsAgent(target.Adapter) && e.job.Host.Hidden() != "" {
				return &agent.Pause{Reason: fmt.Sprintf("OpenCode's rules keep this run from reading %s, and %s is a program that cannot be held to them; "+
					"resume it in OpenCode, or on a provider's API alone", e.job.Host.Hidden(), target.Slug)}
			}
		}
	}
	return nil
}

// stopFor ends the run over an error that is not one call's own.
func (e *Engine) stopFor(err error) {
	if pause, ok := errors.AsType[*agent.Pause](err); ok {
		e.Pause(pause.Reason)
	} else if e.gate.Err() == nil {
		e.Abort(store.Failed, err.Error())
	}
}

// runTool does one of the script's own tool calls.
func (e *Engine) runTool(c *call) {
	if e.gate.Err() != nil {
		return
	}
	label := c.Text + " " + text.Line(c.Options, 80)
	started := e.job.Journal.Append(store.Event{Type: store.EventStepStart, Call: c.number, Detail: store.Detail{Key: c.key, Label: label}, Body: c.Options})
	if !tools.ReadOnly(c.Text, c.Options) {
		if c.past != nil && c.past.Status == store.CallHalted {
			e.warn("the script's own call " + label + " never finished, so it runs again")
		}
		if started.Wait() != nil {
			return
		}
	}
	var arguments []json.RawMessage
	_ = json.Unmarshal([]byte(c.Options), &arguments) // the guest encoded an array
	place := e.placeAt(e.job.Run.Dir)
	result, admitted, err := place.Admit(e.ctx)
	if admitted {
		result, err = tools.New(place.Tools).CallPositional(e.ctx, c.Text, arguments)
	}
	var value []byte
	if err == nil {
		value, err = json.Marshal(result.Value)
	}
	if err != nil {
		e.stopFor(err)
		return
	}
	end := store.Event{Type: store.EventStepComplete, Call: c.number, Detail: store.Detail{IsJSON: true}, Body: string(value)}
	if result.Failed {
		end = store.Event{Type: store.EventStepFailed, Call: c.number, Detail: store.Detail{Code: "tool_failed", Message: c.Text + ": " + result.Text}}
	}
	if result.Refused != "" {
		end.Code, end.Refused = agent.CodeNotAllowed, []string{string(result.Refused)}
		e.progress.refuse(end.Refused)
	}
	if end.Note = result.Warning; end.Note != "" {
		e.warn(end.Note)
	}
	if result.Shortfall != "" {
		end.Message = result.Shortfall
		e.progress.fallShort(c, label, end.Message)
	}
	end.Wrote, end.Label = result.Wrote, label
	e.job.Journal.Append(end)
}

// placeAt returns the tools and terms for one call's work in a folder.
func (e *Engine) placeAt(dir string) agent.Place { return e.place(dir, e.job.Run.Options.DryRun) }

func (e *Engine) place(dir string, rehearse bool) agent.Place {
	started := func(pid int) {
		e.job.Journal.Append(store.Event{Type: store.EventProcess, Detail: store.Detail{Key: proc.Identify(pid)}})
	}
	host, safety := &e.job.Host, e.job.Config.Safety
	safety.Allow = nil // approvals knows these, and what a sandbox takes from them
	if slices.Contains(host.Withheld, string(tools.Shell)) {
		safety.AllowTestCommands = nil
	}
	allow := func(ctx context.Context, permission tools.Permission, action string) (bool, error) {
		if slices.Contains(host.Withheld, string(permission)) {
			return false, nil
		}
		return e.approvals.allow(ctx, permission, action)
	}
	return agent.Place{
		Dir: dir, Broad: e.broad, Allow: e.approvals.allow, Allowed: e.approvals.allowed, Started: started,
		Sandbox: host.Sandbox, Profile: host.Profile, Withheld: host.Withheld,
		Tools: tools.Config{
			Root: dir, Safety: safety, Denied: host.Denied, SecretVariables: e.job.SecretVariables, Private: []string{string(e.job.Library.Home)},
			Allow: allow, Started: started, Rehearse: rehearse, Chunks: &e.chunks, Tracked: &e.tracked,
			ReadOnly: func(name string) bool { return !host.Profile.Writes(filepath.Join(dir, name)) },
		},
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
