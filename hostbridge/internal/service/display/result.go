package display

import (
	"bytes"
	"encoding/json"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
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
