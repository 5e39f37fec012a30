package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools"
)

const (
	schemaTries = 5
	// framing opens every agent's system prompt.
	framing  = "You are one agent in a scripted workflow. A program reads your final reply, so give only what the task asks for."
	lastTurn = "You have no more tool calls. Give your final answer now, and say what you did not get to."
)

// agent is one task under way.
type agent struct {
	*Runtime
	Task
	// ctx aborts what is in flight; gate, which ends no later, stops anything new.
	ctx, gate context.Context
	route     abi.Route
	turns     []Turn
	outcome   Outcome
	box       *tools.Executor
	sight     *tools.Seen
	// changing is the index of the call with side effects that is under way, or nil.
	changing *int
	// resultLimit is the most bytes of one tool result that the model is sent, once its context has overflowed.
	resultLimit int
	capping     capping
	// left is the route that the fallback model has taken over from.
	left     abi.Route
	fellBack bool
	// isProbe marks a stand-in that only asks whether the model is down.
	isProbe bool
	// backendWrote says that an agent backend may have changed the project. No turn records what it did, so no other model can take over.
	backendWrote bool
}

// Run does a task. Its error is a [*Failure] if only this agent is lost; any other stops the run.
func (c *Runtime) Run(ctx context.Context, task Task) (Outcome, error) {
	a := &agent{Runtime: c, Task: task, ctx: ctx, gate: c.Gate, turns: task.Earlier.turns}
	config := task.Place.Tools
	a.sight = &tools.Seen{Shown: a.shown, Script: config.Seen}
	for _, saw := range task.Saw {
		a.sight.Add(saw)
	}
	for _, turn := range a.turns[:max(len(a.turns)-1, 0)] {
		for _, result := range turn.results {
			a.sight.Add(result.saw)
		}
	}
	config.Allow, config.Seen = a.permit, a.sight
	a.box = tools.New(config)
	if task.Timeout > 0 {
		late := &Failure{CodeTimeout, fmt.Sprintf("the agent did not finish within its timeout of %v", task.Timeout)}
		var stop, stopGate context.CancelFunc
		a.ctx, stop = context.WithTimeoutCause(ctx, task.Timeout, late)
		defer stop()
		a.gate, stopGate = context.WithTimeoutCause(c.Gate, task.Timeout, late)
		defer stopGate()
	}
	err := a.run()
	if err != nil && a.ctx.Err() != nil {
		err = context.Cause(a.ctx)
	}
	for _, turn := range a.turns {
		for _, result := range turn.results {
			if !result.retold || !slices.Contains(a.Place.Allowed(), result.refused) {
				a.refuse(result.refused)
			}
		}
	}
	return a.outcome, err
}

func (a *agent) run() (err error) {
	if len(a.Prompt) > abi.MaxTextBytes {
		return &Failure{string(provider.Overflow), fmt.Sprintf("the prompt is larger than the limit of %d MB", abi.MaxTextBytes>>20)}
	}
	if a.Schema != nil {
		if err := a.checkSchema(a.Schema); err != nil {
			return err
		}
	}
	if a.Models == nil {
		return a.rehearse()
	}
	if a.route, err = a.Models.Route(a.gate, a.Model); err != nil {
		return err
	}
	if a.Policy.Limits != nil {
		if err := a.checkPolicy(); err != nil {
			return err
		}
	}
	for _, note := range a.route.Notes {
		a.Warn(note)
	}
	if code, message := a.Earlier.news(); message != "" && len(a.turns) > 0 {
		a.correct(code, message)
	}
	return a.converse()
}

