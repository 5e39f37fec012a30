package mcp

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errUnanswered = errors.New("the client did not answer")

// queued is a request for a client that takes them only in the rounds of its own calls.
type queued struct {
	id string
	// owner is the call that asks, or the sampler of a run.
	owner   any
	request sdk.InputRequest
	sent    bool
	// response takes one value, which is nil if the client gave none.
	response chan sdk.InputResponse
}

// roundQueue holds the requests that have no answer yet.
type roundQueue struct {
	mu      sync.Mutex
	lastID  int
	open    []*queued
	changed chan struct{}
}

// send waits for a round to carry a request there and back. sent says that the client was given it.
func (q *roundQueue) send(ctx context.Context, owner any, request sdk.InputRequest) (response sdk.InputResponse, sent bool, err error) {
	q.mu.Lock()
	q.lastID++
	a := &queued{id: strconv.Itoa(q.lastID), owner: owner, request: request, response: make(chan sdk.InputResponse, 1)}
	q.open = append(q.open, a)
	q.mu.Unlock()
	q.wake()

	select {
	case response = <-a.response:
		if response == nil {
			err = errUnanswered
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open = slices.DeleteFunc(q.open, func(other *queued) bool { return other == a })
	return response, a.sent, err
}

// wake has each call look again for what it can carry.
func (q *roundQueue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

func (c *call) carries(a *queued) bool {
	return !a.sent && (a.owner == c || a.owner == c.carried.Load())
}

// ready says whether a call has something to carry. The channel closes when that may have changed.
func (q *roundQueue) ready(c *call) (bool, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	return slices.ContainsFunc(q.open, c.carries), q.changed
}

// take returns a call's next round.
func (q *roundQueue) take(c *call) (round []*queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, a := range q.open {
		if c.carries(a) {
			a.sent, round = true, append(round, a)
		}
	}
	return round
}

// deliver ends each request of a round, with its response if there is one.
func (q *roundQueue) deliver(round []*queued, responses sdk.InputResponseMap) {
	for _, a := range round {
		select {
		case a.response <- responses[a.id]:
		default:
		}
	}
}

// giveUp ends the requests of an owner that the client was given. When one request of a round fails,
// the client drops the whole call and tells the server nothing.
func (q *roundQueue) giveUp(owner any) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.deliver(slices.DeleteFunc(slices.Clone(q.open), func(a *queued) bool { return !a.sent || a.owner != owner }), nil)
}
