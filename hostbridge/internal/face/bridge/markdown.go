package bridge

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/service/report"
	"odw-wasm/hostbridge/internal/sys/text"
)

// markdown words a run for a person. page is its result, as [display.Page] gives it. The status comes
// first, where no result can hide it. Findings make a report. Text in any other result is taken for Markdown, as a model's reply is.
func markdown(run *runs.Run, page []string) string {
	if found := report.Of(run); found.ListsFindings() {
		return found.Markdown()
	}
	usage := run.Usage.String()
	if run.Usage.Estimated {
		usage += " (token counts are estimates)"
	}
	blocks := []string{fmt.Sprintf("**%s: %s.** %s, %s. Run `%s`.",
		report.Escape(cmp.Or(text.Line(run.Name, 60), "Workflow")), display.Status(run), display.Agents(run.Agents), report.Escape(usage), run.ID)}
	var remarks []string
	for _, remark := range append(display.Remarks(run), display.NextOnChanges(run)...) {
		remarks = append(remarks, "- "+report.Escape(strings.TrimPrefix(remark, "- ")))
	}
	if remarks != nil {
		blocks = append(blocks, strings.Join(remarks, "\n"))
	}
	if len(page) > 0 {
		heading, result := page[len(page)-2], page[len(page)-1]
		switch {
		case bytes.HasPrefix(run.Result, []byte(`"`)):
			blocks = append(blocks, heading, result)
		case strings.HasPrefix(result, "{\n") && gjson.Valid(result):
			blocks = append(blocks, fields(gjson.Parse(result))...)
		default:
			blocks = append(blocks, heading, report.Fence("json", result))
		}
	}
	return strings.Join(blocks, "\n\n")
}

// fields takes an object apart, since a chat is narrow and does not wrap the prose in a block of code.
func fields(object gjson.Result) (blocks []string) {
	for name, value := range object.ForEach {
		shown := display.Result([]byte(value.Raw))
		if value.Type == gjson.JSON {
			shown = report.Fence("json", shown)
		}
		blocks = append(blocks, "**"+report.Escape(text.Line(name.Str, 200))+"**", shown)
	}
	return blocks
}
