package engine

import (
	"sync"

	"odw-wasm/hostbridge/internal/runs"
)

// lane runs work at most width at once: the latest stage first, so that what is begun is finished, and else in order of arrival.
type lane struct {
	width   int
	workers sync.WaitGroup

	mu    sync.Mutex
	busy  int
	queue queue[func()]
}

func (l *lane) add(stage int, work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue.push(-int64(stage), work)
	if l.busy < l.width {
		l.busy++
		l.workers.Go(func() {
			for work := l.next(); work != nil; work = l.next() {
				work()
			}
		})
	}
}

func (l *lane) next() (work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue.Len() == 0 {
		l.busy--
		return nil
	}
	return l.queue.pop()
}

func (l *lane) wait() { l.workers.Wait() }

// heldBack is the type of an event, never stored, that tells the driver of an agent that is over the ceiling.
const heldBack = "held_back"

// inbox carries the results of live calls to the script, once they are stored and in that order.
type inbox struct {
	ready chan struct{}

	mu      sync.Mutex
	results []runs.Event
}

func (in *inbox) post(events []runs.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, event := range events {
		switch event.Type {
		case runs.EventAgentComplete, runs.EventAgentFailed, runs.EventStepComplete, runs.EventStepFailed, heldBack:
			in.results = append(in.results, event)
			select {
			case in.ready <- struct{}{}:
			default:
			}
		}
	}
}

func (in *inbox) take() (result runs.Event, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.results) == 0 {
		return result, false
	}
	result, in.results[0] = in.results[0], runs.Event{}
	in.results = in.results[1:]
	return result, true
}
