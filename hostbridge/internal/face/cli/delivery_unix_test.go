//go:build unix

package cli_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	mock "odw-wasm/hostbridge/test/providertest"
)

// atTerminal returns all that a command line writes to a terminal.
func (u user) atTerminal(line string) string { return u.typing("", line) }

// typing is [user.atTerminal] for a command that asks questions.
func (u user) typing(typed, line string) string {
	u.t.Helper()
	command := u.Command(strings.Fields(line)...)
	terminal, err := pty.Start(command)
	if err != nil {
		u.t.Fatal(err)
	}
	defer terminal.Close()
	_, _ = terminal.WriteString(typed + "\x04") // the end of input is a no to any further question
	shown, _ := io.ReadAll(terminal)            // it ends in an error once the command has
	_ = command.Wait()
	return string(shown)
}

func TestATerminalGetsAReport(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "NO_COLOR=1")
	for _, line := range []string{"run find.js --args high --max-agents 1 --yes", "status last", "result last"} {
		_, after, _ := strings.Cut(u.atTerminal(line), "finder: incomplete, 1 finding so far")
		if !strings.Contains(after, "1. high  a.go:3") || !strings.Contains(after, "Resume with") {
			t.Errorf("%s: after the verdict came %q", line, after)
		}
	}
	if shown := u.atTerminal("resume last --max-agents 2"); !strings.Contains(shown, "finder: 1 finding") || strings.Contains(shown, `"findings"`) {
		t.Errorf("got %q", shown)
	}
	if shown := u.atTerminal("result last --format json"); !strings.Contains(shown, `"findings"`) {
		t.Errorf("got %q", shown)
	}
}

func TestAClosedOutputPausesTheRun(t *testing.T) {
	t.Parallel()
	for _, closed := range []string{"stdout", "stderr"} {
		t.Run(closed, func(t *testing.T) {
			u := newUser(t)
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer writer.Close()
			u.Configure(mock.New(t, func(mock.Request) mock.Response {
				_ = reader.Close()
				return mock.Response{Text: "ok"}
			}).Config("openai-chat"))
			u.Write("long.js", `await agent("a"); await new Promise(done => setTimeout(done, 60_000))`)
			command := u.Command("run", "long.js", "--json")
			if command.Stdout = writer; closed == "stderr" {
				command.Stdout, command.Stderr = nil, writer
			}
			if err := command.Run(); command.ProcessState.ExitCode() != 4 {
				t.Errorf("it ended with %v", err)
			}
			u.exits(0, "status last", "paused", "output was closed", "1/1 agents")
		})
	}
}

func TestProgressSaysWhatTheRunWaitsFor(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func() (*os.File, *os.File, error){"terminal": pty.Open, "pipe": os.Pipe} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			var told atomic.Bool
			u.Configure(strings.Replace(mock.New(t, func(request mock.Request) mock.Response {
				if request.Prompt == "first" || told.Load() {
					return mock.Response{Text: "ok"}
				}
				return mock.Response{Status: 529, Body: "overloaded"}
			}).Config("openai-chat"), "{", `{"daemon": {"outageTimeout": 60},`, 1))
			reader, writer, err := open()
			if err != nil {
				t.Fatal(err)
			}
			defer reader.Close()
			command := u.Command("run", u.Write("two.js", `await agent("first"); await parallel([() => agent("a"), () => agent("b")])`))
			command.Stderr = writer
			if err := errors.Join(command.Start(), writer.Close()); err != nil {
				t.Fatal(err)
			}
			for lines := bufio.NewScanner(reader); lines.Scan(); {
				if strings.Contains(lines.Text(), "waiting for mock/m") && !strings.Contains(lines.Text(), "warning") {
					told.Store(true)
				}
			}
			if err := command.Wait(); err != nil || !told.Load() {
				t.Errorf("it ended with %v; it said what it waited for: %v", err, told.Load())
			}
		})
	}
}
