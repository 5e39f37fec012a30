package script

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"

	"modernc.org/quickjs"
)

//go:embed guest/*.js
var guest embed.FS

// Limits on a running script.
const (
	maxHeap = 256 << 20
	// firstCollection is the heap at which cycles are first sought. All else is freed as it is dropped.
	firstCollection = 32 << 20
	// MaxBusy is how long a script may compute before it waits for a call.
	MaxBusy = 30 * time.Second
)

// VM runs one script and the workflows that it calls. It is not safe for concurrent use.
type VM struct {
	ctx     context.Context
	js      *quickjs.VM
	host    Host
	maxBusy time.Duration
	// These are what guest/main.js exports.
	start, deliver, releaseHeld, rejected, handled, reportUnhandled quickjs.Value

	tracker tracker
	release func() bool

	loaded []loaded
	// held counts the fan-outs that wait for the backlog to go down, and releases those that have gone on.
	held, releases int
	// deadline is when the script must next be idle.
	deadline time.Time
	// returned is the script's result, while the promise callbacks that were due at its return still run.
	returned string
	done     bool
	result   string
	err      error
}

// NewVM prepares a sandbox. The end of ctx stops whatever runs in it.
func NewVM(ctx context.Context, host Host, maxBusy time.Duration) (*VM, error) {
	js, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	v := &VM{ctx: ctx, js: js, host: host, maxBusy: maxBusy, release: context.AfterFunc(ctx, js.Interrupt)}
	js.SetMemoryLimit(maxHeap)
	js.SetGCThreshold(firstCollection)
	if err := v.boot(); err != nil {
		v.release()
		return nil, errors.Join(fmt.Errorf("start the script runtime: %w", err), js.Close())
	}
	return v, nil
}

// boot loads the guest's modules, which take the host's functions out of the global scope.
func (v *VM) boot() (err error) {
	if err := v.js.RegisterHostFunc("hostCall", v.serve); err != nil {
		return err
	}
	booted := false
	defer func() { booted = true }()
	v.js.SetModuleLoader(func(_ *quickjs.VM, name string) (string, error) {
		source, err := guest.ReadFile("guest/" + name)
		return string(source), err
	}, func(_ *quickjs.VM, importer, name string) (string, error) {
		// The guest loads its helpers on first use. A script can import nothing, even through eval.
		if booted && path.Ext(importer) != ".js" {
			return "", errors.New("a workflow cannot import")
		}
		return path.Base(name), nil
	})
	if _, err := v.js.Eval(`import * as main from "./main.js"; globalThis.main = main`, quickjs.EvalModule); err != nil {
		return err
	}
	for name, function := range v.exports() {
		if *function, err = v.js.EvalValue("main."+name, quickjs.EvalGlobal); err != nil {
			return err
		}
	}
	v.tracker = trackRejections(v.js, v.rejected, v.handled)
	_, err = v.js.Eval("delete globalThis.main", quickjs.EvalGlobal)
	return err
}

func (v *VM) exports() map[string]*quickjs.Value {
	return map[string]*quickjs.Value{
		"start": &v.start, "deliver": &v.deliver, "release": &v.releaseHeld,
		"rejected": &v.rejected, "handled": &v.handled, "reportUnhandled": &v.reportUnhandled,
	}
}

// Close frees the sandbox.
func (v *VM) Close() {
	v.release()
	for _, function := range v.exports() {
		function.Free()
	}
	_ = v.js.Close()
	runtime.KeepAlive(v.tracker)
}

// Start runs a script until it is idle or has ended.
func (v *VM) Start(s *Script, input Input) {
	encoded, _ := json.Marshal(input)
	v.enter(v.start, v.place(s), string(encoded))
}

// Deliver answers a call and runs the script until it is idle or has ended.
func (v *VM) Deliver(id int, result Result, world World) {
	v.enter(v.deliver, id, result.Text, result.IsJSON, result.Code, float64(world.Now), float64(world.Tokens), world.CostUSD)
	for before := -1; v.held > 0 && !v.done && v.releases > before; {
		before = v.releases
		v.enter(v.releaseHeld)
	}
}

// ReportUnhandled notes, as lost work, each promise that has failed with nothing waiting for it.
// A script's return does this by itself.
func (v *VM) ReportUnhandled() { v.run(v.reportUnhandled) }

