package provider

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = time.Minute
	// A provider that has sent no 429 for this long is no longer held to a limit.
	calmAfter = 2 * time.Minute
)

// pacer makes all requests to one provider wait together after a 429. It then halves
// how many may be in flight, and widens that again as requests succeed.
type pacer struct {
	mu       sync.Mutex
	until    time.Time
	limit    int // 0 is no limit
	inFlight int
	// round counts slow-downs. A burst of 429s to requests of one round is one signal.
	round     int
	backoffs  int
	successes int
	queue     []chan struct{}
}

func (p *pacer) backoff() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.until)
}

func (p *pacer) ready(ctx context.Context) error {
	for wait := p.backoff(); wait > 0; wait = p.backoff() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// enter waits for a place among the requests in flight, and returns the round that it is in.
func (p *pacer) enter(ctx context.Context, maxWait time.Duration) (int, *Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil {
		wait := time.Until(p.until)
		if wait < -calmAfter {
			p.limit = 0
		}
		switch {
		case maxWait > 0 && wait > maxWait:
			p.wake()
			return 0, &Error{Kind: RateLimited, RetryAfter: wait, Message: "an earlier request met a rate limit"}
		case wait <= 0 && (p.limit == 0 || p.inFlight < p.limit):
			p.inFlight++
			p.wake()
			return p.round, nil
		}
		p.sleep(ctx, wait)
	}
	p.wake()
	return 0, &Error{Kind: Cancelled}
}

// sleep lets go of the lock until the back-off is over or, if there is none, a place may be free.
func (p *pacer) sleep(ctx context.Context, wait time.Duration) {
	var over <-chan time.Time
	turn := make(chan struct{})
	if wait > 0 {
		over = time.After(wait)
	} else {
		p.queue = append(p.queue, turn)
	}
	p.mu.Unlock()
	select {
	case <-over:
	case <-turn:
	case <-ctx.Done():
	}
	p.mu.Lock()
	p.queue = slices.DeleteFunc(p.queue, func(waiting chan struct{}) bool { return waiting == turn })
}

// wake signals the first in the queue if there is room. Whoever stops waiting calls it in turn.
func (p *pacer) wake() {
	if len(p.queue) > 0 && (p.limit == 0 || p.inFlight < p.limit) {
		close(p.queue[0])
		p.queue = p.queue[1:]
	}
}

func (p *pacer) leave(round int, failure *Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case failure != nil && failure.Kind == RateLimited:
		p.slow(round, failure.RetryAfter)
	case failure == nil && round == p.round && p.limit > 0:
		p.backoffs = 0
		if p.successes++; p.successes >= min(p.limit, 4) {
			p.limit, p.successes = p.limit+1, 0
		}
	}
	p.inFlight--
	p.wake()
}

func (p *pacer) slow(round int, wait time.Duration) {
	if round == p.round {
		p.round, p.limit, p.successes = p.round+1, max(1, (p.inFlight+1)/2), 0
		if wait == 0 {
			wait = min(firstBackoff<<min(p.backoffs, 10), longestBackoff)
		}
		wait += rand.N(min(wait/4, 5*time.Second) + 1)
		p.backoffs++
	}
	if until := time.Now().Add(wait); until.After(p.until) {
		p.until = until
	}
}
