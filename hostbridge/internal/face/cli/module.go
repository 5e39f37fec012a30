package cli

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	origin := command.Flags().String("origin", abi.OriginUser, "who wrote the prompt: user or agent")
	return printsData(command, func(ctx context.Context, args []string) (found abi.Trigger, err error) {
		prompt := strings.Join(args, " ")
		if prompt == "-" {
			if prompt, err = text.Read(os.Stdin, "the prompt", abi.MaxTextBytes); err != nil {
				return found, err
			}
		}
		return a.service.Module.DetectTrigger(ctx, abi.TriggerRequest{Prompt: prompt, Origin: *origin})
	}, func(found abi.Trigger) error {
		if !found.Triggered {
			return printLines("not triggered")
		}
		return printText(fmt.Sprintf("triggered (%s)\n%s\n", found.Mode, found.Task))
	})
}

const maxCallLine = 64 << 20

func (a *app) callCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "call FUNCTION",
		Short:   "Call a function of the module: JSON Lines in, one line out for each",
		Example: `  echo '{"prompt":"workflow: audit src"}' | odw-wasm call trigger_detect`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			lines := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
			lines.Buffer(make([]byte, 64<<10), maxCallLine)
			for lines.Scan() {
				if len(bytes.TrimSpace(lines.Bytes())) == 0 {
					continue
				}
				output, err := a.service.Module.CallRaw(command.Context(), args[0], lines.Bytes())
				if err != nil {
					return err
				}
				if _, err := os.Stdout.Write(append(output, '\n')); err != nil {
					return err
				}
			}
			if err := lines.Err(); err != nil {
				return fmt.Errorf("read a line of at most %d MB: %w", maxCallLine>>20, err)
			}
			return nil
		},
	}
}
