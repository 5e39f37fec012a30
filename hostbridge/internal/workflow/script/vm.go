package script

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"runtime"
	"strconv"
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
	handler Handler
	maxBusy time.Duration
	// exports holds the functions of guest/main.js.
	exports map[string]quickjs.Value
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

// NewVM prepares a sandbox, which runs one script. It needs nothing of that script yet.
func NewVM() (*VM, error) {
	js, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	v := &VM{js: js, exports: map[string]quickjs.Value{}, release: func() bool { return false }}
	js.SetMemoryLimit(maxHeap)
	js.SetGCThreshold(firstCollection)
	if err := v.boot(); err != nil {
		return nil, errors.Join(fmt.Errorf("start the script runtime: %w", err), js.Close())
	}
	return v, nil
}

// Attach gives the sandbox its handler, before [VM.Start]. The end of ctx stops whatever runs in it.
func (v *VM) Attach(ctx context.Context, handler Handler, maxBusy time.Duration) {
	v.ctx, v.handler, v.maxBusy, v.release = ctx, handler, maxBusy, context.AfterFunc(ctx, v.js.Interrupt)
}

// boot loads the guest's modules, which take the function that calls Go out of the global scope.
func (v *VM) boot() (err error) {
	if err := v.js.RegisterHostFunc("goCall", v.serve); err != nil {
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
	for _, name := range []string{"start", "deliver", "release", "rejected", "handled", "reportUnhandled"} {
		if v.exports[name], err = v.js.EvalValue("main."+name, quickjs.EvalGlobal); err != nil {
			return err
		}
	}
	v.tracker = trackRejections(v.js, v.exports["rejected"], v.exports["handled"])
	_, err = v.js.Eval("delete globalThis.main", quickjs.EvalGlobal)
	return err
}

// Close frees the sandbox.
func (v *VM) Close() {
	v.release()
	for _, function := range v.exports {
		function.Free()
	}
	_ = v.js.Close()
	runtime.KeepAlive(v.tracker)
}

// Start runs a script until it is idle or has ended.
func (v *VM) Start(s *Script, input Input) {
	encoded, _ := json.Marshal(input)
	source, _ := v.load(s, nil)
	v.enter("start", source, string(encoded))
}

// Deliver answers a call and runs the script until it is idle or has ended.
func (v *VM) Deliver(id int, result Result, state State) {
	// The library would pass a float64 through JSON.
	v.enter("deliver", id, result.Text, result.IsJSON, result.Code, state.Now, state.Tokens, v.js.NewFloat64(state.CostUSD))
	for before := -1; v.held > 0 && !v.done && v.releases > before; {
		before = v.releases
		v.enter("release")
	}
}

// ReportUnhandled notes, as lost work, each promise that has failed with nothing waiting for it.
// A script's return does this by itself.
func (v *VM) ReportUnhandled() { v.run("reportUnhandled") }

// Done says whether the script has ended.
func (v *VM) Done() bool { return v.done }

// Result returns the JSON that the script returned, or why it failed.
func (v *VM) Result() (string, error) { return v.result, v.err }

func (v *VM) enter(function string, args ...any) {
	if v.run(function, args...); v.returned != "" && !v.done {
		v.ReportUnhandled()
		v.end(v.returned, nil)
	}
}

// run calls the guest, and then all the promise callbacks that are due.
func (v *VM) run(function string, args ...any) {
	// An interrupted async function rejects its promise. A moment more lets that reach
	// the top with its line, but nothing that the script does then can save it.
	const grace = 50 * time.Millisecond
	v.deadline = time.Now().Add(v.maxBusy)
	_ = v.js.SetEvalTimeout(v.maxBusy + grace)
	_, err := v.exports[function].Call(quickjs.UndefinedValue, args...)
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

// serve is the one function that the guest can call. See guest/calls.js.
func (v *VM) serve(args []any) (any, error) {
	text := func(i int) string { s, _ := args[i].(string); return s }
	number := func(i int) int { n, _ := args[i].(int); return n }
	if v.done {
		return nil, nil
	}
	switch text(0) {
	case "issue":
		if err := v.handler.Issue(Call{ID: number(1), Kind: text(2), Text: text(3), Options: text(4), Label: text(5), Phase: text(6), Stage: number(7)}); err != nil {
			v.end("", err)
		}
	case "hold":
		v.held++
	case "release":
		v.held, v.releases = v.held-1, v.releases+1
	case "chunk":
		return v.handler.ChunkText(text(1))
	case "withdraw":
		v.handler.Withdraw(number(1))
	case "note":
		v.handler.Note(Note{Kind: text(1), Text: text(2)})
	case "locate":
		return v.locate(text(1), text(2)).Error(), nil
	case "workflow":
		return v.load(v.handler.Workflow(text(1), args[2] == true))
	case "compile":
		return v.load(Parse(text(1), text(2)))
	case "return":
		v.returned = text(1)
	case "refuse":
		v.end("", &Error{Message: text(1), BadArgs: true, Example: text(2)})
	case "throw":
		thrown := v.locate(explainLimit(text(1)), text(2))
		thrown.Example, thrown.ReplanLimit = text(3), text(4) == "replan_limit"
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

// loaded is a script in a VM. QuickJS gives all evaluated text one file name,
// so each script is given a range of line numbers of its own.
type loaded struct {
	file string
	// before is the line ahead of the script's first, and last is its last.
	before, last int
}

// load returns the text that the guest evaluates for a script. It passes on an error from finding the script.
func (v *VM) load(s *Script, err error) (string, error) {
	if err != nil {
		return "", err
	}
	skip := 0
	if len(v.loaded) > 0 {
		skip = v.loaded[len(v.loaded)-1].last + 1
	}
	v.loaded = append(v.loaded, loaded{file: s.File, before: skip + 1, last: skip + 1 + s.lineAt(len(s.Source))})
	return strings.Repeat("\n", skip) + s.function(), nil
}

// locate gives a message the innermost place in a stack trace that is a script's.
func (v *VM) locate(message, stack string) *Error {
	for _, frame := range strings.Split(stack, "<input>:")[1:] {
		digits, _, _ := strings.Cut(frame, ":")
		line, _ := strconv.Atoi(digits)
		for _, script := range v.loaded {
			if script.before < line && line <= script.last {
				return &Error{File: script.file, Line: line - script.before, Message: message}
			}
		}
	}
	return &Error{File: v.loaded[0].file, Message: message}
}
