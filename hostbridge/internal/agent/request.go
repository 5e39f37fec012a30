package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/hostbridge/internal/runs"
)

// longestReasoning is how many tokens a model with no known limit is taken to be able to reason for.
const longestReasoning = 64 << 10

var errStalled = &provider.Error{Kind: provider.Stalled, Message: "the reply stalled"}

// complete makes one request to a model, inside the budget. It calls began when the reply begins to arrive.
func (a *agent) complete(target abi.Target, mustAnswer bool, waits patience, began func()) (*provider.Reply, error) {
	request := &provider.Request{
		System: a.system(), Messages: a.messages(), Tools: a.Tools, NoToolCalls: mustAnswer && len(a.Tools) > 0, NeedsTools: true,
		Output: a.Schema, Temperature: a.Temperature, Effort: router.Effort(a.route, target, a.Effort), CacheKey: a.CacheKey,
		Cache: a.cachePlan(mustAnswer), Flex: a.onFlex,
	}
	if request.LastTry = waits.isLast; !waits.mayWait {
		request.MaxWait = time.Second
	} else if err := a.Models.client.Ready(a.scheduling, target); err != nil {
		return nil, err
	}
	input := a.fit(target, request)
	a.capState.input = input
	need := budget.Need{Input: input, Output: a.replyCap(target), CutAt: a.capState.cutAt[target.Slug]}
	if a.capState.sent = need.Output; need.Output <= need.CutAt {
		return nil, &provider.Error{Kind: provider.CutOff, Message: fmt.Sprintf("%s: the reply was cut off at %d tokens, and the model takes no larger cap", target.Slug, need.CutAt)}
	}
	if need.Cap = a.Models.client.CapKind(target); need.Cap != provider.CapsAll && isBilled(target) {
		need.Reasoning = cmp.Or(a.Models.client.OutputLimit(target), longestReasoning)
	}
	reservation, err := a.reserve(target, need)
	if err != nil {
		return nil, err
	}
	request.MaxTokens, request.CutAt = int(reservation.Cap), int(need.CutAt)
	reply, streamed, err := a.stream(target, request, began)

	guess := provider.Usage{Input: input, Output: min(streamed, reservation.Output)}
	if err == nil {
		if guess.Output = reservation.Output; !reply.Unseen {
			guess.Output = min(budget.EstimateMessage(reply.Message), reservation.Output)
		}
		used := reportedOr(guess, reply.Usage, servedPrice(target, reply.Flex))
		a.settle(reservation, used)
		a.learnHabit(request, reply)
		seen := modelStats{peak: &used}
		if a.capState.refused { // it has accepted this cap after refusing a higher one
			a.capState.refused, seen.capLimit = false, a.capState.most
		}
		a.learn(target, seen)
		for _, note := range reply.Notes {
			a.Warn(note)
		}
		if again, err := a.checkCount(target, request, reply); err != nil {
			return nil, err
		} else if again {
			return a.complete(target, mustAnswer, waits, began)
		}
		a.replier = target
		return reply, nil
	}
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok {
		failure = &provider.Error{Kind: provider.Transient, Message: err.Error(), Accepted: true}
	}
	if failure.Dropped || !failure.Accepted && failure.Usage == (provider.Usage{}) {
		guess = provider.Usage{}
	}
	cut := failure.Kind == provider.CutOff && failure.Accepted
	most, hidden := min(reservation.Output, cmp.Or(a.Models.client.OutputLimit(target), reservation.Output)), failure.Unseen && !failure.Dropped
	// An agent's own failures may recur without end, so what they may have cost must count against every ceiling.
	_, own := errors.AsType[*Failure](context.Cause(a.ctx))
	stopped := failure.Kind == provider.Cancelled && !own
	if cut || hidden && !stopped { // however little of it showed
		guess.Output = most
	}
	// A stream that broke may have reported only its first token.
	reported := failure.Usage
	if failure.Kind != provider.CutOff && failure.Kind != provider.Refused && reported.Output < guess.Output {
		reported.Output = 0
	}
	price := servedPrice(target, failure.Flex)
	used := reportedOr(guess, reported, price)
	if hidden && stopped && used.Output < most {
		used.Uncertain = new(budget.Priced(provider.Usage{Output: most - used.Output}, price))
	}
	a.settle(reservation, used)
	if errors.Is(err, provider.ErrNoTools) {
		a.Warn(target.Slug + " does not take tools, so it is told of them in words, which a small model may not follow")
		return a.complete(target, mustAnswer, waits, began)
	}
	if cut && reservation.Clamped {
		return nil, &Pause{reservation.Exhausted()}
	}
	if failure.Kind == provider.Cancelled && a.scheduling.Err() != nil {
		return nil, context.Cause(a.scheduling)
	}
	return nil, failure
}

