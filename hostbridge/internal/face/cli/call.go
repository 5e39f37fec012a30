package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
				output, err := a.module.CallRaw(command.Context(), args[0], lines.Bytes())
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