// Done says whether the script has ended.
func (v *VM) Done() bool { return v.done }

// Result returns the JSON that the script returned, or why it failed.
func (v *VM) Result() (string, error) { return v.result, v.err }

func (v *VM) enter(function quickjs.Value, args ...any) {
	if v.run(function, args...); v.returned != "" && !v.done {
		v.ReportUnhandled()
		v.end(v.returned, nil)
	}
}

// run calls the guest, and then all the promise callbacks that are due.
func (v *VM) run(function quickjs.Value, args ...any) {
	// An interrupted async function rejects its promise. A moment more lets that reach
	// the top with its line, but nothing that the script does then can save it.
	const grace = 50 * time.Millisecond
	v.deadline = time.Now().Add(v.maxBusy)
	_ = v.js.SetEvalTimeout(v.maxBusy + grace)
	_, err := function.Call(quickjs.UndefinedValue, args...)
	for more := err == nil; more && !v.done && v.ctx.Err() == nil; {
		_ = v.js.SetEvalTimeout(max(time.Until(v.deadline), 0) + grace)
		_, err = v.js.ExecutePendingJobs()
		// The library gives up on a long chain of promises; only our own limits end one.
		more = err != nil && !errors.As(err, new(*quickjs.Error)) && time.Now().Before(v.deadline)
	}
	if thrown, ok := errors.AsType[*quickjs.Error](err); ok {
		v.end("", v.locate(explainLimit(thrown.Error()), thrown.Stack))
	} else if err != nil || v.ctx.Err() != nil || time.Now().After(v.deadline) {
		v.end("", err)
	}
}

// end records the first outcome, and stops the guest where it stands. A limit outranks what the script made of it.
func (v *VM) end(result string, err error) {
	if v.done {
		return
	}
	if v.ctx.Err() != nil {
		result, err = "", context.Cause(v.ctx)
	} else if time.Now().After(v.deadline) {
		fault, ok := errors.AsType[*Error](err)
		if !ok {
			fault = v.locate("", "")
		}
		fault.Message = fmt.Sprintf("the script computed for %v without waiting for anything; it may be in an endless loop", v.maxBusy)
		result, err = "", fault
	}
	v.done, v.result, v.err = true, result, err
	v.js.Interrupt()
}

// serve is the one function that the guest can call. See guest/host.js.
func (v *VM) serve(args []any) (any, error) {
	text := func(i int) string { s, _ := args[i].(string); return s }
	if v.done {
		return nil, nil
	}
	switch text(0) {
	case "issue":
		id, _ := args[1].(int)
		stage, _ := args[7].(int)
		if err := v.host.Issue(Call{ID: id, Kind: text(2), Text: text(3), Options: text(4), Label: text(5), Phase: text(6), Stage: stage}); err != nil {
			v.end("", err)
		}
	case "hold":
		v.held++
	case "release":
		v.held, v.releases = v.held-1, v.releases+1
	case "chunk":
		return v.host.ChunkText(text(1))
	case "withdraw":
		id, _ := args[1].(int)
		v.host.Withdraw(id)
	case "note":
		v.host.Note(Note{Kind: text(1), Text: text(2)})
	case "locate":
		return v.locate(text(1), text(2)).Error(), nil
	case "workflow":
		child, err := v.host.Workflow(text(1), args[2] == true)
		if err != nil {
			return nil, err
		}
		return v.place(child), nil
	case "compile":
		child, err := Parse(text(1), text(2))
		if err != nil {
			return nil, err
		}
		return v.place(child), nil
	case "return":
		v.returned = text(1)
	case "refuse":
		v.end("", &Error{Message: text(1), BadArgs: true, Example: text(2)})
	case "throw":
		thrown := v.locate(explainLimit(text(1)), text(2))
		thrown.Example = text(3)
		v.end("", thrown)
	}
	return nil, nil
}

// explainLimit puts QuickJS's words for a limit in ours.
func explainLimit(message string) string {
	return strings.NewReplacer(
		"InternalError: out of memory", fmt.Sprintf("the script needs more than its %d MB of memory", maxHeap>>20),
		"InternalError: stack overflow", "the script's calls nest too deeply; it may recurse without end",
	).Replace(message)
}
