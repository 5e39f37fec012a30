package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/face/mcp"
	"odw-wasm/hostbridge/internal/service"
)

func (a *app) mcpCommand() *cobra.Command {
	command := &cobra.Command{Use: "mcp", Short: "Serve workflows to an MCP client on standard input and output", Args: cobra.NoArgs}
	var options mcp.Options
	command.Flags().StringArrayVar(&options.Roots, "root", nil, "let runs work anywhere under this `folder`, beside the client's project; may be repeated")
	command.Flags().DurationVar(&options.Wait, "wait", mcp.LongestWait, "how long a call waits for a run; lower it for a client with a short timeout")
	_ = command.MarkFlagDirname("root")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if options.Wait <= 0 || options.Wait > mcp.LongestWait {
			return fmt.Errorf("--wait must be more than 0 and at most %v", mcp.LongestWait)
		}
		for i, root := range options.Roots {
			if options.Roots[i], err = service.ProjectDir(root); err != nil {
				return fmt.Errorf("--root: %w", err)
			}
		}
		if isTerminal(os.Stdin) {
			fmt.Fprintln(os.Stderr, "This is an MCP server, for a client to start. It is waiting for JSON-RPC on standard input.")
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		return mcp.Serve(ctx, a.runs, options)
	}
	return command
}
