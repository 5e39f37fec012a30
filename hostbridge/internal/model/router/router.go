// Package router picks among the targets of a combo, and fails over between them. Enter it at [Router.Do].
package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
)

const (
	defaultCoolDown = time.Minute
	longestCoolDown = 10 * time.Minute
)

// Router remembers each combo's turn and which of its targets have failed. It is safe for concurrent use.
type Router struct {
	mu      sync.Mutex
	members map[[3]string]*member
}

// member is the state of one target in one combo.
type member struct {
	score int
	// sticky is how many more picks go to this target before the turn moves on.
	sticky    int
	coolUntil time.Time
}

// New returns a router that has seen no failure.
func New() *Router { return &Router{members: map[[3]string]*member{}} }

// Do calls attempt on targets of route until one succeeds. It moves on only after a [*provider.Error] that
// another provider may not share. If none succeeds, it returns the last error that a later try may not meet, or else the last.
func (r *Router) Do(ctx context.Context, route abi.Route, attempt func(abi.Target) error) error {
	switch len(route.Targets) {
	case 0:
		return fmt.Errorf("%s has no model to send to", route.Name)
	case 1:
		return attempt(route.Targets[0])
	}
	tried := make([]bool, len(route.Targets))
	var last, temporary error
	for {
		index := r.pick(route, tried, temporary == nil)
		if index < 0 {
			return cmp.Or(temporary, last)
		}
		tried[index] = true
		err := attempt(route.Targets[index])
		failure, _ := errors.AsType[*provider.Error](err)
		if err == nil {
			r.cool(route, index, 0)
		}
		if failure == nil || !failsOver(failure.Kind) || ctx.Err() != nil {
			return err
		}
		r.cool(route, index, min(cmp.Or(failure.RetryAfter, defaultCoolDown), longestCoolDown))
		if last = err; isTemporary(failure.Kind) {
			temporary = err
		}
	}
}

func failsOver(kind provider.ErrorKind) bool {
	return isTemporary(kind) || kind == provider.Quota || kind == provider.Auth || kind == provider.NotFound
}

func isTemporary(kind provider.ErrorKind) bool {
	return kind == provider.RateLimited || kind == provider.Transient || kind == provider.Stalled
}

// pick returns the index of the next target, or -1. If all are cooling down, insist picks the one
// that has least long to go, so that no request fails untried, or only on a target that cannot recover.
func (r *Router) pick(route abi.Route, tried []bool, insist bool) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	soonest := -1
	var eligible []int
	for i := range route.Targets {
		m := r.member(route, i)
		if !tried[i] && (soonest < 0 || m.coolUntil.Before(r.member(route, soonest).coolUntil)) {
			soonest = i
		}
		if tried[i] || m.coolUntil.After(now) {
			continue
		}
		if route.Strategy != "round-robin" {
			return i
		}
		if m.sticky > 0 {
			m.sticky--
			return i
		}
		eligible = append(eligible, i)
	}
	switch {
	case len(eligible) > 0:
		return r.rotate(route, eligible)
	case insist:
		return soonest
	}
	return -1
}

// rotate is smooth weighted round robin: weights 5, 1 and 1 give A A B A C A A.
func (r *Router) rotate(route abi.Route, eligible []int) int {
	best, total := eligible[0], 0
	for _, i := range eligible {
		m, weight := r.member(route, i), max(route.Targets[i].Weight, 1)
		m.score, total = m.score+weight, total+weight
		if m.score > r.member(route, best).score {
			best = i
		}
	}
	chosen := r.member(route, best)
	chosen.score, chosen.sticky = chosen.score-total, route.StickyLimit-1
	return best
}

// Effort returns the effort to ask of a target: the caller's, or else the combo's default if the target has that level.
func Effort(route abi.Route, target abi.Target, asked string) string {
	if asked == "" && slices.Contains(target.Efforts, route.DefaultEffort) {
		return route.DefaultEffort
	}
	return asked
}

func (r *Router) cool(route abi.Route, index int, wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.member(route, index)
	if m.coolUntil = time.Now().Add(wait); wait > 0 {
		m.sticky = 0
	}
}

func (r *Router) member(route abi.Route, index int) *member {
	key := [3]string{route.Name, route.Targets[index].Provider, route.Targets[index].Model}
	if r.members[key] == nil {
		r.members[key] = &member{}
	}
	return r.members[key]
}
