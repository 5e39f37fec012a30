// Package budget keeps a run's spending under its ceilings, at any concurrency. A run has one [Ledger]. Each request
// calls [Ledger.Reserve] before it is sent, and [Reservation.Settle] with what it used.
package budget

import (
	"context"
	"maps"
	"math"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
)

// usefulReply is the fewest tokens that are worth a request.
const usefulReply = 128

// Ledger lets a request go only if it fits under the ceilings beside all that are in flight.
type Ledger struct {
	mu       sync.Mutex
	settled  *sync.Cond
	ceilings Ceilings
	spent    runs.Amount
	reserved runs.Amount
	open     int
	// uncertain counts only against the ceilings that the user set.
	uncertain runs.Amount
	// waiting counts, by stage, the requests that wait for room.
	waiting map[int]int
	// corrections holds, by model, what its reports have shown of the estimate.
	corrections map[string]correction
	// overruns holds, by model, the largest output that has passed its cap.
	overruns map[string]int64
	// capped holds the models that have given a reply within its cap.
	capped map[string]bool
	// reached marks the ceilings that have stopped a request, and wanted is the most that one has found no room for.
	reached [ceilingCount]bool
	wanted  runs.Amount
}

// NewLedger returns a ledger that has already spent something, and may have spent more.
func NewLedger(ceilings Ceilings, spent, uncertain runs.Amount) *Ledger {
	l := &Ledger{ceilings: ceilings, spent: spent, uncertain: uncertain, waiting: map[int]int{}, corrections: map[string]correction{}, overruns: map[string]int64{}, capped: map[string]bool{}}
	l.settled = sync.NewCond(&l.mu)
	return l
}

// Raise replaces the ceilings.
func (l *Ledger) Raise(ceilings Ceilings) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ceilings = ceilings
	l.settled.Broadcast()
}

// Recall takes on the overruns that a run has seen before it was resumed.
func (l *Ledger) Recall(overruns map[string]int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.Copy(l.overruns, overruns)
}

// Need is what a request may use.
type Need struct {
	Model string
	// Input is an estimate, and Output the cap on the reply.
	Input, Output int64
	// Reasoning is the most that may be billed beyond the cap, unless that turns out to bound it. Cap says what is known of that.
	Reasoning int64
	Cap       provider.CapKind
	// CutAt is a cap that is known to cut the reply, or zero.
	CutAt int64
	Price *abi.Price
	// Billed says that a provider charges for the request, even if Price is unknown.
	Billed bool
	// Stage is how far into its item the request is. While a later stage waits for room, no earlier one gets any.
	Stage int
	// Whole says that the output cannot be capped, so the need fits whole or not at all.
	Whole bool
}

// worstCase prices input as if none of it were found in a cache.
func (n Need) worstCase(input, output int64) runs.Usage {
	usage := runs.Usage{TokenUsage: provider.Usage{Input: input, Output: output}, Estimated: true}
	if n.Price != nil {
		price := n.Price.At(input)
		usage.CostUSD = new((float64(input)*max(price.Input, price.CacheWrite) + float64(output)*price.Output) / 1e6)
	}
	return n.assume(usage)
}

func (n Need) assume(usage runs.Usage) runs.Usage {
	if n.Billed && usage.CostUSD == nil {
		usage.AssumedUSD = usage.Cost(AssumedPrice)
	}
	return usage
}

// Reservation is the part of the budget that is set aside for one request.
type Reservation struct {
	// Usage is the most that the request should use.
	runs.Usage
	// Cap is the one to send. It is less than Output on a model that bills reasoning beyond its cap.
	Cap int64
	// Clamped says that the cap is lower than the one asked for.
	Clamped bool

	ledger *Ledger
	need   Need
	amount runs.Amount
	// bound is the ceiling that clamped it.
	bound ceiling
}

// Reserve waits until the need fits. With nothing in flight it clamps the output
// to what remains, and fails with a [runs.Reason] if no useful reply would fit.
func (l *Ledger) Reserve(ctx context.Context, need Need) (*Reservation, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A settlement wakes one waiter, and each that leaves wakes the next, so that thousands do not wake for one opening.
	defer l.signal()
	for watching := false; ; l.settled.Wait() {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		input := l.corrections[need.Model].apply(need.Input)
		var overrun int64
		if !need.Whole {
			overrun = l.overruns[need.Model]
		}
		output, bound := l.room(input, overrun, need)
		if output < need.Output {
			l.wanted = l.wanted.AtLeast(need.worstCase(input, overrun+need.Output).Amount())
		}
		// Alone, a request goes however long it may reason, so one reply at most can pass a ceiling.
		atWorst, fits := max(overrun, l.atRisk(need)), output == need.Output
		if fits && atWorst > overrun && l.open > 0 {
			room, _ := l.room(input, atWorst, need)
			fits = room == need.Output
		}
		isNext := !l.waitsAfter(need.Stage)
		if isNext && (fits || l.open == 0 && !need.Whole && output >= need.CutAt+usefulReply) {
			reservation := &Reservation{Usage: need.worstCase(input, overrun+output), Cap: output, Clamped: output < need.Output, ledger: l, need: need, bound: bound}
			reservation.amount = need.worstCase(input, atWorst+output).Amount()
			l.reserved, l.open = l.reserved.Plus(reservation.amount), l.open+1
			return reservation, nil
		}
		if isNext && l.open == 0 {
			return nil, l.exhausted(bound)
		}
		if !watching {
			watching = true
			l.waiting[need.Stage]++
			defer l.stopWaiting(need.Stage)
			defer context.AfterFunc(ctx, l.wake)()
		}
	}
}

