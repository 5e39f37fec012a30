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

// ask is a request for a client that takes them only in the rounds of its own calls.
type ask struct {
	id string
	// owner is the call that asks, or the sampler of a run.
	owner   any
	request sdk.InputRequest
	sent    bool
	// response takes one value, which is nil if the client gave none.
	response chan sdk.InputResponse
}

// desk holds the asks that have no answer yet.
type desk struct {
	mu      sync.Mutex
	lastID  int
	open    []*ask
	changed chan struct{}
}

// ask waits for a round to carry a request there and back. sent says that the client was given it.
func (d *desk) ask(ctx context.Context, owner any, request sdk.InputRequest) (response sdk.InputResponse, sent bool, err error) {
	d.mu.Lock()
	d.lastID++
	a := &ask{id: strconv.Itoa(d.lastID), owner: owner, request: request, response: make(chan sdk.InputResponse, 1)}
	d.open = append(d.open, a)
	d.mu.Unlock()
	d.wake()

	select {
	case response = <-a.response:
		if response == nil {
			err = errUnanswered
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = slices.DeleteFunc(d.open, func(other *ask) bool { return other == a })
	return response, a.sent, err
}

// wake has each call look again for what it can carry.
func (d *desk) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

func (c *call) carries(a *ask) bool { return !a.sent && (a.owner == c || a.owner == c.carried.Load()) }

// ready says whether a call has something to carry. The channel closes when that may have changed.
func (d *desk) ready(c *call) (bool, <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	return slices.ContainsFunc(d.open, c.carries), d.changed
}

// take returns a call's next round.
func (d *desk) take(c *call) (round []*ask) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, a := range d.open {
		if c.carries(a) {
			a.sent, round = true, append(round, a)
		}
	}
	return round
}

// deliver ends each ask of a round, with its response if there is one.
func (d *desk) deliver(round []*ask, responses sdk.InputResponseMap) {
	for _, a := range round {
		select {
		case a.response <- responses[a.id]:
		default:
		}
	}
}

// giveUp ends the asks of an owner that the client was given. When one request of a round fails,
// the client drops the whole call and tells the server nothing.
func (d *desk) giveUp(owner any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.deliver(slices.DeleteFunc(slices.Clone(d.open), func(a *ask) bool { return !a.sent || a.owner != owner }), nil)
}
