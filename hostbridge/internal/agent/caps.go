package agent

import (
	"cmp"
	"fmt"
	"maps"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/hostbridge/internal/runs"
)

const (
	// A cut reply is paid for in full, so the cap rises in few steps.
	capGrowth = 4
	// A cap rises no further on a model whose limit is unknown. Ollama sets memory aside for all of it.
	mostUnknown, mostOllama = 64 << 10, 32 << 10
)

// Caps is what a run has learned of the caps on its models' replies. It is safe for concurrent use.
type Caps struct {
	mu sync.Mutex
	// raised holds, by model, the cap that cut replies have led to, and taken the most that one takes that refused more.
	raised, taken map[string]int64
}

// NewCaps starts from the caps that the run has raised before.
func NewCaps(raised map[string]int64) *Caps {
	c := &Caps{raised: map[string]int64{}, taken: map[string]int64{}}
	maps.Copy(c.raised, raised)
	return c
}

func (c *Caps) of(model string) (raised, taken int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.raised[model], c.taken[model]
}

func (c *Caps) atLeast(table map[string]int64, model string, tokens int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	table[model] = max(table[model], tokens)
}

// capping is what one agent knows of its own cap.
type capping struct {
	// input and sent are the estimate and the cap of its last request.
	input, sent int64
	// most bounds its cap, once a request had no room for more. refused says that the model turned the larger one down.
	most    int64
	refused bool
	// cutAt holds, by model, the cap that cut the reply which it is asking for.
	cutAt map[string]int64
}

// replyCap is the script's cap, or else the one that the effort and the run's cut replies call for.
func (a *agent) replyCap(target abi.Target) int64 {
	if a.Capped {
		return a.fitCap(target, int64(a.MaxTokens))
	}
	raised, _ := a.Caps.of(target.Slug)
	return a.fitCap(target, max(raised, int64(a.MaxTokens)*roomToThink(router.Effort(a.route, target, a.Effort))))
}

func roomToThink(effort string) int64 {
	switch effort {
	case "high":
		return 2
	case "xhigh", "max", "ultra":
		return 4
	}
	return 1
}

// fitCap lowers a cap to what the model has to give.
func (a *agent) fitCap(target abi.Target, tokens int64) int64 {
	limits := []int64{a.Models.client.OutputLimit(target), a.capping.most}
	if _, taken := a.Caps.of(target.Slug); !a.Capped {
		limits = append(limits, taken)
	}
	// The estimate errs high, so it never takes the whole window.
	if window := int64(target.ContextWindow); window > 0 {
		limits = append(limits, max(window-a.capping.input, window/8, 1))
	}
	for _, limit := range limits {
		if limit > 0 {
			tokens = min(tokens, limit)
		}
	}
	return tokens
}

// raiseCap answers a cut reply with a larger cap, for the rest of the run. It says whether this agent has gained by it.
func (a *agent) raiseCap(target abi.Target) bool {
	if a.Capped {
		return false
	}
	most := int64(mostUnknown)
	if target.Adapter == "ollama" {
		most = mostOllama
	}
	cut := a.fitCap(target, a.capping.sent)
	raised := min(cut*capGrowth, cmp.Or(a.Models.client.OutputLimit(target), most))
	if a.fitCap(target, raised) <= cut {
		return false
	}
	a.Caps.atLeast(a.Caps.raised, target.Slug, raised)
	if a.capping.cutAt == nil {
		a.capping.cutAt = map[string]int64{}
	}
	a.capping.cutAt[target.Slug] = cut
	a.record(runs.Event{Type: runs.EventRetry, Detail: runs.Detail{
		Code: string(provider.CutOff), Model: target.Slug, ReplyCap: raised,
		Message: fmt.Sprintf("%s: the reply was cut off at %d tokens, so the cap rises to %d", target.Slug, cut, raised),
	}})
	return true
}

// lowerCap halves a cap that is above the usual one, since that may be why a request was turned down.
func (a *agent) lowerCap(failure *provider.Error) bool {
	if failure.Accepted || a.capping.sent <= int64(a.MaxTokens) {
		return false
	}
	a.capping.most, a.capping.refused = max(a.capping.sent/2, int64(a.MaxTokens)), failure.Kind == provider.Invalid
	return true
}

// capTaken notes that a model has taken the last request's cap, which is its limit if it had refused more.
func (a *agent) capTaken(target abi.Target) {
	if a.capping.refused {
		a.capping.refused = false
		a.Caps.atLeast(a.Caps.taken, target.Slug, a.capping.most)
	}
}
