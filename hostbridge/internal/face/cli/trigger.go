package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/sys/text"
)

func (a *app) triggerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "trigger TEXT",
		Short: "Say whether a prompt asks for a workflow; - reads it from standard input",
		Example: `  odw-wasm trigger "workflow: audit every endpoint"
  odw-wasm trigger --json - < prompt.txt`,
		Args: cobra.MinimumNArgs(1),
	}
	asJSON := jsonFlag(command)
	origin := command.Flags().String("origin", abi.OriginUser, "who wrote the prompt: user or agent")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		prompt := strings.Join(args, " ")
		if prompt == "-" {
			if prompt, err = text.Read(os.Stdin, "the prompt", abi.MaxTextBytes); err != nil {
				return err
			}
		}
		found, err := a.module.DetectTrigger(command.Context(), abi.TriggerRequest{Prompt: prompt, Origin: *origin})
		switch {
		case err != nil:
		case *asJSON:
			err = printJSON(found)
		case found.Triggered:
			_, err = fmt.Printf("triggered (%s)\n%s\n", found.Mode, text.Printable(found.Task))
		default:
			_, err = fmt.Println("not triggered")
		}
		return err
	}
	return command
}
