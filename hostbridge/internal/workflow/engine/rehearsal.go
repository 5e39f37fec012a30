package engine

import "cmp"

// leastPretendTokens is the least that a script is told one rehearsed agent has used.
const leastPretendTokens = 1000

// rounds holds, for each set of options, the latest round of which the script has seen an answer.
// A call is in the round after that one, so the calls of one fan-out share a round and a loop counts up.
type rounds map[string]int

func (r rounds) next(c *call) int { return r[c.spec.identity] + 1 }

// rehearsed notes that the script has an agent's made-up answer. The budget that the script
// sees runs out by half the limit on agents, which ends a loop on it. Nothing is recorded as spent.
func (d *driver) rehearsed(c *call) {
	d.rounds[c.spec.identity] = max(d.rounds[c.spec.identity], c.round)
	limits := d.job.Run.Limits
	d.world.Tokens += max(leastPretendTokens, cmp.Or(limits.MaxTokens, limits.MaxUnpricedTokens)/int64(max(1, limits.MaxAgents/2)))
}
