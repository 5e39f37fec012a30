package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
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
	// A command that the user lists as a test only looks at the project, so a resume may repeat it unasked.
	isTest := slices.Contains(c.Safety.AllowTestCommands, line)
	if !isTest {
		if err := c.need(ctx, policy.Shell, "run "+line); err != nil {
			return Result{}, err
		}
	}
	return c.watch(ctx, runBash, func() (Result, error) {
		shell, arguments := command.Shell(line)
		outcome, err := c.runner().Run(ctx, time.Duration(seconds)*time.Second, "", shell, arguments...)
		return commandResult(outcome, !isTest), err
	})
}

// watch runs a program that may read or change anything in the project, and has the record compare it before and after.
func (c *call) watch(ctx context.Context, tool string, run func() (Result, error)) (Result, error) {
	saw, stop, err := c.Recorder.Watch(ctx)
	if err != nil {
		return Result{}, err
	}
	result, err := run()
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
	action := "run git " + strings.TrimPrefix(strings.Join(c.list("args"), " "), "git ")
	if !parsed.Changes() {
		return c.readGit(ctx, parsed)
	} else if c.Rehearse {
		return rehearsedCommand(action), nil
	}
	plan, err := parsed.Plan(ctx, c.project, c.runner())
	if err == nil {
		err = c.need(ctx, policy.Git, action)
	}
	if err == nil && plan.WritesFiles {
		err = c.need(ctx, policy.Write, action)
	}
	if err == nil && plan.RunsPrograms != "" {
		err = c.need(ctx, policy.Shell, action+" ("+plan.RunsPrograms+")")
	}
	if err != nil {
		return Result{}, err
	}
	return c.watch(ctx, "git", func() (Result, error) {
		outcome, err := plan.Run(ctx)
		return commandResult(outcome, !errors.Is(err, git.ErrNotRun)), err
	})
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
	plan, err := parsed.Plan(ctx, c.project, c.runner())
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
