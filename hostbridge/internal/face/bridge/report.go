package bridge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/service/report"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/workflow/planner"
)

func view(run *runs.Run) protocol.View {
	v := protocol.View{
		Run: display.Window.Run(run), Active: run.Status.Active(), Headline: display.Headline(run), Status: display.Status(run),
		Agents: display.Agents(run.Agents), Usage: run.Usage.String(), Model: display.Model(run), Phases: []string{},
		Needs: display.Needs(run), Reached: display.Reached(run), Resumable: display.Resumable(run), Waiting: display.Waiting(run),
	}
	if run.Pausing && v.Active {
		v.Status = strings.Replace(v.Status, string(run.Status), "pausing", 1)
	}
	if run.Question != nil {
		v.Approval = approvalOf(*run.Question)
	}
	if len(run.Asks) > 0 {
		v.Inquiry = inquiryOf(run.Asks[0])
	}
	for _, phase := range run.Phases {
		v.Phases = append(v.Phases, cmp.Or(text.Line(phase.Title, 60), "Agents")+": "+display.Agents(phase.Agents))
		if phase.Agents.Total > 0 {
			v.Phase = phase.Title
		}
	}
	return v
}

func approvalOf(question runs.Question) *protocol.Approval {
	approval := &protocol.Approval{Question: question, Asker: display.Asker(question), Text: display.Approval(question)}
	approval.Action, approval.Diff = display.Action(question), text.Printable(question.Diff)
	return approval
}

func inquiryOf(ask runs.Ask) *protocol.Inquiry {
	return &protocol.Inquiry{Ask: ask, Worded: display.Ask(ask)}
}

// reportOn words a run whose result is loaded, with the page of it that begins at offset.
func reportOn(run *runs.Run, offset int) (protocol.Report, error) {
	heading, result := display.Content(run)
	if plan := (planner.Plan{}); run.Options.PlanOnly && json.Unmarshal(run.Result, &plan) == nil {
		plan.Notes = display.EditorTool.Lines(plan.Notes, plan.Reasons)
		result = fmt.Sprintf("%s\nNothing has run yet. The plan's id is %s.\n\n```js\n%s\n```", strings.Join(plan.Describe(), "\n"), plan.ID, strings.TrimSpace(plan.Script))
	}
	page, next, err := display.Page(heading, result, offset)
	if err != nil {
		return protocol.Report{}, err
	}
	report := protocol.Report{View: view(run), Failed: !run.Status.Active() && run.Status != runs.Completed && run.Status != runs.Partial}
	lines := slices.Concat([]string{report.Headline}, display.Remarks(display.EditorTool.Run(run)), display.NextOnChanges(run), display.AsksForModel(run))
	switch {
	case run.Question != nil:
		lines = append(lines, "It is waiting for the user. "+display.Question(*run.Question))
	case run.Status == runs.Partial:
		lines = append(lines, "The result is incomplete. Resuming the run tries the lost work again, and repeats nothing that finished.")
	case run.BadArgs:
		lines = append(lines, "There is no result. Start a new run with other args.")
	case report.Failed:
		lines = append(lines, "There is no result. Resuming the run goes on from here, and repeats nothing that finished.")
	}
	if needed := display.NeededArguments(run); needed != "" {
		lines = append(lines, needed)
	}
	if lines, report.Next = append(lines, page...), next; next > 0 {
		lines = append(lines, "", fmt.Sprintf("The result goes on at offset %d of run %s.", next, run.ID))
	}
	report.Markdown, report.Problem = markdown(report.Run, page, offset == 0 && next == 0), scriptFailure(report.Run)
	report.Findings = len(findingsOf(run).Problems)
	report.Run.Result, report.Text = nil, strings.Join(lines, "\n")
	return report, nil
}

// markdown words a run for a person in a chat. page is its result, as [display.Page] gives it, and whole says that
// it is all of that. The status comes first, where no result can hide it.
func markdown(run *runs.Run, page []string, whole bool) string {
	if found := report.Of(run); found.ListsFindings() {
		return found.Markdown()
	}
	usage := run.Usage.String()
	if run.Usage.Estimated {
		usage += " (token counts are estimates)"
	}
	blocks := []string{fmt.Sprintf("**%s: %s.** %s, %s.",
		report.Escape(cmp.Or(text.Line(run.Name, 60), "Workflow")), display.Status(run), display.Agents(run.Agents), report.Escape(usage))}
	changed, unapplied := display.Changed(run)
	remarks := append(display.Remarks(run), changed, unapplied)
	if run.Forecast != nil && run.Options.DryRun {
		remarks = append(remarks, "Forecast for a real run: "+run.Forecast.String())
	}
	for _, ask := range run.Asks {
		remarks = append(remarks, display.Ask(ask))
	}
	var items []string
	for _, remark := range remarks {
		if remark != "" {
			items = append(items, "- "+report.Escape(strings.TrimPrefix(remark, "- ")))
		}
	}
	if items != nil {
		blocks = append(blocks, strings.Join(items, "\n"))
	}
	switch {
	case len(page) == 0:
	case whole && run.Result != nil:
		if items != nil { // a result's list would read as more remarks
			blocks = append(blocks, "***")
		}
		blocks = append(blocks, report.ValueMarkdown(run.Result))
	default:
		blocks = append(blocks, page[len(page)-2], report.Fence("", page[len(page)-1]))
	}
	return strings.Join(blocks, "\n\n")
}