// atRisk returns the reasoning that a request must leave room for beside others. A model of which nothing is
// known is doubted only under a ceiling of the user's, and until it has kept to a cap.
func (l *Ledger) atRisk(need Need) int64 {
	tight := l.ceilings.Tokens > 0 || l.ceilings.OwnDollars
	if need.Cap == provider.CapsAnswer || l.overruns[need.Model] > 0 || tight && !l.capped[need.Model] {
		return need.Reasoning
	}
	return 0
}

func (l *Ledger) waitsAfter(stage int) bool {
	for other := range l.waiting {
		if other > stage {
			return true
		}
	}
	return false
}

func (l *Ledger) stopWaiting(stage int) {
	if l.waiting[stage]--; l.waiting[stage] == 0 {
		delete(l.waiting, stage)
	}
}

// signal wakes a waiter that may go next, which among several stages takes waking them all.
func (l *Ledger) signal() {
	if len(l.waiting) > 1 {
		l.settled.Broadcast()
	} else {
		l.settled.Signal()
	}
}

// room returns how much of the wanted output fits beside an overrun, and the ceiling that bounds it.
func (l *Ledger) room(input, overrun int64, need Need) (output int64, bound ceiling) {
	if output = need.Output; need.Price != nil && need.Price.Long != nil {
		need.Price = new(need.Price.At(input)) // the input sets the price of a token of output too
	}
	forInput, forToken := need.worstCase(input, overrun).Amount(), need.worstCase(0, 1).Amount()
	for which := range ceilingCount {
		first, each := l.ceilings.count(which, forInput), l.ceilings.count(which, forToken)
		if l.ceilings.limit(which) == 0 || first+each == 0 {
			continue
		}
		if left := l.left(which) - first; left < 0 {
			return -1, which
		} else if left < float64(output)*each {
			output, bound = int64(left/each), which
		}
	}
	return output, bound
}

// against returns the spending that a ceiling is held to.
func (l *Ledger) against(which ceiling) runs.Amount {
	if l.ceilings.own(which) {
		return l.spent.Plus(l.uncertain)
	}
	return l.spent
}

// left is the room under a ceiling beside what is in flight.
func (l *Ledger) left(which ceiling) float64 {
	if l.ceilings.limit(which) == 0 {
		return math.Inf(1)
	}
	return l.ceilings.limit(which) - l.ceilings.count(which, l.against(which).Plus(l.reserved))
}

func (l *Ledger) exhausted(which ceiling) runs.Reason {
	l.reached[which] = true
	return l.ceilings.exhausted(which, l.against(which))
}

func (l *Ledger) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settled.Broadcast()
}

// Used returns the largest share of a ceiling that is spent: 1 at the ceiling.
func (l *Ledger) Used() (share float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for which := range ceilingCount {
		if limit := l.ceilings.limit(which); limit > 0 {
			share = max(share, l.ceilings.count(which, l.against(which))/limit)
		}
	}
	return share
}

// IsShort says whether a request is waiting for room.
func (l *Ledger) IsShort() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting) > 0
}

// Grow raises the reservation to what a running agent has used so far. It fails with
// a [runs.Reason] if that passes a ceiling.
func (r *Reservation) Grow(used runs.Usage) error {
	l := r.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	before, grown := r.amount, r.amount.AtLeast(used.Amount())
	l.reserved, r.amount = l.reserved.Minus(before).Plus(grown), grown
	for which := range ceilingCount {
		if l.ceilings.count(which, grown) > l.ceilings.count(which, before) && l.left(which) < 0 {
			l.wanted = l.wanted.AtLeast(grown)
			return l.exhausted(which)
		}
	}
	return nil
}

// Settle replaces the reservation by what was really used, and returns that as it is to be recorded.
func (r *Reservation) Settle(used runs.Usage) runs.Usage {
	l := r.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if used = r.need.assume(used); used.Uncertain != nil {
		used.Uncertain = new(r.need.assume(*used.Uncertain))
		l.uncertain = l.uncertain.Plus(used.Uncertain.Amount())
	}
	l.spent, l.reserved = l.spent.Plus(used.Amount()), l.reserved.Minus(r.amount)
	if l.open--; l.open == 0 {
		l.reserved = runs.Amount{} // drops the rounding that sums of dollars leave
	}
	if !r.need.Whole && !used.Estimated && used.Input > r.need.Input {
		l.corrections[r.need.Model] = l.corrections[r.need.Model].learn(r.need.Input, used.Input)
	}
	if !r.need.Whole && used.Output > r.Cap {
		l.overruns[r.need.Model] = max(l.overruns[r.need.Model], used.Output)
	} else if used.Output > 0 {
		l.capped[r.need.Model] = true
	}
	l.signal()
	return used
}

// Exhausted says why a clamped reply could not finish.
func (r *Reservation) Exhausted() runs.Reason {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	return r.ledger.exhausted(r.bound)
}

// AssumedPrice stands in for a price that a provider bills and nobody knows. Few models cost more.
var AssumedPrice = abi.Price{Input: 15, Output: 75, CacheRead: 15, CacheWrite: 15}

// Priced returns tokens at a price, which is nil if unknown.
func Priced(tokens provider.Usage, price *abi.Price) runs.Usage {
	if price == nil {
		return runs.Usage{TokenUsage: tokens}
	}
	return runs.Usage{TokenUsage: tokens, CostUSD: new(tokens.Cost(price.At(tokens.Input)))}
}
