package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/workflow/planner"
)

func modeFlag(command *cobra.Command, request *service.Request) {
	command.Flags().StringVar(&request.Mode, "mode", "", "how to plan: workflow, ultracode (thorough, with verification) or deep-research")
	_ = command.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(planner.Modes(), cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "plan TEXT",
		Short:   "Write a workflow for a task, and print it with an estimate",
		Example: "  odw-wasm plan \"audit every endpoint for missing auth\" --save auth-audit",
		Args:    cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addPlanFlags(command)
	flags.request.Options.PlanOnly = true
	modeFlag(command, &flags.request)
	name := command.Flags().String("save", "", "save the script in .odw/workflows, to be run by this `name`")
	command.RunE = func(command *cobra.Command, args []string) error {
		flags.request.Prompt = strings.Join(args, " ")
		if err := flags.read(command); err != nil {
			return err
		}
		// A name that cannot be used is refused before anything is spent.
		saved, err := a.library(flags.request.Dir)
		if err == nil && command.Flags().Changed("save") {
			_, err = saved.FreePath(*name)
		}
		if err != nil {
			return err
		}
		run, err := a.watch(command.Context(), flags.request)
		if err != nil {
			return err
		} else if run.Result == nil {
			return flags.deliver(run)
		}
		plan, err := a.service.PlanOf(run.ID)
		if err != nil {
			return err
		}
		next, file := "--plan "+plan.ID, ""
		if *name != "" {
			if file, err = saved.Save(*name, plan.Script); err == nil {
				next = *name
			}
		}
		return errors.Join(err, printPlan(plan, file, next, *flags.asJSON))
	}
	return command
}

// printPlan keeps standard output for the script, so that it can be sent to a file.
func printPlan(plan *planner.Plan, file, next string, asJSON bool) error {
	if asJSON {
		return printJSON(struct {
			*planner.Plan
			File string `json:"file,omitempty"`
		}{plan, file})
	}
	source, lines := plan.Script, plan.Describe()
	if isTerminal(os.Stdout) {
		source = "\n" + text.Printable(source)
	}
	if file != "" {
		lines = append(lines, "Saved:       "+text.Printable(file))
	}
	_, err := fmt.Print(source)
	fmt.Fprintf(os.Stderr, "\n%s\nRun it with: odw-wasm run %s\n", strings.Join(lines, "\n"), next)
	return err
}
