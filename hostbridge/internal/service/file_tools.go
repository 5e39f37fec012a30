package service

import (
	"context"
	"fmt"
	"strings"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/text"
)

// maxListedFiles bounds a list of files, which is not paged.
const maxListedFiles = 200

// FileTools answer a model's odw_diff, odw_undo and odw_apply on one run, in lines of text.
type FileTools struct {
	Service *Service
	Run     *runs.Run
	// Policy is that of the model's chat.
	Policy policy.Policy
	// Agree returns nil once the user has allowed something that they could do themselves with a command.
	Agree func(what, command string) error
}

// Diff lists the changes of one agent, or for "" of all, and gives a page of their patch.
func (t FileTools) Diff(ctx context.Context, agent string, offset int) ([]string, error) {
	diff, err := t.Service.Diff(ctx, t.Run.ID, agent, t.Policy)
	if err != nil {
		return nil, err
	}
	page, next, err := display.Page("Patch", diff.Patch, offset)
	if offset == 0 {
		page = append(shorten(display.Files(diff.Files)), page...)
	}
	if next > 0 {
		page = append(page, "", fmt.Sprintf("For the rest, call odw_diff with offset %d.", next))
	}
	return page, err
}

// Undo takes back the changes to some paths, or to all. With askPresumed, the user is asked about the presumed ones.
func (t FileTools) Undo(ctx context.Context, paths []string, askPresumed bool) ([]string, error) {
	what := "take back its changes"
	if len(paths) > 0 {
		what += " to " + strings.Join(paths, ", ")
	}
	if err := t.mayChange(ctx, what, "undo"); err != nil {
		return nil, err
	}
	var refusal error
	outcome, err := t.Service.Undo(ctx, t.Run.ID, paths, t.Policy, func(presumed []string) bool {
		if !askPresumed {
			return false
		}
		refusal = t.Agree("take back the changes to "+strings.Join(presumed, ", ")+", which were found after a command and may be someone else's", "undo")
		return refusal == nil
	})
	lines := outcomeLines(outcome, "Undid", "odw_apply redoes them.")
	if refusal != nil {
		lines = append(lines, "For the presumed changes, "+refusal.Error())
	} else if outcome.LeftPresumed() {
		lines = append(lines, "To have the user asked about the presumed changes, call again with presumed true.")
	}
	return lines, err
}

// Apply brings in the work of some agents, or of all.
func (t FileTools) Apply(ctx context.Context, agents []string) ([]string, error) {
	what := "bring its changes into the project"
	if len(agents) > 0 {
		what += ", from the agents " + strings.Join(agents, ", ")
	}
	if err := t.mayChange(ctx, what, "apply"); err != nil {
		return nil, err
	}
	outcome, err := t.Service.Apply(ctx, t.Run.ID, agents, t.Policy)
	return outcomeLines(outcome, "Applied", "odw_undo takes them back."), err
}

// mayChange asks the user, unless the run may write anyway.
func (t FileTools) mayChange(ctx context.Context, what, command string) error {
	models, err := t.Service.Catalog(ctx)
	if err != nil || MayWrite(t.Run, models.Config) {
		return err
	}
	return t.Agree(what, command)
}

func outcomeLines(outcome runs.Merged, did, reverse string) []string {
	lines := shorten(display.Outcome(outcome, did, reverse))
	if len(outcome.Changed) > 0 {
		lines = append(lines, "Changed: "+text.Some(outcome.Changed))
	}
	return lines
}

func shorten(lines []string) []string {
	if more := len(lines) - maxListedFiles; more > 0 {
		return append(lines[:maxListedFiles], fmt.Sprintf("and %d more", more))
	}
	return lines
}
