package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/text"
)

const maxStarts = 4

var errUnguarded = errors.New("it does not load the plugin that holds an agent to the run's rules; unset OPENCODE_PURE")

// process is one job in OpenCode 1's `opencode run`.
type process struct {
	turn
	// began says that OpenCode has reported something, and unguarded that the job needs the guard, which has not spoken.
	began, unguarded bool
}

// runProcess starts OpenCode again if it died in its own database before it did anything.
func runProcess(ctx context.Context, a *backend.Attempt) error {
	for tries := 1; ; tries++ {
		t := &process{turn: turn{Attempt: a}}
		if err := t.run(ctx); t.began || tries == maxStarts || !lostRace(err) {
			return err
		}
	}
}

// lostRace says whether OpenCode died as it does when several that start together all set out to create or migrate its database.
func lostRace(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "Failed query") || strings.Contains(err.Error(), "database is locked"))
}

func (t *process) run(ctx context.Context) error {
	a := t.Attempt
	// Without the guard, it would still import the project's plugins.
	if pure := strings.ToLower(os.Getenv("OPENCODE_PURE")); pure != "" && pure != "0" && pure != "false" && !a.Job.Allows(policy.Unsandboxed) {
		return errUnguarded
	}
	keys := neededKeys(a)
	guard, err := newGuard(a.Job, keys)
	if err != nil {
		return err
	}
	defer guard.close()
	job, err := hold(ctx, a.Job)
	if err != nil {
		return err
	}
	defer job.release()
	guard.jobs.Store(guard.Agent, job)
	t.unguarded = len(job.Tools) > 0
	// The guard gives the agent its tools.
	config, err := configVariables(a.Job, guard.withShell(map[string]any{
		"plugin": []string{guard.address("index.js")}, "share": "disabled", "experimental.continue_loop_on_deny": true,
		"agent." + guard.Agent: map[string]any{"mode": "primary", "permission": map[string]string{"*": "deny"}},
	}))
	if err != nil {
		return err
	}
	// A title saves the request that would make one up.
	args := []string{"run", "--format=json", "--agent=" + guard.Agent, "--title=odw " + plain(text.Line(a.Job.Label, 60))}
	for _, flag := range [][2]string{{"model", a.Model()}, {"variant", a.Job.Effort}} {
		if name, value := flag[0], flag[1]; value != plain(value) {
			return fmt.Errorf("%q cannot be the name of a %s", value, name)
		} else if value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	p, err := a.Start(ctx, args, keys, config...)
	if err != nil {
		return err
	}
	p.Feed(a.WholePrompt())
	_, err = p.Events(t.observe)
	return job.conclude(&a.Outcome, t.conclude(cmp.Or(err, p.End())))
}

// plain keeps the characters that are safe in an argument even on Windows, where npm installs a batch file.
func plain(argument string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" /._-:@+~", r) {
			return r
		}
		return -1
	}, argument)
}

func (t *process) observe(event gjson.Result) (done bool, err error) {
	kind, part := event.Get("type").Str, event.Get("part")
	if kind == "odw_guard" {
		t.unguarded = false
		return false, nil
	}
	t.began = true
	switch kind {
	case "step_start":
		if t.unguarded {
			return false, errUnguarded
		}
		t.Outcome.Text, t.finish, t.inStep = "", "", true
	case "text":
		t.Outcome.Text += part.Get("text").Str
	case "tool_use":
		name := part.Get("tool").Str
		if name == "invalid" { // a tool that was not offered
			name = part.Get("state.input.tool").Str
		}
		t.toolEnded(name, part.Get("state.error").Str)
	case "step_finish":
		t.stepEnded(part.Get("reason").Str, part)
	case "error":
		return false, failureOf(event.Get("error"))
	}
	return false, nil
}
