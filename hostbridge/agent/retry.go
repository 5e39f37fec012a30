package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/provider"
	"odw-wasm/hostbridge/store"
)

const (
	firstBackoff = 500 * time.Millisecond
	// A rate limit costs an agent none of its attempts, but one that lasts this many pauses the run.
	rateLimitTries = 20
	// Compaction stops at these sizes, in bytes and in tokens.
	leastResult = 400
	leastOutput = 1024
)

// ask gets the next reply, through retries, compaction and the fallback model.
func (a *agent) ask(mustAnswer bool) (*provider.Reply, error) {
	failures, limits := 0, 0
	clear(a.capping.cutAt)
	for {
		var reply *provider.Reply
		failed := map[*provider.Error]abi.Target{}
		err := a.Models.router.Do(a.gate, a.route, func(target abi.Target) (err error) {
			if runner := a.Models.runner(target); runner != nil {
				reply, err = a.delegate(runner, target)
			} else {
				// A combo waits for a provider only once all of its targets have failed.
				reply, err = a.complete(target, mustAnswer, limits > 0 || len(a.route.Targets) == 1)
			}
			if failure, ok := errors.AsType[*provider.Error](err); ok {
				failed[failure] = target
			}
			return err
		})
		failure, ok := errors.AsType[*provider.Error](err)
		if !ok || a.ctx.Err() != nil {
			return reply, err
		}
		target := failed[failure]
		// An agent backend has made its own retries, and may have changed files.
		mayRetry := a.Models.runner(target) == nil
		var wait time.Duration
		switch kind := failure.Kind; {
		case mayRetry && kind == provider.RateLimited && limits < rateLimitTries:
			if limits++; target.Adapter == LentAdapter {
				wait = cmp.Or(failure.RetryAfter, backoff(limits))
			}
			if failure.RetryAfter >= time.Minute {
				a.Warn(fmt.Sprintf("%s is rate limited, and its agents begin a wait of %v", target.Slug, failure.RetryAfter.Round(time.Minute)))
			}
		case mayRetry && (kind == provider.Transient || kind == provider.Stalled) && failures+1 < a.Attempts:
			failures++
			wait = max(min(failure.RetryAfter, time.Minute), backoff(failures))
		case mayRetry && kind == provider.CutOff && a.raiseCap(target):
			continue
		case mayRetry && (kind == provider.Overflow || kind == provider.Invalid) && a.lowerCap(failure):
		case mayRetry && kind == provider.Overflow && a.compact():
			continue
		case a.fallBack(failure):
			failures, limits = 0, 0
		default:
			return nil, a.giveUp(target, failure)
		}
		a.record(store.Event{Type: store.EventRetry, Detail: store.Detail{Code: string(failure.Kind), Message: failure.Message}})
		select {
		case <-time.After(wait):
		case <-a.gate.Done():
			return nil, context.Cause(a.gate)
		}
	}
}

func backoff(failures int) time.Duration {
	wait := firstBackoff << min(failures-1, 6)
	return wait/2 + rand.N(wait/2)
}

// compact halves the largest tool results or, with none left to halve, the room kept for the reply.
func (a *agent) compact() bool {
	largest := 0
	for _, turn := range a.turns {
		for _, result := range turn.results {
			largest = max(largest, len(result.text))
		}
	}
	if a.resultLimit > 0 {
		largest = min(largest, a.resultLimit)
	}
	var message string
	switch {
	case largest > leastResult:
		a.resultLimit = largest / 2
		message = fmt.Sprintf("tool results are shortened to %d bytes to fit the context", a.resultLimit)
		a.Warn("an agent's context overflowed, so its largest tool results were shortened")
	case a.capping.sent > leastOutput:
		a.capping.most = max(a.capping.sent/4, leastOutput)
		message = fmt.Sprintf("the reply is capped at %d tokens to fit the context", a.capping.most)
	default:
		return false
	}
	a.record(store.Event{Type: store.EventCompacted, Detail: store.Detail{Message: message}})
	return true
}

// fallBack moves the agent to the fallback model, if there is one and the failure is the model's and not the request's.
func (a *agent) fallBack(failure *provider.Error) bool {
	switch failure.Kind {
	case provider.Transient, provider.Stalled, provider.RateLimited:
	default:
		return false
	}
	if a.fellBack || a.backendWrote {
		return false
	}
	route, ok, err := a.Models.fallback(a.gate)
	if err != nil {
		a.Warn("the fallback model cannot be used: " + err.Error())
	}
	if !ok || err != nil || route.Name == a.route.Name {
		return false
	}
	a.Warn(fmt.Sprintf("%s failed (%s), so the fallback model %s took over", a.route.Name, failure.Kind, route.Name))
	a.route, a.fellBack = route, true
	return true
}

// giveUp decides whether a failure costs this agent, or would cost every one.
func (a *agent) giveUp(target abi.Target, failure *provider.Error) error {
	switch failure.Kind {
	case provider.Quota, provider.RateLimited:
		return &Pause{failure.Message}
	case provider.Auth, provider.NotFound:
		if _, answered := a.experience(target); !answered && !a.backendWrote {
			return failure
		}
	}
	return &Failure{string(failure.Kind), failure.Message}
}
