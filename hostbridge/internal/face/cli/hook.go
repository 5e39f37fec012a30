package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/host/codex"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/setup/steer"
)

// hookCommand always exits with 0: a host takes 2, which is also Go's code for a panic, as an order to block the prompt.
func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Steer a prompt that asks for a workflow; Codex runs this on each prompt",
		Long: "Read a " + codex.HookEvent + " event as JSON from standard input. If its prompt asks for a workflow, print\n" +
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
	prompt, err := codex.ReadHookPrompt(io.LimitReader(os.Stdin, 4*abi.MaxTextBytes))
	if err != nil || service.Nested() || !abi.MayTrigger(prompt) {
		return err
	}
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.service.Module.DetectTrigger(ctx, abi.TriggerRequest{Prompt: prompt})
	if err != nil || !found.Triggered {
		return err
	}
	return printJSON(codex.HookOutput(steer.Text(found.Mode)))
}
