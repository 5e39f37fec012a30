// Package tools gives models and scripts their only way to a project's files, its commands, git
// and the web, and checks every call against the run's policy.
//
// Enter it at [New], whose [Executor] runs the tools of a [Set]. To add a tool, give it a row in builtIn and a method
// on call. The packages below this one do the work, and ask for no permission.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/sys/textcache"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
	"odw-wasm/hostbridge/internal/tools/instructions"
	"odw-wasm/hostbridge/internal/tools/mcp"
	"odw-wasm/hostbridge/internal/tools/picture"
	"odw-wasm/hostbridge/internal/tools/record"
	"odw-wasm/hostbridge/internal/tools/sandbox"
	"odw-wasm/hostbridge/internal/tools/web"
)

// Request asks for a permission. Its texts are a model's, and not yet safe for a terminal.
type Request struct {
	Permission policy.Permission
	// Action is what would be done, and Diff shows a change to files.
	Action, Diff string
	// Caveat is ours. It says what the sandbox would not hold.
	Caveat string
}

// Config says where tools work and what they may do.
type Config struct {
	// Root is the project's folder.
	Root   string
	Safety abi.Safety
	// SecretVariables are kept from the environment of commands.
	SecretVariables []string
	// Private holds folders that are never read or written. A Root inside one is still usable.
	Private []string
	// Set is the run's tools.
	Set *Set
	// Policy's rules on files hold for the names inside Root, as if that were the policy's project.
	Policy policy.Policy
	// Allow decides on a permission that Safety does not grant. It may block to ask a person,
	// and its error aborts the call. If Allow is nil, the answer is no.
	Allow func(context.Context, Request) (bool, error)
	// Granted, if set, says whether Allow would agree without asking anyone.
	Granted func(policy.Permission) bool
	// Sandbox confines commands. Without one, only those run that may leave it.
	Sandbox *sandbox.Sandbox
	// Warn, if set, tells the user what the sandbox has stopped or cannot hold.
	Warn func(string)
	// Started, if set, is told the id of each command's process, which leads a group.
	Started func(pid int)
	// Chunks takes the text that read_chunks reads.
	Chunks *textcache.Cache
	// Recorder, if set, is told of each change. Snapshots says that a read of git should note the whole project too.
	Recorder  *record.Recorder
	Snapshots bool
	// Seen is what the caller has seen of the files. If it is nil, the Executor has its own.
	Seen *Seen
	// Overlay, if set, is laid over the files that are read.
	Overlay *files.Overlay
	// Tracked, if set, has listings and searches take the ignored files that git tracks, and skip those that the user ignores everywhere.
	Tracked *git.Tracked
	// Servers are the run's MCP servers, and Selection those of their tools that tool_search finds.
	Servers   *mcp.Pool
	Selection mcp.Selection
	// Sending, if set, is called just before a call leaves for a server, changes the repository or starts a command
	// that the sandbox does not contain. Its error prevents that.
	Sending func() error
	// Cwd is the folder, from Root, in which paths and commands start. It is "" for Root.
	Cwd string
	// Instructions has an agent's skills, of which it was given Preloaded in full.
	Instructions *instructions.Set
	Preloaded    []string
	// Album takes the images that are read.
	Album *picture.Album
	// Rehearse keeps reads real. Everything else asks nothing, does nothing and gives a labelled result.
	Rehearse bool
}

// Executor runs tools. It is safe for concurrent use.
type Executor struct {
	config  Config
	project func() (*files.Project, error)
}

// New returns an Executor. It holds nothing that needs closing.
func New(config Config) *Executor {
	if config.Seen == nil {
		config.Seen = &Seen{}
	}
	return &Executor{config: config, project: sync.OnceValues(config.Project)}
}

// Project opens the folder under the rules on its files.
func (c Config) Project() (*files.Project, error) {
	project, err := files.Open(c.Root, c.Private, c.Safety.AllowSecretFiles)
	if err == nil {
		if project.Overlay = c.Overlay; c.Policy.Limits != nil {
			project.Denied = func(name string) bool { return !c.Policy.Reads(name) }
		}
		if c.Tracked != nil {
			project.Tracked, project.Excludes = c.Tracked.Names, c.Tracked.Excludes
		}
	}
	return project, err
}

// Result is the outcome of a call.
type Result struct {
	// Text is for a model. It is bounded, and if it was cut it says how to get the rest.
	Text string
	// Value is for a script. It is complete, and encodes as JSON.
	Value any
	// Shortfall says how Value lacks or garbles a part of what was asked for, and Warning what else
	// the user should know of it. Text says both to a model; Value cannot.
	Shortfall, Warning string
	// Failed means that the tool did not do its job, and Text says why. A command that ran and
	// exited with an error has not failed.
	Failed bool
	// Refused is the permission for lack of which the call failed, if any.
	Refused policy.Permission
	// Wrote means that the project may have changed. Lasting means that the record cannot take the effect back,
	// so the call must not be repeated unasked.
	Wrote, Lasting bool
	// Fault says how an MCP server has let the call down, through no mistake of the caller's.
	Fault string
	// Found names the tools that a search has loaded, and Images go with Text.
	Found  []string
	Images []runs.Image
	// Saw is what the call learned of the project, if anything.
	Saw *runs.Observation
}

