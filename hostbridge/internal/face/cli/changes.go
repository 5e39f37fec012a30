package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/text"
)

func (a *app) diffCommand() *cobra.Command {
	command := a.runIDCommand("diff ID [AGENT]", "Print a run's changes, or one agent's, as a patch")
	command.Args = cobra.RangeArgs(1, 2)
	return printsData(command, func(ctx context.Context, args []string) (runs.Diff, error) {
		return a.service.Diff(ctx, args[0], strings.Join(args[1:], ""), policy.Policy{})
	}, func(diff runs.Diff) error {
		if isTerminal(os.Stdout) {
			diff.Patch = text.Printable(diff.Patch)
		}
		_, err := fmt.Print(diff.Patch)
		printStderr(display.Files(diff.Files)...)
		return err
	})
}

func (a *app) undoCommand() *cobra.Command {
	command := a.runIDCommand("undo ID [PATH...]", "Take back a run's changes, or those to some files or folders, and keep your own")
	command.Args = cobra.MinimumNArgs(1)
	asJSON := jsonFlag(command)
	yes := command.Flags().BoolP("yes", "y", false, "also take back the changes that are only presumed to be the run's")
	command.RunE = func(command *cobra.Command, args []string) error {
		run, err := a.service.Get(args[0])
		if err != nil {
			return err
		}
		outcome, err := a.service.Undo(command.Context(), run.ID, fromHere(run.Dir, args[1:]), policy.Policy{}, func(presumed []string) bool {
			if *yes || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
				return *yes
			}
			answer, _ := askAtTerminal(command.Context(), display.AskAboutPresumed(presumed), readLines())
			return answer == runs.Once || answer == runs.Always
		})
		if err != nil {
			return err
		}
		return printOutcome(outcome, *asJSON, "Undid", "Redo them with: odw-wasm apply "+run.ID)
	}
	return command
}

// fromHere takes paths to start from this folder if it is in the project, and otherwise from the project.
func fromHere(project string, typed []string) (all []string) {
	here, err := service.ProjectDir("")
	for _, path := range typed {
		if err == nil && paths.Holds(project, here) && !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		all = append(all, path)
	}
	return all
}

func (a *app) applyCommand() *cobra.Command {
	command := a.runIDCommand("apply ID [AGENT...]", "Bring in the work of isolated agents, and redo what was undone")
	command.Args = cobra.MinimumNArgs(1)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		outcome, err := a.service.Apply(command.Context(), args[0], args[1:], policy.Policy{})
		if err != nil {
			return err
		}
		return printOutcome(outcome, *asJSON, "Applied", "Take them back with: odw-wasm undo "+args[0])
	}
	return command
}

// printOutcome lists the files that an undo or an apply changed, and names those that it left.
func printOutcome(outcome runs.Merged, asJSON bool, did, reverse string) (err error) {
	lines := display.Outcome(outcome, did, reverse)
	if outcome.LeftPresumed() {
		lines = append(lines, "Look at them with diff, and add --yes to take them back too.")
	}
	if asJSON {
		err = printJSON(outcome)
	} else {
		for _, path := range outcome.Changed {
			fmt.Println(text.Line(path, 4096))
		}
	}
	if printStderr(lines...); err == nil && len(outcome.Left) > 0 {
		return &exitError{code: exitPartial}
	}
	return err
}
