package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/text"
)

const (
	// After suspectAfter failures in a row, a model is asked whether it is down.
	suspectAfter = 3
	// The time between probes doubles up to longestTurn, unless the provider asks for more.
	firstTurn, longestTurn = 500 * time.Millisecond, 2 * time.Second
	// An outage that nobody has waited in for this long is taken to have ended.
	lapseAfter = time.Minute
	// passOverFor is how long the fallback model stands in, unasked, for one whose failures cost money.
	passOverFor = time.Minute
)

// Outages is where a run's agents wait together for a model that is down. It is safe for concurrent use.
type Outages struct {
	// Timeout is how long one may last before the run pauses.
	Timeout time.Duration
	// Waiting is told what the run waits for because of a route, and "" once it no longer does.
	Waiting func(route, what string)
	// Back is told of a route that answers again.
	Back func(route string)

	reached sync.Map // the names of the providers whose servers have been found
	mu      sync.Mutex
	routes  map[string]*health
}

// health is how one route has been doing.
type health struct {
	failures int // in a row
	outage   *outage
	// billed is the last failure, if it may have been paid for, and triedAt is when the route was last tried for all that.
	billed  *provider.Error
	triedAt time.Time
}

// outage is a spell of failures on one route. The mutex of [Outages] guards it.
type outage struct {
	route string
	began time.Time
	// cause is set once a probe has shown that it is the provider that fails, and not some requests.
	cause *provider.Error
	// over closes when a request that was sent since it began is answered.
	over chan struct{}
	// floor is held by the agent whose turn comes next, which is due at next.
	floor chan struct{}
	next  time.Time
	turn  time.Duration
	// members counts the agents that are held up, and left is when one last gave up.
	members int
	left    time.Time
}

func (o *outage) ended() bool {
	select {
	case <-o.over:
		return true
	default:
		return false
	}
}

// health must be called with the mutex held.
func (s *Outages) health(route string) *health {
	if s.routes == nil {
		s.routes = map[string]*health{}
	}
	h := s.routes[route]
	if h == nil || h.outage != nil && h.outage.members == 0 && time.Since(h.outage.left) > lapseAfter {
		h = &health{}
		s.routes[route] = h
	}
	return h
}

// answered notes a sign of life. A request from before an outage began says nothing of its end.
func (s *Outages) answered(route string, sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.health(route)
	if o := h.outage; o != nil {
		if sent.Before(o.began) {
			return
		}
		close(o.over)
		if s.announce(o); o.cause != nil {
			s.Back(route)
		}
	}
	*h = health{}
}

func (s *Outages) failed(route string, failure *provider.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.health(route)
	if h.failures++; h.outage != nil {
		h.outage.putOff(failure)
	}
	if h.billed, h.triedAt = nil, time.Now(); failure.Accepted && !failure.Dropped {
		h.billed = failure
	}
}

// passOver gives a reason to go straight to the fallback model: more than one request's tries have failed on the
// route, and at a cost. Now and then it gives none all the same, so that the route's return is noticed.
func (s *Outages) passOver(route string, attempts int) *provider.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.health(route)
	if h.failures <= max(attempts, suspectAfter) {
		return nil
	}
	if time.Since(h.triedAt) > passOverFor {
		h.triedAt = time.Now()
		return nil
	}
	return h.billed
}

// putOff keeps the next turn for as long as the provider asks, up to a minute.
func (o *outage) putOff(failure *provider.Error) {
	if asked := time.Now().Add(min(failure.RetryAfter, time.Minute)); asked.After(o.next) {
		o.next = asked
	}
}

// suspect says whether a route's failures have begun to look like an outage.
func (s *Outages) suspect(route string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.health(route)
	return h.failures >= suspectAfter || h.outage != nil
}

// join makes an agent a member of a route's outage, until it leaves. first says that this begins one.
func (s *Outages) join(route string, failure *provider.Error) (o *outage, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, now := s.health(route), time.Now()
	if first = h.outage == nil; first {
		h.outage = &outage{route: route, began: now, over: make(chan struct{}), floor: make(chan struct{}, 1), next: now.Add(firstTurn), turn: firstTurn}
	}
	o = h.outage
	o.putOff(failure)
	if o.members++; o.members == 1 {
		s.announce(o)
	}
	return o, first
}

// leave does nothing for nil.
func (s *Outages) leave(o *outage) {
	if o == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.members, o.left = o.members-1, time.Now(); o.members == 0 && !o.ended() {
		s.announce(o)
	}
}

// confirm notes that a probe has failed.
func (s *Outages) confirm(o *outage, cause *provider.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.cause == nil && !o.ended() {
		o.cause = cause
		s.announce(o)
	}
}

func (s *Outages) confirmed(o *outage) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return o.cause != nil
}

func (s *Outages) announce(o *outage) {
	switch {
	case o.cause == nil:
	case o.members == 0 || o.ended():
		s.Waiting(o.route, "")
	default:
		s.Waiting(o.route, fmt.Sprintf("%s, down since %s (%s); the run pauses at %s if it is not back",
			o.route, o.began.Format(time.TimeOnly), text.Line(o.cause.Message, 200), o.began.Add(s.Timeout).Format(time.TimeOnly)))
	}
}

// await returns when the outage is over, or it is the caller's turn to try. It fails with a [*Pause] once the outage has lasted too long.
func (s *Outages) await(ctx context.Context, o *outage) error {
	select {
	case o.floor <- struct{}{}:
		defer func() { <-o.floor }()
	case <-o.over:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		wait, err := s.takeTurn(o)
		if wait == 0 {
			return err
		}
		select {
		case <-time.After(wait):
		case <-o.over:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// takeTurn takes the next turn if it is due, and otherwise says when to look again.
func (s *Outages) takeTurn(o *outage) (wait time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	switch {
	case o.ended():
		return 0, nil
	case o.cause != nil && now.Sub(o.began) >= s.Timeout:
		return 0, &Pause{runs.Reason{Text: fmt.Sprintf("%s has been down for %v, the limit in daemon.outageTimeout (%s); resume when it is back", o.route, s.Timeout, o.cause.Message)}}
	case now.Before(o.next):
		return min(o.next.Sub(now), firstTurn), nil
	}
	o.turn = min(2*o.turn, longestTurn)
	o.next = now.Add(o.turn)
	return 0, nil
}
