package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/workflow/script"
)

// A summary holds no more than this; the log has the rest.
const (
	maxPhases   = 200
	maxNotes    = 200
	maxProblems = 5
)

// progress is the run's state as others see it. It is safe for concurrent use.
type progress struct {
	mu      sync.Mutex
	run     runs.Run
	changed bool
	phases  map[string]int // the index of each title
	seen    map[string]bool
	waits   map[string]string // what the run waits for, by model

	problems, refused                      []string
	moreProblems                           int
	endedItems, skippedWrites, fromEarlier int
	// promptBytes is the size of the prompts of the agents that have not ended.
	promptBytes int64
}

func newProgress(run *runs.Run, s *script.Script) *progress {
	p := &progress{run: *run, phases: map[string]int{}, seen: map[string]bool{}, waits: map[string]string{}}
	p.run.Status, p.run.Error, p.run.Agents, p.run.Question = runs.Running, "", runs.Counts{}, nil
	p.run.BadArgs, p.run.Needs, p.run.WaitingFor, p.run.Pace = false, runs.Limits{}, "", nil
	p.run.Asks, p.run.Pausing = nil, false
	p.run.UpdatedAt = time.Now().UnixMilli()
	p.run.WorkedMs = max(run.Elapsed(p.run.UpdatedAt), 1)
	p.run.Phases, p.run.Problems, p.run.Notes, p.run.Reasons, p.run.Refused = nil, nil, nil, nil, nil
	for _, phase := range s.Meta.Phases {
		p.phase(phase.Title)
	}
	return p
}

func (p *progress) update(change func(*runs.Run)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.run)
	p.changed = true
}

func (p *progress) snapshot() *runs.Run {
	p.mu.Lock()
	defer p.mu.Unlock()
	run := p.run
	run.Phases, run.Notes, run.Reasons = slices.Clone(run.Phases), slices.Clone(run.Notes), slices.Clone(run.Reasons)
	return &run
}

// save stores the state, if it has changed, together with any events.
func (p *progress) save(journal *store.Journal, events ...runs.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if frozen := journal.TakeSilence(); p.changed || len(events) > 0 || frozen > 0 {
		p.stamp()
		p.run.WorkedMs, p.changed = max(p.run.WorkedMs-frozen, 1), false
		journal.Save(&p.run, nil, events...)
	}
}

// stamp brings the run's times up to now.
func (p *progress) stamp() {
	now := time.Now().UnixMilli()
	p.run.WorkedMs, p.run.UpdatedAt = p.run.WorkedMs+max(now-p.run.UpdatedAt, 0), now
}

func (p *progress) phase(title string) *runs.Phase {
	index, ok := p.phases[title]
	if !ok && len(p.run.Phases) >= maxPhases && title != "…" {
		return p.phase("…")
	}
	if !ok {
		index, p.phases[title] = len(p.run.Phases), len(p.run.Phases)
		p.run.Phases = append(p.run.Phases, runs.Phase{Title: runs.PhaseTitle(title), Usage: runs.Usage{CostUSD: new(0.0)}})
	}
	return &p.run.Phases[index]
}

// count changes the counts of an agent's phase and of the whole run alike.
func (p *progress) count(c *call, change func(*runs.Counts)) {
	p.update(func(run *runs.Run) {
		change(&run.Agents)
		change(&p.phase(c.Phase).Agents)
	})
}

func (p *progress) issue(c *call) {
	p.count(c, func(n *runs.Counts) { n.Total++ })
	p.queue(len(c.Text))
}

func (p *progress) queue(bytes int) { p.update(func(*runs.Run) { p.promptBytes += int64(bytes) }) }

func (p *progress) start(c *call) { p.count(c, func(n *runs.Counts) { n.Running++ }) }

func (p *progress) end(c *call, end runs.Event) {
	p.count(c, func(n *runs.Counts) {
		n.Running--
		switch end.Type {
		case runs.EventAgentComplete:
			n.Done++
		case runs.EventAgentFailed:
			n.Failed++
		}
	})
	if end.Type != runs.EventAgentHalted {
		p.queue(-len(c.Text))
	}
	p.addShortfall(c, end.Label, end.Message)
	p.refuse(end.Refused)
}

// answered counts an agent that was not asked, since the journal or an earlier run has its answer.
func (p *progress) answered(c *call, byEarlierRun bool) {
	p.count(c, func(n *runs.Counts) { n.Done, n.Reused = n.Done+1, n.Reused+1 })
	p.queue(-len(c.Text))
	if byEarlierRun {
		p.update(func(*runs.Run) { p.fromEarlier++ })
	}
}

// reuse counts a call that the journal answered.
func (p *progress) reuse(c *call) {
	if c.past.Skipped {
		p.count(c, func(n *runs.Counts) { n.Failed++ })
		p.queue(-len(c.Text))
	} else if c.Kind == script.KindAgent {
		p.answered(c, c.past.From != "")
	}
	if c.past.From != "" {
		p.spend(c, runs.Usage{SavedTokens: c.past.Usage.SavedTokens, SavedUSD: c.past.Usage.SavedUSD})
	}
	p.addShortfall(c, c.past.Label, c.past.Error)
	if c.past.Note != "" {
		p.note(runs.Reason{Text: c.past.Note})
	}
	if c.past.Wrote {
		p.update(func(*runs.Run) { p.skippedWrites++ })
	}
}

