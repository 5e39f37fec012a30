package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/steer"
)

const hookEvent = "UserPromptSubmit"

// hookCommand always exits with 0: a host takes 2, which is also Go's code for a panic, as an order to block the prompt.
func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Steer a prompt that asks for a workflow; Codex runs this on each prompt",
		Long: "Read a " + hookEvent + " event as JSON from standard input. If its prompt asks for a workflow, print\n" +
			"the context that turns the model to odw_run. Otherwise print nothing. The exit code is always 0.",
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		PersistentPreRun:   func(*cobra.Command, []string) {},
		Run: func(command *cobra.Command, _ []string) {
			defer func() {
				if cause := recover(); cause != nil {
					warn(fmt.Sprint(cause))
				}
			}()
			if err := a.hook(command.Context()); err != nil {
				warn("the prompt was not checked for a trigger: " + err.Error())
			}
		},
	}
}

func (a *app) hook(ctx context.Context) error {
	var event struct {
		Name   string `json:"hook_event_name"`
		Prompt string `json:"prompt"`
		// These are set when the host's own sub-agent is being prompted.
		AgentID   string `json:"agent_id"`
		AgentType string `json:"agent_type"`
	}
	if err := json.NewDecoder(io.LimitReader(os.Stdin, 4*abi.MaxTextBytes)).Decode(&event); err != nil {
		return err
	}
	if event.Name != hookEvent || event.AgentID != "" || event.AgentType != "" || service.Nested() || !abi.MayTrigger(event.Prompt) {
		return nil
	}
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.module.DetectTrigger(ctx, abi.TriggerRequest{Prompt: event.Prompt})
	if err != nil || !found.Triggered {
		return err
	}
	// Codex ignores the whole output if it holds a key that it does not know.
	return printJSON(map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": hookEvent, "additionalContext": steer.Text(found.Mode)}})
}
