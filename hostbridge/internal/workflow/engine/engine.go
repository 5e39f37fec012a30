// Package engine drives one run: it answers a script's calls from the journal or from live agents, in an order
// that a resume reproduces. Pass a [Job] to [New], and call [Execution.Run]. Other goroutines may steer the run with
// [Execution.Pause] and [Execution.Abort].
package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/textcache"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
	"odw-wasm/hostbridge/internal/tools/instructions"
	"odw-wasm/hostbridge/internal/tools/mcp"
	"odw-wasm/hostbridge/internal/tools/picture"
	"odw-wasm/hostbridge/internal/tools/record"
	"odw-wasm/hostbridge/internal/tools/sandbox"
	"odw-wasm/hostbridge/internal/workflow/library"
	"odw-wasm/hostbridge/internal/workflow/planner"
	"odw-wasm/hostbridge/internal/workflow/script"
	"odw-wasm/wasm"
)

// pollInterval is how often a run saves its progress and looks for requests from other processes.
const pollInterval = 100 * time.Millisecond

// Job is a run that this process holds, and all that it needs.
type Job struct {
	Run     *runs.Run
	Journal *store.Journal
	Store   *store.Store
	// History is nil unless the run is being resumed.
	History *runs.History
	Script  *script.Script
	// VM is a sandbox for it, which the engine closes.
	VM *script.VM
	// Plan is set if the run began with a task. While Script has no source, it holds only that task.
	Plan *planner.Plan
	// Args is JSON, or empty for none.
	Args    string
	Library library.Library
	Module  *wasm.Client
	// Models is nil in a rehearsal.
	Models *agent.Models
	// Prices stands in for Models in a rehearsal, only to price its forecast.
	Prices *agent.Models
	Config abi.Config
	Tools  *tools.Set
	// Policy holds the limits that hosts have put on the run.
	Policy policy.Policy
	// SecretVariables are kept from the environment of commands.
	SecretVariables []string
	// Notes are shown as the run begins.
	Notes    []runs.Reason
	Frontend Frontend
}

// Frontend is the face that a run reports to. Its zero value refuses every question.
type Frontend struct {
	// Events is given each batch of events once it is stored, in order. The run waits for it.
	Events func([]runs.Event)
	// Ask puts a question to a person. Its context ends if the answer comes from elsewhere first.
	Ask func(context.Context, runs.Question) (runs.Answer, error)
	// Inquire is Ask for a script's own question. An error means that nobody can be asked.
	Inquire func(context.Context, runs.Ask) (string, error)
	// Wait leaves a question open for another process when there is no Ask or Inquire.
	Wait bool
	// Yes answers confirmations. It never grants a permission.
	Yes bool
	// Watched says that a person is there to be asked before a run that is forecast to be costly.
	Watched bool
	// Detached says that the run has a process of its own, and so may wait for hours.
	Detached bool
	// AgentCap, if set, is the most agents that a run may be offered.
	AgentCap int
	// ConfirmAbove, if set, confirms any run that is seen to need more agents than this, and no smaller one.
	ConfirmAbove int
}

