package opencode

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools/files"
)

// held is one job under the guard. It is safe for concurrent use.
type held struct {
	// Denials names the permissions whose tools the agent is offered, each with the patterns that are denied on top of the user's own.
	Denials map[string][]string `json:"denials"`
	// Tools names those tools.
	Tools          []string `json:"tools"`
	NoInstructions bool     `json:"noInstructions"`

	job     backend.Job
	project *files.Project
	// instructed says that OpenCode has asked for the system prompt, and overflowed that it was kept from compacting.
	// unconfined says that it has run a command itself, and lackedShell that a write was refused for want of that.
	instructed, overflowed, unconfined, lackedShell atomic.Bool

	// ctx ends with the job. Each of its commands holds running for reading.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.RWMutex
}

// hold returns a job for the guard, which the caller releases.
func hold(ctx context.Context, job backend.Job) (h *held, err error) {
	h = &held{Denials: map[string][]string{}, Tools: []string{}, NoInstructions: job.NoInstructions, job: job}
	for _, tool := range nativeTools() {
		switch {
		case !job.Offers(tool.ours...):
			continue
		case tool.needs == "" || job.Allows(tool.needs):
			h.Denials[tool.name] = []string{}
		case tool.needs == policy.Shell: // OpenCode applies no rule to a bare "> file"
			continue
		default:
			// Denied by a pattern, a tool is still offered, and so an attempt to use it shows.
			h.Denials[tool.name] = []string{"**"}
		}
		h.Tools = append(h.Tools, tool.names()...)
	}
	if len(h.Tools) > 0 {
		if h.project, err = job.Files(); err != nil {
			return nil, err
		}
	}
	h.ctx, h.cancel = context.WithCancel(ctx)
	return h, nil
}

// release returns once the job's commands have ended.
func (h *held) release() {
	h.cancel()
	h.running.Lock()
	defer h.running.Unlock()
}

// answer returns the value that one of the guard's hooks asks for, or why OpenCode must not go on.
func (h *held) answer(question gjson.Result) (value any, refusal string) {
	tool := question.Get("tool").Str
	switch hook := question.Get("hook").Str; hook {
	case "job":
		return h, ""
	case "instruct":
		h.instructed.Store(true)
		var system []string
		for _, part := range question.Get("system").Array() {
			system = append(system, part.Str)
		}
		if !loadsProject(h.job) && h.job.Rules != "" {
			system = append(system, h.job.Rules)
		}
		return instruct(h.job, system, ""), ""
	case "permit":
		input := relocate(h.job, tool, question.Get("input"))
		return input, h.refusal(tool, gjson.ParseBytes(input))
	case "result":
		output := question.Get("output").Str
		if native, _ := findTool(tool); native.needs == policy.Shell && handsOverCommands {
			if strings.HasPrefix(output, handedOver) {
				return h.runCommand(question.Get("input"))
			}
			h.unconfined.Store(true)
		}
		return h.screen(tool, output), ""
	case "compact":
		// OpenCode 2 would take the instructions that it loaded into the summary.
		if h.overflowed.Store(h.NoInstructions); h.NoInstructions {
			return nil, errOverflow().Error()
		}
		return nil, ""
	default:
		return nil, fmt.Sprintf("There is no hook %q.", hook)
	}
}

func (h *held) refusal(name string, input gjson.Result) string {
	tool, _ := findTool(name)
	if !slices.Contains(h.Tools, name) {
		return "This agent has no tool " + name + "."
	} else if len(h.Denials[tool.name]) > 0 {
		return "This run does not allow " + name + ". Say what you could not do."
	}
	for _, path := range namedPaths(input) {
		if h.withholds(path) {
			return fmt.Sprintf("%s is withheld from %s: it may hold secrets, or is not one of the project's files.", path, name)
		}
	}
	if path := grantsCommands(h.project, tool, input); path != "" && !h.job.Allows(policy.Shell) {
		h.lackedShell.Store(true)
		return "Refused: programs take commands from " + path + ", and this run does not have the shell permission."
	}
	return refusalOf(h.job, h.project, tool, input)
}

func (h *held) runCommand(input gjson.Result) (output, refusal string) {
	h.running.RLock()
	defer h.running.RUnlock()
	command := backend.ShellCommand{Line: input.Get("command").Str, Seconds: (input.Get("timeout").Int() + 999) / 1000}
	folder, err := h.project.Resolve(cmp.Or(input.Get("workdir").Str, "."))
	if err != nil {
		return "Refused: " + err.Error() + ".", ""
	} else if folder != "." {
		command.Cwd = folder
	}
	if output, err = h.job.RunCommand(h.ctx, command); err != nil {
		return "", err.Error()
	}
	return output, ""
}

func (h *held) withholds(path string) bool {
	_, err := h.project.Resolve(path)
	return err != nil || path == "~"
}

func (h *held) screen(tool, output string) string {
	if tool != "grep" {
		return screen(h.job, output, func(string) bool { return false }, "")
	}
	// The count would tell what a withheld file holds.
	output = regexp.MustCompile(`^(Found |No \w+ found).*`).ReplaceAllString(output, "")
	return cmp.Or(strings.TrimSpace(screen(h.job, output, h.withholds, "")), "No matches found")
}

// conclude adds what the guard knows to the end of a job.
func (h *held) conclude(outcome *backend.Outcome, err error) error {
	if h.lackedShell.Load() {
		outcome.Refused = append(outcome.Refused, policy.Shell)
	}
	switch {
	case h.overflowed.Load():
		return errOverflow()
	case h.unconfined.Load() && !h.job.Allows(policy.Unsandboxed):
		outcome.Shortfall = "OpenCode ran a command outside the sandbox, since a plugin or a managed config chooses its shell"
	case err == nil && !h.instructed.Load():
		outcome.Shortfall = cmp.Or(uninstructed(h.job), outcome.Shortfall)
	}
	return err
}
