package agent

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
)

const (
	probePrompt = "Reply with OK."
	// probeTokens is the lowest cap that every wire takes.
	probeTokens   = 16
	probePatience = 30 * time.Second
)

// mayBeOutage says whether a failure is of a kind that a provider gives everyone when it is down.
func (a *agent) mayBeOutage(target abi.Target, failure *provider.Error) bool {
	switch {
	case a.backendWrote:
		return false
	case a.Models.backend(target) != nil: // a program has other ways to fail
		return failure.Kind == provider.Transient && failure.Status >= http.StatusInternalServerError
	case failure.Kind == provider.Stalled: // the script's own limit may be too short for a provider that is well
		return a.Stall == 0 || a.isProbe
	}
	return failure.Kind == provider.Transient && !failure.Empty
}

// neverFound says that a failure is one to connect, and that no server of the agent's route has been found yet.
func (a *agent) neverFound(failure *provider.Error) bool {
	return failure.Unreachable && !slices.ContainsFunc(a.route.Targets, func(target abi.Target) bool {
		_, found := a.Outages.reached.Load(target.Provider)
		return found
	})
}

// outlast waits, with the other agents that a model has failed, until the request is worth sending again: the model is back, or
// it is this agent's turn to try. An agent that is out of tries first finds out whether the model is down at all.
func (a *agent) outlast(failure *provider.Error, t *tries, outOfTries bool) error {
	o, first := a.Outages.join(a.route.Name, failure)
	a.Outages.leave(t.outage)
	t.outage = o
	for probe := first || outOfTries; ; probe = true {
		if probe {
			cause, err := a.probe()
			if err != nil {
				return err
			}
			if cause != nil {
				a.Outages.confirm(o, cause)
				t.failures, outOfTries = 0, false
			}
		}
		if err := a.Outages.await(a.gate, o); err != nil {
			return err
		}
		if o.ended() {
			if a.Outages.confirmed(o) {
				// A request that brings its server down would otherwise go from one outage to the next for ever.
				t.failures, t.last = 0, time.Since(t.began) > a.Outages.Timeout && t.outlasted
				t.outlasted = true
			} else {
				t.last = outOfTries
			}
			return nil
		}
		// A request that was refused outright costs nothing to try again. Any other may be billed, so a probe goes in its place.
		if t.scouting = !failure.Accepted; t.scouting {
			return nil
		}
	}
}

// probe sends the smallest of requests, and returns its failure if that shows the model to be down. A pause aborts it.
func (a *agent) probe() (*provider.Error, error) {
	p := &agent{Runtime: a.Runtime, ctx: a.gate, gate: a.gate, route: a.route, isProbe: true, Task: Task{
		Spec:   Spec{MaxTokens: probeTokens, Capped: true, MaxTurns: 1, Stall: probePatience},
		Prompt: probePrompt, Label: a.Label, Place: a.Place, Record: a.Record,
	}}
	p.Place.Allowed = func() []string { return nil }
	sent := time.Now()
	_, target, err := p.send(false, &tries{})
	if p.outcome.Spent != nil {
		p.record(runs.Event{Type: runs.EventUsage})
	}
	failure, ok := errors.AsType[*provider.Error](err)
	switch _, lost := errors.AsType[*Failure](err); {
	case a.gate.Err() != nil:
		return nil, context.Cause(a.gate)
	case ok && (p.mayBeOutage(target, failure) || failure.Kind == provider.RateLimited):
		return failure, nil
	case ok || lost: // such as a reply that is cut at this cap
		a.Outages.answered(a.route.Name, sent)
		return nil, nil
	}
	return nil, err
}