// reserve makes a request's reservation, and journals that before anything is sent.
func (a *agent) reserve(target abi.Target, need budget.Need) (*budget.Reservation, error) {
	need.Model, need.Price, need.Billed, need.Stage = target.Slug, target.Price, isBilled(target), a.Stage
	if note, err := a.Models.CheckPrice(target, *a.Chosen.Load()); err != nil {
		a.Ledger.LacksTokenCeiling(need)
		return nil, &Pause{runs.ReasonOf(err)}
	} else if note != "" {
		a.Warn(note)
	}
	reservation, err := a.Ledger.Reserve(a.scheduling, need)
	if exhausted, ok := errors.AsType[runs.Reason](err); ok {
		return nil, &Pause{exhausted}
	}
	if err != nil {
		return nil, err
	}
	if err := a.record(runs.Event{Type: runs.EventRequest, Detail: runs.Detail{Model: target.Slug, Held: &reservation.Usage}}).Wait(); err != nil {
		a.settle(reservation, runs.Usage{})
		return nil, err
	}
	return reservation, nil
}

// settle replaces a reservation by what was used, which the next event records.
func (a *agent) settle(reservation *budget.Reservation, used runs.Usage) {
	a.outcome.Spent = new(reservation.Settle(used))
}

// stream completes a request, estimating the tokens that arrive. The end of scheduling cancels a
// request that is still queued. Once it is sent, the agent's stall limit applies.
func (a *agent) stream(target abi.Target, request *provider.Request, began func()) (reply *provider.Reply, streamed int64, err error) {
	ctx, stop := context.WithCancelCause(a.ctx)
	defer stop(nil)
	var silence *time.Timer
	listen := func() {
		if a.Stall > 0 {
			silence = time.AfterFunc(a.Stall, func() { stop(errStalled) })
		}
	}
	if target.Adapter == HostAdapter { // it has no queue
		listen()
	} else {
		withdraw := func() { stop(context.Cause(a.scheduling)) }
		stopWatching := context.AfterFunc(a.scheduling, withdraw)
		defer stopWatching()
		resume := a.timeout.suspend()
		defer resume()
		request.Sending = func() {
			resume()
			if listen(); !stopWatching() {
				withdraw() // which has begun, but may not be in time
			}
		}
	}
	reply, err = a.Models.model(target, request).Complete(ctx, target, request, func(delta provider.Delta) {
		if streamed == 0 {
			began()
		}
		if streamed += budget.Estimate(delta.Text); silence != nil {
			silence.Reset(a.Stall)
		}
	})
	if silence != nil {
		silence.Stop()
	}
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		stalled := &provider.Error{Kind: provider.Stalled, Accepted: true, Message: fmt.Sprintf("%s sent nothing for %v", target.Slug, a.Stall)}
		if failure, ok := errors.AsType[*provider.Error](err); ok {
			stalled.Usage, stalled.Unseen = failure.Usage, failure.Unseen
		}
		err = stalled
	}
	return reply, streamed, err
}

// reportedOr prices what a provider reported, with a guess for each count that it left out.
func reportedOr(guess, reported provider.Usage, price *abi.Price) runs.Usage {
	filled := reported
	filled.Input, filled.Output = cmp.Or(reported.Input, guess.Input), cmp.Or(reported.Output, guess.Output)
	used := budget.Priced(filled, price)
	used.Estimated = filled != reported
	return used
}
