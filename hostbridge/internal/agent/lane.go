package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/pace"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
)

// fewSlots is the first level on a server that is made for one user's machine.
const fewSlots = 4

// SetConcurrency gives the user's cap on agents at once, or zero. Call it before the first agent.
func (m *Models) SetConcurrency(most int) {
	m.client.Paces.Range = func(target abi.Target) pace.Range {
		levels := pace.Range{First: runs.FirstLevel, Top: runs.TopLevel, Why: runs.ByDefault}
		if most > 0 {
			levels.Top, levels.Why = most, runs.ByConcurrency
		}
		switch {
		case !provider.HasWire(target.Adapter): // an editor's model shares the user's plan, and a backend's agent is a process
			levels.Top = cmp.Or(most, runs.FirstLevel)
			if target.Adapter == HostAdapter && m.hostModel.Concurrency > 0 {
				levels.Top, levels.Why = min(m.hostModel.Concurrency, cmp.Or(most, m.hostModel.Concurrency)), runs.ByConcurrency
			}
			if runner := m.backend(target); runner != nil && runner.Traits().MostAtOnce != nil {
				if own := runner.Traits().MostAtOnce(target); own > 0 && own < levels.Top {
					levels.Top, levels.Why = own, runs.ByDefault
				}
			}
			levels.First = levels.Top
		case provider.HasFewSlots(target):
			levels.First = fewSlots
		}
		return levels
	}
}

// Lane is the models that serve one route's agents: its targets, and any that have taken over. It is safe for concurrent use.
type Lane struct {
	mu     sync.Mutex
	pacers []*pace.Pacer
}

// Lane returns the lane of a model's name. It is nil if the name has no route, which its agents then find out.
func (m *Models) Lane(ctx context.Context, name string) *Lane {
	route, err := m.Route(ctx, name)
	if err != nil || len(route.Targets) == 0 {
		return nil
	}
	return m.widen(route.Name, route)
}

// widen adds a route's targets to a lane.
func (m *Models) widen(name string, route abi.Route) *Lane {
	known, _ := m.lanes.LoadOrStore(name, &Lane{})
	lane := known.(*Lane)
	lane.mu.Lock()
	defer lane.mu.Unlock()
	for _, target := range route.Targets {
		if pacer := m.client.Paces.For(target); !slices.Contains(lane.pacers, pacer) {
			lane.pacers = append(lane.pacers, pacer)
		}
	}
	return lane
}

// Paces appends the levels of the lane's models that are in use, or else that of its first.
func (l *Lane) Paces(to []runs.Pace) []runs.Pace {
	if l == nil {
		return append(to, runs.Pace{Level: runs.FirstLevel})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	before := len(to)
	for _, pacer := range l.pacers {
		if status, inUse := pacer.Status(); inUse {
			to = append(to, status)
		}
	}
	if len(to) == before {
		status, _ := l.pacers[0].Status()
		to = append(to, status)
	}
	return to
}

// patience is how a request waits for its turn.
type patience struct {
	// Unless mayWait, it fails rather than wait long for a provider that is backing off. isLast marks its last try.
	mayWait, isLast bool
}

// paced makes an attempt at a target's pace. A provider's client does that itself, since it sees the headers.
func (a *agent) paced(target abi.Target, waits patience, attempt func() error) error {
	if provider.HasWire(target.Adapter) {
		return attempt()
	}
	need := pace.Need{LastTry: waits.isLast}
	if !waits.mayWait || a.Models.backend(target) != nil { // a backend has sat out the limit once already
		need.MaxWait = time.Second
	}
	ticket, unsent := a.Models.client.Enter(a.scheduling, target, need)
	if unsent != nil {
		unsent.Message = target.Slug + ": " + unsent.Message
		return cmp.Or[error](context.Cause(a.scheduling), unsent)
	}
	err := attempt()
	failure, ok := errors.AsType[*provider.Error](err)
	if err != nil && (!ok || failure.Kind != provider.RateLimited && !a.mayBeOutage(target, failure)) {
		failure = &provider.Error{Kind: provider.Invalid} // it says nothing of the load
	}
	provider.Leave(a.ctx, ticket, 0, failure)
	return err
}

const (
	// A request starts its tries over at most this often, which is enough for any level to be halved to one.
	maxFreshStarts = 12
	// settling is how long the other failures of a burst take to arrive.
	settling = 250 * time.Millisecond
)

// wasCrowded says whether a request failed among more than its model now takes. Its tries then start over, since the fault may not be its own.
func (a *agent) wasCrowded(target abi.Target, failure *provider.Error, t *tries) bool {
	if failure.Crowd < 2 || t.freshStarts == maxFreshStarts || a.backendWrote || !sleep(a.scheduling, settling) {
		return false
	}
	if status, _ := a.Models.client.Paces.For(target).Status(); status.Level >= failure.Crowd {
		return false
	}
	t.freshStarts, t.failures, t.last = t.freshStarts+1, 0, false
	return true
}