func (p *progress) addShortfall(c *call, label, reason string) {
	if reason != "" && !c.plans {
		p.addProblem(c.nameWith(label) + ": " + text.Line(reason, 400))
	}
}

func (p *progress) spend(c *call, used runs.Usage) {
	p.update(func(run *runs.Run) {
		phase := p.phase(c.Phase)
		run.Usage, phase.Usage = run.Usage.Plus(used), phase.Usage.Plus(used)
	})
}

// restore starts the totals from what the run has spent before. A saving counts again only if its answer still stands.
func (p *progress) restore(past *runs.History) {
	p.update(func(run *runs.Run) {
		run.Usage = withoutSavings(past.Usage).Plus(runs.Usage{})
		for _, call := range past.Calls {
			if call.IsAgent {
				phase := p.phase(call.Phase)
				phase.Usage = phase.Usage.Plus(withoutSavings(call.Usage))
			}
		}
	})
}

func withoutSavings(used runs.Usage) runs.Usage {
	used.SavedTokens, used.SavedUSD = 0, 0
	return used
}

// backlog takes each agent that has not ended to be like those of its phase that have, or else like those of the run.
func (p *progress) backlog() budget.Backlog {
	p.mu.Lock()
	defer p.mu.Unlock()
	backlog := budget.Backlog{PromptBytes: p.promptBytes}
	for _, phase := range p.run.Phases {
		left := int64(phase.Agents.Total - phase.Agents.Done - phase.Agents.Failed)
		like, used := phase.Agents, phase.Usage
		if like.Done == 0 {
			like, used = p.run.Agents, p.run.Usage
		}
		if backlog.Agents += left; like.Done > 0 {
			backlog.Tokens += left * used.Tokens() / int64(like.Done+like.Failed)
		}
	}
	return backlog
}

func (p *progress) waitFor(model, what string) {
	p.update(func(run *runs.Run) {
		if p.waits[model] = what; what == "" {
			delete(p.waits, model)
		}
		run.WaitingFor = strings.Join(slices.Sorted(maps.Values(p.waits)), "; and ")
	})
}

// addProblem is [progress.addProblemWithRemedy] for what has no remedy.
func (p *progress) addProblem(what string) { p.addProblemWithRemedy(runs.Reason{Text: what}) }

// addProblemWithRemedy records a reason why the run cannot count as complete.
func (p *progress) addProblemWithRemedy(reason runs.Reason) {
	p.update(func(run *runs.Run) {
		if len(p.problems) < maxProblems {
			p.problems = append(p.problems, run.Reasons.Add(reason))
		} else {
			p.moreProblems++
		}
	})
}

func (p *progress) refuse(permissions []string) {
	p.update(func(*runs.Run) { p.refused = sortedSet(append(p.refused, permissions...)) })
}

// note adds a line to the summary, and says whether it is new.
func (p *progress) note(reason runs.Reason) bool {
	if !p.first("note " + reason.Text) {
		return false
	}
	p.update(func(run *runs.Run) {
		if len(run.Notes) < maxNotes {
			run.Notes = append(run.Notes, run.Reasons.Add(reason))
		}
	})
	return true
}

// first says whether this is the first time that something has come up.
func (p *progress) first(what string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen := p.seen[what]
	p.seen[what] = true
	return !seen
}

// conclude returns the final state. Any problem turns a completed run into a partial one.
func (p *progress) conclude(end *ending) *runs.Run {
	p.update(func(run *runs.Run) {
		p.stamp()
		run.Status, run.Error, run.Pausing, run.Problems = end.status, run.Reasons.Add(end.reason), false, p.problems
		if end.status != runs.Paused && end.status != runs.Interrupted {
			run.Asks = nil
		}
		if p.moreProblems > 0 {
			run.Problems = append(run.Problems, fmt.Sprintf("and %d more, which the log lists", p.moreProblems))
		}
		if run.Refused = p.refused; len(run.Refused) > 0 {
			run.Problems = append(run.Problems, run.Reasons.Add(runs.Reason{Text: "actions were refused", Remedy: runs.Allow, Permissions: run.Refused}))
		}
		note := func(count int, what string) {
			if count > 0 {
				run.Notes = append(run.Notes, fmt.Sprintf("%s: %d", what, count))
			}
		}
		if p.fromEarlier > 0 {
			saved := fmt.Sprintf("earlier runs answered %d of %d agents, which saved %s", p.fromEarlier, run.Agents.Total, run.Usage.SavedText())
			run.Notes = slices.Insert(run.Notes, 0, run.Reasons.Add(runs.Reason{Text: saved, Remedy: runs.AskAfresh}))
		}
		note(p.skippedWrites, "finished calls with side effects that were skipped, not repeated")
		note(p.endedItems, "pipeline items that ended early because a stage gave null")
		if end.status == runs.Completed {
			note(run.Agents.Total-run.Agents.Done-run.Agents.Failed, "agents that had not finished when the script returned")
			if len(run.Problems) > 0 {
				run.Status = runs.Partial
			}
		}
	})
	return p.snapshot()
}