// Call runs a model's call, whose arguments are a JSON object. It returns an error only if ctx
// ends or Allow does.
func (e *Executor) Call(ctx context.Context, name, arguments string) (Result, error) {
	result, err := e.run(ctx, name, false, func(t *tool) (input, error) { return t.named(arguments) })
	if saw := result.Saw; saw != nil && saw.Args == "" && e.config.Set.ReadOnly(name, arguments) {
		saw.Args = arguments
	}
	return result, err
}

// CallPositional is [Executor.Call] for a script, whose arguments come in order.
func (e *Executor) CallPositional(ctx context.Context, name string, arguments []json.RawMessage) (Result, error) {
	return e.run(ctx, name, true, func(t *tool) (input, error) { return t.positional(arguments) })
}

// call is one use of a tool.
type call struct {
	Config
	input
	project *files.Project
	script  bool
	// saw is filled in as the call goes.
	saw runs.Observation
}

func (e *Executor) run(ctx context.Context, name string, script bool, decode func(*tool) (input, error)) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	c := &call{Config: e.config, script: script}
	var result Result
	t, err := c.Set.find(name)
	if script && name == ReadChunks {
		t, err = chunksTool, nil
	} else if script && name == ReadImage {
		t, err = imageTool, nil
	}
	if err == nil {
		c.input, err = decode(t)
	}
	if err == nil {
		c.project, err = e.project()
	}
	if err == nil && c.Cwd != "" && (t.effect == reads || t.effect == writes) {
		c.input["path"] = c.FromCwd(c.text("path"))
	}
	if err == nil && t.name == runBash {
		err = secret.RefuseMarker(c.text("command")) // a command could write it in the place of its value
	}
	if err == nil && t.effect == reads {
		c.saw.Tool = t.name
		c.saw.At = c.Recorder.Observe(func() { result, err = t.run(c, ctx) })
	} else if err == nil {
		result, err = t.run(c, ctx)
	}
	if abort, ok := errors.AsType[aborted](err); ok {
		return Result{}, abort.error
	} else if err != nil && ctx.Err() != nil {
		return Result{Wrote: result.Wrote, Lasting: result.Lasting}, ctx.Err()
	} else if err != nil {
		denial, _ := errors.AsType[refusal](err)
		result = Result{Text: cutMiddle(secret.Redact(c.inCallersTerms(err.Error())), maxErrorBytes), Failed: true, Refused: denial.permission, Wrote: result.Wrote, Lasting: result.Lasting}
	}
	if errors.As(err, new(*mcp.Fault)) {
		result.Fault = result.Text
	}
	result.Text = strings.ToValidUTF8(secret.Redact(result.Text), "\uFFFD")
	if c.saw.Tool != "" || c.saw.Files != nil {
		if result.Saw = &c.saw; c.saw.Digest == "" {
			c.saw.Digest = Digest(result.Body(script))
		}
		c.Seen.Add(result.Saw)
	}
	return result, nil
}

// Body is the result as the journal holds it: a script's as JSON, and a model's or a failure as text.
func (r Result) Body(script bool) string {
	if !script || r.Failed {
		return r.Text
	}
	encoded, _ := json.Marshal(r.Value) // every tool gives plain data
	return string(encoded)
}

// Digest is that of a result's body, in an observation.
func Digest(body string) string { return files.Digest([]byte(body)) }

// aborted carries Allow's error out of a tool.
type aborted struct{ error }

type refusal struct {
	permission policy.Permission
	action     string
	// host is the one whose limits rule the permission out, if it was not for the user to give.
	host string
}

func (r refusal) Error() string {
	if r.host != "" {
		return fmt.Sprintf("Refused: %s's limits on this run keep the %s permission from this tool, so this was not done: %s", r.host, r.permission, r.action)
	}
	return fmt.Sprintf("Refused: the user has not given the %s permission, so this was not done: %s", r.permission, r.action)
}

// Refusal is the result of a call whose request was turned down.
func (r Request) Refusal() Result {
	return Result{Text: refusal{permission: r.Permission, action: r.Action}.Error(), Failed: true, Refused: r.Permission}
}

// need returns nil if the action may go ahead.
func (c *call) need(ctx context.Context, p policy.Permission, action string) error {
	return c.request(ctx, Request{Permission: p, Action: action})
}

func (c *call) request(ctx context.Context, request Request) error {
	allowed := c.granted(request.Permission)
	if !allowed && c.Allow != nil {
		var err error
		if allowed, err = c.Allow(ctx, request); err != nil {
			return aborted{err}
		}
	}
	if !allowed {
		return refusal{request.Permission, request.Action, c.Policy.RuledOutBy(request.Permission)}
	}
	return ctx.Err()
}

func (c *call) granted(p policy.Permission) bool {
	return slices.Contains(c.Safety.Allow, p) || c.Granted != nil && c.Granted(p) || p == policy.Shell && c.granted(policy.Unsandboxed)
}

func (c *call) runner() command.Runner {
	runner := command.NewRunner(c.project.Root(), append(web.Variables(c.Safety.Web), c.SecretVariables...), c.Safety.PassEnv...)
	runner.Started = c.Started
	return runner
}

// rehearsal labels what a rehearsal did not do.
func rehearsal(action string) string { return "[rehearsal] would " + action }