// Engine is one pass of a run through its script.
type Engine struct {
	job Job
	// The end of ctx aborts what is in flight. The end of scheduling, which comes no later, stops anything new.
	ctx, scheduling       context.Context
	abort, stopScheduling context.CancelCauseFunc

	runtime   *agent.Runtime
	specs     specs
	briefings briefings
	progress  *progress
	approvals *approvals
	asks      asks
	orders    orders
	// agents and steps each run a limited number of calls at once, and checks look at earlier runs' answers.
	agents        admission
	steps, checks scheduler
	inbox         inbox
	// admitted counts the agents that have started, in this process or before a resume. paces are the levels that were last shown.
	admitted atomic.Int64
	paces    []runs.Pace
	// texts holds the text that readChunks() has read and the contents that the record may need, and tracked the files in git's index.
	texts   textcache.Cache
	tracked git.Tracked
	// listings is shared by the record and the sandbox, which both look through the project around each command.
	listings files.Listings
	// record holds the run's changes. changed says that the run's list of them is behind, and mayChange that there can be any.
	record    *record.Record
	changed   atomic.Bool
	mayChange bool
	// sandbox confines its commands.
	sandbox *sandbox.Sandbox
	// servers are its MCP servers, and album holds its images.
	servers *mcp.Pool
	album   picture.Album
	// seen is what the script itself has seen of the files.
	seen tools.Seen
	// past holds the journal's calls by key, and lastNumber is the highest number that a call has.
	past       map[string]*runs.Call
	lastNumber atomic.Int64
	// replans holds the plans that replan() has given the script.
	replans []*planner.Plan
	// replaying says that the script of a resumed run has begun.
	replaying bool
	// confirmed says that a person has agreed to the run.
	confirmed bool
	// holdsHome says that the project holds the user's whole home.
	holdsHome bool

	mu     sync.Mutex
	ending *ending
}

// ending is how a run ends.
type ending struct {
	status runs.Status
	reason runs.Reason
}

func (e *ending) Error() string { return e.reason.Error() }

func newEngine(job Job) *Engine {
	e := &Engine{job: job, progress: newProgress(job.Run, job.Script), inbox: inbox{ready: make(chan struct{}, 1)}}
	e.ctx, e.abort = context.WithCancelCause(context.Background())
	e.scheduling, e.stopScheduling = context.WithCancelCause(e.ctx)
	e.checks.concurrency = runtime.GOMAXPROCS(0)
	e.orders.running = map[int]*runningAgent{}
	e.approvals = newApprovals(e)
	e.briefings.allowed, e.briefings.sources = e.approvals.allowed(), map[string]*instructions.Set{}
	e.prepareCommands()
	e.prepareServers()
	e.album.Run, e.album.Keeper = job.Run.ID, job.Store.Contents()
	e.specs = e.newSpecs(e.warn)
	e.texts.Dir = string(job.Library.Home)
	e.holdsHome = paths.HoldsHome(job.Run.Dir)
	job.Journal.Committed = e.committed
	e.openRecord()
	e.begin()
	e.setUpAdmission()
	return e
}

// Snapshot returns the run as it stands.
func (e *Engine) Snapshot() *runs.Run { return e.progress.snapshot() }

// Pause lets the requests in flight finish and be recorded, then ends the run as paused.
func (e *Engine) Pause(reason runs.Reason) {
	end := e.decide(runs.Paused, reason)
	if end.status == runs.Paused {
		e.progress.update(func(run *runs.Run) { run.Pausing = run.Status.Active() })
	}
	e.stopScheduling(end)
}

// Abort ends the run at once, in the given status.
func (e *Engine) Abort(status runs.Status, reason runs.Reason) { e.abort(e.decide(status, reason)) }

// decide keeps the first reason to end. Only a pause gives way, to a failure, a stop or an interruption.
func (e *Engine) decide(status runs.Status, reason runs.Reason) *ending {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ending == nil || e.ending.status == runs.Paused && status != runs.Paused && status != runs.Completed {
		e.ending = &ending{status, reason}
	}
	return e.ending
}

// work runs the script, and returns its result once nothing of the run goes on.
func (e *Engine) work() (result string) {
	var watcher sync.WaitGroup
	watcher.Go(e.watch)

	result, err := e.planAndDrive()
	e.job.VM.Close()
	if err != nil && !errors.As(err, new(*ending)) {
		reason := runs.ReasonOf(err)
		if thrown, ok := errors.AsType[*script.Error](err); ok {
			if reason.Args = thrown.Example; reason.Args != "" {
				reason.Remedy = runs.GiveArgs
			} else if thrown.ReplanLimit {
				reason.Remedy = runs.RaiseReplans
			}
			e.progress.update(func(run *runs.Run) { run.BadArgs = thrown.BadArgs })
		}
		e.Abort(runs.Failed, reason)
	}
	if e.scheduling.Err() == nil {
		e.Abort(runs.Completed, runs.Reason{})
	}
	e.steps.wait() // first, since a step that plans starts agents
	e.agents.wait()
	e.checks.wait()
	e.asks.wait()
	e.servers.Close()
	e.abort(nil)
	watcher.Wait()
	return result
}

