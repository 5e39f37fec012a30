package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/workflow/library"
	"odw-wasm/hostbridge/internal/workflow/planner"
)

func (a *app) guideCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "guide [BUILT-IN]",
		Short:   "Print how to write a workflow, the types of its globals, or a built-in workflow to copy",
		Example: "  odw-wasm guide --types > .odw/workflows/workflow.d.ts\n  odw-wasm guide hybrid > mine.workflow.js",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	types := command.Flags().Bool("types", false, "print TypeScript declarations of the globals")
	command.RunE = func(_ *cobra.Command, args []string) error {
		shown := planner.Guide
		switch {
		case *types && len(args) > 0:
			return fmt.Errorf("give either --types or %s", args[0])
		case *types:
			shown = planner.Types
		case len(args) > 0:
			workflow, err := library.Library{Project: ".", Home: a.home}.Workflow(library.BuiltInPrefix + args[0])
			if err != nil {
				return err
			}
			shown = workflow.Source
		}
		_, err := fmt.Print(shown)
		return err
	}
	return command
}
