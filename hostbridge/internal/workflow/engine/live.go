package engine

import (
	"cmp"
	"errors"
	"hash/crc32"
	"runtime"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/mcp"
	"odw-wasm/hostbridge/internal/workflow/script"
)

// runAgent does one live agent call and journals how it ended.
func (e *Engine) runAgent(c *call) runs.Event {
	if c.running = e.enter(c); c.running == nil {
		return runs.Event{Type: runs.EventAgentHalted}
	}
	defer e.leave(c, c.running)
	label := c.label()
	c.trail = &trail{tools: e.job.Tools, impure: c.past != nil && e.job.History.Format1}
	task := agent.Task{Spec: c.spec.Spec, Prompt: c.Text, Label: label, Stage: c.Stage, Seed: crc32.ChecksumIEEE([]byte(c.key)), Round: c.round, Workspace: e.workspace(c, e.job.Run.Dir, e.job.Run.Options.DryRun)}
	log := &agentLog{engine: e, call: c, start: new(startEvent(c, label)), kept: func() int { return task.Earlier.Len() }}
	task.Scheduling, task.Record = c.running.scheduling, log.record

	e.progress.start(c)
	outcome, err := e.attempt(c, &task)
	runtime.Gosched() // lets the other replies that have arrived catch up, so that their results share a commit
	end := runs.Event{Detail: runs.Detail{Label: label, Spent: outcome.Spent, Wrote: outcome.Wrote, Refused: outcome.Refused, Note: outcome.Note}}
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		end.Type, end.Code, end.Message = runs.EventAgentFailed, failure.Code, failure.Message
	} else if err != nil {
		if end.Type = runs.EventAgentHalted; !errors.Is(err, errRetried) {
			e.stopFor(err)
		}
	} else {
		end.Type, end.Body, end.IsJSON, end.Message = runs.EventAgentComplete, outcome.Text, outcome.IsJSON, outcome.Shortfall
	}
	log.answer, c.running.end = e.answerOf(c, outcome, end), end
	e.progress.end(c, end)
	if end.Type != runs.EventAgentHalted || log.start == nil {
		log.record(end)
	}
	return end
}

func startEvent(c *call, label string) runs.Event {
	return runs.Event{Type: runs.EventAgentStart, Call: c.number, Detail: runs.Detail{Key: c.key, Label: label, Phase: c.Phase, Plans: c.plans, NotReused: c.notReused, Saw: c.spec.given}, Body: c.Text}
}

// attempt runs the agent, from where an earlier attempt left off and in its own worktree if it asks for one.
func (e *Engine) attempt(c *call, task *agent.Task) (outcome agent.Outcome, err error) {
	if c.spec.err != nil {
		return outcome, c.spec.err
	}
	if past := c.past; past != nil {
		c.usage = past.Usage
		if review := cmp.Or(c.review, &review{}); (!c.finished() || review.again) && !past.StartOver {
			events, err := e.job.Store.EventsAt(e.job.Run, past.Seqs)
			if err != nil {
				return outcome, err
			}
			for i := range events {
				c.trail.add(&events[i])
			}
			task.Earlier = agent.Recover(events, review.from, review.changed)
			for _, step := range past.Steps {
				if step.Format1 && (review.from == nil || step.Seq < review.from.Seq) {
					task.Saw = append(task.Saw, step.Saw)
				}
			}
		}
	}
	if c.spec.isolated && !e.job.Run.Options.DryRun {
		return e.runIsolated(c, task)
	}
	return e.runtime.Run(c.running.ctx, *task)
}

// stopFor ends the run over an error that is not one call's own.
func (e *Engine) stopFor(err error) {
	if pause, ok := errors.AsType[*agent.Pause](err); ok {
		e.Pause(pause.Reason)
	} else if e.scheduling.Err() == nil {
		e.Abort(runs.Failed, runs.ReasonOf(err))
	}
}

const codeToolFailed = "tool_failed"

// runTool does one of the script's own tool calls.
func (e *Engine) runTool(c *call) {
	if e.scheduling.Err() != nil {
		return
	}
	workspace := e.workspace(c, e.job.Run.Dir, e.job.Run.Options.DryRun)
	label, lasting := c.Text+" "+text.Line(c.Options, 80), c.Label != script.LabelTest && workspace.Tools.Lasting(c.Text, c.Options)
	start := runs.Event{Type: runs.EventStepStart, Call: c.number, Detail: runs.Detail{Key: c.key, Label: label, Lasting: lasting}, Body: c.Options}
	if lasting {
		if e.keepUnrepeated(c, label) {
			return
		}
		// Until it has its permission and has begun, it can be made again.
		sending := start
		sending.Wrote, start.Lasting = true, !mcp.IsName(c.Text)
		workspace.Tools.Sending = func() error { return e.job.Journal.Append(sending).Wait() }
	}
	started := e.job.Journal.Append(start)
	if e.mayWrite(c) && started.Wait() != nil {
		return
	}
	result, admitted, err := workspace.CheckAccess(e.ctx)
	if admitted && isChanges(c.Text) {
		result, err = e.callChanges(c, workspace)
	} else if admitted {
		result, err = tools.New(workspace.Tools).CallPositional(e.ctx, c.Text, positional(c.Options))
	}
	if err != nil {
		e.stopFor(err)
		return
	}
	end := runs.Event{Type: runs.EventStepComplete, Call: c.number, Detail: runs.Detail{IsJSON: true}, Body: result.Body(true)}
	if result.Failed {
		end = runs.Event{Type: runs.EventStepFailed, Call: c.number, Detail: runs.Detail{Code: codeToolFailed, Message: c.Text + ": " + result.Text}}
	}
	if result.Refused != "" {
		end.Code, end.Refused = agent.CodeNotAllowed, []string{result.Refused}
		e.progress.refuse(end.Refused)
	}
	if end.Note = result.Warning; end.Note != "" {
		e.warn(end.Note)
	}
	if result.Shortfall != "" {
		end.Message = result.Shortfall
		e.progress.addShortfall(c, label, end.Message)
	}
	end.Wrote, end.Lasting, end.Saw, end.Label = result.Wrote, result.Lasting && lasting, result.Saw, label
	e.job.Journal.Append(end)
}

// keepUnrepeated answers a script's call that an earlier process let act outside the record, and that failed or was cut short.
// It may have had its effect, so it fails again unless a person says to repeat it. kept is false if the call is to be made.
func (e *Engine) keepUnrepeated(c *call, label string) (kept bool) {
	if c.past == nil || c.past.Status == runs.CallCompleted {
		return false
	} else if !c.past.Wrote || len(c.past.Steps) == 0 || !c.past.Steps[0].Lasting {
		if c.past.Status == runs.CallHalted && !mcp.IsName(c.Text) {
			e.warn("the script's own call " + label + " never finished, so it runs again")
		}
		return false
	}
	what, failure := c.name()+" failed, and may have had an effect", c.past.Error
	if c.past.Status != runs.CallFailed {
		what = c.name() + " was cut short, and may have had its effect"
	}
	again, _, err := e.approvals.confirm(what + ". Call it again?")
	if err != nil {
		e.stopFor(err)
	} else if !again {
		e.warnWithRemedy(runs.Reason{Text: what + ", so it was not called again", Remedy: runs.RepeatCall})
		failure = cmp.Or(failure, c.Text+": the run was interrupted during this call, so its outcome is unknown")
		e.job.Journal.Append(runs.Event{Type: runs.EventStepFailed, Call: c.number, Detail: runs.Detail{Label: label, Code: codeToolFailed, Message: failure, Wrote: true, Lasting: true}})
	}
	return err != nil || !again
}