// committed passes on what the journal has stored.
func (e *Engine) committed(events []runs.Event, err error) {
	if err != nil {
		e.Abort(runs.Failed, runs.ReasonOf(err))
		return
	}
	e.inbox.post(events)
	if e.job.Frontend.Events != nil && len(events) > 0 {
		e.job.Frontend.Events(events)
	}
}

// watch obeys other processes and saves the run's progress for them.
func (e *Engine) watch() {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
		// A request that cannot be read now is read at the next tick.
		requests, _ := e.job.Journal.Receive()
		for _, request := range requests {
			switch request.Action {
			case store.ActionPause:
				e.Pause(runs.Reason{Text: "paused by the user"})
			case store.ActionStop:
				e.Abort(runs.Cancelled, runs.Reason{Text: "stopped by the user"})
			case store.ActionOrder:
				e.obey(request.Agent, request.Order)
			case store.ActionAnswer:
				e.answerAsk(request.Question, request.Text)
			case store.ActionPassOver:
				e.passOverAsk(request.Question)
			default:
				e.approvals.answer(request.Question, runs.Answer(request.Action))
			}
		}
		e.listChanges()
		e.notePace()
		e.job.Journal.IndexAnswers(false)
		e.progress.save(e.job.Journal)
	}
}

// logMessage adds an event that has only a message.
func (e *Engine) logMessage(kind, message string) {
	e.job.Journal.Append(runs.Event{Type: kind, Detail: runs.Detail{Message: message}})
}

// warn is [Engine.warnWithRemedy] for what has no remedy.
func (e *Engine) warn(message string) { e.warnWithRemedy(runs.Reason{Text: message}) }

// warnWithRemedy tells the user something once, now and in the run's summary.
func (e *Engine) warnWithRemedy(reason runs.Reason) {
	if e.progress.note(reason) {
		e.job.Journal.Append(runs.Event{Type: runs.EventWarning, Detail: runs.Telling(reason)})
	}
}

// alert says, once for each kind of ceiling, that most of it is used.
func (e *Engine) alert(ceiling string, used float64) {
	if percent := e.job.Config.Budget.AlertAtPercent; percent > 0 && used*100 >= float64(percent) && e.progress.first("alert "+ceiling) {
		e.logMessage(runs.EventAlert, fmt.Sprintf("%d%% of the %s is used", percent, ceiling))
	}
}

func (e *Engine) newRuntime(past *runs.History) *agent.Runtime {
	runtime := &agent.Runtime{
		Module: e.job.Module, Models: e.job.Models, Attempts: e.job.Config.Daemon.RetryAttempts, Scheduling: e.scheduling, Policy: e.job.Policy, Warn: e.warn,
		Ledger: budget.NewLedger(e.ceilings(), past.Spent, past.Uncertain), RaisedCaps: past.ReplyCaps, Flex: e.job.Run.Options.OnFlex(), Answered: e.keepModel,
		Outages: &agent.Outages{
			Timeout: time.Duration(e.job.Config.Daemon.OutageTimeout) * time.Second,
			Waiting: e.waitFor,
			Back:    func(model string) { e.logMessage(runs.EventLog, model+" is back") },
		},
	}
	if runtime.Ledger.Recall(past.Overruns); e.job.Frontend.Detached {
		runtime.Quotas = &agent.Quotas{Waiting: e.waitFor}
	}
	runtime.Chosen.Store(new(e.job.Run.Options.Limits))
	return runtime
}

// waitFor shows what holds up a model's agents, or for "" that nothing does.
func (e *Engine) waitFor(model, what string) {
	if e.progress.waitFor(model, what); what != "" {
		e.logMessage(runs.EventWarning, "waiting for "+what)
	}
}
