package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

// A command's time limit, in seconds.
const (
	defaultTimeout = 120
	maxTimeout     = 3600
)

func (c *call) runBash(ctx context.Context) (Result, error) {
	line, seconds := c.text("command"), cmp.Or(c.number("timeout_seconds"), defaultTimeout)
	if seconds > maxTimeout {
		return Result{}, fmt.Errorf("timeout_seconds may be at most %d", maxTimeout)
	}
	if c.Rehearse {
		return rehearsedCommand("run " + line), nil
	}
	_, runner, err := c.inCwd()
	if err != nil {
		return Result{}, err
	}
	confined, err := c.admit(ctx, "run "+line+c.where(), c.flag("unsandboxed"))
	if err != nil {
		return Result{}, err
	}
	var cell *sandbox.Cell
	changes := c.Recorder.Found()
	result, err := c.watch(ctx, runBash, func(ready func() error) (_ Result, err error) {
		if cell, err = c.prepare(ctx, confined, c.granted(policy.Git)); cell != nil {
			runner.Start = cell.After(ready).Start
		} else if err = cmp.Or(err, ready()); err != nil {
			return Result{}, err
		}
		if !cell.Contained() {
			if err := c.send(); err != nil {
				return Result{}, err
			}
		}
		shell, arguments := command.Shell(line)
		outcome, err := runner.Run(ctx, time.Duration(seconds)*time.Second, "", shell, arguments...)
		if confined && err == nil {
			if err = c.Sandbox.Redact(ctx, c.project, &outcome); err != nil {
				outcome = command.Outcome{}
			}
		}
		c.noteStop(cell, line, &outcome, c.sandboxAdvice())
		return commandResult(outcome, !c.isTest(c.input)), err
	})
	// Changes that are only found are never taken back unasked, so a command that made any cannot be repeated either.
	if cell.Contained() && err == nil && result.Shortfall == "" && c.Recorder != nil && c.Recorder.Found() == changes {
		result.Lasting = false
	}
	return result, err
}

func (c Config) sandboxAdvice() string {
	const reach = "It may write in the project and in $TMPDIR. If the task needs more, "
	if c.Allow == nil {
		return reach + "say what you could not do."
	}
	return reach + "run it again with unsandboxed: true, which asks the user."
}

// noteStop tells the agent and the user what the sandbox has kept a command from, if anything.
func (c *call) noteStop(cell *sandbox.Cell, line string, outcome *command.Outcome, advice string) {
	if stop := cell.Stopped(*outcome); stop != nil {
		outcome.Note("The sandbox seems to have kept this command from " + stop.What + ". " + advice)
		c.warn(fmt.Sprintf("the sandbox seems to have kept `%s` from %s; %s would allow that", text.Line(line, 60), stop.What, stop.Remedy))
	}
}

// isTest says whether the user has listed a command as one that only tests the project. It needs no permission, and a resume may repeat it.
func (c Config) isTest(in input) bool {
	return !in.flag("unsandboxed") && in.text("command") != "" && command.Listed(c.Safety.AllowTestCommands, in.text("command"))
}

func describeTestCommands(entries []string) string {
	return "These commands need no permission, exactly as written (a last * stands for plain arguments): `" + strings.Join(entries, "`, `") + "`."
}

// admit asks for what a command needs, and says whether it is to run in the sandbox.
func (c *call) admit(ctx context.Context, action string, outside bool) (confined bool, err error) {
	request := Request{Permission: policy.Shell, Action: action}
	switch {
	case outside || c.granted(policy.Unsandboxed):
		return false, c.need(ctx, policy.Unsandboxed, request.Action)
	case c.Sandbox == nil:
		return false, errors.New("no command can run here, since there is no sandbox for it")
	case c.isTest(c.input) || c.granted(policy.Shell):
		return true, nil
	}
	if request.Caveat, err = c.Sandbox.Caveat(); err == nil {
		err = c.request(ctx, request)
	}
	if entries := c.Safety.AllowTestCommands; errors.As(err, new(refusal)) && len(entries) > 0 {
		err = fmt.Errorf("%w\n%s", err, describeTestCommands(entries))
	}
	return true, err
}

// prepare returns a command's sandbox, or nil if it is to run in none. The user is told what that does not hold, even if not asked.
func (c *call) prepare(ctx context.Context, confined, mayCommit bool) (*sandbox.Cell, error) {
	if !confined {
		return nil, nil
	}
	caveat, err := c.Sandbox.Caveat()
	if err != nil {
		return nil, err
	}
	c.warn(caveat)
	return c.Sandbox.Prepare(ctx, c.project.Root(), sandbox.Rights{Git: mayCommit, Web: c.granted(policy.Web)})
}

