package engine

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/dustin/go-humanize"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/secret"
)

// begin journals that the run has started or resumed. Once it returns, other processes see the run as active.
func (e *Engine) begin() {
	past := e.job.History
	if past == nil {
		past = &runs.History{}
		e.job.Journal.Append(runs.Event{Type: runs.EventStarted, Detail: runs.Detail{Message: e.job.Run.Name, Index: store.Format}})
	} else {
		e.takeOver(past)
	}
	e.runtime = e.newRuntime(past)
	for _, note := range e.job.Notes {
		e.warnWithRemedy(note)
	}
}

// takeOver clears up after the run's earlier processes, and takes on what they spent.
func (e *Engine) takeOver(past *runs.History) {
	for _, event := range past.Other {
		if event.Type == runs.EventProcess {
			proc.EndGroup(event.Key)
		}
	}
	e.past = make(map[string]*runs.Call, len(past.Calls))
	for _, call := range past.Calls {
		if e.past[call.Key] = call; call.From != "" && e.job.Run.Options.Fresh {
			call.From, call.StartOver = "", true
		}
		e.lastNumber.Store(int64(call.Number))
		if call.Held != nil {
			closing := closeReservation(call)
			e.job.Journal.Append(closing)
			past.Spend(call, *closing.Spent)
		}
	}
	e.progress.restore(past)
	texts := map[string]string{store.TextScript: e.job.Script.Source, store.TextArgs: e.job.Args, store.TextResult: ""}
	resumed := runs.Event{Type: runs.EventResumed, Detail: runs.Detail{Message: e.job.Run.Name, Index: store.Format}}
	_ = e.job.Journal.Save(e.Snapshot(), texts, resumed).Wait() // a failure has already ended the run
}

func (e *Engine) noteUncertain() {
	if uncertain := e.Snapshot().Usage.Uncertain; uncertain != nil {
		amount := humanize.Comma(uncertain.Tokens()) + " tokens"
		if uncertain.Dollars() > 0 {
			amount += fmt.Sprintf(" ($%.2f)", uncertain.Dollars())
		}
		e.warn("up to " + amount + " more are uncertain: requests were in flight at a crash or a stop, and may have been billed; " +
			"they count only against a ceiling that you set")
	}
}

// closeReservation settles what a crash left open. What an agent backend had reported is spent, and the rest is uncertain.
func closeReservation(call *runs.Call) runs.Event {
	spent := call.Held
	if spent.Estimated {
		spent = &runs.Usage{CostUSD: new(0.0), Uncertain: call.Held}
	}
	return runs.Event{Type: runs.EventAgentHalted, Call: call.Number, Detail: runs.Detail{Spent: spent}}
}

// finish records how the run ended and releases its lock.
func (e *Engine) finish(result string) *runs.Run {
	defer e.texts.Close()
	if used := e.runtime.Ledger.Used(); used > 1 {
		e.warn(fmt.Sprintf("the budget was passed by %.1f%%, since more was used than had been set aside", (used-1)*100))
	}
	e.noteUncertain()
	end := e.decide(runs.Completed, runs.Reason{})
	if end.status == runs.Paused {
		e.noteNeeds()
	}
	if e.replaying {
		e.finishReplay(end.status == runs.Completed)
	}
	e.listChanges()
	run := e.progress.conclude(end)
	e.sandbox.Close(run.Status != runs.Completed)
	kind := map[runs.Status]string{
		runs.Completed: runs.EventComplete, runs.Partial: runs.EventComplete, runs.Failed: runs.EventFailed,
		runs.Cancelled: runs.EventCancelled, runs.Paused: runs.EventPaused, runs.Interrupted: runs.EventPaused,
	}[run.Status]
	if kind != runs.EventComplete {
		result = ""
	}
	if run.Status == runs.Completed {
		e.keepPlans()
	}
	e.job.Journal.IndexAnswers(true)
	last := runs.Event{Type: kind, Detail: runs.Telling(end.reason)}
	last.Status = run.Status
	if err := e.job.Journal.Save(run, map[string]string{store.TextResult: result}, last).Wait(); err != nil {
		run.Status, run.Error = runs.Failed, err.Error()
	}
	_ = e.job.Journal.Close() // all is stored, and the lock goes with the process at the latest
	if result != "" {
		run.Result = json.RawMessage(secret.RedactJSON(result))
	}
	return run
}

// keepModel stores with the run the model that a name has answered on.
func (e *Engine) keepModel(name string, model runs.Model) {
	e.progress.update(func(run *runs.Run) {
		if run.Model != nil {
			own := *run.Model // snapshots share the old one
			own.Named = map[string]runs.Model{name: model}
			maps.Copy(own.Named, run.Model.Named)
			run.Model = &own
		}
	})
}
