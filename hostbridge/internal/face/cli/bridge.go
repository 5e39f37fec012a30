package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/face/bridge"
)

func (a *app) bridgeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "bridge", Short: "Serve the OpenCode plugin or the VS Code extension, which start this themselves", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// A host that has died must not end this process before its runs are recorded.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return bridge.Serve(ctx, a.runs, os.Stdin, os.Stdout)
		},
	}
}
