package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools"
)

const (
	// maxAnswerAge is how long an answer may be reused.
	maxAnswerAge = 30 * 24 * time.Hour
	// maxCandidates is how many earlier answers to one call are checked, newest first.
	maxCandidates = 16
)

// newestAnswer returns the last answer that any run has to a call, unchecked, or nil if the call must be asked.
func (e *Engine) newestAnswer(c *call) (*store.Answer, error) {
	if !c.spec.reusable || e.job.Run.Options.Fresh {
		return nil, nil
	}
	return e.job.Store.AnswerBefore(c.key, math.MaxInt64)
}

// reusable is an earlier answer that holds, with its events. Their observations are those that have just been made.
type reusable struct {
	*store.Answer
	events []runs.Event
}

func (r *reusable) result() *runs.Event { return &r.events[len(r.events)-1] }

// findReusable returns the newest answer that holds, from c.candidate back. Otherwise it says why the newest does not.
func (e *Engine) findReusable(c *call, workspace agent.Workspace) (_ *reusable, why string, err error) {
	workspace = c.agentWorkspace(workspace)
	workspace.Tools.Seen = nil // the script has not seen what is read here
	answer := c.candidate
	for range maxCandidates {
		events, reason, err := e.checkAnswer(c, answer, workspace)
		if err != nil || reason == "" {
			return &reusable{answer, events}, "", err
		}
		why = cmp.Or(why, fmt.Sprintf("the answer of run %s %s", answer.Run.ID, reason))
		if answer, err = e.job.Store.AnswerBefore(c.key, answer.At); answer == nil || err != nil {
			return nil, why, err
		}
	}
	return nil, why, nil
}

// checkAnswer returns an answer's events if it holds, and otherwise the reason why not.
func (e *Engine) checkAnswer(c *call, answer *store.Answer, workspace agent.Workspace) (events []runs.Event, reason string, err error) {
	gained := slices.IndexFunc(answer.Lacking, func(permission string) bool { return !slices.Contains(c.spec.lacking, permission) })
	switch {
	case time.Since(time.UnixMilli(answer.At)) > maxAnswerAge:
		return nil, "is more than 30 days old", nil
	case answer.Instructions != c.spec.instructions():
		return nil, "was given under other instructions or with other tools", nil
	case gained >= 0: // the model may have given up for want of it, without a try that was refused
		return nil, "was given without the " + answer.Lacking[gained] + " permission", nil
	case workspace.Tools.Cwd != "" && tools.New(workspace.Tools).CheckCwd() != nil:
		return nil, "was given in a folder that is gone", nil
	case !cmp.Or(e.job.Models, e.job.Prices).Serves(e.scheduling, c.spec.Spec, answer.Model):
		return nil, "came from another model", nil
	}
	if events, err = e.job.Store.EventsAt(answer.Run, answer.Seqs); err != nil || len(events) != len(answer.Seqs) {
		return nil, "has just been pruned", err
	}
	for i, event := range events {
		saw := event.Saw
		if saw == nil {
			continue
		} else if e.job.Tools.Needs(saw.Tool, saw.Args) != "" { // a store may come from elsewhere, as in CI
			return nil, "did more than read", nil
		} else if changed := c.changedFolders(saw); changed != nil {
			return nil, "rests on " + text.Some(changed) + ", which changed since", nil
		}
		now, files, err := e.observe(workspace, reading{saw: saw, arguments: saw.Args, body: func() (string, error) { return event.Body, nil }})
		if err != nil {
			return nil, "", err
		} else if now.Digest != saw.Digest {
			files = slices.DeleteFunc(files, func(name string) bool { return !e.job.Policy.Reads(name) })
			return nil, "rests on " + cmp.Or(text.Some(files), whatGives(saw, saw.Args)) + ", which changed since", nil
		}
		events[i].Saw, now.Instructions = now, saw.Instructions
	}
	return events, "", nil
}

// reuseOrReturn answers a call from an earlier run, or else hands it back to the driver to be asked.
func (e *Engine) reuseOrReturn(c *call) {
	if e.scheduling.Err() != nil {
		return
	}
	found, why, err := e.findReusable(c, e.workspace(c, e.job.Run.Dir, false))
	switch c.candidate, c.notReused = nil, why; {
	case err != nil:
		e.stopFor(err)
	case found == nil:
		e.inbox.post([]runs.Event{{Type: eventToAsk, Call: c.number}})
	default:
		e.copyAnswer(c, found)
	}
}

// copyAnswer journals an earlier answer as the call's own, so that the run depends on no other.
func (e *Engine) copyAnswer(c *call, found *reusable) {
	for i := range found.events {
		event := &found.events[i]
		event.Call, event.Spent, event.Held = c.number, nil, nil
	}
	end := found.result()
	end.Label, end.From = c.label(), cmp.Or(end.From, found.Run.ID)
	end.Spent = &runs.Usage{CostUSD: new(0.0), SavedTokens: found.Tokens, SavedUSD: found.CostUSD}
	if c.past != nil {
		c.usage = c.past.Usage
	}
	e.progress.spend(c, *end.Spent)
	e.progress.answered(c, true)

	start := startEvent(c, end.Label)
	start.Model = found.Slug
	e.job.Journal.Append(start)
	copied := *found.Answer
	copied.Seqs = nil
	e.job.Journal.AppendAnswer(copied, found.events...)
}

// answerOf returns the index entry for an agent that has just ended, or nil if no later run may take its answer.
func (e *Engine) answerOf(c *call, outcome agent.Outcome, end runs.Event) *store.Answer {
	seqs, ok := c.trail.seqs()
	whole := end.Type == runs.EventAgentComplete && end.Message == "" && len(end.Refused) == 0 && !end.Wrote
	if !ok || !whole || !c.spec.reusable || c.plans || outcome.Model == "" {
		return nil
	}
	usage := c.usage.Plus(*cmp.Or(end.Spent, &runs.Usage{}))
	return &store.Answer{
		Key: c.key, At: time.Now().UnixMilli(), Model: outcome.Model, Slug: c.trail.model, Instructions: c.spec.instructions(),
		Lacking: c.spec.lacking, Seqs: seqs, Tokens: usage.Tokens(), CostUSD: usage.Dollars(),
	}
}
