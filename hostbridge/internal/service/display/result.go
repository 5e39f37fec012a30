package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/text"
)

// Result is a run's result as text: a string as it is, and anything else as indented JSON.
// It is not yet safe for a terminal.
func Result(result json.RawMessage) string {
	var plain string
	if bytes.HasPrefix(result, []byte(`"`)) && json.Unmarshal(result, &plain) == nil {
		return plain
	}
	return JSON(result)
}

// JSON is a value, indented. It is not yet safe for a terminal.
func JSON(value json.RawMessage) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, value, "", "  ") // a stored value is JSON, or there is none
	return indented.String()
}

// Content is a run's result as text or, if it has none, its checkpoints with one to a line. heading says which.
func Content(run *runs.Run) (heading, content string) {
	if len(run.SoFar) == 0 {
		return "Result", Result(run.Result)
	}
	lines := make([]string, len(run.SoFar))
	for i, value := range run.SoFar {
		lines[i] = string(value)
	}
	return "Checkpoints so far (incomplete)", strings.Join(lines, "\n")
}

// A page and its remarks stay inside what hosts pass on of a tool's result: OpenCode cuts it at 50 KB
// or 2,000 lines, and Codex at 48 KB or, in code mode, at 40 KB of what may be escaped as JSON.
const (
	pageBytes = 24 << 10
	pageLines = 1500
	maxNotes  = 10
)

// Remarks are what a host's model must know beside a run's result: what went wrong or holds it up, and the run's notes.
func Remarks(run *runs.Run) (lines []string) {
	if run.Options.DryRun {
		lines = append(lines, "This is a rehearsal: every answer is made up.")
	}
	for _, line := range slices.Concat(Reasons(run), run.Notes[:min(len(run.Notes), maxNotes)]) {
		lines = append(lines, "- "+text.Line(line, 600))
	}
	if more := len(run.Notes) - maxNotes; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more notes, which the log has", more))
	}
	return lines
}

// Page returns, under a heading, the part of a result that begins at a byte offset. It splits no character.
// next is where the following page begins, or zero. The lines are for a model, not a terminal.
func Page(heading, result string, offset int) (lines []string, next int, err error) {
	if offset < 0 || offset > len(result) {
		return nil, 0, fmt.Errorf("the offset must be from 0 to %d, the size of the result", len(result))
	}
	boundary := func(at int) int {
		for at > 0 && at < len(result) && !utf8.RuneStart(result[at]) {
			at--
		}
		return at
	}
	start := boundary(offset)
	end := boundary(min(start+pageBytes, len(result)))
	if split := strings.SplitAfterN(result[start:end], "\n", pageLines+1); len(split) > pageLines {
		end -= len(split[pageLines])
	}
	switch {
	case result == "":
		return nil, 0, nil
	case end-start == len(result):
		return []string{"", heading + ":", result}, 0, nil
	}
	return []string{"", fmt.Sprintf("%s, bytes %d to %d of %d:", heading, start, end, len(result)), result[start:end]}, end % len(result), nil
}
