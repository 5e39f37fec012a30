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
	yes := command.Flags().BoolP("yes", "y", false, "also take back the changes that are only presumed to be the run's")
	return mergeCommand(command, "Undid", "Redo them with: odw-wasm apply ", func(ctx context.Context, id string, typed []string) (runs.Merged, error) {
		run, err := a.service.Get(id)
		if err != nil {
			return runs.Merged{}, err
		}
		return a.service.Undo(ctx, id, fromHere(run.Dir, typed), policy.Policy{}, func(presumed []string) bool {
			if *yes || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
				return *yes
			}
			answer, _ := askAtTerminal(ctx, display.AskAboutPresumed(presumed), readLines())
			return answer == runs.Once || answer == runs.Always
		})
	})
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
	return mergeCommand(command, "Applied", "Take them back with: odw-wasm undo ", func(ctx context.Context, id string, agents []string) (runs.Merged, error) {
		return a.service.Apply(ctx, id, agents, policy.Policy{})
	})
}

// mergeCommand completes undo or apply. It lists the files that merge changed, and names those that it left.
func mergeCommand(command *cobra.Command, did, reverse string, merge func(ctx context.Context, id string, rest []string) (runs.Merged, error)) *cobra.Command {
	command.Args = cobra.MinimumNArgs(1)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		outcome, err := merge(command.Context(), args[0], args[1:])
		if err != nil {
			return err
		} else if *asJSON {
			err = printJSON(outcome)
		} else {
			for _, path := range outcome.Changed {
				fmt.Println(text.Line(path, 4096))
			}
		}
		printStderr(display.Outcome(outcome, did, reverse+args[0])...)
		if outcome.LeftPresumed() {
			printStderr("Look at them with diff, and add --yes to take them back too.")
		}
		if err == nil && len(outcome.Left) > 0 {
			return &exitError{code: exitPartial}
		}
		return err
	}
	return command
}