func (c *call) send() error {
	if c.Sending != nil {
		if err := c.Sending(); err != nil {
			return aborted{err}
		}
	}
	return nil
}

func (c *call) warn(message string) {
	if c.Warn != nil && message != "" {
		c.Warn(message)
	}
}

// watch runs a program that may read or change anything in the project, and has the record compare it before and after.
// run may get the program set while the record takes its first look, but starts it only once ready has returned.
func (c *call) watch(ctx context.Context, tool string, run func(ready func() error) (Result, error)) (Result, error) {
	var saw runs.Observation
	var stop func() error
	var look errgroup.Group
	look.Go(func() (err error) {
		saw, stop, err = c.Recorder.Watch(ctx)
		return err
	})
	result, err := run(look.Wait)
	if err := look.Wait(); err != nil {
		return Result{}, err
	}
	if failed := stop(); failed != nil {
		result.Shortfall = "what it changed could not be recorded: " + failed.Error()
	}
	c.saw = saw
	c.saw.Tool = tool
	return result, err
}

func (c *call) git(ctx context.Context) (Result, error) {
	parsed, err := git.Parse(c.list("args"))
	if err != nil {
		return Result{}, err
	}
	action := "run git " + strings.TrimPrefix(strings.Join(c.list("args"), " "), "git ") + c.where()
	if !parsed.Changes() {
		return c.readGit(ctx, parsed)
	} else if c.Rehearse {
		return rehearsedCommand(action), nil
	}
	plan, err := c.planGit(ctx, parsed)
	if err == nil {
		err = c.need(ctx, policy.Git, action)
	}
	if err == nil && plan.WritesFiles {
		err = c.need(ctx, policy.Write, action)
	}
	var confined bool
	if err == nil && plan.RunsPrograms != "" {
		confined, err = c.admit(ctx, action+" ("+plan.RunsPrograms+")", plan.NeedsLogin)
	}
	if err != nil {
		return Result{}, err
	}
	return c.watch(ctx, "git", func(ready func() error) (Result, error) {
		cell, err := c.prepare(ctx, confined, true)
		if err = cmp.Or(err, ready()); err == nil {
			err = c.send()
		}
		if err != nil {
			return Result{}, err
		} else if cell != nil {
			plan.Start = cell.Start
		}
		outcome, err := plan.Run(ctx)
		c.noteStop(cell, strings.TrimPrefix(action, "run "), &outcome, "If the task needs that, use run_bash with unsandboxed: true, which asks the user.")
		return commandResult(outcome, !errors.Is(err, git.ErrNotRun)), err
	})
}

func (c *call) planGit(ctx context.Context, parsed *git.Command) (*git.Plan, error) {
	project, runner, err := c.inCwd()
	if err != nil {
		return nil, err
	}
	plan, err := parsed.Plan(ctx, project, runner)
	if err == nil && c.Sandbox != nil {
		err = c.Sandbox.CheckRepository(ctx, c.project.Root(), plan)
	}
	return plan, err
}

// readGit notes the whole project too, since git cannot be shown an earlier state of it when the read is checked.
func (c *call) readGit(ctx context.Context, parsed *git.Command) (result Result, err error) {
	if c.Snapshots {
		if c.saw, err = c.Recorder.Snapshot(ctx); err != nil {
			return result, err
		}
	} else {
		c.saw.At = c.Recorder.Observe(func() {})
	}
	c.saw.Tool = "git"
	plan, err := c.planGit(ctx, parsed)
	if err != nil {
		return result, err
	}
	outcome, err := plan.Run(ctx)
	return commandResult(outcome, false), err
}

func commandResult(outcome command.Outcome, lasting bool) Result {
	var parts []string
	// Each stream gets half the room, and whatever the other leaves.
	for _, streams := range [][2]string{{outcome.Stdout, outcome.Stderr}, {outcome.Stderr, outcome.Stdout}} {
		if output := strings.TrimRight(streams[0], "\r\n"); output != "" {
			parts = append(parts, cutMiddle(output, max(maxOutputBytes/2, maxOutputBytes-len(streams[1]))))
		}
	}
	if outcome.Failed || len(parts) == 0 {
		parts = append(parts, fmt.Sprintf("[exit code %d]", outcome.ExitCode))
	}
	result := Result{Text: strings.Join(parts, "\n"), Value: outcome, Wrote: lasting, Lasting: lasting}
	if !utf8.ValidString(outcome.Stdout) && !files.IsBinary(outcome.Stdout) {
		result.Warning = "a command printed text that is not UTF-8, so \uFFFD stands for what cannot be read"
	}
	return result
}

func rehearsedCommand(action string) Result {
	return commandResult(command.Outcome{Stdout: rehearsal(action) + "\n"}, false)
}