// converse alternates replies and tools until a reply is an answer.
func (a *agent) converse() error {
	toolTurns, misses := 0, a.Earlier.misses
	for {
		if err := a.runTools(); err != nil {
			return err
		}
		if reply, answer := a.Earlier.next(a.turns); answer != nil {
			a.outcome.Text, a.outcome.IsJSON, a.outcome.Shortfall = answer.Body, answer.IsJSON, answer.Message
			return nil
		} else if reply != nil {
			if err := a.keep(newTurn(*reply)).Wait(); err != nil {
				return err
			}
			continue
		}
		if toolTurns == a.MaxTurns && a.outcome.Shortfall == "" {
			a.outcome.Shortfall = fmt.Sprintf("it had to answer after its limit of %d tool turns", a.MaxTurns)
			a.correct("", lastTurn)
		}
		// Without tools, more providers can enforce a schema, so a second miss puts them away.
		mustAnswer := a.outcome.Shortfall != "" || misses > 1
		reply, err := a.ask(mustAnswer)
		if err != nil {
			return err
		}
		turn := newTurn(reply.Message)
		if len(turn.calls) > 0 && !mustAnswer {
			toolTurns++
			if err := a.keep(turn).Wait(); err != nil {
				return err
			}
			continue
		}
		faults, err := a.accept(reply)
		if err != nil || faults == "" {
			return err
		}
		a.keep(newTurn(withoutCalls(reply.Message)))
		if misses++; misses >= schemaTries {
			return &Failure{CodeSchemaMismatch, fmt.Sprintf("no reply fitted the schema in %d tries: %s", schemaTries, text.Line(faults, 400))}
		}
		// A refusal or a shortfall may be in no turn, so a resume must not go on from here as if there were none.
		code := runs.SchemaMissed
		if len(a.outcome.Refused) > 0 || a.outcome.Shortfall != "" {
			code = ""
		}
		a.correct(code, "Your reply does not fit the schema:\n"+faults+"Reply again with only the corrected JSON.")
	}
}

// accept takes a reply as the answer, or lists how it misses the schema.
func (a *agent) accept(reply *provider.Reply) (faults string, err error) {
	said := reply.Message.Text()
	if a.Schema == nil {
		if said == "" && a.outcome.Shortfall != "" {
			return "", &Failure{CodeTurnLimit, fmt.Sprintf("the agent was still calling tools after its limit of %d turns", a.MaxTurns)}
		}
		a.outcome.Text = said
		return "", nil
	}
	// A reply is paid for, so it is read even if the run is ending.
	decoded, err := a.Module.DecodeReply(context.Background(), abi.DecodeRequest{Schema: a.Schema, Target: reply.OutputTarget, Text: said})
	if err != nil {
		return "", &Failure{CodeSchemaMismatch, "the reply could not be checked: " + err.Error()}
	}
	if decoded.Valid {
		a.outcome.Text, a.outcome.IsJSON = string(decoded.Value), true
		return "", nil
	}
	var list strings.Builder
	for _, violation := range decoded.Errors {
		fmt.Fprintf(&list, "- %s\n", strings.TrimPrefix(violation.Path+": "+violation.Message, ": "))
	}
	return list.String(), nil
}

// keep adds a turn to the transcript and the journal.
func (a *agent) keep(turn Turn) *store.Commit {
	a.turns = append(a.turns, turn)
	body, _ := json.Marshal(turn.reply)
	return a.record(runs.Event{Type: runs.EventReply, Body: string(body)})
}

// correct tells the model, after its last turn, why that was not the end.
func (a *agent) correct(code, message string) {
	event := runs.Event{Type: runs.EventCorrection, Detail: runs.Detail{Correction: code, Wrote: a.backendWrote}, Body: message}
	a.turns = apply(a.turns, event)
	a.record(event)
}

// record journals an event, with any spending that is not yet recorded.
func (a *agent) record(event runs.Event) *store.Commit {
	event.Spent, a.outcome.Spent = a.outcome.Spent, nil
	return a.Record(event)
}

func (a *agent) settle(hold *budget.Hold, used runs.Usage) {
	a.outcome.Spent = new(hold.Settle(used))
}

func (a *agent) refuse(permissions ...string) {
	for _, permission := range permissions {
		if permission != "" && !slices.Contains(a.outcome.Refused, permission) {
			a.outcome.Refused = append(a.outcome.Refused, permission)
		}
	}
}

// blameSchema makes the module's refusal of a schema the agent's failure. Other errors pass.
func blameSchema(err error) error {
	if refusal, ok := errors.AsType[*abi.Error](err); ok {
		return &Failure{CodeBadSchema, "the agent's schema: " + refusal.Message}
	}
	return err
}
