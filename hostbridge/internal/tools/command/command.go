// Package command runs a program for a bounded time, without the user's keys, and collects its output.
// Enter it at [NewRunner].
package command

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/secret"
)

// Runner runs programs in one folder.
type Runner struct {
	Dir string
	Env []string
	// Started, if set, is told the id of each process.
	Started func(pid int)
	// Start, if set, starts a program in the place of [proc.Start], as a sandbox does.
	Start             func(*exec.Cmd) (wait func() error, err error)
	whole, unredacted bool
}

// Unredacted returns a runner that leaves the secrets in what programs print.
func (r Runner) Unredacted() Runner {
	r.unredacted = true
	return r
}

// Verbatim returns a runner for our own use, whose output is neither cut nor redacted.
func (r Runner) Verbatim() Runner {
	r.whole = true
	return r.Unredacted()
}

// NewRunner returns a runner whose programs get this process's environment without its credentials, among which
// are secretVariables. They do get those that pass names.
func NewRunner(dir string, secretVariables []string, pass ...string) Runner {
	return Runner{Dir: dir, Env: append(secret.Environ(secretVariables, pass), "ODW_DEPTH=1")}
}

// Outcome is how a program ended.
type Outcome struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exitCode"`
	Failed   bool   `json:"failed"`
	TimedOut bool   `json:"timedOut,omitempty"`
	// Truncated means that the middle of an output was dropped; a line there says how much.
	Truncated bool `json:"truncated,omitempty"`
}

// timedOutCode is the exit code that timeout(1) gives.
const timedOutCode = 124

// Run runs a program on the given input. A program that fails or runs out of time is an outcome,
// not an error.
func (r Runner) Run(ctx context.Context, timeout time.Duration, input string, program string, arguments ...string) (Outcome, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout, stderr := capture{whole: r.whole}, capture{}
	cmd := exec.CommandContext(limited, proc.Find(program), arguments...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Dir, r.Env, &stdout, &stderr
	// Asked to end, git takes its lock files away. A program that stays is killed soon after.
	cmd.Cancel = func() error {
		if cmd.Process.Signal(syscall.SIGTERM) == nil {
			return nil
		}
		return cmd.Process.Kill()
	}
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	wait, err := r.start(cmd)
	if err != nil {
		return Outcome{}, err
	}
	defer time.AfterFunc(timeout, cancel).Stop() // what it waited for in order to start is not its own time
	if r.Started != nil {
		r.Started(cmd.Process.Pid)
	}
	err = wait()
	if err != nil && ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	outcome := Outcome{Stdout: stdout.String(), Stderr: secret.Redact(stderr.String()), Failed: err != nil, Truncated: stdout.dropped+stderr.dropped > 0}
	if !r.unredacted {
		outcome.Stdout = secret.Redact(outcome.Stdout)
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case limited.Err() != nil:
		outcome.TimedOut, outcome.ExitCode = true, timedOutCode
		outcome.Note(fmt.Sprintf("killed after its time limit of %g s", timeout.Seconds()))
	case !exited:
		return Outcome{}, err
	default:
		if outcome.ExitCode = exit.ExitCode(); outcome.ExitCode < 0 {
			outcome.Note(exit.Error())
		}
	}
	return outcome, nil
}

func (r Runner) start(cmd *exec.Cmd) (wait func() error, err error) {
	if r.Start != nil {
		return r.Start(cmd)
	}
	group, err := proc.Start(cmd)
	return group.Wait, err
}

// Note adds a line of ours to the program's error output.
func (o *Outcome) Note(note string) {
	if o.Stderr != "" && !strings.HasSuffix(o.Stderr, "\n") {
		o.Stderr += "\n"
	}
	o.Stderr += "[" + note + "]\n"
}

// Shell returns the program, and its arguments, that runs a command line: bash, or else the
// system's own shell.
func Shell(line string) (program string, arguments []string) {
	if runtime.GOOS != "windows" {
		if bash, err := exec.LookPath("bash"); err == nil {
			return bash, []string{"-c", line}
		}
		return "/bin/sh", []string{"-c", line}
	}
	// The bash on Windows's PATH usually starts WSL, so look for the one that comes with git.
	if git, err := exec.LookPath("git"); err == nil {
		for _, up := range []string{`..\..`, `..\..\..`} {
			if bash, err := exec.LookPath(filepath.Join(git, up, "bin", "bash.exe")); err == nil {
				return bash, []string{"-c", line}
			}
		}
	}
	return "powershell.exe", []string{"-NoProfile", "-NonInteractive", "-Command", line}
}

// keptBytes is how much of the start of an output is kept, and at least how much of its end.
const keptBytes = 4 << 20

// capture keeps both ends of an output of any length.
type capture struct {
	data    []byte
	dropped int
	whole   bool
}

func (c *capture) Write(more []byte) (int, error) {
	if c.data = append(c.data, more...); len(c.data) > 4*keptBytes && !c.whole {
		c.dropped += len(c.data) - 2*keptBytes
		c.data = append(c.data[:keptBytes], c.data[len(c.data)-keptBytes:]...)
	}
	return len(more), nil
}

func (c *capture) String() string {
	if c.dropped == 0 {
		return string(c.data)
	}
	head, tail := secret.WholeWords(string(c.data[:keptBytes]), string(c.data[keptBytes:]))
	return fmt.Sprintf("%s\n[%d bytes dropped]\n%s", head, c.dropped+len(c.data)-len(head)-len(tail), tail)
}
