package budget

import (
	"context"
	"fmt"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/provider"
)

// usefulReply is the fewest tokens that are worth a request.
const usefulReply = 128

// Exhausted says that a ceiling leaves no room for the next request.
type Exhausted struct{ message string }

func (e *Exhausted) Error() string { return e.message }

// Ledger lets a request go only if it fits under the ceilings beside all that are in flight.
type Ledger struct {
	limit Amount // zero means none

	mu      sync.Mutex
	settled *sync.Cond
	spent   Amount
	held    Amount
	open    int
	// corrections holds, by model, what its reports have shown of the estimate.
	corrections map[string]correction
}

// NewLedger returns a ledger that has already spent something. A zero limit is no limit.
func NewLedger(limit, spent Amount) *Ledger {
	l := &Ledger{limit: limit, spent: spent, corrections: map[string]correction{}}
	l.settled = sync.NewCond(&l.mu)
	return l
}

// Raise replaces the ceilings.
func (l *Ledger) Raise(limit Amount) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = limit
	l.settled.Broadcast()
}

// Need is what a request may use.
type Need struct {
	Model string
	// Input is an estimate, and Output the cap on the reply.
	Input, Output int64
	Price         *abi.Price
	// Whole says that the output cannot be capped, so the need fits whole or not at all.
	Whole bool
}

// Hold is the room that is set aside for one request.
type Hold struct {
	// Usage is the most that the request should use. Its Output is the cap to send.
	Usage
	// Clamped says that the cap is lower than the one asked for.
	Clamped bool

	ledger *Ledger
	need   Need
	amount Amount
}

// Reserve waits until the need fits. With nothing in flight it clamps the output
// to what remains, and fails with [*Exhausted] if no useful reply would fit.
func (l *Ledger) Reserve(ctx context.Context, need Need) (*Hold, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A settlement wakes one waiter, and each that leaves wakes the next, so that thousands do not wake for one place.
	defer l.settled.Signal()
	for watching := false; ; l.settled.Wait() {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		input := l.corrections[need.Model].apply(need.Input)
		output, ceiling := l.room(input, need)
		if output == need.Output || l.open == 0 && !need.Whole && output >= usefulReply {
			hold := &Hold{Usage: worstCase(input, output, need.Price), Clamped: output < need.Output, ledger: l, need: need}
			hold.amount = hold.Amount()
			l.held, l.open = l.held.Plus(hold.amount), l.open+1
			return hold, nil
		}
		if l.open == 0 {
			return nil, l.exhausted(ceiling)
		}
		if !watching {
			watching = true
			defer context.AfterFunc(ctx, l.wake)()
		}
	}
}

// worstCase prices input as if none of it were found in a cache.
func worstCase(input, output int64, price *abi.Price) Usage {
	usage := Usage{Usage: provider.Usage{Input: input, Output: output}, Estimated: true}
	if price != nil {
		usage.CostUSD = new((float64(input)*max(price.Input, price.CacheWrite) + float64(output)*price.Output) / 1e6)
	}
	return usage
}

type ceiling int

const (
	tokenCeiling ceiling = iota
	dollarCeiling
)

// room returns how much of the wanted output fits, and the ceiling that bounds it.
func (l *Ledger) room(input int64, need Need) (output int64, bound ceiling) {
	left := l.limit.minus(l.spent).minus(l.held).minus(worstCase(input, 0, need.Price).Amount())
	output = need.Output
	if l.limit.Tokens > 0 {
		output = min(output, left.Tokens)
	}
	if l.limit.Dollars > 0 && need.Price != nil && left.Dollars*1e6 < float64(output)*need.Price.Output {
		if left.Dollars < 0 {
			return -1, dollarCeiling
		}
		return int64(left.Dollars * 1e6 / need.Price.Output), dollarCeiling
	}
	return output, tokenCeiling
}

func (l *Ledger) exhausted(bound ceiling) *Exhausted {
	if bound == dollarCeiling {
		return &Exhausted{fmt.Sprintf("the cost budget of $%g has no room for the next reply ($%.4f spent); raise --max-cost", l.limit.Dollars, l.spent.Dollars)}
	}
	return &Exhausted{fmt.Sprintf("the token budget of %d has no room for the next reply (%d spent); raise --max-tokens", l.limit.Tokens, l.spent.Tokens)}
}

func (l *Ledger) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settled.Broadcast()
}

// Used returns the larger share of a ceiling that is spent: 1 at the ceiling.
func (l *Ledger) Used() (share float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit.Tokens > 0 {
		share = float64(l.spent.Tokens) / float64(l.limit.Tokens)
	}
	if l.limit.Dollars > 0 {
		share = max(share, l.spent.Dollars/l.limit.Dollars)
	}
	return share
}

// Grow raises the hold to what a running agent has used so far. It fails with
// [*Exhausted] if that passes a ceiling.
func (h *Hold) Grow(used Usage) error {
	l := h.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	grown := Amount{max(h.amount.Tokens, used.Tokens()), max(h.amount.Dollars, used.Dollars())}
	if grown == h.amount {
		return nil
	}
	l.held, h.amount = l.held.minus(h.amount).Plus(grown), grown
	switch total := l.spent.Plus(l.held); {
	case l.limit.Tokens > 0 && total.Tokens > l.limit.Tokens:
		return l.exhausted(tokenCeiling)
	case l.limit.Dollars > 0 && total.Dollars > l.limit.Dollars:
		return l.exhausted(dollarCeiling)
	}
	return nil
}

// Settle replaces the hold by what was really used.
func (h *Hold) Settle(used Usage) {
	l := h.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent, l.held = l.spent.Plus(used.Amount()), l.held.minus(h.amount)
	if l.open--; l.open == 0 {
		l.held = Amount{} // drops the rounding that sums of dollars leave
	}
	if !h.need.Whole && !used.Estimated && used.Input > h.need.Input {
		l.corrections[h.need.Model] = l.corrections[h.need.Model].learn(h.need.Input, used.Input)
	}
	l.settled.Signal()
}

// Exhausted says why a clamped reply could not finish.
func (h *Hold) Exhausted() *Exhausted {
	l := h.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	_, bound := l.room(h.Input, h.need)
	return l.exhausted(bound)
}
